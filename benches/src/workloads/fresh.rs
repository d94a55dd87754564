//! Kernels after the manner of public benchmark suites and applications.

use super::Element::{Double, Exact, Float};
use super::{Argument, Inputs, Launch, int, output, scalar};

workloads! {
    alignment attention bilateral block_match chunk_moments fermat fft_local flux fourier_sum frontier hotspot lattice
    nearest quantised radix_split sgemm_blocked speckle stream_cipher table_cipher text_search tree_walk tridiagonal
    volume warp_rows
}

/// Where each of `count` lists starts, and where the last ends.
fn starts(inputs: &mut Inputs, count: usize, longest: u32) -> Vec<u32> {
    std::iter::successors(Some(0), |start| Some(start + inputs.random.u32(1..=longest))).take(count + 1).collect()
}

fn alignment(inputs: &mut Inputs) -> Launch {
    let n = 32 * inputs.size(2, 2048, 1 << 17);
    Launch::new(&[n], &[32], [output(Exact(4), n), inputs.bytes(n), inputs.bytes(n), int(2)])
}

fn attention(inputs: &mut Inputs) -> Launch {
    let (n, heads) = (inputs.size(32, 320, 1024), inputs.size(1, 8, 128));
    let [queries, keys, values] = [(); 3].map(|()| inputs.between(32 * n * heads, -1.0, 1.0));
    Launch::new(&[n, heads], &[32, 1], [output(Float, 32 * n * heads), queries, keys, values])
}

fn bilateral(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(20, 500, 5000);
    let arguments = [output(Exact(1), 4 * n * n), inputs.bytes(4 * n * n), int(n), int(n), int(2), scalar(1e-4_f32)];
    Launch::new(&[n, n], &[16, 8], arguments).within(0.0, 0.02)
}

fn block_match(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(8, 96, 960);
    let pitch = 8 * n + 8;
    let [frame, previous] = [(); 2].map(|()| inputs.bytes(pitch * pitch));
    Launch::new(&[n, n], &[], [output(Exact(4), n * n), frame, previous, int(pitch)])
}

fn chunk_moments(inputs: &mut Inputs) -> Launch {
    let (n, length) = (inputs.size(4, 32, 1 << 16), inputs.size(16, 4000, 64));
    Launch::new(&[n], &[1], [output(Float, 16 * n), inputs.floats(16 * n * length), int(length)])
}

fn fermat(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(64, 1 << 15, 1 << 23);
    Launch::new(&[n], &[64], [output(Exact(8), n), scalar((1_u64 << 61) + 12_345)])
}

fn fft_local(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(2, 2048, 1 << 17);
    Launch::new(&[64 * n], &[64], [output(Float, 512 * n), inputs.between(512 * n, -1.0, 1.0)])
}

fn flux(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(100, 97_046, 5_000_011);
    let state = inputs.values(5 * n, |random, _| 0.5 + 0.5 * random.f64());
    let neighbour = |random: &mut fastrand::Rng, index: usize| match random.u8(..20) {
        0 => -1,
        _ => ((index + random.usize(..200)) % n) as i32,
    };
    let (neighbours, normals) = (inputs.values(4 * n, neighbour), inputs.values(12 * n, |random, _| random.f64()));
    Launch::new(&[n], &[192], [output(Double, 4 * n), state, neighbours, normals, int(n)])
}

fn fourier_sum(inputs: &mut Inputs) -> Launch {
    let (n, count) = (inputs.size(64, 2048, 1 << 19), inputs.size(4, 256, 256));
    Launch::new(&[n], &[64], [output(Float, 8 * n), inputs.floats(12 * n), inputs.floats(4 * count), int(count)])
}

fn frontier(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(500, 300_000, 10_000_000);
    let starts = starts(inputs, n, 11);
    let vertices = inputs.values(n, |_, vertex| [starts[vertex], starts[vertex + 1] - starts[vertex]]);
    let edges = inputs.ints(starts[n] as usize, n as u32 - 1);
    Launch::new(&[n], &[256], [output(Exact(1), n), vertices, edges, inputs.ints(n, 4), int(2), int(n)])
}

fn hotspot(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(24, 768, 8192);
    let arguments = [output(Float, n * n), inputs.between(n * n, 300.0, 340.0), inputs.floats(n * n), int(n), int(2)];
    Launch::new(&[n.div_ceil(12) * 16; 2], &[16, 16], arguments)
}

fn lattice(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(16, 400, 4000);
    let cells = inputs.between(9 * n * n, 0.1, 0.2);
    Launch::new(&[n, n], &[], [output(Float, 9 * n * n), cells, inputs.ints(n * n, 49), int(n), scalar(1.8_f32)])
}

