//! `printf`, as the records that `cruller_program::printf` describes.

use cruller_ir as ir;
use cruller_ir::{Flags, Leaf, Op, Space, System, Type};
use cruller_program::printf::{Argument, Call, Element};
use smallvec::SmallVec;

use super::bits::Row;
use super::parts::{Part, parts};
use super::{Importer, Outcome, Parts, Refusal};
use crate::data;
use crate::llvm::{AddressSpace, Opcode, Value};

/// The place of the capacity in the buffer's header.
const CAPACITY: i64 = 4;

impl Importer<'_> {
    pub(super) fn printf(&mut self, call: Value) -> Outcome {
        let mut arguments = Vec::new();
        let mut elements: Parts = SmallVec::from([self.builder.constant(Type::I32, self.print.calls.len() as u64 + 1)]);
        for argument in call.arguments() {
            let (described, values) = match self.string(argument)? {
                Some(index) => (Argument { element: Element::String, count: 1 }, SmallVec::from([index])),
                None if arguments.is_empty() => {
                    return Err(Refusal::Because("the format of printf must be a string literal".into()));
                }
                None => self.numbers(argument)?,
            };
            arguments.push(described);
            elements.extend(values);
        }
        self.print.calls.push(Call { arguments });
        let written = self.write_record(&elements);
        let failed = self.builder.not(written);
        Ok(SmallVec::from([self.builder.resize(failed, Type::I32, true)]))
    }

    fn numbers(&mut self, argument: Value) -> Outcome<(Argument, Parts)> {
        let ty = argument.ty();
        let &[part] = &parts(ty.scalar(), self.layout)?[..] else { return Err(Refusal::Unsupported) };
        let element = if part.ty.is_float() { Element::Float } else { Element::Integer };
        Ok((Argument { element: element(part.bits as u8), count: ty.member_count() as u8 }, self.value(argument)?))
    }

    /// Gives whether there was room.
    fn write_record(&mut self, elements: &[ir::Value]) -> ir::Value {
        let buffer = self.builder.leaf(Type::Ptr(Space::Global), Leaf::System(System::PrintBuffer));
        let atomic = |this: &mut Self, op, operand| {
            let inst = this.builder.append(op, &[buffer, operand], &[Type::I32]);
            this.builder[inst].align = 4;
            this.builder[inst].results[0]
        };
        let size = self.builder.constant(Type::I32, 8 * elements.len() as u64);
        let start = atomic(self, Op::AtomicAdd, size);
        let end = self.builder.pure(Op::Add, &[start, size]);
        let capacity = self.builder.displace(buffer, CAPACITY);
        let capacity = self.builder.load(capacity, Type::I32, 1, 4);
        self.builder[capacity].flags = Flags::VOLATILE;
        let capacity = self.builder[capacity].results[0];
        let fits = self.builder.pure(Op::Ule, &[end, capacity]);
        self.when(fits, |this| {
            let record = this.builder.pure(Op::PtrAdd, &[buffer, start]);
            for (index, &element) in (0..).zip(elements) {
                let whole = Part { ty: this.builder.ty(element), bits: this.builder.bits(element) };
                let words = Row::new(&[element], &[whole]).cut(&mut this.builder, 0, &[Part::int(32); 2]);
                let address = this.builder.displace(record, 8 * index);
                this.builder.store(address, &words, 8);
            }
        });
        // Otherwise enough calls would carry the offset round to the start.
        let full = self.builder.not(fits);
        self.when(full, |this| {
            atomic(this, Op::AtomicUmin, capacity);
        });
        fits
    }

    /// The index in the table of the literal that a pointer holds, if it holds none but literals.
    fn string(&mut self, pointer: Value) -> Outcome<Option<ir::Value>> {
        let mut sources = Vec::new();
        find_sources(pointer, &mut sources);
        sources.retain(|source| !matches!(source.opcode(), Some(Opcode::LLVMSelect | Opcode::LLVMPHI)));
        let Some(texts) = sources.iter().map(|&source| self.literal(source)).collect::<Option<Vec<_>>>() else {
            return Ok(None);
        };
        let mut choice = None;
        for (source, text) in sources.into_iter().zip(texts) {
            let strings = &mut self.print.strings;
            let index = strings.iter().position(|known| *known == text).unwrap_or_else(|| {
                strings.push(text);
                strings.len() - 1
            });
            let mut index = self.builder.constant(Type::I32, index as u64);
            if let Some(otherwise) = choice {
                let pointers = [self.value(pointer)?[0], self.value(source)?[0]];
                let addresses = pointers.map(|pointer| super::bits::to_integer(&mut self.builder, pointer));
                let same = self.builder.pure(Op::Eq, &addresses);
                index = self.builder.pure(Op::Select, &[same, index, otherwise]);
            }
            choice = Some(index);
        }
        Ok(choice)
    }

    fn literal(&self, pointer: Value) -> Option<Vec<u8>> {
        if pointer.ty().space() != Some(AddressSpace::Constant) || !pointer.is_constant() {
            return None;
        }
        let (Some(global), offset) = data::evaluate(pointer, self.layout)? else { return None };
        let bytes = data::image(global, self.layout).ok()?.bytes;
        Some(bytes.get(offset as usize..)?.split(|&byte| byte == 0).next()?.into())
    }
}

/// Lists a value and all that it may be chosen from.
fn find_sources(value: Value, sources: &mut Vec<Value>) {
    if sources.contains(&value) {
        return;
    }
    sources.push(value);
    let skipped = match value.opcode() {
        Some(Opcode::LLVMSelect) => 1,
        Some(Opcode::LLVMPHI) => 0,
        _ => return,
    };
    value.operands().skip(skipped).for_each(|operand| find_sources(operand, sources));
}
