//! The launch that all test kernels share.
//!
//! Their arguments are `arg0+0:global`, `arg1+8:global`, `arg2+16:constant`, `arg3+24:i64`, `arg4+32:i32`, which is 5,
//! and `arg5+40:local`. Each buffer holds noise.

use cruller_ir::Function;
use cruller_ir::interpret::{self, Launch, Memory, Step};

/// The bytes of a buffer for each work-item.
pub const ROW: u64 = 256;

/// A range of work-items, and how its buffers lie.
#[derive(Clone, Copy, Debug)]
pub struct Setup {
    pub global_offset: [u64; 3],
    pub global_size: [u64; 3],
    pub local_size: [u64; 3],
    /// The second buffer is the first.
    pub aliased: bool,
}

impl Setup {
    pub const PLAIN: Self =
        Self { global_offset: [0; 3], global_size: [12, 1, 1], local_size: [6, 1, 1], aliased: false };

    /// Gives what the two global buffers hold afterwards.
    pub fn run(&self, function: &Function) -> [Vec<u8>; 2] {
        self.trace(function, &mut |_| {})
    }

    pub fn trace(&self, function: &Function, observer: &mut dyn FnMut(Step)) -> [Vec<u8>; 2] {
        let mut memory = Memory::default();
        let size = ROW * self.global_size.iter().product::<u64>();
        let [first, second, table] = [0, 1, 2].map(|seed| {
            let mut bytes = vec![0; size as usize];
            fastrand::Rng::with_seed(seed).fill(&mut bytes);
            memory.allocate(bytes)
        });
        let arguments = [first, if self.aliased { first } else { second }, table, 0x8000_0001_7fff_fffd, 5, 0];
        let launch = Launch {
            global_offset: self.global_offset,
            local_arguments_size: ROW,
            ..Launch::new(arguments.map(u64::to_le_bytes).concat(), self.global_size, self.local_size)
        };
        interpret::trace(function, &launch, &mut memory, observer)
            .unwrap_or_else(|fault| panic!("{fault}\n{function}"));
        [first, second].map(|address| memory.bytes(address).to_vec())
    }
}
