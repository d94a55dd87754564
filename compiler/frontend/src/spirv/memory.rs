//! Variables, pointers, loads, stores and atomics.

use std::rc::Rc;

use spirv::{MemoryAccess, MemorySemantics, Op};

use super::{Id, Operands, Outcome, Reader, Type, Value, list};
use crate::llvm::AddressSpace;

/// The optional memory operands of an access.
#[derive(Clone, Copy)]
struct Access {
    is_volatile: bool,
    align: Option<u32>,
}

impl Access {
    fn read(operands: &mut Operands) -> Outcome<Self> {
        let flags = MemoryAccess::from_bits_truncate(operands.word().unwrap_or(0));
        let align = flags.contains(MemoryAccess::ALIGNED).then(|| operands.word()).transpose()?;
        Ok(Self { is_volatile: flags.contains(MemoryAccess::VOLATILE), align })
    }

    fn spell(self, instruction: &str, operands: String) -> String {
        let align = self.align.map_or_default(|align| format!(", align {align}"));
        format!("{instruction} {} {operands}{align}", if self.is_volatile { "volatile" } else { "" })
    }
}

/// LLVM's ordering for memory semantics. Any that is not relaxed is taken for the strongest.
fn ordering(semantics: &Value) -> &'static str {
    let orders = MemorySemantics::ACQUIRE
        | MemorySemantics::RELEASE
        | MemorySemantics::ACQUIRE_RELEASE
        | MemorySemantics::SEQUENTIALLY_CONSISTENT;
    if semantics.number().is_ok_and(|bits| bits as u32 & orders.bits() == 0) { "monotonic" } else { "seq_cst" }
}

/// The operation of `atomicrmw`.
fn combiner(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::AtomicExchange | Op::AtomicFlagTestAndSet => "xchg",
        Op::AtomicIAdd | Op::AtomicIIncrement => "add",
        Op::AtomicISub | Op::AtomicIDecrement => "sub",
        Op::AtomicSMin => "min",
        Op::AtomicUMin => "umin",
        Op::AtomicSMax => "max",
        Op::AtomicUMax => "umax",
        Op::AtomicAnd => "and",
        Op::AtomicOr => "or",
        Op::AtomicXor => "xor",
        _ => return None,
    })
}

