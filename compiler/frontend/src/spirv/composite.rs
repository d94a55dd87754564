//! Vectors, arrays and structures as values.

use std::rc::Rc;

use spirv::Op;

use super::{Id, Operands, Outcome, Reader, Type, Value, list};

/// The most members that a logical copy takes apart.
const MAX_COPIED: u64 = 1 << 16;

impl Reader<'_> {
    pub(super) fn composite(&mut self, op: Op, ty: &Rc<Type>, _: Id, mut operands: Operands) -> Outcome<Option<Value>> {
        Ok(Some(match op {
            Op::CopyObject | Op::ExpectKHR => self.value(operands.word()?)?,
            Op::CopyLogical => {
                let [value] = self.take(&mut operands)?;
                self.copy_logical(&value, ty)?
            }
            Op::Select => {
                let arguments = list(self.take::<3>(&mut operands)?);
                self.emit(ty, format!("select {arguments}"))
            }
            Op::VectorExtractDynamic | Op::VectorInsertDynamic => {
                let instruction = if op == Op::VectorExtractDynamic { "extractelement" } else { "insertelement" };
                let arguments = list(self.all(operands)?);
                self.emit(ty, format!("{instruction} {arguments}"))
            }
            Op::VectorShuffle => {
                let [first, second] = self.take(&mut operands)?;
                let element = |&index: &u32| match index.checked_sub(first.ty.count()) {
                    _ if index == u32::MAX => Ok(Value::new(ty.scalar(), "undef")),
                    Some(index) => self.extract(&second, index),
                    None => self.extract(&first, index),
                };
                let elements = operands.0.iter().map(element).collect::<Outcome<Vec<_>>>()?;
                self.construct(ty, &elements)?
            }
            Op::CompositeConstruct => {
                let members = self.all(operands)?;
                self.construct(ty, &members)?
            }
            Op::CompositeExtract => {
                let [whole] = self.take(&mut operands)?;
                operands.0.iter().try_fold(whole, |whole, &index| self.extract(&whole, index))?
            }
            Op::CompositeInsert => {
                let [member, whole] = self.take(&mut operands)?;
                self.insert(&whole, operands.0, member)?
            }
            _ => return Ok(None),
        }))
    }

    pub(super) fn extract(&mut self, whole: &Value, index: u32) -> Outcome<Value> {
        let instruction = match whole.ty.count() {
            1 => format!("extractvalue {whole}, {index}"),
            _ => format!("extractelement {whole}, i32 {index}"),
        };
        Ok(self.emit(&whole.ty.member(index.into())?, instruction))
    }

    fn insert(&mut self, whole: &Value, path: &[u32], mut member: Value) -> Outcome<Value> {
        let (&index, rest) = path.split_first().ok_or("it has too few operands")?;
        if !rest.is_empty() {
            let inner = self.extract(whole, index)?;
            member = self.insert(&inner, rest, member)?;
        }
        let instruction = match whole.ty.count() {
            1 => format!("insertvalue {whole}, {member}, {index}"),
            _ => format!("insertelement {whole}, {member}, i32 {index}"),
        };
        Ok(self.emit(&whole.ty, instruction))
    }

    /// A composite of these members. A vector may be made of shorter vectors.
    pub(super) fn construct(&mut self, ty: &Rc<Type>, members: &[Value]) -> Outcome<Value> {
        let (mut whole, mut place) = (Value::new(ty, "undef"), 0);
        for member in members {
            let pieces = if ty.count() > 1 { member.ty.count() } else { 1 };
            for piece in 0..pieces {
                let piece = if pieces > 1 { self.extract(member, piece)? } else { member.clone() };
                whole = self.insert(&whole, &[place], piece)?;
                place += 1;
            }
        }
        Ok(whole)
    }

    fn copy_logical(&mut self, value: &Value, ty: &Rc<Type>) -> Outcome<Value> {
        let count = match &**ty {
            Type::Array(_, _, count) if !Rc::ptr_eq(ty, &value.ty) => *count,
            Type::Structure(_, fields) if !Rc::ptr_eq(ty, &value.ty) => fields.len() as u64,
            _ => return Ok(value.clone()),
        };
        if count > MAX_COPIED {
            return Err("the copy is too large".into());
        }
        let copy = |index| {
            let member = self.extract(value, index)?;
            self.copy_logical(&member, &ty.member(index.into())?)
        };
        let members = (0..count as u32).map(copy).collect::<Outcome<Vec<_>>>()?;
        self.construct(ty, &members)
    }
}
