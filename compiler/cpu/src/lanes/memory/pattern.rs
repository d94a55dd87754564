//! Accesses whose lanes are constant distances apart: whole vectors of memory, and shuffles.

use std::collections::BTreeMap;
use std::ops::Range;

use cruller_export::Val;
use cruller_program::Simd;

use super::permute::{Recipe, permute};
use super::{Lanes, Transfer};

/// A masked store takes AMD's cores before AVX-512 as long as a dozen plain ones.
const FEW_RUNS: usize = 4;

/// The elements that an access touches, by their index in memory. Each has the element numbers and lanes that use it.
pub(super) type Touched = BTreeMap<i64, Vec<(usize, usize)>>;

impl Lanes<'_> {
    /// Lane `l` accesses `base + offsets[l]`. Gives the loaded elements.
    pub(super) fn patterned(&self, base: Val, offsets: &[i64], transfer: &Transfer) -> Vec<Val> {
        let w = self.writer;
        let known = w.as_constants(transfer.running);
        let lanes = (0..self.width).filter(|&lane| known.as_ref().is_none_or(|known| known[lane] != 0));
        let mut touched = Touched::new();
        for (lane, element) in lanes.flat_map(|lane| (0..transfer.count).map(move |element| (lane, element))) {
            touched.entry(offsets[lane] / transfer.size + element as i64).or_default().push((element, lane));
        }
        if touched.is_empty() {
            return self.nothing(transfer).to_vec();
        }
        let windows = self.windows(&touched, known.is_some());
        let one_by_one = || self.scattered_from(base, offsets, transfer);
        let is_sparse = windows.len() > (2 * transfer.count).min(self.width).max(self.width / 4);
        if is_sparse || offsets.iter().any(|offset| offset % transfer.size != 0) {
            return one_by_one();
        }
        let is_shared = touched.values().any(|users| users.len() > 1);
        let lacks_mask = is_shared || !self.has_masked_moves(transfer);
        if let Some(loaded) = self.unmasked(base, &touched, transfer, lacks_mask, &one_by_one) {
            return loaded;
        }
        if known.is_none() && lacks_mask {
            let everyone = Transfer { running: w.constant_like(transfer.running, 1), ..transfer.clone() };
            return w.choose(w.expect(self.all_lanes(transfer.running), true), |all| match all {
                true => self.patterned(base, offsets, &everyone),
                false => one_by_one(),
            });
        }
        if transfer.is_store() {
            self.store_windows(base, &touched, &windows, transfer);
            return Vec::new();
        }
        self.load_windows(base, &touched, &windows, transfer)
    }

    fn has_masked_moves(&self, transfer: &Transfer) -> bool {
        self.plan.simd == Simd::Avx512 || self.plan.simd == Simd::Avx2 && transfer.size >= 4
    }

    /// The first index of each vector of memory that is needed. With `inward`, the last ends on the last element.
    pub(super) fn windows(&self, touched: &Touched, inward: bool) -> Vec<i64> {
        let (mut starts, width) = (Vec::<i64>::new(), self.width as i64);
        for &index in touched.keys() {
            if starts.last().is_none_or(|start| index >= start + width) {
                starts.push(index);
            }
        }
        if let ([_, .., last], Some(end), true) = (&mut starts[..], touched.keys().next_back(), inward) {
            *last = end + 1 - width;
        }
        starts
    }

    /// The window that serves an index, and the lane of it.
    fn locate(&self, windows: &[i64], index: i64) -> (usize, usize) {
        let window = windows.partition_point(|start| start + self.width as i64 <= index);
        (window, (index - windows[window]) as usize)
    }

    /// For each window, the element number and lane that each of its places serves.
    pub(super) fn owners(&self, touched: &Touched, windows: &[i64]) -> Vec<Recipe> {
        let mut owners = vec![vec![None; self.width]; windows.len()];
        for (&index, users) in touched {
            let (window, place) = self.locate(windows, index);
            owners[window][place] = users.last().copied();
        }
        owners
    }

    /// The places of a window whose owners are running.
    pub(super) fn window_mask(&self, owners: &Recipe, running: Val) -> Val {
        let lanes = owners.iter().map(|owner| Some(owner.map_or(self.width, |(_, lane)| lane)));
        self.writer.shuffle(running, Some(self.writer.constant_like(running, 0)), lanes)
    }

    fn load_windows(&self, base: Val, touched: &Touched, windows: &[i64], transfer: &Transfer) -> Vec<Val> {
        let (w, ty) = (self.writer, self.writer.vector(transfer.element, self.width));
        // What lies between two elements that are certainly read is in the same buffer.
        let safe_end = touched.keys().next_back().filter(|_| w.as_constants(transfer.running).is_some());
        let load = |(&start, owners): (&i64, Recipe)| {
            let address = w.displace(base, start * transfer.size);
            if safe_end.is_some_and(|&end| start + self.width as i64 <= end + 1) {
                return w.load(ty, address);
            }
            let mask = self.window_mask(&owners, transfer.running);
            w.intrinsic("masked.load", &[ty, w.ty(address)], &[address, mask, w.constant(ty, 0)])
        };
        let sources: Vec<Val> = windows.iter().zip(self.owners(touched, windows)).map(load).collect();
        self.deal(&sources, touched, windows, transfer)
    }

    /// The elements that a load gives, from its windows' contents.
    pub(super) fn deal(&self, sources: &[Val], touched: &Touched, windows: &[i64], transfer: &Transfer) -> Vec<Val> {
        let mut recipes = vec![vec![None; self.width]; transfer.count];
        for (&index, users) in touched {
            users.iter().for_each(|&(element, lane)| recipes[element][lane] = Some(self.locate(windows, index)));
        }
        permute(self.writer, sources, &recipes)
    }

    /// The runs of a known mask, in powers of two, if storing them one by one is faster than a masked store.
    fn few_runs(&self, mask: Val) -> Option<Vec<Range<usize>>> {
        let truths = self.writer.as_constants(mask).filter(|_| self.plan.simd < Simd::Avx512)?;
        let (mut runs, mut start) = (Vec::new(), 0);
        while start < truths.len() {
            let count = truths[start..].iter().take_while(|&&truth| truth != 0).count();
            let length = count.checked_ilog2().map(|power| 1 << power);
            runs.extend(length.map(|length| start..start + length));
            start += length.unwrap_or(1);
        }
        Some(runs).filter(|runs| runs.len() <= FEW_RUNS)
    }

    fn store_windows(&self, base: Val, touched: &Touched, windows: &[i64], transfer: &Transfer) {
        let (w, owners) = (self.writer, self.owners(touched, windows));
        for ((&start, owners), vector) in windows.iter().zip(&owners).zip(permute(w, &transfer.stored, &owners)) {
            let (address, mask) = (w.displace(base, start * transfer.size), self.window_mask(owners, transfer.running));
            let (is_full, bytes) = (w.as_truth(mask) == Some(true), self.width as i64 * transfer.size);
            if is_full && transfer.streams && bytes >= 16 && start % self.width as i64 == 0 {
                w.stream(address, vector, bytes.min(64) as u32);
            } else if is_full {
                w.store(address, vector);
            } else if let Some(runs) = self.few_runs(mask) {
                for run in runs {
                    w.store(
                        w.displace(address, run.start as i64 * transfer.size),
                        w.shuffle(vector, None, run.map(Some)),
                    );
                }
            } else {
                w.intrinsic("masked.store", &[w.ty(vector), w.ty(address)], &[vector, address, mask]);
            }
        }
    }
}
