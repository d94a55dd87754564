//! Finds the kernels that may be refused once their code is generated.
//!
//! Code is generated when a kernel is first used, but programs look for errors in the build. So the few kernels that are
//! named here are tried there too.

use cruller_program::Signature;
use rustc_hash::FxHashMap;

use crate::limits::MAX_LOCAL_SIZE;
use crate::llvm::{AddressSpace, Layout, Module, Opcode, Value};

/// Every target has room for this many bytes of private arrays.
const SAFE_PRIVATE_SIZE: u64 = 16 << 10;

/// Smaller variables end up in registers, however many there are.
const ARRAY_SIZE: u64 = 256;

/// OpenCL promises this many bytes of arguments.
const SAFE_ARGUMENTS_SIZE: u32 = 1024;

/// Needs a program without recursion.
pub fn doubtful_kernels(module: &Module, kernels: &[Signature]) -> Vec<String> {
    let layout = module.layout();
    let locals = module.globals().filter(|global| global.ty().space() == Some(AddressSpace::Local));
    let local_size = locals.map(|local| layout.size(local.value_type())).fold(0, u64::saturating_add);
    let mut walk = Walk { layout, needs: FxHashMap::default() };
    let is_doubtful = |kernel: &&Signature| {
        // A name from SPIR-V may be one that cannot be looked up again.
        let Some(function) = module.function(&kernel.name) else { return true };
        let needs = walk.function(function);
        needs.private_size > SAFE_PRIVATE_SIZE
            || needs.computes_format
            || local_size > MAX_LOCAL_SIZE
            || kernel.arguments_size > SAFE_ARGUMENTS_SIZE
    };
    kernels.iter().filter(is_doubtful).map(|kernel| kernel.name.clone()).collect()
}

/// What a function asks for, with all that it calls.
#[derive(Clone, Copy, Default)]
struct Needs {
    private_size: u64,
    /// The format of some `printf` is no literal.
    computes_format: bool,
}

struct Walk {
    layout: Layout,
    needs: FxHashMap<Value, Needs>,
}

impl Walk {
    fn function(&mut self, function: Value) -> Needs {
        if let Some(&needs) = self.needs.get(&function) {
            return needs;
        }
        let mut all = Needs::default();
        for needs in function.instructions().filter_map(|instruction| self.instruction(instruction)) {
            all.private_size = all.private_size.saturating_add(needs.private_size);
            all.computes_format |= needs.computes_format;
        }
        self.needs.insert(function, all);
        all
    }

    fn instruction(&mut self, instruction: Value) -> Option<Needs> {
        match instruction.opcode()? {
            Opcode::LLVMAlloca => {
                let private_size = self.layout.size(instruction.allocated_type());
                (private_size >= ARRAY_SIZE).then_some(Needs { private_size, ..Needs::default() })
            }
            Opcode::LLVMCall => Some(match instruction.callee()? {
                callee if callee.name() == "printf" => {
                    Needs { computes_format: !instruction.arguments().next()?.is_constant(), ..Needs::default() }
                }
                callee => self.function(callee),
            }),
            _ => None,
        }
    }
}
