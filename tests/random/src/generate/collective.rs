//! What work-items do together: arrays between barriers, atomics, and the group and sub-group functions.

use super::scope::{Counters, Object, Scope, Space};
use super::statement::digest;
use super::types::{Scalar, Type, UINT};
use super::{Features, Generator};
use crate::case::Argument;
use crate::marks::{optional, sealed};

const BARRIER: &str = "barrier(CLK_LOCAL_MEM_FENCE);\n";

/// The atomic operations that commute, with their meaning on `uint`.
const COMMUTING: [(&str, &str); 8] = [
    ("add", "a + b"),
    ("add", "a + b"),
    ("sub", "a - b"),
    ("and", "a & b"),
    ("or", "a | b"),
    ("xor", "a ^ b"),
    ("min", "(uint)min((T)a, (T)b)"),
    ("max", "(uint)max((T)a, (T)b)"),
];

/// The most bytes of one local array.
const LOCAL_SIZE: u64 = 8 << 10;

impl Generator {
    /// Declares local memory in the kernel, or as a parameter.
    fn declare_local(&self, name: &str, ty: Type, length: u64) -> String {
        if self.dice.one_in(4) {
            let argument = Argument::Local((ty.size() * length) as usize);
            self.parameters.borrow_mut().push((format!("local {ty} *{name}"), argument));
            return String::new();
        }
        format!("local {ty} {name}[{length}];\n")
    }

    /// Has the group fill a local array.
    fn fill_together(&self, scope: &Scope, array: &Object) -> String {
        let first = "(get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0)";
        self.fill(scope, array, first, "get_local_size(0) * get_local_size(1) * get_local_size(2)") + BARRIER
    }

    /// A local array, which all may read except during an [`Self::exchange`] or a [`Self::solo`].
    pub(super) fn shared_array(&self, scope: &mut Scope) -> String {
        let name = self.name("s");
        let mut tries = std::iter::repeat_with(|| {
            self.share_out(self.group(), &Object::array(&name, self.dense_type(), Space::Local, 0))
        });
        let (cells, length) =
            tries.find(|(cells, length)| cells.ty.size() * length <= LOCAL_SIZE).expect("the tries do not end");
        let array = Object::array(&name, cells.ty, Space::Local, length);
        let is_covered = self.range.is_uniform() && length == self.group().items() * cells.count && cells.count <= 4;
        let start = |cell: u64| format!("{} = {};\n", cells.at(&cell.to_string()), self.value(scope, cells.ty));
        let filling = if is_covered {
            (0..cells.count).map(start).collect::<String>() + BARRIER
        } else {
            self.fill_together(scope, &array)
        };
        let text = self.declare_local(&name, cells.ty, length) + &filling;
        scope.shared.push((scope.objects.len(), cells));
        scope.objects.push(array);
        text
    }

    /// A local variable, which all may read except during a [`Self::solo`].
    pub(super) fn shared_variable(&self, scope: &mut Scope) -> String {
        let (name, ty) = (self.name("w"), self.dense_type());
        let text = format!("local {ty} {name};\nif (l == 0) {name} = {};\n{BARRIER}", self.value(scope, ty));
        scope.objects.push(Object { space: Space::Local, is_own: false, ..Object::variable(&name, ty) });
        text
    }

