//! Patterned accesses that move whole vectors although some lanes are off.
//!
//! Before AVX-512 there are no masked moves of small elements, and masked stores are slow on AMD's cores. But a load
//! cannot fault in a page that a running lane reads, and a thread may write back what its own workspace holds.

use cruller_export::{LLVMIntPredicate, Val};
use cruller_ir::{Op, Type};
use cruller_program::Simd;
use cruller_program::cpu::WORKSPACE_SLACK;

use super::pattern::Touched;
use super::permute::permute;
use super::{Lanes, Transfer};

/// The most bytes that such an access covers. With one element in the workspace, all of them are in it or its slack.
pub const MAX_SPAN: usize = WORKSPACE_SLACK / 2;

const PAGE: u64 = 4096;

impl Lanes<'_> {
    /// Gives the loaded elements, or nothing if the access is better done under its mask.
    pub(super) fn unmasked(
        &self,
        base: Val,
        touched: &Touched,
        transfer: &Transfer,
        lacks_mask: bool,
        one_by_one: &dyn Fn() -> Vec<Val>,
    ) -> Option<Vec<Val>> {
        let (w, windows) = (self.writer, self.windows(touched, false));
        let span = (windows[windows.len() - 1] + self.width as i64 - windows[0]) * transfer.size;
        let is_known = w.as_constants(transfer.running).is_some();
        let is_wanted = match transfer.is_store() {
            true => {
                let is_whole = is_known && touched.len() == windows.len() * self.width;
                let is_distinct = touched.values().all(|users| users.len() == 1);
                transfer.is_owned && self.plan.simd < Simd::Avx512 && is_distinct && !is_whole
            }
            false => lacks_mask && !is_known,
        };
        if !is_wanted || span > MAX_SPAN as i64 {
            return None;
        }
        let start = w.select(self.any_lane(transfer.running), w.displace(base, windows[0] * transfer.size), self.dummy);
        let addresses: Vec<Val> =
            windows.iter().map(|window| w.displace(start, (window - windows[0]) * transfer.size)).collect();
        let load = |&address: &Val| w.load(w.vector(transfer.element, self.width), address);
        if transfer.is_store() {
            let owners = self.owners(touched, &windows);
            for ((address, owners), new) in addresses.iter().zip(&owners).zip(permute(w, &transfer.stored, &owners)) {
                w.store(*address, w.select(self.window_mask(owners, transfer.running), new, load(address)));
            }
            return Some(Vec::new());
        }
        let whole = || self.deal(&addresses.iter().map(load).collect::<Vec<_>>(), touched, &windows, transfer);
        if transfer.is_owned {
            return Some(whole());
        }
        let in_page = self.operation(Op::And, &[w.reinterpret(start, w.int(64)), w.size(PAGE - 1)], Type::I64);
        let fits = w.compare(LLVMIntPredicate::LLVMIntULE, in_page, w.size(PAGE - span as u64));
        // LLVM takes what lies past the end of a table for poison, which would spread from idle lanes into masks.
        let frozen = || whole().into_iter().map(|part| w.freeze(part)).collect();
        Some(w.choose(w.expect(fits, true), |fits| if fits { frozen() } else { one_by_one() }))
    }
}
