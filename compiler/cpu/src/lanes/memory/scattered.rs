//! Accesses whose lanes may be anywhere: gathers and scatters for single elements, and otherwise a short vector for
//! each lane and a transposition.

use cruller_export::Val;
use cruller_ir::{Op, Type};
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
        let is_native = transfer.count == 1 && self.plan.simd >= least && self.width > 1;
        if is_native && let Some(loaded) = self.within_words(pointers, transfer) {
            return vec![loaded];
        }
        if !is_native || transfer.size < 4 {
            return self.by_lane(&self.take_apart(self.harmless(pointers, transfer.running)), transfer);
        }
        let (ty, running) = (w.vector(transfer.element, self.width), transfer.running);
        if transfer.is_store() {
            w.intrinsic("masked.scatter", &[ty, w.ty(pointers)], &[transfer.stored[0], pointers, running]);
            return Vec::new();
        }
        vec![w.intrinsic("masked.gather", &[ty, w.ty(pointers)], &[pointers, running, w.constant(ty, 0)])]
    }

    /// Loads small elements by gathering the aligned words that hold them, which lie in the same pages.
    fn within_words(&self, pointers: Val, transfer: &Transfer) -> Option<Val> {
        let w = self.writer;
        let is_fit = transfer.size < 4 && transfer.is_aligned && !transfer.is_store();
        let [base, offsets] =
            w.base_and_offsets(pointers).filter(|&[_, offsets]| is_fit && w.bits(w.ty(offsets)) == 32)?;
        let with = |op, value, number| self.operation(op, &[value, w.constant_like(value, number)], Type::I32);
        let excess = with(Op::And, w.resize(w.reinterpret(base, w.int(64)), 32, false), 3);
        let base = w.offset(base, w.sub(w.constant_like(excess, 0), excess));
        let offsets = w.add(offsets, w.splat(excess, self.width));
        let whole = Transfer { element: w.int(32), size: 4, ..transfer.clone() };
        let words = self.scattered(w.offset(base, with(Op::And, offsets, !3)), &whole)[0];
        let elements = self.operation(Op::Lshr, &[words, with(Op::Shl, offsets, 3)], Type::I32);
        let elements = w.resize(elements, 8 * transfer.size as u32, false);
        Some(w.reinterpret(elements, w.like(elements, transfer.element)))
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
