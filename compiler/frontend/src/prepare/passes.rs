//! The choice of LLVM's passes.
//!
//! Left out are those that work against a back end that puts work-items in lanes: the vectorisers, jump threading,
//! partial unrolling, the widening of induction variables, and all that make library calls or lookup tables. None that
//! is here copies or merges a convergent operation, except by unrolling a loop in full.

use cruller_ir::passes::Optional;
use cruller_program::{Effort, Target};

use crate::llvm::{Linkage, Module, Site, Unrolling, Value};
use crate::{Error, Result, spir};

const COMBINE: &str = "instcombine<no-verify-fixpoint>";
const NUMBER_VALUES: &str = "gvn<no-pre;no-load-pre>";

/// The instructions past which loops are left alone: the cost of the loop passes grows faster than a kernel does.
const HUGE_KERNEL: usize = 100_000;

/// Inlines every call into the kernel, callees first, and takes variables out of memory.
pub fn inline(module: &Module, kernel: Value) -> Result<()> {
    for function in module.functions().filter(|function| !function.is_declaration()) {
        // `restrict` speaks of one work-item, but `noalias` would let accesses cross a barrier.
        for site in (0..function.parameter_count()).map(Site::Parameter) {
            if function.int_attribute(site, "noalias").is_some() {
                function.remove_attribute(site, "noalias");
                function.mark(site, spir::DISJOINT);
            }
        }
        function.remove_attribute(Site::Function, "optnone");
        if function != kernel {
            function.set_linkage(Linkage::LLVMInternalLinkage);
            function.remove_attribute(Site::Function, "noinline");
            function.add_attribute(Site::Function, "alwaysinline", 0);
            function.calls().into_iter().for_each(|call| call.remove_attribute(Site::Function, "noinline"));
        }
    }
    module.run_passes("cgscc(inline<only-mandatory>,function(sroa,early-cse,simplifycfg))", Unrolling::default());
    // LLVM declines some calls, such as those that SPIR-V says pass global memory by value.
    match kernel.instructions().find(|call| call.callee().is_some_and(|callee| !callee.is_declaration())) {
        Some(call) => Err(Error::at(call, "this call cannot be inlined")),
        None => Ok(()),
    }
}

/// Takes more variables out of memory, after [`optimise`].
pub fn promote_variables(module: &Module) {
    let steps = format!("function(sroa,infer-address-spaces,{COMBINE},simplifycfg)");
    module.run_passes(&steps, Unrolling::default());
}

/// Optimises the kernel, which is the only function left.
pub fn optimise(module: &Module, kernel: Value, target: &Target, effort: Effort) {
    // A private array in memory is cheap on a CPU, and the unrolled code would be slow to compile there.
    // There a loop of mere arithmetic gains nothing either: its tile hides the cost of the loop.
    let (quick_private_array, arithmetic) = if matches!(target, Target::Cpu(_)) { (768, 160) } else { (4096, 1024) };
    let loops = "loop-mssa(loop-rotate,licm),loop(loop-unroll-full)";
    let (steps, unrolling): (&[&str], _) = match effort {
        _ if kernel.text_attribute(Site::Function, spir::UNOPTIMISED).is_some() => {
            (&["infer-address-spaces,instsimplify,simplifycfg"], Unrolling::default())
        }
        _ if kernel.instructions().nth(HUGE_KERNEL).is_some() => {
            (&["infer-address-spaces", COMBINE, "simplifycfg"], Unrolling::default())
        }
        Effort::Quick => (
            &["infer-address-spaces", COMBINE, "simplifycfg", loops, "sroa,early-cse<memssa>", COMBINE, "simplifycfg"],
            Unrolling { plain: 64, private_array: quick_private_array, arithmetic: 64 },
        ),
        Effort::Full | Effort::Rival(_) => (
            &[
                "infer-address-spaces,sccp",
                COMBINE,
                "simplifycfg,scalarizer",
                loops,
                "sroa,early-cse<memssa>,correlated-propagation",
                COMBINE,
                "simplifycfg",
                // Unrolling an outer loop can fix the trip counts of those inside it.
                loops,
                "sroa,infer-address-spaces",
                NUMBER_VALUES,
                "dse,adce",
                COMBINE,
                "simplifycfg",
            ],
            Unrolling { plain: 1024, private_array: 8192, arithmetic },
        ),
    };
    // The last pass takes a remainder from the quotient, where a kernel has both.
    module.run_passes(&without_unwanted(format!("function({},div-rem-pairs)", steps.join(","))), unrolling);
}

fn without_unwanted(pipeline: String) -> String {
    let optional = [
        (Optional::Instcombine, COMBINE, "instsimplify"),
        (Optional::Licm, "licm", "no-op-loop"),
        (Optional::Unroll, "loop-unroll-full", "no-op-loop"),
        (Optional::Gvn, NUMBER_VALUES, "no-op-function"),
        (Optional::Dse, "dse", "no-op-function"),
    ];
    let unwanted = optional.into_iter().filter(|(pass, ..)| pass.is_off());
    unwanted.fold(pipeline, |pipeline, (_, name, substitute)| pipeline.replace(name, substitute))
}
