//! `CRULLER_DUMP`, and the subcommands that have no other tests.

use crate::{Folder, SCALE, assert_has};

const SUM: &str = "kernel void sum(global int *out, global const int *in) {
    int total = 0;
    for (int i = 0; i < 4; i++) total += in[4 * get_global_id(0) + i] * out[1];
    out[2 * get_global_id(0)] = total;
}";

#[test]
fn stages_are_printed_under_any_program() {
    let dumped = Folder::with(SCALE).run("CRULLER_DUMP=all cruller run --check k.cl out=0 in=0 factor=1").errors;
    for stage in ["source", "program", "linked", "inlined", "llvm", "ir", "checked", "tiled", "lanes", "asm"] {
        assert_has(&dumped, &format!("; ---- {stage}\n"));
    }
}

#[test]
fn passes_can_be_turned_off_and_results_stay() {
    let folder = Folder::with(SUM);
    assert!(!folder.output("cruller compile k.cl --emit ir").contains("loop"));
    assert_has(&folder.output("CRULLER_DUMP=no-unroll cruller compile k.cl --emit ir"), "loop");
    folder.refuses(
        "CRULLER_DUMP=ir,no-magic cruller compile k.cl -o k.bin",
        0,
        "'no-magic'; the choices are all, source",
    );

    let passes = "instcombine licm gvn dse unroll merge interior ungroup hoist coalesce schedule fuse";
    let off = format!("CRULLER_DUMP=no-{}", passes.replace(' ', ",no-"));
    let run = "cruller run k.cl out=0,2,0 in=1,2,3,4,5,6,7,8 -g 2 -r 0";
    assert_has(&folder.output(&format!("{off} {run}")), "= 20 2 52\n");
    let simulated = format!("{off} CRULLER_SELF_TEST=0 cruller simulate --chip skl -- {run} -d gen");
    assert_has(&folder.output(&simulated), "= 20 2 52\n");
}

#[test]
fn bash_completes_subcommands_and_flags() {
    let folder = Folder::with("");
    let complete = "source ./script; COMP_WORDS=(cruller profile --tr); COMP_CWORD=2; _cruller cruller --tr profile";
    let offered = folder.output(&format!("cruller completions bash >script && bash -c '{complete}; echo $COMPREPLY'"));
    assert_eq!(offered, "--trace\n");
    folder.refuses("cruller completions csh", 2, "invalid value 'csh'");
}

#[test]
fn simulate_and_self_test_refuse_bad_input() {
    let folder = Folder::with("");
    folder.refuses("cruller simulate --chip tgl -- true", 2, "invalid value 'tgl'");
    folder.refuses("cruller simulate --chip skl --stats no/folder -- true", 1, "cannot write no/folder");
    folder.refuses("cruller simulate --chip skl -- no-such-program", 1, "cannot run no-such-program");
    folder.refuses("cruller self-test skl", 2, "unexpected argument");
}
