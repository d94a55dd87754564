//! Shows what the stages of the compiler make.

use std::collections::BTreeMap;
use std::env;
use std::fmt::Display;
use std::io::{self, Write};

use cruller_ir::passes::Optional;
use strum::VariantNames;

/// In the order in which they come. `docs/command.md` describes them.
const STAGES: &[&str] = &[
    "source", "program", "linked", "inlined", "llvm", "ir", "checked", "tiled", "lanes", "lowered", "fused", "nvvm",
    "asm",
];

/// Which stages to show, and where.
#[derive(Default)]
pub struct Dump {
    /// The names of those for standard error, between commas, or `all`.
    printed: String,
    /// The name of one to keep, and what it made.
    kept: Option<(String, String)>,
    /// The texts of source files by name, for a listing to quote. Empty without `-g`.
    pub sources: BTreeMap<String, String>,
}

impl Dump {
    /// Prints the stages that `CRULLER_DUMP` names to standard error.
    pub fn from_environment() -> Self {
        Self { printed: env::var(Optional::VARIABLE).unwrap_or_default(), kept: None, sources: BTreeMap::new() }
    }

    /// Describes a word of `CRULLER_DUMP` that means nothing.
    pub fn check_environment() -> Result<(), String> {
        let is_known = |word: &&str| {
            ["", "all"].contains(word) || STAGES.contains(word) || Optional::turned_off_by(word).is_some()
        };
        Self::from_environment().printed.split(',').find(|word| !is_known(word)).map_or(Ok(()), |word| {
            let (stages, passes) = (STAGES.join(", "), Optional::VARIANTS.join(", no-"));
            Err(format!("{} has the word '{word}'; the choices are all, {stages}, no-{passes}", Optional::VARIABLE))
        })
    }

    /// Also keeps one stage for [`Self::into_text`].
    pub fn keeping(stage: &str) -> Self {
        Self { kept: Some((stage.into(), String::new())), ..Self::from_environment() }
    }

    /// Whether this stage is wanted.
    pub fn wants(&self, stage: &str) -> bool {
        self.kept.as_ref().is_some_and(|(name, _)| name == stage)
            || self.printed.split(',').any(|name| name == stage || name == "all")
    }

    /// Shows the product of a stage, if it is wanted.
    pub fn show(&mut self, stage: &str, product: &dyn Display) {
        if !self.wants(stage) {
            return;
        }
        let text = format!("{}\n", product.to_string().trim_end());
        match &mut self.kept {
            Some((name, kept)) if name == stage => *kept += &text,
            // A closed standard error is no reason to fail a build.
            _ => drop(write!(io::stderr(), "; ---- {stage}\n{text}")),
        }
    }

    /// All that was kept.
    pub fn into_text(self) -> String {
        self.kept.unwrap_or_default().1
    }
}
