//! Kernels in other styles: textbook ports, generated code, odd sizes, and data beyond the cache.

use super::Element::{Double, Exact, Float};
use super::{Argument, Inputs, Launch, int, output, scalar};

workloads! {
    binary_search binomial blur_tiled collatz conv_layer crc32 dct dot_product edit_distance floyd gelu heat3d
    layer_norm lennard_jones life max_pool median nbody_tiled particles sobel syrk tree_scan triad yuv
}

fn binary_search(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(512, 1 << 18, 1 << 24);
    let sorted = inputs.values(100_000, |random, index| 7 * index as u32 + random.u32(..7));
    Launch::new(&[n], &[256], [output(Exact(4), n), sorted, inputs.ints(n, 700_000), int(100_000)])
}

fn binomial(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(2, 512, 65536);
    Launch::new(
        &[n * 255],
        &[255],
        [output(Float, n), inputs.between(n, 15.0, 30.0), Argument::Local(4 * 256), int(254)],
    )
    .within(1e-3, 0.0)
}

fn blur_tiled(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(40, 1000, 8000);
    Launch::new(&[n, n], &[16, 16], [output(Float, n * n), inputs.floats(n * n), int(n), int(n)])
}

fn collatz(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(128, 1 << 17, 1 << 24);
    Launch::new(&[n], &[], [output(Exact(2), n)])
}

fn conv_layer(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(8, 56, 224);
    Launch::new(
        &[32 * n * n],
        &[64],
        [
            output(Float, 32 * n * n),
            inputs.between(16 * n * n, -1.0, 1.0),
            inputs.between(32 * 16 * 9, -1.0, 1.0),
            int(n),
            int(16),
        ],
    )
}

fn crc32(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(128, 1 << 14, 1 << 20);
    Launch::new(&[n], &[64], [output(Exact(4), n), inputs.bytes(200 * n), inputs.ints(256, u32::MAX), int(200)])
}

fn dct(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(32, 1024, 8192);
    Launch::new(&[n, n], &[8, 8], [output(Float, n * n), inputs.floats(n * n), inputs.between(64, -0.5, 0.5), int(n)])
}

fn dot_product(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(5000, 3_000_000, 200_000_000);
    let groups = inputs.size(4, 64, 2048);
    Launch::new(
        &[128 * groups],
        &[128],
        [output(Float, groups), inputs.floats(n), inputs.floats(n), Argument::Local(4 * 128), int(n)],
    )
}

fn edit_distance(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(64, 1 << 14, 1 << 21);
    let [words, wanted] = [32 * n, 32].map(|count| inputs.values(count, |random, _| random.u8(b'a'..b'e')));
    Launch::new(&[n], &[32], [output(Exact(4), n), words, wanted])
}

fn floyd(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(48, 1200, 9600);
    Launch::new(&[n, n], &[16, 16], [output(Exact(4), n * n), inputs.ints(n * n, 1000), int(n), int(7)])
}

fn gelu(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(256, 1 << 19, 1 << 25);
    Launch::new(&[n], &[], [output(Float, 4 * n), inputs.between(4 * n, -4.0, 4.0)])
}

fn heat3d(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(14, 130, 510);
    Launch::new(&[n, n, n], &[32, 4, 1], [output(Float, n * n * n), inputs.floats(n * n * n), int(n), int(n), int(n)])
}

fn layer_norm(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(32, 4096, 131_072);
    Launch::new(&[n], &[32], [output(Float, n * 384), inputs.floats(n * 384), inputs.floats(384), int(384)])
}

fn lennard_jones(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(128, 12288, 1 << 20);
    Launch::new(
        &[n],
        &[128],
        [
            output(Float, 4 * n),
            inputs.between(4 * n, 0.0, 5.0),
            inputs.ints(48 * n, n as u32 - 1),
            int(48),
            scalar(12.0_f32),
        ],
    )
    .within(1e-3, 1e-3)
}

fn life(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(30, 1000, 8000);
    Launch::new(&[n * n], &[128], [output(Exact(4), n * n), inputs.ints(n * n, 1), int(n)])
}

fn max_pool(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(8, 112, 896);
    Launch::new(&[n, n, 64], &[], [output(Float, 64 * n * n), inputs.floats(256 * n * n), int(n), int(n)])
}

fn median(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(30, 700, 7000);
    Launch::new(&[n, n], &[8, 8], [output(Float, n * n), inputs.floats(n * n), int(n), int(n)])
}

fn nbody_tiled(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(256, 4096, 65536);
    Launch::new(&[n], &[256], [output(Float, 4 * n), inputs.floats(4 * n), Argument::Local(16 * 256), int(n)])
        .within(1e-3, 0.0)
}

fn particles(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(300, 300_007, 30_000_007);
    Launch::new(&[n], &[192], [output(Float, 7 * n), inputs.floats(7 * n), scalar(0.01_f32), int(n)]).within(1e-4, 1e-5)
}

fn sobel(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(30, 1917, 15001);
    Launch::new(&[n, n], &[32, 8], [output(Exact(1), n * n), inputs.bytes(n * n), int(n), int(n)])
}

fn syrk(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(21, 301, 2001);
    Launch::new(
        &[n, n],
        &[32, 8],
        [output(Float, n * n), inputs.floats(n * (n + 2)), scalar(1.5_f32), int(n), int(n + 2)],
    )
}

fn tree_scan(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(512, 1 << 20, 1 << 26);
    Launch::new(&[n / 2], &[128], [output(Exact(4), n), inputs.ints(n, 99), Argument::Local(4 * 256)])
}

fn triad(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(1024, 1 << 23, 1 << 27);
    let [b, c] = [(); 2].map(|()| inputs.values(n, |random, _| random.f64()));
    Launch::new(&[n], &[], [output(Double, n), b, c, scalar(3.0_f64)])
}

fn yuv(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(32, 1440, 8192);
    Launch::new(&[n, n], &[], [output(Exact(1), 3 * n * n), inputs.bytes(n * n), inputs.bytes(n * n / 2), int(n)])
}
