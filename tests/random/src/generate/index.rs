//! Indices and conditions that follow the ids, as those of real kernels do.

use super::scope::{Index, Scope};
use super::types::UINT;
use super::{Features, Generator};
use crate::marks::mark;

impl Generator {
    /// Arithmetic on ids and counters. With `is_uniform`, only on those that the group agrees on.
    pub(super) fn pattern(&self, scope: &Scope, is_uniform: bool) -> Index {
        let leaf = || {
            let known = self.dice.any(scope.indices.iter().filter(|index| index.is_uniform || !is_uniform));
            known.filter(|_| !self.dice.one_in(8)).cloned().unwrap_or_else(|| {
                let value = self.dice.roll(..6);
                Index::below(&format!("({}){}", self.index_type, self.number(value)), value + 1, true)
            })
        };
        (0..self.dice.pick(&[0, 0, 1, 1, 1, 2, 3])).fold(leaf(), |index, _| self.step(index, &leaf))
    }

    fn step(&self, index: Index, leaf: &dyn Fn() -> Index) -> Index {
        let Index { text: a, min, max, mut is_uniform } = index;
        let (small, power) = (self.dice.pick(&[1, 1, 2, 2, 3, 4, 5, 8, 16, 33]), 1 << self.dice.roll(1..7));
        let number = || self.number(small as u64);
        let (text, min, max) = match self.dice.roll(..14) {
            0 => (format!("{a} - {}", number()), min - small, max - small),
            1 => (format!("{} - {a}", self.number(max.unsigned_abs())), max.abs() - max, max.abs() - min),
            2 | 3 => (format!("{a} * {}", number()), min * small, max * small),
            4..7 => {
                let b = leaf();
                is_uniform &= b.is_uniform;
                (format!("{a} + {} * {}", b.text, number()), min + b.min * small, max + b.max * small)
            }
            7 => (format!("{a} & {}", power - 1), 0, power - 1),
            8 if min >= 0 => (format!("{a} / {}", number()), 0, max / small),
            9 if min >= 0 => (format!("{a} % {}", number()), 0, small - 1),
            10 if min >= 0 => (format!("{a} ^ {small}"), 0, (1 << ((max | small) as u64).bit_width()) - 1),
            11 if self.has(Features::NARROW) => {
                let narrow = [("char", -128, 127), ("uchar", 0, 255), ("short", -32768, 32767), ("ushort", 0, 65535)];
                let (ty, min, max) = self.dice.pick(&narrow);
                (format!("({})({ty})({a} + {})", self.index_type, self.dice.pick(&[0, max - 7])), min, max)
            }
            _ => (format!("{a} + {}", number()), min + small, max + small),
        };
        Index { text: format!("({text})"), min, max, is_uniform }
    }

    /// An index below `limit`.
    pub(super) fn index(&self, scope: &Scope, limit: u64, depth: u32) -> String {
        let text = match self.dice.roll(..8) {
            _ if limit == 1 => return "0".into(),
            0 => self.dice.pick(&[limit - 1, self.dice.roll(..limit)]).to_string(),
            1 | 2 if depth > 0 && self.has(Features::DATA_FLOW) => {
                format!("({} % {limit})", self.expression(scope, UINT, depth - 1))
            }
            _ => self.confine(self.pattern(scope, false), limit),
        };
        mark("0", &text)
    }

    /// Brings an index below `limit`.
    pub(super) fn confine(&self, Index { text, min, max, .. }: Index, limit: u64) -> String {
        let last = limit as i64 - 1;
        match self.dice.roll(..6) {
            0 | 1 if min >= 0 && max <= last => format!("({text} + {})", last - max),
            _ if min >= 0 && max <= last => text,
            0 => format!("clamp((int){text}, 0, {})", self.number(limit - 1)),
            1 => format!("min((uint){text}, (uint){})", self.number(limit - 1)),
            2 => format!("({text} & {})", (1 << limit.ilog2()) - 1),
            3 if min >= 0 && max <= 2 * last => format!("({text} > {last} ? {text} - {limit} : {text})"),
            _ if min >= 0 => format!("({text} % {})", self.number(limit)),
            _ => format!("(abs((int){text}) % {})", self.number(limit)),
        }
    }

    /// An index that may be out of bounds on either side, and the test for being below `limit`.
    pub(super) fn guarded_index(&self, scope: &Scope, limit: u64) -> (String, String) {
        let Index { text, max, .. } = self.pattern(scope, false);
        let past_the_end = format!("({text} + {})", limit as i64 - max + self.dice.roll(..6) as i64);
        let (index, limit) = (self.dice.pick(&[text, past_the_end]), self.number(limit));
        let test = match self.dice.one_in(2) {
            true => format!("(uint){index} < {limit}"),
            false => format!("(int){index} >= 0 && (int){index} < {limit}"),
        };
        (format!("(int){index}"), test)
    }

    /// A test of ids and counters.
    pub(super) fn test_of_ids(&self, scope: &Scope, is_uniform: bool) -> String {
        let Index { text, min, max, .. } = self.pattern(scope, is_uniform);
        let bound = self.dice.roll(min.max(0) as u64..=max.max(0) as u64);
        let bound = match self.dice.roll(..5) {
            0 => self.pattern(scope, is_uniform).text,
            1 => self.number(bound & !7),
            _ => self.number(bound),
        };
        format!("({text} {} {bound})", self.dice.pick(&["<", "<", "<", "<=", ">", ">=", "==", "!="]))
    }
}