impl Reader<'_> {
    pub(super) fn memory(&mut self, op: Op, ty: &Rc<Type>, id: Id, mut operands: Operands) -> Outcome<Option<Value>> {
        Ok(Some(match op {
            Op::Variable => {
                let slot = self.emit(ty, format!("alloca {}{}", self.pointee(ty)?, self.alignment(id)));
                if let Some(&initial) = operands.0.get(1) {
                    let initial = self.value(initial)?;
                    self.line(format!("store {initial}, {slot}"));
                }
                slot
            }
            Op::Load => {
                let [pointer] = self.take(&mut operands)?;
                self.emit(ty, Access::read(&mut operands)?.spell("load", format!("{ty}, {pointer}")))
            }
            Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
                self.access_chain(op, ty, operands)?
            }
            Op::PtrDiff => {
                let [a, b] = self.take(&mut operands)?;
                let long = Type::Int(self.target.pointer_bits()).into();
                let addresses = [&a, &b].map(|pointer| self.emit(&long, format!("ptrtoint {pointer} to {long}")));
                let bytes = self.binary(&long, "sub", &addresses[0], &addresses[1]);
                let size = self.size_of(&a)?;
                let count = self.binary(&long, "sdiv", &bytes, &size);
                self.resize(&count, ty, true)?
            }
            Op::SizeOf => {
                let [pointer] = self.take(&mut operands)?;
                let size = self.size_of(&pointer)?;
                self.resize(&size, ty, false)?
            }
            Op::Bitcast | Op::ConvertPtrToU | Op::ConvertUToPtr | Op::PtrCastToGeneric | Op::GenericCastToPtr => {
                let [value] = self.take(&mut operands)?;
                self.reinterpret(&value, ty)?
            }
            Op::GenericCastToPtrExplicit => {
                let ([pointer], Type::Pointer(space, _)) = (self.take(&mut operands)?, &**ty) else {
                    return Err("expected a pointer".into());
                };
                self.wrap(ty, &format!("to_{space:?}(a)").to_lowercase(), &[(&pointer, true)])?
            }
            Op::GenericPtrMemSemantics => {
                let [pointer] = self.take(&mut operands)?;
                self.wrap(ty, "get_fence(a) << 8", &[(&pointer, true)])?
            }
            _ => return self.atomic(op, ty, operands),
        }))
    }

    fn size_of(&self, pointer: &Value) -> Outcome<Value> {
        let ty = Type::Int(self.target.pointer_bits()).into();
        let text = format!("ptrtoint (ptr getelementptr ({}, ptr null, i32 1) to {ty})", self.pointee(&pointer.ty)?);
        Ok(Value::new(&ty, text))
    }

    pub(super) fn cast_pointer(&mut self, pointer: &Value, ty: &Rc<Type>) -> Value {
        let space = |ty: &Type| if let Type::Pointer(space, _) = ty { Some::<AddressSpace>(*space) } else { None };
        let instruction = if space(&pointer.ty) == space(ty) { "bitcast" } else { "addrspacecast" };
        self.emit(ty, format!("{instruction} {pointer} to {ty}"))
    }

    fn reinterpret(&mut self, value: &Value, ty: &Rc<Type>) -> Outcome<Value> {
        let address = Type::Int(self.target.pointer_bits()).into();
        Ok(match (&*value.ty, &**ty) {
            (Type::Pointer(..), Type::Pointer(..)) => self.cast_pointer(value, ty),
            (Type::Pointer(..), Type::Int(_)) => self.emit(ty, format!("ptrtoint {value} to {ty}")),
            (Type::Int(_), Type::Pointer(..)) => self.emit(ty, format!("inttoptr {value} to {ty}")),
            (Type::Pointer(..), _) | (_, Type::Pointer(..)) => {
                let integer = self.reinterpret(value, &address)?;
                self.reinterpret(&integer, ty)?
            }
            _ => self.emit(ty, format!("bitcast {value} to {ty}")),
        })
    }

    fn access_chain(&mut self, op: Op, ty: &Rc<Type>, mut operands: Operands) -> Outcome<Value> {
        let [base] = self.take(&mut operands)?;
        let (int, pointee) = (Type::Int(32).into(), self.pointee(&base.ty)?);
        let steps_first = matches!(op, Op::PtrAccessChain | Op::InBoundsPtrAccessChain);
        let mut indices = vec![if steps_first { self.value(operands.word()?)? } else { Value::new(&int, "0") }];
        let mut inner = pointee.clone();
        for index in self.all(operands)? {
            let field = matches!(*inner, Type::Structure(..)).then(|| index.number()).transpose()?;
            inner = inner.member(field.unwrap_or(0))?;
            indices.push(field.map_or(index, |field| Value::new(&int, field.to_string())));
        }
        let bounds = if matches!(op, Op::InBoundsAccessChain | Op::InBoundsPtrAccessChain) { "inbounds" } else { "" };
        Ok(self.emit(ty, format!("getelementptr {bounds} {pointee}, {base}, {}", list(indices))))
    }

    fn atomic(&mut self, op: Op, ty: &Rc<Type>, mut operands: Operands) -> Outcome<Option<Value>> {
        let float = [(Op::AtomicFAddEXT, "add"), (Op::AtomicFMinEXT, "min"), (Op::AtomicFMaxEXT, "max")];
        let float = float.into_iter().find(|(known, _)| *known == op);
        if !(Op::AtomicLoad..=Op::AtomicXor).contains(&op) && op != Op::AtomicFlagTestAndSet && float.is_none() {
            return Ok(None);
        }
        let [pointer, scope, semantics] = self.take(&mut operands)?;
        let order = ordering(&semantics);
        Ok(Some(match (op, combiner(op), float) {
            (_, _, Some((_, name))) => {
                let [value] = self.take(&mut operands)?;
                let atomic = self.spell(&pointer.ty, true)?.replace(' ', " atomic_");
                let expression = format!("atomic_fetch_{name}_explicit(({atomic})a, b, ORDER(c), SCOPE(d))");
                self.wrap(ty, &expression, &[&pointer, &value, &semantics, &scope].map(|value| (value, true)))?
            }
            (Op::AtomicFlagTestAndSet, ..) => {
                let old = self.emit(&Type::Int(32).into(), format!("atomicrmw xchg {pointer}, i32 1 {order}"));
                self.emit(ty, format!("icmp ne {old}, 0"))
            }
            (_, Some(combiner), _) => {
                let counts = matches!(op, Op::AtomicIIncrement | Op::AtomicIDecrement);
                let value = if counts { Value::new(ty, "1") } else { self.value(operands.word()?)? };
                self.emit(ty, format!("atomicrmw {combiner} {pointer}, {value} {order}"))
            }
            (Op::AtomicLoad, ..) => {
                self.emit(ty, format!("load atomic {ty}, {pointer} {order}, align {}", ty.bits()? / 8))
            }
            _ => {
                let [_, value, comparator] = self.take(&mut operands)?;
                let pair = self.emit(ty, format!("cmpxchg {pointer}, {comparator}, {value} {order} {order}"));
                self.emit(ty, format!("extractvalue {{ {ty}, i1 }} {}, 0", pair.text))
            }
        }))
    }

    /// Gives whether the instruction is one that writes memory and gives no value.
    pub(super) fn write(&mut self, op: Op, mut operands: Operands) -> Outcome<bool> {
        let line = match op {
            Op::Store => {
                let [pointer, value] = self.take(&mut operands)?;
                Access::read(&mut operands)?.spell("store", format!("{value}, {pointer}"))
            }
            Op::AtomicStore | Op::AtomicFlagClear => {
                let [pointer, _, semantics] = self.take(&mut operands)?;
                let value = if op == Op::AtomicStore {
                    self.value(operands.word()?)?
                } else {
                    Value::new(&Type::Int(32).into(), "0")
                };
                format!("store atomic {value}, {pointer} {}, align {}", ordering(&semantics), value.ty.bits()? / 8)
            }
            Op::CopyMemory | Op::CopyMemorySized => {
                let [target, source] = self.take(&mut operands)?;
                let size = if op == Op::CopyMemory { self.size_of(&target)? } else { self.value(operands.word()?)? };
                let first = Access::read(&mut operands)?;
                let second = if operands.0.is_empty() { first } else { Access::read(&mut operands)? };
                let side = |(pointer, access): (Value, Access)| {
                    format!("{} align {} {}", pointer.ty, access.align.unwrap_or(1), pointer.text)
                };
                let sides = list([(target, first), (source, second)].map(side));
                format!("call void @llvm.memcpy({sides}, {size}, i1 {})", first.is_volatile || second.is_volatile)
            }
            _ => return Ok(false),
        };
        self.line(line);
        Ok(true)
    }
}
