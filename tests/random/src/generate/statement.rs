//! Statements without control flow of their own, and the choice among all statements.

use super::scope::{HOLE, Object, Scope, Space};
use super::types::{Scalar, Type, UINT};
use super::{Features, Generator};
use crate::marks::optional;

impl Generator {
    pub(super) fn statement(&self, scope: &Scope) -> String {
        type Write = fn(&Generator, &Scope) -> Option<String>;
        // Each kind with its weight, and whether it nests.
        let kinds: [(Features, u64, bool, Write); 17] = [
            (Features::empty(), 8, false, Self::assignment),
            (Features::empty(), 3, false, Self::observation),
            (Features::empty(), 2, false, Self::run_of_cells),
            (Features::empty(), 2, false, Self::stock_statement),
            (Features::POINTERS, 2, false, Self::aim),
            (Features::ATOMICS, 3, false, Self::shared_atomic),
            (Features::ATOMICS, 1, false, Self::own_atomic),
            (Features::BRANCHES, 2, false, Self::jump),
            (Features::BRANCHES, 5, true, Self::branch),
            (Features::BRANCHES, 1, true, Self::switch),
            (Features::LOOPS, 4, true, Self::repetition),
            (Features::LOOPS, 2, false, Self::row_walk),
            (Features::GOTOS, 2, true, Self::tangle),
            (Features::BARRIERS, 8, true, Self::exchange),
            (Features::BARRIERS, 3, true, Self::solo),
            (Features::GROUP_FUNCTIONS, 2, false, Self::group_function),
            (Features::SUB_GROUPS, 5, false, Self::sub_group_function),
        ];
        self.budget.set(self.budget.get().saturating_sub(1));
        let may_nest = scope.depth > 0 && self.budget.get() > 0;
        loop {
            let (feature, weight, nests, write) = self.dice.pick(&kinds);
            if self.has(feature)
                && (may_nest || !nests)
                && self.dice.roll(..8) < weight
                && let Some(text) = write(self, scope)
            {
                return text;
            }
        }
    }

    pub(super) fn statements(&self, scope: &Scope) -> String {
        optional(&(0..self.dice.roll(1..4)).map(|_| self.statement(scope)).collect::<String>())
    }

    pub(super) fn own<'s>(&self, scope: &'s Scope) -> Option<&'s Object> {
        self.dice.any(scope.objects.iter().filter(|object| object.is_own))
    }

    fn assignment(&self, scope: &Scope) -> Option<String> {
        Some(self.assign(scope, self.own(scope)?))
    }

    pub(super) fn assign(&self, scope: &Scope, object: &Object) -> String {
        let ty = object.ty;
        if let Some((width, operands)) = self.vector_access(scope, object) {
            let lanes: Vec<String> = (0..width).map(|_| ty.tamed(&self.expression(scope, ty, 0))).collect();
            return optional(&format!(
                "vstore{width}(({})({}), {operands});\n",
                ty.scalar.times(width),
                lanes.join(", ")
            ));
        }
        let place = object.at(&self.index(scope, object.count, 1));
        optional(&match self.dice.roll(..8) {
            0 if object.count > 1 => {
                let (index, test) = self.guarded_index(scope, object.count);
                format!("if ({test}) {} = {};\n", object.at(&index), self.value(scope, ty))
            }
            1 | 2 if ty.width > 1 => {
                format!("{place}.s{:x} = {};\n", self.dice.roll(..ty.width), self.value(scope, ty.scalar.times(1)))
            }
            3..6 if !ty.is_float() => format!("{place} ^= {};\n", self.value(scope, ty)),
            _ => format!("{place} = {};\n", self.value(scope, ty)),
        })
    }

    /// Copies among neighbouring cells, in any order: the accesses that a back end merges.
    fn run_of_cells(&self, scope: &Scope) -> Option<String> {
        let (to, from) = (self.own(scope)?, self.dice.any(scope.objects.iter())?);
        let length = self.dice.roll(2..7);
        let [target, source] = [to, from].map(|object| self.index(scope, object.count.saturating_sub(length) + 1, 0));
        let (turn, mut text) = (self.dice.roll(..length), String::new());
        for step in (0..length).map(|step| (step + turn) % length) {
            let value = self.convert(&from.at(&format!("({source} + {})", step % from.count)), from.ty, to.ty);
            text += &optional(&format!("{} = {value};\n", to.at(&format!("({target} + {})", step % to.count))));
        }
        Some(optional(&text))
    }

    fn stock_statement(&self, scope: &Scope) -> Option<String> {
        let template = self.dice.any(scope.stock.iter())?;
        let pieces = template.split(HOLE).map(String::from);
        pieces.reduce(|text, next| text + &self.expression(scope, UINT, 1) + &next).map(|text| optional(&text))
    }

    fn aim(&self, scope: &Scope) -> Option<String> {
        let pointers = self.dice.any(scope.pointers.iter())?;
        let address = self.address(scope, pointers.ty, pointers.space)?;
        Some(optional(&format!("{} = {address};\n", pointers.at(&self.index(scope, pointers.count, 1)))))
    }

    fn observation(&self, scope: &Scope) -> Option<String> {
        let (text, ty) = self.read(scope, self.dice.any(scope.objects.iter())?, 1);
        Some(optional(&digest(&text, ty)))
    }

    /// Makes all private memory observable.
    pub(super) fn digest_all(&self, scope: &Scope) -> String {
        let private = scope.objects.iter().filter(|object| matches!(object.space, Space::Private | Space::Generic));
        let each = |object: &Object| match object.count {
            1 => digest(&object.at("0"), object.ty),
            count => format!("for (int i = 0; i < {count}; i++) {}", digest(&object.at("i"), object.ty)),
        };
        optional(&private.map(|object| optional(&each(object))).collect::<String>())
    }
}

/// A statement that mixes all the bits of a value into the hash `h`.
pub fn digest(value: &str, ty: Type) -> String {
    let lane = |lane: u64| {
        let bits = if ty.width == 1 { "t".into() } else { format!("t.s{lane:x}") };
        let high =
            if ty.unsigned().scalar == Scalar::Ulong { format!(" + (uint)({bits} >> 32) * 7") } else { String::new() };
        format!("h = h * 33 + (uint){bits}{high}; ")
    };
    let unsigned = ty.unsigned();
    format!("{{ {unsigned} t = as_{unsigned}({value}); {}}}\n", (0..ty.width).map(lane).collect::<String>())
}
