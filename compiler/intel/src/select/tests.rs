//! Scalars that are computed from vectors.

use cruller_intel_isa::Opcode;
use cruller_program::{Chip, Facts};

/// How often a kernel looks for an active lane, if it computes `%result` where the first lane is off.
fn searches(result: &str) -> usize {
    let text = format!(
        "kernel k 64
         %sum:i32 = add global_id.x:i32, arg1+8:i32
         %later:bool = ult arg2+12:i32, local_id.x:i32
         if %later
           %result:i32 = {result}
           store align 4 arg0+0:global, %result
         end"
    );
    let facts = Facts { local_size: Some([16, 1, 1]), ..Facts::default() };
    let selected = super::select(&text.parse().unwrap(), Chip::Skl, &facts, 16, 0).unwrap();
    selected.program.insts.iter().filter(|inst| inst.is(Opcode::Fbl)).count()
}

#[test]
fn the_operands_of_a_scalar_come_from_one_lane() {
    assert_eq!(searches("sub %sum, local_id.x:i32"), 2);
    assert_eq!(searches("sub global_id.x:i32, local_id.x:i32"), 0);
}
