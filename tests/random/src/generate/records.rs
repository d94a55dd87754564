//! Structures: as arguments, in buffers and arrays, copied whole, and passed to and from functions by value.

use super::Generator;
use super::scope::{HOLE, Object, Scope, Space};
use super::types::Type;
use crate::case::{Argument, Fill};
use crate::marks::optional;

/// The records in the buffer.
const STORED: u64 = 5;

/// An array of this many elements.
struct Field(Type, u64);

fn size(fields: &[Field]) -> u64 {
    let end = fields.iter().fold(0_u64, |end, Field(ty, count)| end.next_multiple_of(ty.size()) + ty.size() * count);
    end.next_multiple_of(fields.iter().map(|Field(ty, _)| ty.size()).max().unwrap_or(1))
}

fn members(record: &str, fields: &[Field]) -> Vec<Object> {
    let member = |(index, &Field(ty, count))| Object::array(&format!("{record}.f{index}"), ty, Space::Private, count);
    fields.iter().enumerate().map(member).collect()
}

impl Generator {
    pub(super) fn records(&self, scope: &mut Scope) -> String {
        // Records start as noise, which would not be tame as floats.
        let integers: Vec<Type> = self.types.iter().copied().filter(|ty| !ty.is_float() && ty.size() <= 32).collect();
        let field = |_| Field(self.dice.pick(&integers), self.dice.pick(&[1, 1, 1, 3]));
        let fields: Vec<Field> = (0..self.dice.roll(1..4)).map(field).collect();
        let list: String =
            (0..).zip(&fields).map(|(index, Field(ty, count))| format!("{ty} f{index}[{count}]; ")).collect();
        let [first, second] = [0, 1].map(|_| self.dice.pick(&members("r", &fields)));
        let change = format!(
            "{} ^= {};",
            first.at("0"),
            self.convert(&second.at(&format!("k % {}", second.count)), second.ty, first.ty)
        );
        *self.preamble.borrow_mut() += &format!("typedef struct {{ {list}}} Record;\n");
        *self.preamble.borrow_mut() +=
            &optional(&format!("Record changed(Record r, uint k) {{ if (k & 4) return r; {change} return r; }}\n"));

        let size = size(&fields);
        let given = self.parameter("Record", "r", Argument::Noise(size as usize));
        let stored = self.parameter("global Record *", "b", Argument::Buffer((size * STORED) as usize, Fill::Noise));
        scope.objects.extend(members(&given, &fields));
        scope.objects.extend(members("pair[g & 1]", &fields).into_iter().take(2));
        scope.stock.extend([
            format!("pair[{HOLE} & 1] = {stored}[{HOLE} % {STORED}];\n"),
            format!("{given} = changed(pair[{HOLE} & 1], {HOLE});\n"),
            format!("pair[0] = changed({HOLE} & 1 ? {given} : pair[1], {HOLE});\n"),
        ]);
        format!("Record pair[2] = {{{given}, {stored}[g % {STORED}]}};\n")
    }
}
