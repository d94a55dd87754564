//! Copies and fills, on all threads when they are large.

use cruller_runtime::device::{Source, Transfer};

use crate::Threads;
use crate::schedule::Shares;
use crate::scratch::Scratch;

/// Smaller transfers end before a sleeping helper would have woken.
const PARALLEL_SIZE: usize = 512 << 10;

const GRAIN: usize = 64 << 10;

pub fn run(transfer: &Transfer, threads: &Threads) {
    let size = transfer.size();
    if size < PARALLEL_SIZE || threads.count == 1 {
        // SAFETY: the transfer was submitted, and all earlier operations have finished.
        return unsafe { transfer.run_on_host(0..size) };
    }
    let grain = match transfer.from {
        Source::Pattern(pattern) => GRAIN.next_multiple_of(pattern.len()),
        Source::Place(_) => GRAIN,
    };
    let shares = Shares::new(0..size as u64, grain as u64, threads.count);
    threads.pool().run(&mut Scratch::default(), &|seat, _| {
        for piece in shares.pieces(seat) {
            // SAFETY: as above, and no two pieces share a byte.
            unsafe { transfer.run_on_host(piece.start as usize..piece.end as usize) };
        }
    });
}
