//! The view of a tiled object through the aperture, in which a fence register makes it look linear.

use cruller_intel_hardware::Tiling;

use super::pages::Pages;

/// The bytes that stay together under any tiling.
const RUN: usize = 16;

/// A linear copy of a tiled object. One of the two is current at a time.
pub struct Aperture {
    pub linear: Pages,
    /// Where the copy is in the device's file.
    pub offset: u64,
    pub current: bool,
}

impl Aperture {
    /// Makes the copy current, or the object.
    pub fn switch(&mut self, current: bool, tiled: &Pages, tiling: Tiling, stride: u64) {
        if std::mem::replace(&mut self.current, current) == current {
            return;
        }
        let mut run = [0; RUN];
        for linear in (0..tiled.length() as u64).step_by(RUN) {
            let ends = [(tiled, tiling.offset(stride, linear % stride, linear / stride)), (&self.linear, linear)];
            let [(from, source), (to, destination)] = if current { ends } else { [ends[1], ends[0]] };
            // An object may end within a row of tiles. What lies beyond it is not part of either view.
            let _ = from.read(source, &mut run).and_then(|()| to.write(destination, &run));
        }
    }
}
