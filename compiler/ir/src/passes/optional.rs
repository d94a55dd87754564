//! The passes that `CRULLER_DUMP` can turn off.

use std::sync::LazyLock;

use strum::{EnumString, VariantNames};

/// A pass, of any stage, that only makes code faster. `docs/command.md` lists them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase")]
#[expect(missing_docs, reason = "each has the name of its pass")]
pub enum Optional {
    Instcombine,
    Licm,
    Gvn,
    Dse,
    Unroll,
    Merge,
    Interior,
    Ungroup,
    Hoist,
    Coalesce,
    Schedule,
    Fuse,
}

impl Optional {
    /// The variable whose words, between commas, name stages to print and passes to leave out.
    pub const VARIABLE: &str = "CRULLER_DUMP";

    /// The pass that such a word turns off.
    pub fn turned_off_by(word: &str) -> Option<Self> {
        word.strip_prefix("no-")?.parse().ok()
    }

    /// Whether the user has turned it off.
    pub fn is_off(self) -> bool {
        static OFF: LazyLock<Vec<Optional>> = LazyLock::new(|| {
            let words = std::env::var(Optional::VARIABLE).unwrap_or_default();
            words.split(',').filter_map(Optional::turned_off_by).collect()
        });
        OFF.contains(&self)
    }
}
