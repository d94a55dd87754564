//! Small kernels from many fields: signals, images, databases, learning and physics.

use super::Element::{Double, Exact, Float};
use super::{Argument, Inputs, Launch, int, output, scalar};

workloads! {
    back_project chacha clouds covariance demosaic density dilate eliminate forest forward_layer group_by haar hamming
    kepler page_rank patches rank_sort sobol walsh wave
}

fn back_project(inputs: &mut Inputs) -> Launch {
    let (n, angles) = (inputs.size(16, 256, 2048), inputs.size(6, 90, 360));
    let projections = inputs.floats(angles * 2 * n);
    Launch::new(&[n, n], &[16, 16], [output(Float, n * n), projections, int(angles), int(2 * n)]).within(1e-3, 0.0)
}

fn chacha(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(64, 1 << 16, 1 << 22);
    Launch::new(&[n], &[64], [output(Exact(4), 16 * n), inputs.ints(16 * n, u32::MAX), inputs.ints(16, u32::MAX)])
}

fn clouds(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(16, 480, 4800);
    Launch::new(&[n, n], &[], [output(Float, n * n), inputs.bytes(256), scalar(0.03125_f32)])
}

fn covariance(inputs: &mut Inputs) -> Launch {
    let (n, rows) = (inputs.size(20, 250, 2500), inputs.size(10, 200, 200));
    Launch::new(&[n], &[32], [output(Float, n * n), inputs.between(n * rows, -1.0, 1.0), int(n), int(rows)])
}

fn demosaic(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(30, 1030, 8200);
    let raw = inputs.values(n * n, |random, _| random.u16(..4096));
    Launch::new(&[n, n], &[16, 16], [output(Exact(2), 4 * n * n), raw, int(n), int(n)])
}

fn density(inputs: &mut Inputs) -> Launch {
    let side = inputs.size(5, 100, 1000);
    let (mut places, mut starts) = (Vec::new(), vec![0]);
    for cell in 0..side * side {
        for _ in 0..inputs.random.u8(3..10) {
            places.push([cell % side, cell / side].map(|corner| corner as f32 + 0.99 * inputs.random.f32()));
        }
        starts.push(places.len() as u32);
    }
    let n = places.len();
    Launch::new(
        &[n],
        &[128],
        [output(Float, n), Argument::buffer(&places), Argument::buffer(&starts), int(side), int(n)],
    )
}

fn dilate(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(20, 1000, 8000);
    let arguments = [output(Exact(1), n * n), inputs.bytes(n * n), inputs.ints(25, 3), int(5), int(n), int(n)];
    Launch::new(&[n, n], &[32, 4], arguments)
}

fn eliminate(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(24, 1000, 8000);
    Launch::new(&[n - 6, n - 5], &[8, 8], [output(Float, n * n), inputs.between(n * n, 1.0, 2.0), int(n), int(5)])
}

fn forest(inputs: &mut Inputs) -> Launch {
    let (n, trees, depth) = (inputs.size(64, 1 << 13, 1 << 21), inputs.size(3, 40, 40), 7);
    let (features, values) = (inputs.ints(trees << (depth + 1), 23), inputs.floats(trees << (depth + 1)));
    Launch::new(&[n], &[64], [output(Float, n), inputs.floats(24 * n), features, values, int(trees), int(depth)])
}

fn forward_layer(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(32, 1 << 16, 1 << 19);
    let [shared, products] = [16, 256].map(|count| Argument::Local(4 * count));
    let (values, weights) = (inputs.floats(n + 1), inputs.floats(17 * (n + 1)));
    Launch::new(&[16, n], &[16, 16], [output(Float, n), values, weights, shared, products])
}

fn group_by(inputs: &mut Inputs) -> Launch {
    let (n, groups) = (inputs.size(1000, 1_500_000, 100_000_000), inputs.size(2, 32, 1024));
    let arguments = [output(Exact(4), 64), inputs.ints(n, 9999), inputs.ints(n, 99), inputs.floats(n), int(n)];
    Launch::new(&[128 * groups], &[128], arguments)
}

fn haar(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(512, 1 << 20, 1 << 26);
    Launch::new(&[n / 2], &[128], [output(Float, n), inputs.floats(n), Argument::Local(4 * 256)])
}

fn hamming(inputs: &mut Inputs) -> Launch {
    let (n, count) = (inputs.size(64, 2048, 1 << 18), inputs.size(10, 1000, 1000));
    let [queries, known] = [n, count].map(|count| inputs.bytes(32 * count));
    Launch::new(&[n], &[64], [output(Exact(4), 2 * n), queries, known, int(count)])
}

fn kepler(inputs: &mut Inputs) -> Launch {
    let (n, items) = (inputs.size(100, 100_000, 20_000_000), inputs.size(64, 4096, 1 << 18));
    Launch::new(&[items], &[64], [output(Double, n), inputs.values(2 * n, |random, _| random.f64()), int(n)])
}

fn page_rank(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(200, 60_000, 4_000_000);
    let sources = inputs.values(12 * n, |random, _| if random.u8(..4) == 0 { -1 } else { random.i32(0..n as i32) });
    Launch::new(&[n], &[256], [output(Float, n), inputs.floats(n), sources, inputs.ints(n, 20), int(12), int(n)])
}

fn patches(inputs: &mut Inputs) -> Launch {
    let (side, channels) = (inputs.size(10, 110, 880), inputs.size(2, 48, 48));
    let count = channels * side / 2 * side / 2;
    let image = inputs.floats(channels * side * side);
    let arguments = [output(Float, 9 * count), image, int(side), int(3), int(2), int(1), int(side / 2), int(count)];
    Launch::new(&[count], &[256], arguments)
}

fn rank_sort(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(128, 4096, 1 << 16);
    Launch::new(&[n], &[128], [output(Exact(4), n), inputs.ints(n, 100_000), Argument::Local(4 * 128)])
}

fn sobol(inputs: &mut Inputs) -> Launch {
    let (n, dimensions) = (inputs.size(64, 1 << 15, 1 << 20), inputs.size(2, 16, 48));
    Launch::new(&[n, dimensions], &[64, 1], [output(Float, n * dimensions), inputs.ints(32 * dimensions, u32::MAX)])
}

fn walsh(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(512, 1 << 20, 1 << 27);
    Launch::new(&[n / 2], &[256], [output(Float, n), inputs.floats(n), int(4)])
}

fn wave(inputs: &mut Inputs) -> Launch {
    let (n, depth) = (inputs.size(16, 160, 640), inputs.size(4, 50, 200));
    let field = inputs.floats((n + 8) * (n + 8) * (depth + 8));
    Launch::new(&[n, n], &[16, 8], [output(Float, n * n * depth), field, inputs.floats(5), int(n), int(depth)])
}
