//! Kernels that the compiler is not tuned to. Once it has been, move them to another set and write new ones.

use super::Element::{Double, Exact, Float};
use super::{Argument, Inputs, Launch, int, output, scalar};

workloads! {
    arg_max base64 byte_gemm cheapest_path depthwise fir hash_probe integral ising lorenz merge_runs polygon potential
    skinning to_hsv unsharp
}

fn arg_max(inputs: &mut Inputs) -> Launch {
    let (rows, length) = (inputs.size(3, 1000, 100_000), inputs.size(200, 1000, 1000));
    let [best, places] = [(); 2].map(|()| Argument::Local(4 * 64));
    Launch::new(&[64 * rows], &[64], [output(Exact(4), rows), inputs.floats(rows * length), best, places, int(length)])
}

fn base64(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(300, 700_001, 70_000_001);
    Launch::new(&[n], &[256], [output(Exact(1), 4 * n), inputs.bytes(3 * n), int(n)])
}

fn byte_gemm(inputs: &mut Inputs) -> Launch {
    let (n, depth) = (inputs.size(16, 256, 2048), inputs.size(32, 384, 2048));
    let [a, b] = [(); 2].map(|()| inputs.bytes(n * depth));
    Launch::new(&[n, n], &[16, 16], [output(Exact(4), n * n), a, b, int(n), int(depth)])
}

fn cheapest_path(inputs: &mut Inputs) -> Launch {
    let (width, rows) = (inputs.size(300, 100_000, 5_000_000), inputs.size(4, 20, 20));
    let arguments =
        [output(Exact(4), width), inputs.ints(width * (rows + 1), 9), Argument::Local(4 * 256), int(width), int(rows)];
    Launch::new(&[256 * width.div_ceil(256 - 2 * rows)], &[256], arguments)
}

fn depthwise(inputs: &mut Inputs) -> Launch {
    let (side, channels) = (inputs.size(4, 56, 560), inputs.size(24, 144, 144));
    let count = side * side * channels;
    let (image, weights) = (inputs.floats(count), inputs.between(9 * channels, -1.0, 2.0));
    Launch::new(&[channels, side, side], &[], [output(Float, count), image, weights, int(side), int(channels)])
}

fn fir(inputs: &mut Inputs) -> Launch {
    let (n, count) = (inputs.size(64, 1 << 15, 1 << 23), inputs.size(7, 63, 63));
    let [samples, taps] = [4 * n + count, count].map(|count| inputs.between(2 * count, -1.0, 1.0));
    Launch::new(&[n], &[64], [output(Float, 2 * n), samples, taps, int(count)])
}

fn hash_probe(inputs: &mut Inputs) -> Launch {
    let (n, slots) = (inputs.size(256, 1 << 18, 1 << 25), 1 << 16);
    let table = inputs.values(slots, |random, _| if random.bool() { random.u32(1..1000) } else { 0 });
    Launch::new(&[n], &[128], [output(Exact(4), n), inputs.ints(n, 100_000), table, int(slots - 1)])
}

fn integral(inputs: &mut Inputs) -> Launch {
    let (width, height) = (inputs.size(50, 1280, 30_000), inputs.size(10, 720, 4000));
    Launch::new(
        &[width],
        &[64],
        [output(Exact(4), width * height), inputs.bytes(width * height), int(width), int(height)],
    )
}

fn ising(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(32, 1024, 12288);
    let spins = inputs.values(n * n, |random, _| if random.bool() { 1_i8 } else { -1 });
    let arguments = [output(Exact(1), n * n), spins, int(n), scalar(0.44_f32), int(12_345)];
    Launch::new(&[n / 2, n], &[16, 8], arguments).within(0.0, 1e-4)
}

fn lorenz(inputs: &mut Inputs) -> Launch {
    let (n, steps) = (inputs.size(64, 4096, 1 << 20), inputs.size(5, 200, 200));
    let starts = inputs.values(3 * n, |random, _| 10.0 * random.f64());
    Launch::new(&[n], &[], [output(Double, 3 * n), starts, int(steps), scalar(0.005_f64)])
}

fn merge_runs(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(512, 1 << 18, 1 << 25);
    let mut keys: Vec<u32> = (0..n).map(|_| inputs.random.u32(..)).collect();
    keys.chunks_mut(256).for_each(<[u32]>::sort_unstable);
    Launch::new(&[n], &[256], [output(Exact(4), n), Argument::buffer(&keys), int(256)])
}

fn polygon(inputs: &mut Inputs) -> Launch {
    let (n, count) = (inputs.size(64, 1 << 15, 1 << 23), inputs.size(9, 101, 101));
    let [points, corners] = [n, count].map(|count| inputs.floats(2 * count));
    Launch::new(&[n], &[128], [output(Exact(1), n), points, corners, int(count)]).within(0.0, 1e-3)
}

fn potential(inputs: &mut Inputs) -> Launch {
    let (n, count) = (inputs.size(16, 128, 2048), inputs.size(10, 500, 500));
    let atoms = inputs.between(4 * count, 0.5, 9.0);
    Launch::new(&[n, n], &[16, 8], [output(Float, n * n), atoms, int(count), scalar(0.1_f32)])
}

fn skinning(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(64, 1 << 16, 1 << 23);
    let (vertices, bones, weights) = (inputs.floats(4 * n), inputs.bytes(4 * n), inputs.floats(4 * n));
    Launch::new(&[n], &[64], [output(Float, 4 * n), vertices, bones, weights, inputs.floats(12 * 64)])
}

fn to_hsv(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(256, 640 * 480, 6400 * 4800);
    Launch::new(&[n], &[], [output(Float, 4 * n), inputs.bytes(4 * n)])
}

fn unsharp(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(16, 512, 4096);
    Launch::new(&[n, n], &[16, 16], [output(Float, 4 * n * n), inputs.image(n), scalar(0.7_f32)]).within(1e-3, 0.0)
}
