//! Memory between pages that fault.

use std::ops::Range;

use memmap2::MmapMut;

const PAGE: usize = 4096;
/// The bytes of each guard. A lane that is off may point well past the edge.
const GUARD: usize = 64 * PAGE;
/// What fills the rest of the pages that hold the bytes.
const FILLER: u8 = 0xc7;

pub struct Guarded {
    map: MmapMut,
    /// The pages between the guards, and the bytes among them.
    pages: Range<usize>,
    bytes: Range<usize>,
}

impl Guarded {
    /// A copy of `bytes` that touches the guard before it if `at_start`, and otherwise the one after it.
    pub fn new(bytes: &[u8], at_start: bool) -> Self {
        let pages = GUARD..GUARD + bytes.len().next_multiple_of(PAGE);
        let start = if at_start { pages.start } else { pages.end - bytes.len() };
        let mut map = MmapMut::map_anon(pages.end + GUARD).expect("a little memory is free");
        map[pages.clone()].fill(FILLER);
        map[start..][..bytes.len()].copy_from_slice(bytes);
        for guard in [0, pages.end] {
            // SAFETY: the pages are the map's own, and nothing here reads them.
            let status = unsafe { libc::mprotect(map.as_mut_ptr().add(guard).cast(), GUARD, libc::PROT_NONE) };
            assert_eq!(status, 0, "mprotect failed");
        }
        Self { map, pages, bytes: start..start + bytes.len() }
    }

    pub fn address(&self) -> u64 {
        (self.map.as_ptr().expose_provenance() + self.bytes.start) as u64
    }

    pub fn bytes(&self) -> &[u8] {
        &self.map[self.bytes.clone()]
    }

    /// Whether nothing around the bytes was written.
    pub fn is_intact(&self) -> bool {
        let around = [self.pages.start..self.bytes.start, self.bytes.end..self.pages.end];
        around.into_iter().all(|range| self.map[range].iter().all(|&byte| byte == FILLER))
    }
}
