//! Hands the finished module to LLVM's NVPTX back end.

use std::fmt::from_fn;
use std::sync::Once;

use cruller_llvm::inkwell::OptimizationLevel;
use cruller_llvm::inkwell::module::Module;
use cruller_llvm::inkwell::passes::PassBuilderOptions;
use cruller_llvm::inkwell::support::LLVMString;
use cruller_llvm::inkwell::targets::{CodeModel, FileType, InitializationConfig, RelocMode, Target, TargetTriple};

use crate::{Settings, Show};

/// The first version of PTX that has every [`cruller_program::Sm`]. Driver 520 brought it.
const FEATURES: &str = "+ptx78";

/// The kernel was optimised before, and NVIDIA's assembler optimises again. In between, LLVM's code generator would
/// take time quadratic in the size of a block and change next to nothing, so it runs at level 0.
const PASSES: &str = "function(early-cse,simplifycfg)";

/// Gives the text of the module.
pub fn generate(module: &Module, settings: &Settings, show: Show) -> Result<String, String> {
    static START: Once = Once::new();
    START.call_once(|| Target::initialize_nvptx(&InitializationConfig::default()));
    let text = |message: LLVMString| message.to_string();
    if cfg!(debug_assertions) {
        module.verify().map_err(text)?;
    }
    let (triple, processor) = (TargetTriple::create("nvptx64-nvidia-cuda"), settings.sm.to_string());
    let (target, level) = (Target::from_triple(&triple).map_err(text)?, OptimizationLevel::None);
    let machine = target.create_target_machine(&triple, &processor, FEATURES, level, RelocMode::PIC, CodeModel::Small);
    let machine = machine.ok_or("LLVM has no machine for NVPTX")?;
    module.set_triple(&triple);
    module.set_data_layout(&machine.get_target_data().get_data_layout());
    module.run_passes(PASSES, &machine, PassBuilderOptions::create()).map_err(text)?;
    show("nvvm", &from_fn(|out| out.write_str(&module.to_string())));
    let ptx = machine.write_to_memory_buffer(module, FileType::Assembly).map_err(text)?;
    Ok(String::from_utf8_lossy(ptx.as_slice()).trim_end_matches('\0').into())
}