fn nearest(inputs: &mut Inputs) -> Launch {
    let (n, count) = (inputs.size(64, 2048, 1 << 18), inputs.size(20, 1500, 1500));
    Launch::new(&[n], &[64], [output(Float, 8 * n), inputs.floats(8 * n), inputs.floats(8 * count), int(count)])
}

fn quantised(inputs: &mut Inputs) -> Launch {
    let (rows, columns) = (inputs.size(4, 1024, 32768), inputs.size(256, 4096, 4096));
    // The first half-word of a block is its scale, from 1/8 to 1/2.
    let word =
        |random: &mut fastrand::Rng, index| if index % 9 == 0 { random.u16(0x3000..0x3800) } else { random.u16(..) };
    let (matrix, vector) = (inputs.values(rows * columns / 32 * 9, word), inputs.between(columns, -1.0, 1.0));
    Launch::new(&[32 * rows], &[32], [output(Float, rows), matrix, vector, Argument::Local(4 * 32), int(columns)])
}

fn radix_split(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(256, 1 << 18, 1 << 24);
    let [sums, keys] = [256, 128].map(|count| Argument::Local(4 * count));
    Launch::new(&[n], &[128], [output(Exact(4), n), inputs.ints(n, u32::MAX), sums, keys, int(8)])
}

fn sgemm_blocked(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(64, 448, 3072);
    Launch::new(&[n / 4; 2], &[16, 16], [output(Float, n * n), inputs.floats(n * n), inputs.floats(n * n), int(n)])
}

fn speckle(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(22, 758, 7580);
    let before = inputs.values(n, |_, index| index.saturating_sub(1) as u32);
    let after = inputs.values(n, |_, index| (index + 1).min(n - 1) as u32);
    let (image, count) = (inputs.between(n * n, 1.0, 2.7), scalar((n * n) as u64));
    Launch::new(&[n * n], &[256], [output(Float, n * n), image, before, after, int(n), count, scalar(0.05_f32)])
}

fn stream_cipher(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(32, 8192, 1 << 20);
    Launch::new(&[n], &[32], [output(Exact(4), n), inputs.bytes(8 * n)])
}

fn table_cipher(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(256, 1 << 16, 1 << 24);
    let [blocks, tables, keys] = [4 * n, 1024, 44].map(|count| inputs.ints(count, u32::MAX));
    Launch::new(&[n], &[256], [output(Exact(4), 4 * n), blocks, tables, keys])
}

fn text_search(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(1000, 200_003, 50_000_017);
    let letters = inputs.size(2, 6, 6) as u8;
    let [text, words] = [n, 6 * 8].map(|count| inputs.values(count, |random, _| b'a' + random.u8(..letters)));
    Launch::new(&[n], &[128], [output(Exact(4), 8), text, words, int(n), int(8)])
}

fn tree_walk(inputs: &mut Inputs) -> Launch {
    const LEAVES: usize = 1 << 12;
    let n = inputs.size(64, 1 << 13, 1 << 21);
    // Each level halves its parent's box, across and down in turn.
    let mut boxes = vec![[0.0_f32, 0.0, 1.0, 1.0]; 2 * LEAVES];
    for node in 2..2 * LEAVES {
        let (parent, axis) = (boxes[node / 2], node.ilog2() as usize % 2);
        boxes[node] = parent;
        boxes[node][axis + 2 * (node % 2)] = f32::midpoint(parent[axis], parent[axis + 2]);
    }
    let arguments =
        [output(Exact(4), n), Argument::buffer(&boxes), inputs.floats(2 * n), int(LEAVES), scalar(0.02_f32)];
    Launch::new(&[n], &[64], arguments).within(0.0, 1e-3)
}

fn tridiagonal(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(24, 700, 7000);
    Launch::new(&[n], &[32], [output(Float, n * n), output(Float, n * n), inputs.floats(n * n), int(n)])
}

fn volume(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(8, 128, 2048);
    Launch::new(&[n, n], &[8, 8], [output(Float, n * n), inputs.bytes(64 * 64 * 64)]).within(1e-3, 0.01)
}

fn warp_rows(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(7, 10_001, 1_000_001);
    let starts = starts(inputs, n, 150);
    let count = starts[n] as usize;
    let (values, columns, starts) = (inputs.floats(count), inputs.ints(count, n as u32 - 1), Argument::buffer(&starts));
    Launch::new(&[32 * n], &[128], [output(Float, n), values, columns, starts, inputs.floats(n), int(n)])
}
