//! Declares what a kernel works on: buffers, tables, variables, arrays and pointers.

use super::scope::{HOLE, Object, Scope, Space};
use super::types::{Scalar, Type, UINT};
use super::{Features, Generator};
use crate::case::Argument;
use crate::marks::{optional, sealed};

impl Generator {
    /// Gives the declarations, which leave nothing uninitialised.
    pub(super) fn declare_objects(&self, scope: &mut Scope) -> String {
        type Declare = fn(&Generator, &mut Scope) -> String;
        let kinds: [(Features, std::ops::RangeInclusive<u64>, Declare); 11] = [
            (Features::empty(), 1..=3, Self::input),
            (Features::empty(), 0..=1, Self::table),
            (Features::BARRIERS, 1..=2, Self::shared_array),
            (Features::BARRIERS, 0..=1, Self::shared_variable),
            (Features::ATOMICS, 1..=2, Self::counters),
            (Features::empty(), 2..=4, Self::variable),
            (Features::empty(), 1..=2, Self::output),
            (Features::PRIVATE_ARRAYS, 1..=2, Self::private_array),
            (Features::PRIVATE_ARRAYS.union(Features::NARROW), 0..=1, Self::union),
            (Features::RECORDS, 1..=1, Self::records),
            (Features::POINTERS, 1..=2, Self::pointer),
        ];
        let mut text = String::new();
        for (_, count, declare) in kinds.into_iter().filter(|(feature, ..)| self.has(*feature)) {
            text.extend((0..self.dice.roll(count)).map(|_| sealed(&declare(self, scope))));
        }
        text
    }

    /// Adds a buffer, and gives its name.
    pub(super) fn buffer(&self, qualifiers: &str, ty: Type, length: u64) -> String {
        self.parameter(&format!("{qualifiers} {ty} *"), "b", Argument::Buffer((ty.size() * length) as usize, ty.fill()))
    }

    /// A type without padding, which a store may fill with anything.
    pub(super) fn dense_type(&self) -> Type {
        let ty = self.any_type();
        if ty.width == 3 { ty.scalar.times(1) } else { ty }
    }

    fn input(&self, scope: &mut Scope) -> String {
        let (ty, space) = (self.any_type(), self.dice.pick(&[Space::Global, Space::Global, Space::Constant]));
        let rows = if space == Space::Constant { 1 } else { self.dice.pick(&[1, 1, 2, 3, 4, 7, 20, 36]) };
        let items = if space == Space::Constant { self.range.global[0] } else { self.whole_range().items() };
        let length = items * rows + self.dice.pick(&[0, 0, 1, 5]);
        scope.objects.push(Object::array(&self.buffer(&format!("const {space}"), ty, length), ty, space, length));
        String::new()
    }

    fn list(&self, ty: Type, length: u64) -> String {
        (0..length).map(|_| self.constant(ty)).collect::<Vec<_>>().join(", ")
    }

    fn table(&self, scope: &mut Scope) -> String {
        let (name, ty, length) = (self.name("table"), self.any_type(), self.dice.pick(&[2, 4, 5, 16, 19, 40]));
        *self.preamble.borrow_mut() += &optional(&format!("constant {ty} {name}[] = {{{}}};\n", self.list(ty, length)));
        scope.objects.push(Object::array(&name, ty, Space::Constant, length));
        String::new()
    }

    fn variable(&self, scope: &mut Scope) -> String {
        let (name, ty) = (self.name("v"), self.any_type());
        let text = format!("{ty} {name} = {};\n", self.value(scope, ty));
        scope.objects.push(Object::variable(&name, ty));
        text
    }

    /// A buffer to write, at times with a twin that is laid out alike and may be the same memory.
    fn output(&self, scope: &mut Scope) -> String {
        const NAME: &str = "$";
        let ty = self.dense_type();
        let (cells, length) = self.share_out(self.whole_range(), &Object::array(NAME, ty, Space::Global, 0));
        let mut names = vec![self.buffer("global", ty, length)];
        if self.dice.one_in(3) {
            let alias = Argument::Alias(self.parameters.borrow().len() - 1);
            let is_alias = self.dice.one_in(2);
            names.push(if is_alias {
                self.parameter(&format!("global {ty} *"), "b", alias)
            } else {
                self.buffer("global", ty, length)
            });
            self.allow_swap(scope, &format!("global {ty}"), &names[0], &names[1]);
        }
        scope
            .objects
            .extend(names.iter().map(|name| Object { element: cells.element.replace(NAME, name), ..cells.clone() }));
        String::new()
    }

