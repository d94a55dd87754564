//! Branches, switches, loops and gotos.

use super::scope::{Index, Scope};
use super::statement::digest;
use super::types::UINT;
use super::{Features, Generator};
use crate::marks::optional;

/// The most iterations of a loop with a body of any statements.
const TRIPS: u64 = 5;

impl Generator {
    /// Whether to keep the group together in a nested block.
    fn stays_uniform(&self, scope: &Scope) -> bool {
        scope.is_uniform && self.dice.one_in(if self.features.intersects(Features::COLLECTIVE) { 2 } else { 5 })
    }

    fn test(&self, scope: &Scope, is_uniform: bool) -> String {
        if is_uniform { self.test_of_ids(scope, true) } else { self.condition(scope, 2) }
    }

    /// A number below `limit`.
    fn selector(&self, scope: &Scope, limit: u64, is_uniform: bool) -> String {
        if is_uniform { self.confine(self.pattern(scope, true), limit) } else { self.index(scope, limit, 2) }
    }

    pub(super) fn branch(&self, scope: &Scope) -> Option<String> {
        let inner = scope.nested(self.stays_uniform(scope));
        let mut text = format!("if ({}) {{\n{}}}", self.test(scope, inner.is_uniform), self.statements(&inner));
        if self.dice.one_in(2) {
            text += &format!(" else {{\n{}}}", self.statements(&inner));
        }
        Some(optional(&(text + "\n")))
    }

    pub(super) fn jump(&self, scope: &Scope) -> Option<String> {
        if self.has(Features::EARLY_RETURNS) && scope.is_uniform && !scope.jumps.is_empty() && self.dice.one_in(2) {
            // Nothing shared is touched on the way out: no barrier would order it.
            let test = format!("{} && {}", self.test_of_ids(scope, false), self.condition(scope, 0));
            return Some(optional(&format!("if ({test}) {}\n", scope.jumps[0].text)));
        }
        // The last is the innermost. A return at the top would hide most of the kernel.
        let jump = self.dice.pick(&[scope.jumps.last(), self.dice.any(scope.jumps.iter())])?;
        let is_worthwhile = scope.jumps.len() > 1 || !scope.is_uniform;
        is_worthwhile.then(|| optional(&format!("if ({}) {}\n", self.test(scope, jump.needs_uniform), jump.text)))
    }

    pub(super) fn switch(&self, scope: &Scope) -> Option<String> {
        let mut inner = scope.nested(self.stays_uniform(scope));
        inner.redirect("break;");
        let (count, mut text) = (self.dice.roll(2..6), String::new());
        let default = self.dice.roll(..count + 2);
        for case in 0..count {
            let label = if case == default { "default".into() } else { format!("case {}", case + case / 2) };
            let body = match self.dice.one_in(2) {
                true => self.statement(&inner),
                false => format!("h += {};\n", self.constant(UINT)),
            };
            text += &optional(&format!("{label}:;\n{body}{}", self.dice.pick(&["break;\n", "break;\n", ""])));
        }
        Some(optional(&format!("switch ({}) {{\n{text}}}\n", self.selector(scope, count + 2, inner.is_uniform))))
    }

