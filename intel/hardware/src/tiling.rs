//! The order of a surface's bytes in memory.

field_values! {
    /// How rows are cut into tiles of 4 KiB.
    Tiling {
        /// They are not.
        Linear = 0,
        /// A tile is 8 rows of 512 bytes.
        X = 2,
        /// A tile is 8 columns, each 32 rows of 16 bytes.
        Y = 3,
    }
}

impl Tiling {
    /// A tile's width in bytes and its height in rows.
    pub fn tile(self) -> (u64, u64) {
        match self {
            Self::Linear => (1, 1),
            Self::X => (512, 8),
            Self::Y => (128, 32),
        }
    }

    /// The offset of byte `x` of row `y`, in a surface whose rows have `pitch` bytes.
    pub fn offset(self, pitch: u64, x: u64, y: u64) -> u64 {
        match self {
            Self::Linear => y * pitch + x,
            Self::X => y / 8 * 8 * pitch + x / 512 * 4096 + y % 8 * 512 + x % 512,
            Self::Y => y / 32 * 32 * pitch + x / 16 * 512 + y % 32 * 16 + x % 16,
        }
    }
}
