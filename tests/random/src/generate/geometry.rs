//! The range, the ids, and the ways to give each work-item cells of its own.

use super::scope::{HOLE, Index, Object, Scope};
use super::{Features, Generator};
use crate::case::{Argument, Fill, Range};
use crate::dice::Dice;
use crate::marks::optional;

/// The most work-items of a launch, which bounds the interpreter's time.
const MOST_ITEMS: u64 = 1200;
/// The largest group that each device runs.
const MOST_IN_GROUP: u64 = 256;

pub fn range(dice: &Dice, features: Features) -> Range {
    loop {
        let dimensions = dice.pick(&[1, 1, 1, 2, 2, 2, 3]);
        let widths: &[u64] = match dimensions {
            1 => &[1, 3, 4, 7, 8, 12, 16, 16, 24, 32, 32, 33, 48, 64, 64, 100, 128],
            _ => &[1, 2, 3, 4, 4, 5, 8, 8, 16, 16, 24, 32],
        };
        let mut range = Range { dimensions, offset: [0; 3], global: [1; 3], local: [1; 3] };
        let is_offset = dice.one_in(4) || features.contains(Features::HUGE_OFFSETS);
        for d in 0..dimensions {
            range.local[d] = dice.pick([widths, &[1, 2, 2, 3, 4, 4, 8, 16], &[1, 2, 3]][d]);
            let missing = if features.contains(Features::RAGGED_GROUPS) { dice.roll(..range.local[d]) } else { 0 };
            // Only a long range has an interior, where most tiles are far from the edges.
            // One of small groups has more of them than a byte counts.
            let most_groups = if dice.one_in(4) { [dice.pick(&[16, 16, 400]), 8, 2] } else { [4, 2, 2] };
            range.global[d] = range.local[d] * dice.roll(1..=most_groups[d]) - missing;
            let far = if features.contains(Features::HUGE_OFFSETS) { dice.pick(&[1 << 31, 1 << 32]) } else { 1 << 16 };
            range.offset[d] = if is_offset { dice.pick(&[0, 1, 5, 16, far - 9]) } else { 0 };
        }
        if range.global.iter().product::<u64>() <= MOST_ITEMS && range.local.iter().product::<u64>() <= MOST_IN_GROUP {
            return range;
        }
    }
}

/// A box of work-items, whose ids are the variable `name` and, along each dimension, `name` with `x`, `y` or `z`.
#[derive(Clone, Copy)]
pub struct Grid {
    name: char,
    size: [u64; 3],
}

impl Grid {
    pub fn items(self) -> u64 {
        self.size.iter().product()
    }
}

impl Generator {
    pub(super) fn whole_range(&self) -> Grid {
        Grid { name: 'g', size: self.range.global }
    }

    pub(super) fn group(&self) -> Grid {
        Grid { name: 'l', size: self.range.local }
    }

    pub(super) fn declare_ids(&self, scope: &mut Scope) -> String {
        let mut text = self.declare_grid(scope, self.whole_range(), |d| match self.range.offset[d] {
            0 => format!("get_global_id({d})"),
            _ if self.dice.one_in(2) => format!("get_global_id({d}) - get_global_offset({d})"),
            offset => format!("get_global_id({d}) - {offset}UL"),
        });
        if self.has(Features::GROUP_IDS) {
            text += &self.declare_grid(scope, self.group(), |d| format!("get_local_id({d})"));
            let d = self.dice.roll(..self.range.dimensions as u64) as usize;
            for (call, limit) in [("get_group_id", self.range.groups()[d]), ("get_local_size", self.range.local[d] + 1)]
            {
                scope.indices.push(Index::below(&format!("({}){call}({d})", self.index_type), limit, true));
            }
        }
        if self.has(Features::BARRIERS | Features::DATA_FLOW) {
            // The group agrees on this, though no compiler can tell.
            let fill = Fill::Same(self.dice.roll(..4) as u8);
            let same =
                self.parameter("global uchar *", "same", Argument::Buffer(self.whole_range().items() as usize, fill));
            scope.indices.push(Index::below(&format!("({}){same}[g]", self.index_type), 4, true));
        }
        text
    }

    fn declare_grid(&self, scope: &mut Scope, grid: Grid, id: impl Fn(usize) -> String) -> String {
        let (Grid { name, size }, mut text, mut linear) = (grid, String::new(), String::new());
        for (d, axis) in ['x', 'y', 'z'].into_iter().enumerate().take(self.range.dimensions).rev() {
            let coordinate = format!("{name}{axis}");
            text += &optional(&format!("const {} {coordinate} = {};\n", self.index_type, id(d)));
            scope.indices.push(Index::below(&coordinate, size[d], false));
            linear = match linear.as_str() {
                "" => coordinate,
                outer => format!("({outer} * {} + {coordinate})", self.number(size[d])),
            };
        }
        scope.indices.push(Index::below(&name.to_string(), grid.items(), false));
        text + &format!("const {} {name} = {linear};\n", self.index_type)
    }

    /// A different number for each work-item of a grid, and a limit of those numbers.
    fn permutation(&self, grid: Grid) -> (String, u64) {
        let (Grid { name: id, size: [width, height, depth] }, items) = (grid, grid.items());
        let power = 1 << self.dice.roll(..5);
        match self.dice.roll(..12) {
            0 => (format!("({} - {id})", self.number(items - 1)), items),
            1 => (format!("(({id} + {}) % {})", self.dice.roll(1..20), self.number(items)), items),
            2 => (format!("({id} ^ {})", self.dice.roll(1..2 * power)), items.next_multiple_of(2 * power)),
            3 => (format!("(2 * {id} - ({id} & {}))", power - 1), 2 * (items - 1) - ((items - 1) & (power - 1)) + 1),
            4 => (format!("({id} * {})", power % 5 + 1), (items - 1) * (power % 5 + 1) + 1),
            5..8 if self.range.dimensions > 1 => {
                let outer =
                    if self.range.dimensions > 2 { format!("({id}x * {depth} + {id}z)") } else { format!("{id}x") };
                (format!("({outer} * {} + {id}y)", self.number(height)), width * height * depth)
            }
            _ => (id.into(), items),
        }
    }

    /// Shares an array out among a grid. Gives a work-item's cells of `array`, and the length that it needs.
    pub(super) fn share_out(&self, grid: Grid, array: &Object) -> (Object, u64) {
        let ((place, limit), count) = (self.permutation(grid), self.dice.pick(&[1, 1, 1, 2, 3, 4, 4, 6, 8, 17]));
        let is_array = self.dice.one_in(2);
        let index = match is_array {
            true => format!("{place} * {} + {HOLE}", self.number(count)),
            false => format!("{HOLE} * {} + {place}", self.number(limit)),
        };
        (Object { element: array.at(&index), count, is_own: true, is_array, ..array.clone() }, limit * count)
    }
}
