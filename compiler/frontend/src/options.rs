//! The options of `clBuildProgram`, `clCompileProgram` and `clLinkProgram`.

use std::path::PathBuf;

use cruller_program::Failure;
use cruller_program::features::LANGUAGE_VERSIONS;
use cruller_program::nvidia::AssemblerOptions;

use crate::{Error, Result};

/// Options that only permit what the compiler has no use for, ask for what it always does, or are the driver's.
const HINTS: &[&str] = &[
    "-cl-denorms-are-zero",
    "-cl-finite-math-only",
    "-cl-kernel-arg-info",
    "-cl-no-signed-zeroes",
    "-cl-no-signed-zeros",
    "-cl-no-subgroup-ifp",
    "-cl-nv-verbose",
    "-cl-strict-aliasing",
];

/// Options that clang takes as they are.
const CLANG_FLAGS: &[&str] = &["-w", "-Werror", "-cl-single-precision-constant"];

/// What a program's options ask for.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    /// The major and minor numbers of `-cl-std`.
    pub version: Option<(u32, u32)>,
    /// Definitions, include paths and the like, in clang's spelling.
    pub clang: Vec<String>,
    /// `-cl-fast-relaxed-math`.
    pub relaxed_math: bool,
    /// `-cl-unsafe-math-optimizations`, or an option that implies it.
    pub unsafe_math: bool,
    /// `-cl-mad-enable`, or an option that implies it.
    pub mad: bool,
    /// `-cl-fp32-correctly-rounded-divide-sqrt`.
    pub exact_division: bool,
    /// `-cl-uniform-work-group-size`.
    pub uniform_groups: bool,
    /// `-cl-opt-disable`.
    pub unoptimised: bool,
    /// `-g`.
    pub debug: bool,
    /// The numbers of the `-cl-nv-` options.
    pub assembler: AssemblerOptions,
    /// `-create-library`.
    pub library: bool,
    /// The source is linked with nothing else.
    pub(crate) whole_program: bool,
    /// The file of `-dump-opt-llvm`.
    pub dump_llvm: Option<PathBuf>,
    /// The file of `-dump-opt-asm`.
    pub dump_asm: Option<PathBuf>,
}

fn invalid(message: String) -> Error {
    Error::new(Failure::Options, message)
}

fn split(text: &str) -> Result<std::vec::IntoIter<String>> {
    let words = shlex::split(text).filter(|_| !text.contains('\0'));
    Ok(words.ok_or_else(|| invalid("the options end inside a quotation or an escape".into()))?.into_iter())
}

impl Options {
    /// Reads the options of a compilation or a build. Quotes and backslashes work as in a shell.
    pub fn for_compiler(text: &str) -> Result<Self> {
        let mut options = Self::default();
        let mut words = split(text)?;
        while let Some(word) = words.next() {
            if matches!(word.as_str(), "-D" | "-U" | "-I") {
                let value = words.next().ok_or_else(|| invalid(format!("'{word}' needs a value")))?;
                options.clang.extend([word, value]);
            } else if !(options.take_flag(&word) || options.take_setting(&word)?) {
                return Err(invalid(format!("unknown option '{word}'")));
            }
        }
        Ok(options)
    }

    /// Reads the options of a link. A build from a binary is a link too, so those of the compiler pass.
    pub fn for_linker(text: &str) -> Result<Self> {
        let (own, others): (Vec<_>, Vec<_>) =
            split(text)?.partition(|word| matches!(word.as_str(), "-create-library" | "-enable-link-options"));
        let library = own.iter().any(|word| word == "-create-library");
        if !library && !own.is_empty() {
            return Err(invalid("'-enable-link-options' needs '-create-library'".into()));
        }
        let others = shlex::try_join(others.iter().map(String::as_str)).map_err(|error| invalid(error.to_string()))?;
        Ok(Self { library, ..Self::for_compiler(&others)? })
    }

    fn take_flag(&mut self, word: &str) -> bool {
        match word {
            "-cl-fast-relaxed-math" => (self.relaxed_math, self.unsafe_math, self.mad) = (true, true, true),
            "-cl-unsafe-math-optimizations" => (self.unsafe_math, self.mad) = (true, true),
            "-cl-mad-enable" => self.mad = true,
            "-cl-fp32-correctly-rounded-divide-sqrt" => self.exact_division = true,
            "-cl-uniform-work-group-size" => self.uniform_groups = true,
            "-cl-opt-disable" => self.unoptimised = true,
            "-g" => self.debug = true,
            _ => return HINTS.contains(&word),
        }
        true
    }

    fn take_setting(&mut self, word: &str) -> Result<bool> {
        match word.split_once('=') {
            _ if CLANG_FLAGS.contains(&word) || ["-D", "-U", "-I"].iter().any(|flag| word.starts_with(flag)) => {
                self.clang.push(word.into());
            }
            Some(("-cl-nv-maxrregcount", number)) if let Ok(count) = number.parse() => {
                self.assembler.max_registers = Some(count).filter(|&count| count > 0);
            }
            Some(("-cl-nv-opt-level", number)) if let Ok(level) = number.parse() => self.assembler.level = Some(level),
            Some(("-cl-std" | "-cl-nv-cstd", name)) => {
                let mut versions = LANGUAGE_VERSIONS.into_iter();
                let version = versions.find(|(major, minor)| name.eq_ignore_ascii_case(&format!("CL{major}.{minor}")));
                self.version = Some(version.ok_or_else(|| invalid(format!("unknown language version '{name}'")))?);
            }
            Some(("-dump-opt-llvm", path)) if !path.is_empty() => self.dump_llvm = Some(path.into()),
            Some(("-dump-opt-asm", path)) if !path.is_empty() => self.dump_asm = Some(path.into()),
            _ => return Ok(false),
        }
        Ok(true)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_keep_spaces() {
        let options = Options::for_compiler(r#" -I "a b" -DX="1 + 2"  -D S=\"s\" -I'c d' "#).unwrap();
        assert_eq!(options.clang, ["-I", "a b", "-DX=1 + 2", "-D", "S=\"s\"", "-Ic d"]);
    }

    #[test]
    fn relaxed_math_implies_the_rest() {
        let options = Options::for_compiler("-cl-fast-relaxed-math -cl-std=CL3.1").unwrap();
        assert!(options.unsafe_math && options.mad);
        assert_eq!(options.version, Some((3, 1)));
    }

    #[test]
    fn bad_options_are_refused() {
        for text in ["-O9", "-D", "-I \"a", "-cl-std=CL1.3", "-dump-opt-asm=", "-create-library", "kernel.cl", "-Da\0"]
        {
            assert_eq!(Options::for_compiler(text).unwrap_err().failure, Failure::Options, "{text}");
        }
        assert!(Options::for_linker("-enable-link-options").is_err());
        assert!(Options::for_linker("-create-library -enable-link-options").unwrap().library);
    }
}
