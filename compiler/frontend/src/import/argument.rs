//! The kernel's parameters, which the IR reads as scalars from the argument block.

use cruller_ir as ir;
use cruller_ir::Leaf;
use cruller_program::{Parameter, Signature};
use smallvec::SmallVec;

use super::memory::{alignment_at, runs};
use super::parts::{Part, parts};
use super::{Importer, Outcome, Parts};
use crate::data::Offset;
use crate::llvm::{Opcode, Site, Type, Value};
use crate::{Error, Result};

/// A place in the argument block.
#[derive(Clone, Copy)]
pub struct Field {
    /// The parameter that it belongs to.
    index: u32,
    offset: u64,
}

impl Importer<'_> {
    pub(super) fn arguments(&mut self, kernel: Value, signature: &Signature) -> Result<()> {
        for (index, parameter) in (0..).zip(&signature.parameters) {
            let (argument, start) = (kernel.parameter(index), Field { index, offset: parameter.offset.into() });
            let mut found = Vec::new();
            let value = if kernel.by_value_type(index).is_none() {
                let unsupported = |_| Error::program(format!("the type of '{}' is not supported", parameter.name));
                self.read_argument(start, argument.ty()).map_err(unsupported)?
            } else if self.find_fields(argument, start, parameter, &mut found) {
                self.fields.extend(found);
                continue;
            } else {
                let align = kernel.int_attribute(Site::Parameter(index), "align").unwrap_or(1) as u32;
                SmallVec::from([self.copy_structure(start, parameter, align)])
            };
            self.values.insert(argument, value);
        }
        Ok(())
    }

    fn read_argument(&mut self, start: Field, ty: Type) -> Outcome {
        match parts(ty, self.layout)?[..] {
            [part] if part.is_plain() => Ok(SmallVec::from([self.argument(start.index, start.offset, part)])),
            _ => self.read_field(start, ty),
        }
    }

    /// The value of this type within a parameter. The back ends take a pointer argument for the start of a buffer, so
    /// a pointer is read as an integer.
    pub(super) fn read_field(&mut self, field: Field, ty: Type) -> Outcome {
        let mut values = Parts::new();
        for run in runs(ty, field.offset, self.layout)? {
            let unit = if run.unit.ty.space().is_some() { Part::int(run.unit.bits) } else { run.unit };
            let units: Parts = (0..run.count).map(|at| self.argument(field.index, run.offset_of(at), unit)).collect();
            values.extend(run.assemble(&mut self.builder, &units));
        }
        Ok(values)
    }

    fn argument(&mut self, index: u32, offset: u64, unit: Part) -> ir::Value {
        self.builder.leaf(unit.ty, Leaf::Argument { index, offset: offset as u32 })
    }

    /// Lists the addresses and loads that come from `pointer`. True if they are all that does, and each load is at a
    /// constant, aligned place within the parameter.
    fn find_fields(
        &self,
        pointer: Value,
        field: Field,
        parameter: &Parameter,
        found: &mut Vec<(Value, Field)>,
    ) -> bool {
        pointer.users().into_iter().all(|user| match user.opcode() {
            Some(Opcode::LLVMLoad) => {
                found.push((user, field));
                let bounds = u64::from(parameter.offset)..u64::from(parameter.offset + parameter.size);
                bounds.contains(&field.offset)
                    && runs(user.ty(), field.offset, self.layout).is_ok_and(|runs| {
                        runs.iter().all(|run| {
                            run.offset.is_multiple_of((run.unit.bits / 8).into())
                                && run.offset_of(run.count) <= bounds.end
                        })
                    })
            }
            Some(Opcode::LLVMGetElementPtr) => {
                let offset = Offset::of(user, self.layout);
                let field = Field { offset: field.offset.wrapping_add(offset.constant), ..field };
                found.push((user, field));
                offset.terms.is_empty() && self.find_fields(user, field, parameter, found)
            }
            _ => false,
        })
    }

    /// A copy of a structure in private memory.
    fn copy_structure(&mut self, start: Field, parameter: &Parameter, align: u32) -> ir::Value {
        let size = u64::from(parameter.size);
        let slot = self.private_slot(size, align);
        let step = alignment_at(align.min(4), size);
        for offset in (0..size).step_by(step as usize) {
            let value = self.argument(start.index, start.offset + offset, Part::int(step * 8));
            let address = self.builder.displace(slot, offset as i64);
            self.builder.store(address, &[value], alignment_at(align, offset));
        }
        slot
    }
}
