//! Hands the finished module to LLVM's x86 back end.

use std::fmt::from_fn;
use std::sync::Once;

use cruller_llvm::inkwell::OptimizationLevel;
use cruller_llvm::inkwell::module::Module;
use cruller_llvm::inkwell::passes::PassBuilderOptions;
use cruller_llvm::inkwell::targets::{CodeModel, FileType, InitializationConfig, RelocMode, Target, TargetTriple};
use cruller_program::{Effort, Simd};

use crate::Show;
use crate::plan::{Plan, Tiling};

/// Without these LLVM splits 512-bit vectors in two.
pub const ATTRIBUTES: [(&str, &str); 2] = [("prefer-vector-width", "512"), ("min-legal-vector-width", "512")];

/// The kernel was optimised before it was widened. These tidy up after the widening.
fn passes(plan: &Plan) -> String {
    const TIDY: &str = "lower-expect,early-cse,adce,simplifycfg";
    const HOIST: &str = "jump-threading,loop-mssa(licm),early-cse,adce";
    const COMBINE: &str = "instcombine<no-verify-fixpoint>";
    // Several work-items without lanes are written as vectors of one, whose 64-bit shifts can crash LLVM's selector.
    let unwrap = if plan.lanes == 1 && plan.tiling != Tiling::ONE { "scalarizer<load-store>," } else { "" };
    match plan.effort {
        Effort::Quick => format!("function({unwrap}{TIDY})"),
        // Without lanes, the vector registers are free for a work-item's own vectors and loops.
        _ if plan.lanes == 1 => format!(
            "function({unwrap}{TIDY},{COMBINE},{HOIST},loop(indvars),loop-vectorize,slp-vectorizer,\
             vector-combine,{COMBINE},simplifycfg)"
        ),
        _ => format!("function({TIDY},{HOIST})"),
    }
}

/// Gives an ELF object.
pub fn generate(module: &Module, plan: &Plan, show: Show) -> Result<Vec<u8>, String> {
    static START: Once = Once::new();
    START.call_once(|| Target::initialize_x86(&InitializationConfig::default()));
    if cfg!(debug_assertions) {
        module.verify().map_err(|message| message.to_string())?;
    }
    let (processor, features) = match plan.simd {
        Simd::Sse4 => ("x86-64-v2", ""),
        Simd::Avx2 => ("x86-64-v3", "+fast-gather"),
        Simd::Avx512 => ("x86-64-v4", ""),
    };
    let level = if plan.effort == Effort::Full { OptimizationLevel::Default } else { OptimizationLevel::Less };
    let triple = TargetTriple::create("x86_64-unknown-linux-gnu");
    let target = Target::from_triple(&triple).map_err(|message| message.to_string())?;
    let machine = target.create_target_machine(&triple, processor, features, level, RelocMode::PIC, CodeModel::Small);
    let machine = machine.ok_or("LLVM has no machine for x86-64")?;
    module.set_triple(&triple);
    module.set_data_layout(&machine.get_target_data().get_data_layout());
    module.run_passes(&passes(plan), &machine, PassBuilderOptions::create()).map_err(|message| message.to_string())?;
    show("lanes", &from_fn(|out| out.write_str(&module.to_string())));
    show(
        "asm",
        &from_fn(|out| {
            let text =
                machine.write_to_memory_buffer(&module.clone(), FileType::Assembly).map_err(|_| std::fmt::Error)?;
            out.write_str(String::from_utf8_lossy(text.as_slice()).trim_end_matches('\0'))
        }),
    );
    let object = machine.write_to_memory_buffer(module, FileType::Object).map_err(|message| message.to_string())?;
    Ok(object.as_slice().to_vec())
}
