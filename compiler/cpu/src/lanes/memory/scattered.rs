//! Accesses whose lanes may be anywhere: gathers and scatters for single elements, and otherwise a short vector for
//! each lane and a transposition.

use cruller_export::Val;
use cruller_program::Simd;

use super::permute::{Recipe, permute};
use super::{Lanes, Transfer};

impl Lanes<'_> {
    /// Each lane accesses its own pointer. Gives the loaded elements.
    pub(super) fn scattered(&self, pointers: Val, transfer: &Transfer) -> Vec<Val> {
        let w = self.writer;
        if w.as_truth(transfer.running) == Some(false) {
            return self.nothing(transfer).to_vec();
        }
        let least = if transfer.is_store() { Simd::Avx512 } else { Simd::Avx2 };
        if transfer.count > 1 || transfer.size < 4 || self.plan.simd < least || self.width == 1 {
            return self.by_lane(&self.take_apart(self.harmless(pointers, transfer.running)), transfer);
        }
        let (ty, running) = (w.vector(transfer.element, self.width), transfer.running);
        if transfer.is_store() {
            w.intrinsic("masked.scatter", &[ty, w.ty(pointers)], &[transfer.stored[0], pointers, running]);
            return Vec::new();
        }
        vec![w.intrinsic("masked.gather", &[ty, w.ty(pointers)], &[pointers, running, w.constant(ty, 0)])]
    }

    /// Lane `l` accesses `base + offsets[l]`.
    pub(super) fn scattered_from(&self, base: Val, offsets: &[i64], transfer: &Transfer) -> Vec<Val> {
        let w = self.writer;
        if let Some(running) = w.as_constants(transfer.running) {
            let pointer = |(&offset, on)| if on == 0 { self.dummy } else { w.displace(base, offset) };
            return self.by_lane(&offsets.iter().zip(running).map(pointer).collect::<Vec<_>>(), transfer);
        }
        let bits = if offsets.iter().all(|&offset| i32::try_from(offset).is_ok()) { 32 } else { 64 };
        self.scattered(w.offset(base, w.constants(w.int(bits), offsets.iter().map(|&offset| offset as u64))), transfer)
    }

    /// Points the lanes that are off at memory that nobody needs.
    pub(super) fn harmless(&self, pointers: Val, running: Val) -> Val {
        self.writer.select(running, pointers, self.writer.splat(self.dummy, self.width))
    }

    /// Each lane's pointer. Reading them back from the stack takes fewer instructions than extracting them.
    fn take_apart(&self, pointers: Val) -> Vec<Val> {
        let w = self.writer;
        if self.width == 1 {
            return vec![w.lane(pointers, 0)];
        }
        let (base, vector) =
            w.base_and_offsets(pointers).map_or((None, pointers), |[base, offsets]| (Some(base), offsets));
        let element = w.element(w.ty(vector));
        w.store(self.staging, vector);
        let lane = |lane| w.reload(element, w.displace(self.staging, lane * i64::from(w.bits(element) / 8)));
        (0..self.width as i64).map(lane).map(|lane| base.map_or(lane, |base| w.offset(base, lane))).collect()
    }

    fn by_lane(&self, pointers: &[Val], transfer: &Transfer) -> Vec<Val> {
        let w = self.writer;
        let mut loaded = Vec::new();
        for first in (0..transfer.count).step_by(self.width) {
            let count = self.width.min(transfer.count - first);
            let pointers: Vec<Val> =
                pointers.iter().map(|&pointer| w.displace(pointer, first as i64 * transfer.size)).collect();
            match (transfer.stored.get(first..first + count), count) {
                (Some(&[vector]), _) => {
                    (0..).zip(pointers).for_each(|(lane, pointer)| w.store(pointer, w.lane(vector, lane)))
                }
                (Some(elements), _) => self.store_rows(&pointers, elements),
                (None, 1) => loaded
                    .push(w.assemble(&pointers.iter().map(|&at| w.load(transfer.element, at)).collect::<Vec<_>>())),
                (None, _) => loaded.extend(self.load_rows(&pointers, transfer, count)),
            }
        }
        loaded
    }

    fn load_rows(&self, pointers: &[Val], transfer: &Transfer, count: usize) -> Vec<Val> {
        let (w, padded) = (self.writer, count.next_power_of_two());
        let load = |&pointer: &Val| {
            let row = w.load(w.vector(transfer.element, count), pointer);
            w.shuffle(row, None, (0..padded).map(|index| (index < count).then_some(index)))
        };
        let (mut rows, mut length): (Vec<Val>, _) = (pointers.iter().map(load).collect(), padded);
        while length < self.width {
            length *= 2;
            rows = rows.chunks(2).map(|pair| w.shuffle(pair[0], Some(pair[1]), (0..length).map(Some))).collect();
        }
        let pick =
            |element: usize, lane: usize| Some((lane * padded / self.width, (lane * padded + element) % self.width));
        let recipes: Vec<Recipe> =
            (0..count).map(|element| (0..self.width).map(|lane| pick(element, lane)).collect()).collect();
        permute(w, &rows, &recipes)
    }

    fn store_rows(&self, pointers: &[Val], elements: &[Val]) {
        let (w, count, padded) = (self.writer, elements.len(), elements.len().next_power_of_two());
        let pick = |place: usize| (place % padded < count).then_some((place % padded, place / padded));
        let recipes: Vec<Recipe> =
            (0..padded).map(|row| (0..self.width).map(|lane| pick(row * self.width + lane)).collect()).collect();
        let rows = permute(w, elements, &recipes);
        for (lane, &pointer) in pointers.iter().enumerate() {
            let start = lane * padded % self.width;
            w.store(pointer, w.shuffle(rows[lane * padded / self.width], None, (start..start + count).map(Some)));
        }
    }
}