    fn allow_swap(&self, scope: &mut Scope, pointee: &str, a: &str, b: &str) {
        if self.has(Features::POINTERS) {
            scope.stock.push(format!("{{ {pointee} *t = {a}; {a} = {b}; {b} = t; }}\n"));
        }
    }

    /// A loop that fills the cells from `first` on in steps of `step`.
    pub(super) fn fill(&self, scope: &Scope, object: &Object, first: &str, step: &str) -> String {
        let (ty, count) = (object.ty, object.count);
        let seed = if object.is_own { self.expression(scope, UINT, 0) } else { "7".into() };
        let value = self.convert(&format!("((i + {seed}) * 0x9e3779b1)"), UINT, ty);
        format!("for (uint i = {first}; i < {count}; i += {step}) {} = {value};\n", object.at("i"))
    }

    fn private_array(&self, scope: &mut Scope) -> String {
        let (name, ty) = (self.name("a"), self.any_type());
        let length = self.dice.pick(&[2, 3, 4, 5, 8, 9, 16, 33, 200]).min(1024 / ty.size());
        let array = Object::array(&name, ty, Space::Private, length);
        let text = match self.dice.roll(..4) {
            0 => format!("{ty} {name}[{length}] = {{{}}};\n", self.list(ty, self.dice.roll(1..=length.min(9)))),
            1 if self.has(Features::POINTERS) => {
                self.allow_swap(scope, &format!("private {ty}"), &name, &format!("{name}_twin"));
                let (first, second) = (self.list(ty, 2), self.list(ty, 1));
                format!("{ty} {name}_0[{length}] = {{{first}}}, {name}_1[{length}] = {{{second}}};\n")
                    + &format!("{ty} private *{name} = {name}_0, *{name}_twin = {name}_1;\n")
            }
            _ => format!("{ty} {name}[{length}];\n{}", self.fill(scope, &array, "0", "1")),
        };
        scope.objects.push(array);
        text
    }

    /// One private array with elements of several sizes.
    fn union(&self, scope: &mut Scope) -> String {
        let (name, size) = (self.name("u"), self.dice.pick(&[8, 16, 40]));
        let scalars = [
            Scalar::Uint,
            self.dice.pick(&[Scalar::Char, Scalar::Ushort]),
            self.dice.pick(&[Scalar::Uchar, Scalar::Long]),
        ];
        let member =
            |ty: Scalar| Object::array(&format!("{name}.of_{ty}"), ty.times(1), Space::Private, size / ty.size());
        let members = scalars.map(|ty| format!("{ty} of_{ty}[{}];", size / ty.size())).join(" ");
        let text = format!("union {{ {members} }} {name};\n{}", self.fill(scope, &member(Scalar::Uint), "0", "1"));
        // Only an access that names the union may read what another member wrote, so no pointer is taken.
        scope.objects.extend(scalars.map(|ty| Object { is_array: false, space: Space::Generic, ..member(ty) }));
        text
    }

    /// The address of an own cell that a pointer may hold.
    pub(super) fn address(&self, scope: &Scope, ty: Type, space: Space) -> Option<String> {
        let fits = |object: &&Object| {
            let is_lasting = matches!(object.space, Space::Private | Space::Global);
            object.is_own && object.ty == ty && is_lasting && (object.space == space || space == Space::Generic)
        };
        let target = self.dice.any(scope.objects.iter().filter(fits))?;
        Some(format!("&{}", target.at(&self.index(scope, target.count, 1))))
    }

    /// An array of pointers. If it has several, an index hides them from the compiler.
    fn pointer(&self, scope: &mut Scope) -> String {
        let (name, ty, count) = (self.name("p"), self.any_type(), self.dice.pick(&[1, 1, 2, 3]));
        let space =
            if self.has(Features::GENERIC) { Space::Generic } else { self.dice.pick(&[Space::Private, Space::Global]) };
        let Some(targets) = (0..count).map(|_| self.address(scope, ty, space)).collect::<Option<Vec<_>>>() else {
            return String::new();
        };
        if self.has(Features::SPACE_QUERIES) {
            scope
                .stock
                .push(format!("h += to_private({name}[{HOLE} % {count}]) ? 3 : to_global({name}[0]) ? 5 : 7;\n"));
        }
        let pointers = Object { space, ..Object::array(&name, ty, Space::Private, count) };
        scope.objects.push(Object { element: format!("(*{})", pointers.element), is_array: false, ..pointers.clone() });
        scope.pointers.push(pointers);
        format!("{space} {ty} *{name}[] = {{{}}};\n", targets.join(", "))
    }
}
