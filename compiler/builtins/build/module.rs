//! Which modules the sources make. A source gives one module, unless a comment in it asks for several.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

/// The widths of pointers that targets have.
pub const POINTER_WIDTHS: [u32; 2] = [32, 64];

/// Starts a line that lists values of the macro `T`.
const EACH_TYPE: &str = "// Built for each T of:";

/// A line in a source that uses `size_t`.
const EACH_WIDTH: &str = "// Built for each pointer width.";

/// One compilation of a source.
pub struct Module {
    /// The source's path and the parameters, joined by hyphens.
    pub name: String,
    /// The source, relative to the crate.
    pub source: PathBuf,
    /// The value of the macro `T`.
    pub element: Option<String>,
    /// The only pointer width that the module serves.
    pub pointer_bits: Option<u32>,
}

impl Module {
    /// The modules of the whole library, in a fixed order.
    pub fn all() -> Result<Vec<Self>> {
        let mut modules = Vec::new();
        for source in glob::glob("library/**/*.cl")? {
            modules.extend(Self::of_source(&source?)?);
        }
        Ok(modules)
    }

    fn of_source(source: &Path) -> Result<Vec<Self>> {
        let text = fs::read_to_string(source)?;
        let directive = |start| text.lines().find_map(|line| line.strip_prefix(start));
        let elements = directive(EACH_TYPE).map_or(vec![None], |list| list.split_whitespace().map(Some).collect());
        let widths = directive(EACH_WIDTH).map_or(vec![None], |_| POINTER_WIDTHS.map(Some).to_vec());
        let stem = source.strip_prefix("library")?.with_extension("").to_string_lossy().replace('/', "-");

        let mut modules = Vec::new();
        for element in elements {
            for &pointer_bits in &widths {
                let element = element.map(str::to_owned);
                let parts = [Some(stem.clone()), element.clone(), pointer_bits.map(|bits| bits.to_string())];
                let name = parts.into_iter().flatten().collect::<Vec<_>>().join("-");
                modules.push(Self { name, source: source.to_owned(), element, pointer_bits });
            }
        }
        Ok(modules)
    }

    /// Whether programs with pointers of this width may link the module.
    pub fn serves(&self, pointer_bits: u32) -> bool {
        self.pointer_bits.is_none_or(|bits| bits == pointer_bits)
    }

    /// The name of the bitcode file.
    pub fn file_name(&self) -> String {
        format!("{}.bc", self.name)
    }
}