    pub(super) fn repetition(&self, scope: &Scope) -> Option<String> {
        let mut inner = scope.nested(self.stays_uniform(scope));
        let (i, ty, trips) = (self.name("i"), self.index_type, self.dice.roll(2..=TRIPS));
        let bound =
            if self.dice.one_in(3) { self.number(trips) } else { self.selector(scope, trips + 1, inner.is_uniform) };
        inner.redirect("continue;");
        inner.redirect("break;");
        inner.indices.extend(vec![Index::below(&i, trips + 1, inner.is_uniform); 2]);
        let mut body = self.statements(&inner);
        // A value that the lanes of one iteration agree on, though they may leave in different ones.
        let mut last = None;
        if self.has(Features::SUB_GROUPS)
            && let Some((call, ty)) = self.sub_group_call(&inner)
        {
            let name = self.name("last");
            body = optional(&format!("{name} = {call};\n")) + &body;
            last = Some((format!("{ty} {name} = 0;\n"), optional(&digest(&name, ty))));
        }
        let (before, after) = last.unwrap_or_default();
        // Loops around barriers, and the ways out of them, deserve more tries than chance gives them.
        if self.dice.one_in(2) {
            body.extend(
                self.exchange(&Scope { depth: 1, ..inner.clone() })
                    .map(|exchange| exchange + &self.jump(&inner).unwrap_or_default()),
            );
        }
        // Work-items that leave in different iterations, while the rest go on to the barriers.
        let leave = inner.jumps.iter().find(|jump| jump.text.contains("return"));
        if let Some(leave) = leave.filter(|_| self.has(Features::EARLY_RETURNS) && inner.is_uniform) {
            body.extend(self.exchange(&Scope { depth: 1, ..inner.clone() }));
            body += &optional(&format!("if (g % {} == {i}) {}\n", trips + 2, leave.text));
        }
        let text = match self.dice.roll(..6) {
            0 => format!("{ty} {i} = 0;\ndo {{\n{body}}} while ({i}++ < {bound});\n"),
            1 => format!("{ty} {i} = {bound};\nwhile ({i}-- > 0) {{\n{body}}}\n"),
            2 => format!("{ty} {i} = {bound};\nfor (; {i} < {trips}; {i} += 2) {{\n{body}}}\n"),
            _ => format!("{ty} {i} = 0;\nfor (; {i} < {bound}; {i}++) {{\n{body}}}\n"),
        };
        Some(optional(&format!("{{\n{before}{text}{after}{}}}\n", optional(&format!("h += (uint){i};\n")))))
    }

    /// A straight loop along a row that depends on the work-item, by an index or by a pointer.
    pub(super) fn row_walk(&self, scope: &Scope) -> Option<String> {
        let from = self.dice.any(scope.objects.iter().filter(|object| object.is_array && object.count > 2))?;
        let length = self
            .dice
            .pick(&[from.count / self.whole_range().items(), self.dice.roll(2..40), 8 * self.dice.roll(1..4) - 1])
            .clamp(2, from.count.min(40));
        let start = format!("{} * {}", self.index(scope, from.count / length, 0), self.number(length));
        // With a hidden bound, the loop stays for the back end to unroll.
        let bound = self.hidden(length);
        let ty = self.index_type;
        if self.has(Features::POINTERS) && self.dice.one_in(2) {
            let pointers = format!("const {} {} *p = &{}, *end = p + {bound}", from.space, from.ty, from.at(&start));
            return Some(optional(&format!("for ({pointers}; p != end; p++) {}", digest("*p", from.ty))));
        }
        let element = from.at("(start + i)");
        let mut body = optional(&digest(&element, from.ty));
        if let Some(to) = self.own(scope).filter(|to| to.count >= length) {
            body += &optional(&format!("{} = {};\n", to.at("i"), self.convert(&element, from.ty, to.ty)));
        }
        Some(optional(&format!("for ({ty} start = {start}, i = 0; i < {bound}; i++) {{\n{body}}}\n")))
    }

    /// Labelled blocks that jump among one another, and so into the middle of loops. Jumps backwards burn fuel.
    pub(super) fn tangle(&self, scope: &Scope) -> Option<String> {
        let (name, count) = (self.name("tangle"), self.dice.roll(2..5));
        let mut text = format!("int {name} = {TRIPS};\n");
        for block in 0..count {
            let mut inner = scope.nested(false);
            let [forwards, backwards] = [block + 1..=count, block.min(1)..=block].map(|range| self.dice.roll(range));
            inner.redirect(&format!("goto {name}_{};", self.dice.roll(block + 1..=count)));
            text += &format!("{name}_{block}:;\n");
            if block > 0 {
                let test = format!("{} && {name}-- > 0", self.condition(scope, 0));
                text += &(self.statement(&inner) + &optional(&format!("if ({test}) goto {name}_{backwards};\n")));
            }
            text += &optional(&format!("if ({}) goto {name}_{forwards};\n", self.condition(scope, 0)));
        }
        let again = optional(&format!("if ({} && {name}-- > 0) goto {name}_1;\n", self.condition(scope, 0)));
        Some(optional(&format!("{{\n{text}{name}_{count}: h = h * 3 + {name};\n{again}}}\n")))
    }
}