    /// Statements between two barriers, in which one work-item alone reads and then writes a local object.
    pub(super) fn solo(&self, scope: &Scope) -> Option<String> {
        let is_shared = |(_, object): &(usize, &Object)| object.space == Space::Local && !object.is_own;
        let (place, shared) = self.dice.any(scope.objects.iter().enumerate().filter(is_shared))?;
        let mut others = scope.is_uniform.then(|| scope.between_barriers())?;
        others.objects.remove(place);
        let (mut alone, object) =
            (Scope { is_uniform: false, ..others.clone() }, Object { is_own: true, ..shared.clone() });
        alone.objects.push(object.clone());

        // Each part tests for the work-item in its own way, so that the compiler cannot join them.
        let chosen = self.dice.roll(..self.group().items());
        let only_chosen = |body: String| optional(&format!("if (l == {}) {{\n{body}}}\n", self.hidden(chosen)));
        let (old, ty) = (self.name("old"), object.ty);
        let reading = only_chosen(format!("{old} = {};\n", object.at(&self.index(&alone, object.count, 0))));
        let meanwhile = if self.dice.one_in(3) { self.statement(&others) } else { String::new() };
        let writing = only_chosen(self.assign(&alone, &object));
        let (new, new_type) = self.read(scope, shared, 0);
        let digests = optional(&digest(&old, ty)) + &optional(&digest(&new, new_type));
        Some(sealed(&format!("{{\n{ty} {old} = 0;\n{BARRIER}{reading}{meanwhile}{writing}{BARRIER}{digests}}}\n")))
    }

    /// Statements between two barriers, in which each work-item has its own cells of a local array.
    pub(super) fn exchange(&self, scope: &Scope) -> Option<String> {
        let (place, cells) = self.dice.any(scope.shared.iter().filter(|_| scope.is_uniform))?;
        let mut inner = scope.between_barriers();
        inner.objects[*place] = cells.clone();
        let mut body = self.assign(&inner, cells);
        if self.dice.one_in(2) {
            body = optional(&format!("if ({}) {{\n{body}}}\n", self.condition(&inner, 1)));
        }
        if let Some(other) = self.address(&inner, cells.ty, Space::Generic).filter(|_| self.has(Features::GENERIC)) {
            let (name, ty, own) = (self.name("q"), cells.ty, cells.at(&self.index(scope, cells.count, 0)));
            let pointer = format!("{ty} *{name} = {} ? ({ty} *)&{own} : ({ty} *){other};", self.condition(&inner, 0));
            body += &sealed(&format!(
                "{{\n{pointer}\n{}}}\n",
                self.assign(&inner, &Object::variable(&format!("(*{name})"), ty))
            ));
        }
        if self.dice.one_in(2) {
            body += &self.statements(&inner);
        }
        let (text, ty) = self.read(scope, &scope.objects[*place], 1);
        Some(sealed(&format!("{BARRIER}{body}{BARRIER}")) + &optional(&digest(&text, ty)))
    }

    pub(super) fn counters(&self, scope: &mut Scope) -> String {
        let (ty, count) = (self.dice.pick(&[Scalar::Int, Scalar::Uint]).times(1), self.dice.pick(&[1, 3, 16, 50]));
        let is_local = self.has(Features::BARRIERS) && !self.has(Features::EARLY_RETURNS) && self.dice.one_in(2);
        let name = if is_local { self.name("c") } else { self.buffer("global", ty, count) };
        let cells = Object::array(&name, ty, if is_local { Space::Local } else { Space::Global }, count);
        let text = if is_local {
            self.declare_local(&name, ty, count) + &self.fill_together(scope, &cells)
        } else {
            String::new()
        };
        let audit = Object::array(&self.buffer("global", UINT, count), UINT, Space::Global, count);
        scope.counters.push(Counters { cells, operation: self.dice.pick(&COMMUTING), audit });
        text
    }

    pub(super) fn read_local_counters(&self, scope: &Scope) -> String {
        let local = scope.counters.iter().map(|counters| &counters.cells).filter(|cells| cells.space == Space::Local);
        local
            .map(|cells| sealed(&format!("{BARRIER}{}", digest(&cells.at(&format!("l % {}", cells.count)), cells.ty))))
            .collect()
    }

