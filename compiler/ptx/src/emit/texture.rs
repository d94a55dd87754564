//! Reads of 2D images through the texture units.

use std::mem::offset_of;

use cruller_export::{LLVMOpcode, Val};
use cruller_ir::{InstData, Type};
use cruller_program::nvidia::{Image, SAMPLER_MASK};

use super::Emitter;

/// The type of the results does not matter: they are the bits of whatever the texture holds.
const TEXT: &[u8] = b"tex.2d.v4.u32.f32 {$0, $1, $2, $3}, [$4, {$5, $6}];";
const CONSTRAINTS: &[u8] = b"=r,=r,=r,=r,l,f,f";

impl Emitter<'_> {
    /// Gives the channels in the order of memory.
    pub(super) fn sample(&self, data: &InstData) -> Vec<Val> {
        let writer = self.writer;
        let [image, sampler, x, y, _] = self.all(&data.operands)[..] else { unreachable!("it has five operands") };
        let index = writer.binary(LLVMOpcode::LLVMAnd, sampler, writer.constant_like(sampler, SAMPLER_MASK.into()));
        let offset = writer.mul(writer.resize(index, 64, false), writer.size(size_of::<u64>() as u64));
        let address = writer.offset(writer.displace(image, offset_of!(Image, textures) as i64), offset);
        let texture = writer.load_invariant(self.ty(Type::I64), address, align_of::<u64>() as u32);
        writer.assembly(TEXT, CONSTRAINTS, &[texture, x, y], &[self.ty(Type::I32); 4])
    }
}
