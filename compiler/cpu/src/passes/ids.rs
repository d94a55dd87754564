//! Restates the ids for the plan's arrangement of work-items.

use cruller_ir::{Builder, Dim, Function, Leaf, Op, System, Type, Value, passes};

use crate::plan::Plan;

/// Afterwards dimensions are the plan's, and no sub-group value is left. In a flattened group, the local id in x is
/// the linear one, and the true ids are computed from it.
pub fn rearrange(function: &mut Function, plan: &Plan) {
    passes::replace_leaves(function, |builder, value, leaf| {
        let Leaf::System(which) = leaf else { return None };
        let (ty, which) = (builder.ty(value), which.along(|dim| plan.axes[dim.index()]));
        let flat = plan.is_flat.then(|| Flat { builder, plan }.system(which, ty)).flatten();
        let new = match which {
            System::SubGroupSize => builder.constant(ty, plan.sub_group_size.into()),
            _ => flat.unwrap_or_else(|| builder.leaf(ty, Leaf::System(which))),
        };
        Some(new)
    });
    passes::simplify(function);
}

struct Flat<'a, 'f> {
    builder: &'a mut Builder<'f>,
    plan: &'a Plan,
}

impl Flat<'_, '_> {
    fn leaf(&mut self, which: System, ty: Type) -> Value {
        let known = self.plan.facts.local_size.zip(match which {
            System::LocalSize(dim) | System::EnqueuedLocalSize(dim) => Some(dim),
            _ => None,
        });
        match known {
            Some((size, dim)) => self.builder.constant(ty, size[dim.index()].into()),
            None => self.builder.leaf(ty, Leaf::System(which)),
        }
    }

    fn system(&mut self, which: System, ty: Type) -> Option<Value> {
        let (linear, lanes) = (self.leaf(System::LocalId(Dim::X), Type::I32), self.plan.sub_group_size.into());
        let number = match which {
            System::Lane => self.builder.with_constant(Op::Urem, linear, lanes),
            System::SubGroupId => self.builder.with_constant(Op::Udiv, linear, lanes),
            System::LocalId(dim) => self.local_id(linear, dim),
            System::GlobalId(dim) => {
                let factors = [System::GroupId(dim), System::EnqueuedLocalSize(dim)].map(|which| self.leaf(which, ty));
                let mut start = self.builder.pure(Op::Mul, &factors);
                if !self.plan.facts.zero_offset {
                    let offset = self.leaf(System::GlobalOffset(dim), ty);
                    start = self.builder.pure(Op::Add, &[start, offset]);
                }
                let within = self.system(System::LocalId(dim), ty)?;
                self.builder.pure(Op::Add, &[start, within])
            }
            _ => return None,
        };
        Some(self.builder.resize(number, ty, false))
    }

    fn local_id(&mut self, linear: Value, dim: Dim) -> Value {
        let sizes = Dim::ALL.map(|dim| self.leaf(System::LocalSize(dim), Type::I32));
        let is_one = sizes.map(|size| self.builder.as_constant(size) == Some(1));
        let rest = sizes[..dim.index()].iter().fold(linear, |rest, &size| self.builder.pure(Op::Udiv, &[rest, size]));
        let is_last = !is_one[dim.index()] && is_one[dim.index() + 1..].iter().all(|&one| one);
        if is_last { rest } else { self.builder.pure(Op::Urem, &[rest, sizes[dim.index()]]) }
    }
}
