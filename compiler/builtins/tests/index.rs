//! The index leads from mangled names to modules.

use cruller_builtins::find;

#[test]
fn a_function_of_size_t_has_a_module_for_each_width() {
    let name = |bits| find("_Z13get_global_idj", bits).map(|module| module.name);
    assert_eq!([name(32), name(64), name(16)], [Some("work_item-32"), Some("work_item-64"), None]);
}

#[test]
fn other_functions_have_one_module_of_bitcode() {
    let [narrow, wide] = [32, 64].map(|bits| find("_Z10atomic_addPU3AS1Vii", bits).unwrap());
    assert_eq!(narrow.name, wide.name);
    assert!(wide.bitcode.starts_with(b"BC\xc0\xde"));
}

#[test]
fn primitives_and_unknown_names_have_none() {
    for symbol in ["__cruller_barrier", "_Z13get_global_id", "printf", ""] {
        assert!(find(symbol, 64).is_none(), "{symbol}");
    }
}
