//! Compiles the library to bitcode modules, and indexes the functions that they define.

mod module;
mod toolchain;

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, thread};

use anyhow::{Result, bail};

use module::{Module, POINTER_WIDTHS};

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=compile_flags.txt");
    println!("cargo::rerun-if-changed=include");
    println!("cargo::rerun-if-changed=library");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let modules = Module::all()?;
    build_stale(&modules, &out)?;
    write_table(&modules, &out)?;
    let symbols = toolchain::defined_symbols(&modules, &out)?;
    POINTER_WIDTHS.into_iter().try_for_each(|bits| write_index(&modules, &symbols, bits, &out))
}

/// Builds the modules whose sources have changed, with as many jobs as Cargo allows.
fn build_stale(modules: &[Module], out: &Path) -> Result<()> {
    let stale: Vec<_> = modules.iter().filter(|module| !toolchain::is_fresh(module, out)).collect();
    let jobs: usize = env::var("NUM_JOBS")?.parse()?;
    let work = |job| stale.iter().skip(job).step_by(jobs).try_for_each(|module| toolchain::build(module, out));
    thread::scope(|scope| {
        let workers: Vec<_> = (0..jobs).map(|job| scope.spawn(move || work(job))).collect();
        workers.into_iter().try_for_each(|worker| worker.join().expect("a worker returns its errors"))
    })
}

/// Writes the value of `MODULES`.
fn write_table(modules: &[Module], out: &Path) -> Result<()> {
    let mut table = String::from("&[\n");
    for module in modules {
        let (name, path) = (&module.name, out.join(module.file_name()));
        writeln!(table, "    Module {{ name: {name:?}, bitcode: include_bytes!({path:?}) }},")?;
    }
    Ok(fs::write(out.join("modules.rs"), table + "]\n")?)
}

/// Writes the map from symbols to places in `MODULES`, for one pointer width.
fn write_index(modules: &[Module], symbols: &[Vec<String>], bits: u32, out: &Path) -> Result<()> {
    let mut places = BTreeMap::new();
    for (place, module) in modules.iter().enumerate().filter(|(_, module)| module.serves(bits)) {
        for symbol in &symbols[place] {
            if let Some(other) = places.insert(symbol, place) {
                bail!("{} and {} both define {symbol}", modules[other].name, module.name);
            }
        }
    }
    let index = fst::Map::from_iter(places.into_iter().map(|(symbol, place)| (symbol, place as u64)))?;
    Ok(fs::write(out.join(format!("{bits}.fst")), index.as_fst().as_bytes())?)
}
