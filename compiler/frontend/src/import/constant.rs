//! Constants, and the addresses of globals.

use cruller_ir as ir;
use cruller_ir::{Leaf, SlotData, Space, System};
use smallvec::SmallVec;

use super::parts::{LIMB, Part, parts, space};
use super::{Importer, Outcome, Parts, Refusal};
use crate::llvm::{Value, ValueKind};
use crate::{data, spir};

impl Importer<'_> {
    /// A constant expression is computed anew at each use, where it is sure to be in scope.
    pub(super) fn constant(&mut self, value: Value) -> Outcome {
        let ty = value.ty();
        let shape = parts(ty, self.layout)?;
        match value.kind() {
            _ if !value.is_constant() => Err(Refusal::Unsupported),
            _ if value.is_undefined() => {
                Ok(shape
                    .iter()
                    .map(|part| {
                        if part.is_plain() {
                            self.builder.undefined(part.ty)
                        } else {
                            self.builder.constant(part.ty, 0)
                        }
                    })
                    .collect())
            }
            _ if value.is_zero() => Ok(shape.iter().map(|part| self.builder.constant(part.ty, 0)).collect()),
            ValueKind::LLVMConstantExprValueKind => self.instruction(value),
            ValueKind::LLVMGlobalVariableValueKind => Ok(SmallVec::from([self.global(value)?])),
            _ if ty.has_members() => {
                let mut all = Parts::new();
                for index in 0..ty.member_count() {
                    all.extend(self.value(value.member(index as u32).ok_or(Refusal::Unsupported)?)?);
                }
                Ok(all)
            }
            ValueKind::LLVMConstantIntValueKind if shape.len() > 1 => {
                let limb = |(index, part): (u32, &Part)| {
                    self.builder.constant(part.ty, value.bit_field(index * LIMB, part.bits))
                };
                Ok((0..).zip(&shape).map(limb).collect())
            }
            _ => {
                let (_, bits) = data::evaluate(value, self.layout).ok_or(Refusal::Unsupported)?;
                Ok(SmallVec::from([self.builder.constant(shape[0].ty, bits)]))
            }
        }
    }

    fn global(&mut self, global: Value) -> Outcome<ir::Value> {
        let space = space(global.ty().space().ok_or(Refusal::Unsupported)?);
        if let Some(offset) = global.metadata(spir::DATA_OFFSET) {
            let start = self.builder.leaf(ir::Type::Ptr(Space::Global), Leaf::System(System::ProgramData));
            let address = self.builder.displace(start, offset[0].signed());
            return Ok(self.builder.typed(ir::Op::SpaceCast, &[address], ir::Type::Ptr(space)));
        }
        let bytes = match space {
            Space::Local => Vec::new(),
            Space::Constant => data::image(global, self.layout).map_err(|_| Refusal::Unsupported)?.bytes,
            _ => return Err(Refusal::Unsupported),
        };
        let size = self.layout.size(global.value_type()).try_into().unwrap_or(u32::MAX);
        let address =
            self.builder.add_slot(SlotData { space, size, align: data::alignment(global, self.layout), bytes });
        // Its function's name comes before its own, and a number may follow.
        let name = global.name().rsplit('.').find(|part| part.parse::<u32>().is_err());
        self.builder.name_slot(address, name.unwrap_or_default());
        self.values.insert(global, SmallVec::from([address]));
        Ok(address)
    }
}
