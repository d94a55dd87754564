//! Each of LLVM's integer operations at odd and wide widths, against LLVM's own constant folder.

use cruller_frontend::Variant;
use cruller_program::{ArgumentFact, Effort, Facts};

use crate::launch::{CPU, lower, run};

/// Pairs of operands. Each fills a wide integer by repetition.
const OPERANDS: [[u64; 2]; 4] =
    [[0x8123_4567_89ab_cdef, 0x7654_3210_fedc_ba93], [u64::MAX, 1], [0x0000_0040_0100_0000, u64::MAX - 2], [5, 5]];

/// Runs `body`, in which `T` is the type, `%a` and `%b` are operands, `%n` is less than the width, and `%r` is a
/// result of type `result`. Launch facts make the operands constants, and so have LLVM compute the result.
fn compare(width: u32, body: &str, result: &str) {
    let operand = |name| {
        format!(
            "%{name}1 = insertelement <4 x i64> poison, i64 %{name}0, i32 0
            %{name}2 = shufflevector <4 x i64> %{name}1, <4 x i64> poison, <4 x i32> zeroinitializer
            %{name}3 = bitcast <4 x i64> %{name}2 to i256
            %{name} = trunc i256 %{name}3 to T"
        )
    };
    let text = format!(
        r#"define spir_kernel void @test(ptr addrspace(1) %out, i64 %a0, i64 %b0) "cruller-unoptimised" {{
            {}
            {}
            %n0 = urem i64 %b0, {width}
            %n1 = zext i64 %n0 to i256
            %n = trunc i256 %n1 to T
            {body}
            %wide = zext {result} %r to i256
            store i256 %wide, ptr addrspace(1) %out
            ret void
        }}"#,
        operand("a"),
        operand("b"),
    );
    let text = text.replace('T', &format!("i{width}"));
    let object = cruller_frontend::assemble(&text, &CPU).unwrap_or_else(|error| panic!("{error}"));
    let module = cruller_frontend::link(&[object], &CPU, &mut Default::default()).unwrap();
    let variant =
        |facts: &Facts| lower(&module, Variant { kernel: "test", target: &CPU, facts, effort: Effort::Quick });
    let generic = variant(&Facts::default());
    for [a, b] in OPERANDS {
        let arguments = [(1, ArgumentFact::Integer(a)), (2, ArgumentFact::Integer(b))].into();
        let folded = variant(&Facts { arguments, ..Facts::default() });
        let [ours, theirs] =
            [&generic, &folded].map(|kernel| run(&module, kernel, 1, &[&a.to_le_bytes(), &b.to_le_bytes()]).words);
        assert_eq!(ours[..8], theirs[..8], "{body} at {width} bits with {a:#x} and {b:#x}");
    }
}

const NARROW: [u32; 6] = [1, 3, 8, 24, 33, 64];
const WIDE: [u32; 3] = [65, 96, 128];

#[test]
fn arithmetic_and_shifts() {
    for width in NARROW.into_iter().chain(WIDE) {
        for op in ["add", "sub", "mul", "xor"] {
            compare(width, &format!("%r = {op} T %a, %b"), "T");
        }
        for op in ["shl", "lshr", "ashr"] {
            compare(width, &format!("%r = {op} T %a, %n"), "T");
            compare(width, &format!("%r = {op} T %a, {}", width * 2 / 3), "T");
        }
        for predicate in ["eq", "ne", "ult", "uge", "sgt", "sle"] {
            compare(width, &format!("%r = icmp {predicate} T %a, %b"), "i1");
        }
        compare(width, "%r = sext T %a to i200", "i200");
    }
}

#[test]
fn division_and_intrinsics() {
    for width in NARROW.into_iter().skip(1) {
        for op in ["udiv", "sdiv", "urem", "srem"] {
            compare(width, &format!("%r = {op} T %a, %b"), "T");
        }
        for name in ["smin", "umax", "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat"] {
            compare(width, &format!("%r = call T @llvm.{name}(T %a, T %b)"), "T");
        }
        for name in ["abs", "ctlz", "cttz"] {
            compare(width, &format!("%r = call T @llvm.{name}(T %a, i1 false)"), "T");
        }
        for name in ["ctpop", "bitreverse"] {
            compare(width, &format!("%r = call T @llvm.{name}(T %a)"), "T");
        }
        for name in ["fshl", "fshr"] {
            compare(width, &format!("%r = call T @llvm.{name}(T %a, T %b, T %b)"), "T");
        }
        compare(width, "%r = call i2 @llvm.scmp(T %a, T %b)", "i2");
        compare(width, "%f = sitofp T %a to double\n%r = bitcast double %f to i64", "i64");
    }
    for width in [16, 32, 48, 64] {
        compare(width, "%r = call T @llvm.bswap(T %a)", "T");
    }
}

#[test]
fn overflow() {
    for name in ["sadd", "uadd", "ssub", "usub", "smul", "umul"] {
        let call = format!("%p = call {{T, i1}} @llvm.{name}.with.overflow(T %a, T %b)");
        for width in [8, 64] {
            compare(width, &format!("{call}\n%r = extractvalue {{T, i1}} %p, 0"), "T");
            compare(width, &format!("{call}\n%r = extractvalue {{T, i1}} %p, 1"), "i1");
        }
    }
}

#[test]
fn truth_vectors_and_classes() {
    let vectors = "%x = bitcast T %a to <8 x i8>\n%y = bitcast T %b to <8 x i8>";
    compare(64, &format!("{vectors}\n%c = icmp slt <8 x i8> %x, %y\n%r = bitcast <8 x i1> %c to i8"), "i8");
    compare(64, &format!("{vectors}\n%r = call i8 @llvm.vector.reduce.smax(<8 x i8> %x)"), "i8");
    for (width, float) in [(16, "half"), (32, "float"), (64, "double")] {
        for classes in (0..10).map(|class| 1 << class) {
            let test = format!("%r = call i1 @llvm.is.fpclass({float} %f, i32 {classes})");
            compare(width, &format!("%f = bitcast T %a to {float}\n{test}"), "i1");
        }
    }
}
