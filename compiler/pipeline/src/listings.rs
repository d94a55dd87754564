//! Listings of kernels, for `cruller compile` and for the options `-dump-opt-llvm` and `-dump-opt-asm`.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use cruller_frontend::{Options, Report};
use cruller_program::{Effort, Facts, Failure, Module, Portable, Source, Target};

use crate::{Dump, Error, Result, Variant};

/// What one stage makes of a kernel. With `-g` in their options, machine code quotes the lines of the sources.
pub fn listing(stage: &str, program: &Portable, variant: Variant, sources: &[Source]) -> Result<String> {
    let mut dump = Dump::keeping(stage);
    let kernel = crate::lower(program, variant, &mut dump)?;
    if stage == "asm" {
        dump.sources = quotable(&kernel.function.files, sources);
        crate::backend::compile(kernel, variant, &mut dump)?;
    }
    Ok(dump.into_text())
}

fn quotable(files: &[String], sources: &[Source]) -> BTreeMap<String, String> {
    let debugged = |source: &&Source| Options::for_compiler(&source.options).is_ok_and(|options| options.debug);
    let text = |name: &String| {
        let bytes = sources.iter().filter(debugged).find_map(|source| cruller_frontend::read_file(source, name))?;
        Some((name.clone(), String::from_utf8_lossy_owned(bytes)))
    };
    files.iter().filter_map(text).collect()
}

/// Writes the files that the options ask for. Each lists the generic variant of every kernel.
pub fn write(module: &Module, source: &Source, options: &Options, target: &Target, report: &mut Report) -> Result<()> {
    for (stage, path) in [("llvm", &options.dump_llvm), ("asm", &options.dump_asm)] {
        let Some(path) = path else { continue };
        report.volatile = true;
        let list = |name| {
            let variant = Variant { kernel: name, target, facts: &Facts::default(), effort: Effort::Full };
            listing(stage, &module.portable, variant, std::slice::from_ref(source))
        };
        let text = module.kernels.iter().map(|kernel| list(&kernel.name)).collect::<Result<Vec<_>>>()?.join("\n");
        fs::write(Path::new(&source.directory).join(path), text)
            .map_err(|error| Error::new(Failure::Program, format!("cannot write {}: {error}", path.display())))?;
    }
    Ok(())
}
