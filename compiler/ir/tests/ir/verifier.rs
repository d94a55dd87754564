//! Each invariant of the verifier, broken in turn.

use cruller_ir::{Function, Node, verify};

fn parse(body: &str) -> Function {
    format!("kernel broken 64\n{}", body.replace("; ", "\n")).parse().unwrap()
}

#[track_caller]
fn assert_refused(function: &Function, complaint: &str) {
    let error = verify(function).expect_err(&function.to_string()).to_string();
    assert!(error.contains(complaint), "{error}\n{function}");
}

#[test]
fn broken_text_is_refused() {
    let seventeen = format!("store align 4 arg0+0:global{}", ", 0:i32".repeat(17));
    for (body, complaint) in [
        ("if true:bool; %0:i32 = abs 1:i32; end; %1:i32 = abs %0", "not in scope"),
        ("if true:bool; %0:i32 = abs 1:i32; else; %1:i32 = abs %0; end", "not in scope"),
        ("loop %0:i32 = 0:i32; repeat false:bool with %0 exit; %1:i32 = abs %0", "not in scope"),
        ("%0:i32 = add 1:i32, 1:i64", "do not fit"),
        ("%0:i64 = add 1:i32, 1:i32", "do not fit"),
        ("%0:i32 = add 1:i32", "do not fit"),
        ("add 1:i32, 1:i32", "do not fit"),
        ("%0:bool = add true:bool, true:bool", "do not fit"),
        ("%0:i32 = fadd 1:i32, 1:i32", "do not fit"),
        ("%0:f64 = estimate_sin 1:f64", "do not fit"),
        ("%0:i32 = select 1:i32, 1:i32, 2:i32", "do not fit"),
        ("%0:local = ptr_add arg0+0:global, 4:i32", "do not fit"),
        ("%0:i32 = load align 4 0:i64", "do not fit"),
        ("%0:bool = load align 1 arg0+0:global", "do not fit"),
        ("%0:i32, %1:f32 = load align 4 arg0+0:global", "do not fit"),
        ("store align 4 arg0+0:global", "do not fit"),
        (&seventeen, "do not fit"),
        ("%0:i64 = trunc 1:i32", "no such conversion"),
        ("%0:i32 = zext 1:i32", "no such conversion"),
        ("%0:i8 = sext 1:i32", "no such conversion"),
        ("%0:f32 = fconvert 1:f32", "no such conversion"),
        ("%0:f64 = bitcast 1:i32", "no such conversion"),
        ("%0:f64 = bitcast arg0+0:global", "no such conversion"),
        ("%0:i32 = load arg0+0:global", "no alignment"),
        ("store align 3 arg0+0:global, 0:i32", "no alignment"),
        ("store align 4 arg0+0:constant, 0:i32", "constant memory"),
        ("%0:i32 = atomic_add align 4 arg0+0:constant, 1:i32", "constant memory"),
        ("if 1:i32; end", "not a bool"),
        ("loop; repeat 0:i32 with exit", "not a bool"),
        ("yield 1:i32", "differ in number"),
        ("%0:i32 = if true:bool; yield 1:i32; end", "differ in number"),
        ("%0:i32 = if true:bool; yield 1:i32; else; yield 1:i64; end", "differ in type"),
        ("loop %0:i32 = 0:i64; repeat false:bool with %0 exit", "differ in type"),
        ("loop %0:i32 = 0:i32; repeat false:bool with exit", "differ in number"),
        ("%0:i32 = loop; repeat false:bool with exit 0:i8", "differ in type"),
    ] {
        assert_refused(&parse(body), complaint);
    }
}

#[test]
fn a_use_before_its_definition_is_refused() {
    let mut function = parse("%0:i32 = abs 1:i32; %1:i32 = abs %0");
    function.body.nodes.reverse();
    assert_refused(&function, "not in scope");
}

#[test]
fn a_second_definition_is_refused() {
    let mut function = parse("%0:i32 = abs 1:i32");
    function.body.nodes.extend_from_within(..);
    assert_refused(&function, "defined twice");
}

#[test]
fn a_value_defined_by_the_wrong_node_is_refused() {
    let mut function = parse("%0:i32 = abs 1:i32; %1:i32 = if true:bool; yield %0; else; yield %0; end");
    let Node::If(node) = &mut function.body.nodes[1] else { unreachable!() };
    node.results[0] = node.arms[0].yields[0];
    assert_refused(&function, "another definition");
}
