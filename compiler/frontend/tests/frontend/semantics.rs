//! Runs the kernels in `semantics/`, which check themselves with the macros of `check.h`, in every variant.

use std::fs;
use std::path::Path;

use cruller_frontend::Variant;
use cruller_program::{ArgumentFact, Effort, Facts, Source, Target};

use crate::launch::{CPU, HASWELL, build, lower, run};

const ITEMS: u32 = 8;

fn check(name: &str, targets: &[Target]) {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/frontend/semantics");
    let name = format!("{name}.cl");
    let text = fs::read(directory.join(&name)).unwrap();
    let generic = Facts::default();
    let known = Facts {
        local_size: Some([ITEMS, 1, 1]),
        global_size: Some([ITEMS.into(), 1, 1]),
        zero_offset: true,
        arguments: [(0, ArgumentFact::Buffer { aligned: true, disjoint: true }), (1, ArgumentFact::Integer(0))].into(),
        ..Facts::default()
    };
    let huge = Facts { huge: true, ..Facts::default() };
    let variants = [
        ("-cl-opt-disable", &huge, Effort::Quick),
        ("", &generic, Effort::Quick),
        ("", &generic, Effort::Full),
        ("", &known, Effort::Full),
    ];
    for target in targets {
        for (options, facts, effort) in variants {
            let options = format!("-cl-std=CL3.0 -Werror {options}");
            let directory = directory.clone().into();
            let source = Source { name: name.clone(), text: text.clone(), options, directory, ..Source::default() };
            let module = build(&source, target);
            assert!(!module.kernels.is_empty());
            for signature in &module.kernels {
                let kernel = lower(&module, Variant { kernel: &signature.name, target, facts, effort });
                let words = run(&module, &kernel, ITEMS.into(), &[]).words;
                let variant = format!("{} on {target:?} at {effort:?} with {facts:?}", signature.name);
                assert!(words[0] == 0, "{name}:{} fails in {variant}\n{}", words[0], kernel.function);
                assert!(words[1] > 0, "nothing is checked in {variant}");
            }
        }
    }
}

macro_rules! files {
    ($($name:ident: $targets:expr,)*) => {$(
        #[test]
        fn $name() {
            check(stringify!($name), &$targets);
        }
    )*};
}

files! {
    addresses: [CPU, HASWELL],
    builtins: [CPU],
    control: [CPU, HASWELL],
    copies: [CPU, HASWELL],
    generic: [CPU],
    groups: [CPU, HASWELL],
    integers: [CPU, HASWELL],
    overloads: [CPU, HASWELL],
    variables: [CPU, HASWELL],
    vectors: [CPU, HASWELL],
}
