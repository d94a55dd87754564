//! The common kinds of GPU kernel.

use super::Element::{Double, Exact, Float};
use super::{Argument, Inputs, Launch, int, output, scalar};

workloads! {
    bitonic black_scholes convolve fft_pass histogram jacobi kmeans mandelbrot matvec monte_carlo nbody raytrace rc5
    reduce resample saxpy scan sgemm_naive sgemm_tiled sha256 softmax spmv tone_map transpose
}

fn bitonic(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(1024, 1 << 19, 1 << 25);
    Launch::new(&[n / 2], &[256], [output(Exact(4), n), inputs.ints(n, u32::MAX)])
}

fn black_scholes(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(1024, 1 << 20, 1 << 26);
    let [spot, strike, years] =
        [(5.0, 30.0), (1.0, 100.0), (0.25, 10.0)].map(|(low, high)| inputs.between(n, low, high));
    Launch::new(&[n], &[], [output(Float, n), output(Float, n), spot, strike, years, scalar(0.02_f32), scalar(0.3_f32)])
}

fn convolve(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(32, 1024, 8192);
    Launch::new(
        &[n, n],
        &[16, 8],
        [output(Float, n * n), inputs.floats(n * n), inputs.floats(49), int(n), int(n), int(3)],
    )
}

fn fft_pass(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(1024, 1 << 21, 1 << 26);
    Launch::new(&[n / 2], &[128], [output(Float, 2 * n), inputs.floats(2 * n), int(64)])
}

fn histogram(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(8192, 1 << 23, 1 << 28);
    Launch::new(&[256 * inputs.size(2, 128, 2048)], &[256], [output(Exact(4), 256), inputs.bytes(n), int(n)])
}

fn jacobi(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(64, 1536, 8192);
    Launch::new(&[n, n], &[16, 16], [output(Float, n * n), inputs.floats(n * n), int(n), int(n)])
}

fn kmeans(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(256, 1 << 17, 1 << 23);
    Launch::new(&[n], &[128], [output(Exact(4), n), inputs.floats(16 * n), inputs.floats(16 * 24), int(24), int(16)])
        .within(0.0, 1e-3)
}

fn mandelbrot(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(32, 1024, 8192);
    Launch::new(&[n, n], &[16, 4], [output(Exact(4), n * n), int(n), int(256)]).within(0.0, 0.02)
}

fn matvec(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(64, 2048, 16384);
    Launch::new(&[n], &[64], [output(Float, n), inputs.floats(n * n), inputs.floats(n), int(n)])
}

fn monte_carlo(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(64, 1 << 13, 1 << 21);
    Launch::new(&[n], &[64], [output(Double, n), int(inputs.size(8, 64, 64)), scalar(0.0125_f64)]).within(1e-9, 0.0)
}

fn nbody(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(128, 4096, 65536);
    Launch::new(&[n], &[64], [output(Float, 4 * n), inputs.floats(4 * n), int(n), scalar(0.01_f32)]).within(1e-3, 0.0)
}

fn raytrace(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(16, 512, 4096);
    let (least, spread) = ([-4.0, -4.0, 5.0, 0.3, 0.0, 0.0, 0.0, 0.0], [8.0, 8.0, 6.0, 0.8, 1.0, 1.0, 1.0, 0.7]);
    let spheres = inputs.values(24 * 8, |random, index| least[index % 8] + spread[index % 8] * random.f32());
    Launch::new(&[n, n], &[8, 8], [output(Float, 3 * n * n), spheres, int(24), int(n)]).within(1e-2, 0.01)
}

fn rc5(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(128, 1 << 18, 1 << 25);
    Launch::new(&[n], &[64], [output(Exact(4), 2 * n), int(0xc9), int(0x0c03_53c0), int(0x1234_5678), int(0x9abc_def0)])
}

fn reduce(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(2048, 1 << 22, 1 << 27);
    Launch::new(&[n], &[256], [output(Float, n / 256), inputs.floats(n)])
}

fn resample(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(32, 1024, 8192);
    let image = inputs.image(n * 3 / 4);
    Launch::new(&[n, n], &[16, 8], [output(Float, 4 * n * n), image, scalar(1.0 / n as f32)]).within(2e-2, 0.0)
}

fn saxpy(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(4000, 4_000_000, 100_000_000);
    Launch::new(&[n], &[256], [output(Float, n), inputs.floats(n), inputs.floats(n), scalar(2.5_f32), int(n)])
}

fn scan(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(1024, 1 << 21, 1 << 26);
    Launch::new(&[n], &[256], [output(Exact(4), n), inputs.ints(n, 99)])
}

fn sgemm_naive(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(32, 512, 4096);
    Launch::new(&[n, n], &[], [output(Float, n * n), inputs.floats(n * n), inputs.floats(n * n), int(n)])
}

fn sgemm_tiled(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(32, 768, 4096);
    Launch::new(&[n, n], &[16, 16], [output(Float, n * n), inputs.floats(n * n), inputs.floats(n * n), int(n)])
}

fn sha256(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(128, 1 << 17, 1 << 23);
    Launch::new(&[n], &[64], [output(Exact(4), 8 * n), inputs.ints(16 * n, u32::MAX), inputs.ints(64, u32::MAX)])
}

fn softmax(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(4, 2048, 65536);
    Launch::new(&[n * 128], &[128], [output(Float, n * 1000), inputs.between(n * 1000, -4.0, 4.0), int(1000)])
}

fn spmv(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(256, 200_000, 4_000_000);
    let (mut starts, mut columns) = (vec![0], Vec::new());
    for row in 0..n {
        let length = inputs.random.usize(1..=24);
        columns.extend((0..length).map(|_| ((row + inputs.random.usize(..2000)) % n) as u32));
        starts.push(columns.len() as u32);
    }
    Launch::new(
        &[n],
        &[64],
        [
            output(Float, n),
            Argument::buffer(&starts),
            Argument::buffer(&columns),
            inputs.floats(columns.len()),
            inputs.floats(n),
        ],
    )
}

fn tone_map(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(1024, 1 << 21, 1 << 26);
    Launch::new(&[n], &[], [output(Exact(1), 4 * n), inputs.bytes(4 * n), scalar(1.0 / 2.2_f32)]).within(0.0, 0.01)
}

fn transpose(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(64, 2048, 8192);
    Launch::new(&[n, n], &[16, 16], [output(Float, n * n), inputs.floats(n * n), int(n)])
}