    /// The audit adds `f(new) - f(old)`. Over all updates that comes to `f(last) - f(first)`, if each old value is
    /// right. The statement is sealed because that holds only if all updates are audited.
    pub(super) fn shared_atomic(&self, scope: &Scope) -> Option<String> {
        let Counters { cells, operation: (name, result), audit } = self.dice.any(scope.counters.iter())?;
        let (index, operand) = (self.index(scope, cells.count, 1), self.value(scope, UINT));
        let (ty, cell) = (cells.ty, cells.at("k"));
        let check = match cells.count % 2 {
            0 => String::new(),
            _ => format!(
                "uint c = {}; atomic_add(&{}, c * c - a * a); ",
                result.replace('T', &ty.to_string()),
                audit.at("k")
            ),
        };
        Some(sealed(&format!("{{ uint k = {index}, b = {operand}, a = atomic_{name}(&{cell}, ({ty})b); {check}}}\n")))
    }

    pub(super) fn own_atomic(&self, scope: &Scope) -> Option<String> {
        let fits = |object: &&Object| {
            object.is_own
                && object.ty.unsigned() == UINT
                && !object.ty.is_float()
                && matches!(object.space, Space::Global | Space::Local)
        };
        let object = self.dice.any(scope.objects.iter().filter(fits))?;
        let (cell, operand) = (object.at(&self.index(scope, object.count, 0)), self.value(scope, object.ty));
        let call = match self.dice.roll(..4) {
            0 => format!("atomic_cmpxchg(&{cell}, {cell} ^ {}, {operand})", self.condition(scope, 0)),
            1 => format!("atomic_xchg(&{cell}, {operand})"),
            _ => format!("atomic_{}(&{cell}, {operand})", self.dice.pick(&COMMUTING).0),
        };
        Some(optional(&format!("h ^= {call};\n")))
    }

    /// A call of a reduction or a scan, with this prefix to its name, and its type.
    fn combination(&self, scope: &Scope, prefix: &str) -> (String, Type) {
        let ty = if self.has(Features::LONG) && self.dice.one_in(3) { Scalar::Ulong.times(1) } else { UINT };
        let kind = self.dice.pick(&["reduce", "scan_inclusive", "scan_exclusive"]);
        (format!("{prefix}_{kind}_{}({})", self.dice.pick(&["add", "min", "max"]), self.value(scope, ty)), ty)
    }

    pub(super) fn group_function(&self, scope: &Scope) -> Option<String> {
        let origin = ", 0".repeat(self.range.dimensions);
        let (call, ty) = scope.is_uniform.then(|| match self.dice.roll(..4) {
            0 => (format!("work_group_broadcast({}{origin})", self.value(scope, UINT)), UINT),
            1 => (format!("!work_group_{}({})", self.dice.pick(&["any", "all"]), self.condition(scope, 1)), UINT),
            _ => self.combination(scope, "work_group"),
        })?;
        Some(optional(&digest(&call, ty)))
    }

    pub(super) fn sub_group_function(&self, scope: &Scope) -> Option<String> {
        self.sub_group_call(scope).map(|(call, ty)| optional(&digest(&call, ty)))
    }

    /// A call that is right in this scope, and its type.
    pub(super) fn sub_group_call(&self, scope: &Scope) -> Option<(String, Type)> {
        let value = || self.value(scope, UINT);
        let call = match (scope.is_uniform, self.dice.roll(..6)) {
            (_, 0) => format!("get_sub_group_{}()", self.dice.pick(&["id", "local_id", "size"])),
            (false, _) if !self.has(Features::PARTED_SUB_GROUPS) => return None,
            (_, 1) => format!("sub_group_ballot({}).x", self.condition(scope, 1)),
            (true, 2) => format!("sub_group_shuffle({}, {} % get_sub_group_size())", value(), value()),
            (true, 3) => {
                format!(
                    "sub_group_broadcast({}, (uint){} % get_sub_group_size())",
                    value(),
                    self.pattern(scope, true).text
                )
            }
            (true, _) => return Some(self.combination(scope, "sub_group")),
            (false, 2) => format!("sub_group_broadcast_first({})", value()),
            (false, 3) => "!sub_group_elect()".into(),
            (false, _) => return Some(self.combination(scope, "sub_group_non_uniform")),
        };
        Some((call, UINT))
    }
}
