//! What launch facts, effort and options do to a kernel.

use cruller_frontend::{Kernel, Report, Variant};
use cruller_ir::{Flags, InstData, Node, Op, Space};
use cruller_program::printf::{Argument, Element};
use cruller_program::{ArgumentFact, Effort, Facts};

use crate::builds::object;
use crate::launch::{CPU, HASWELL, build, lower, lower_text, run, source};

fn nodes(block: &cruller_ir::Block) -> Vec<&Node> {
    block.nodes.iter().flat_map(|node| node.blocks().iter().flat_map(nodes).chain([node])).collect()
}

fn instructions(kernel: &Kernel, op: Op) -> Vec<&InstData> {
    let data = |node: &Node| node.as_inst(&kernel.function);
    nodes(&kernel.function.body).into_iter().filter_map(data).filter(|data| data.op == op).collect()
}

fn loops(kernel: &Kernel) -> usize {
    nodes(&kernel.function.body).into_iter().filter(|node| matches!(node, Node::Loop(_))).count()
}

fn with_arguments<const N: usize>(arguments: [(u32, ArgumentFact); N]) -> Facts {
    Facts { arguments: arguments.into(), ..Facts::default() }
}

const DISJOINT: ArgumentFact = ArgumentFact::Buffer { aligned: true, disjoint: true };

#[test]
fn known_sizes_unroll_loops_with_barriers() {
    let text = "kernel void k(local int *part, int rounds) {
        for (uint step = get_local_size(0) / 2; step > 0; step /= 2) {
            for (int round = 0; round < rounds; round++) part[get_local_id(0)] += part[step + round];
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    }";
    let generic = lower_text(text, "", &Facts::default(), Effort::Full);
    assert_eq!((loops(&generic), &generic.shaping_arguments[..]), (2, &[1][..]));
    let facts = Facts { local_size: Some([256, 1, 1]), ..with_arguments([(1, ArgumentFact::Integer(3))]) };
    let known = lower_text(text, "", &facts, Effort::Full);
    assert_eq!((loops(&known), instructions(&known, Op::Barrier).len()), (0, 8));
}

#[test]
fn private_arrays_reach_registers_but_long_ones_only_in_a_hot_kernel() {
    let text = "kernel void k(global uint *data) {
        uint w[N];
        for (int i = 0; i < N; i++) w[i] = i < 8 ? data[i] : w[i - 8] * w[i - 3] + w[i - 7];
        *data = w[N - 1];
    }";
    let in_memory =
        |options, effort| lower_text(text, options, &Facts::default(), effort).function.layout(Space::Private).size;
    assert_eq!([Effort::Quick, Effort::Full].map(|effort| in_memory("-DN=16", effort)), [0, 0]);
    assert_eq!([Effort::Quick, Effort::Full].map(|effort| in_memory("-DN=64", effort)), [256, 0]);
}

#[test]
fn disjoint_buffers_share_loads_but_not_across_a_barrier() {
    let text = "kernel void k(global int *a, global int *b) {
        a[0] = b[0] + 1;
        a[1] = b[0];
        barrier(CLK_GLOBAL_MEM_FENCE);
        a[2] = b[0];
    }";
    let loads = |text: &str, facts| instructions(&lower_text(text, "", &facts, Effort::Full), Op::Load).len();
    assert_eq!(loads(text, with_arguments([(0, DISJOINT), (1, DISJOINT)])), 2);
    assert_eq!(loads(&text.replace("*b", "*restrict b"), Facts::default()), 2);
    assert_eq!(loads(text, Facts::default()), 3);
}

#[test]
fn facts_do_not_fold_approximate_operations() {
    let text = "kernel void k(global float *out, int n) { *out = 1.0f / n + sqrt((float)n) + *out / 4; }";
    let facts = with_arguments([(1, ArgumentFact::Integer(3))]);
    let kernel = lower_text(text, "", &facts, Effort::Full);
    for op in [Op::Fdiv, Op::Sqrt] {
        std::assert_matches!(instructions(&kernel, op)[..], [data] if data.flags == Flags::APPROXIMATE);
    }
    let exact = lower_text(text, "-cl-fp32-correctly-rounded-divide-sqrt", &facts, Effort::Full);
    assert!(instructions(&exact, Op::Fdiv).is_empty() && instructions(&exact, Op::Sqrt).is_empty());
}

#[test]
fn a_division_without_a_value_spoils_nothing_else() {
    let known = with_arguments([(1, ArgumentFact::Integer(1 << 31)), (2, ArgumentFact::Integer(u32::MAX.into()))]);
    for (statements, quotient) in [
        ("int q = n / d;", i32::MAX as u32),
        ("int q = n % d;", 0),
        ("int q = (n + 5) / d;", i32::MAX as u32 - 4),
        ("int q = 7 / 0;", 0),
        ("int q = INT_MIN / -1;", 0),
        ("int4 v; v.x = 2; v.y = 3; int q = ((int4)(out[2] + 12) / v).y;", 4),
    ] {
        let text = format!(
            "kernel void k(global int *out, int n, int d) {{ {statements} if (q >= out[2]) out[1] = 1; *out = q; }}"
        );
        let module = build(&source(&text, ""), &CPU);
        for facts in [&Facts::default(), &known] {
            let kernel = lower(&module, Variant { kernel: "k", target: &CPU, facts, effort: Effort::Full });
            let words = run(&module, &kernel, 1, &[&i32::MIN.to_le_bytes(), &(-1_i32).to_le_bytes()]).words;
            assert_eq!(words[..2], [quotient, 1], "{statements}");
        }
    }
}

#[test]
fn a_branch_on_a_number_without_a_value_spoils_nothing_else() {
    let known = with_arguments([(1, ArgumentFact::Integer(3))]);
    for statements in [
        "const int2 a = (int2)(7, 8), b = (int2)(0, 2); int2 v = a / b; int q = v.x;",
        "int2 v = (int2)(7) % (int2)(0); int q = v.y;",
        "int2 v = (int2)(7 / 0, n); int q = v.x;",
        "int3 v = (int3)(n, 2, 3); int q = v.hi.y;",
        "int3 v = (int3)(n, 2, 3); int q = as_int4(v).w;",
        "int q = as_int4((int3)(1)).w;",
        "int q;",
        "int q; if (n > 5) q = out[2];",
    ] {
        let text = format!("kernel void k(global int *out, int n) {{ {statements} if (q) out[1] = 1; *out = 5; }}");
        let module = build(&source(&text, ""), &CPU);
        for facts in [&Facts::default(), &known] {
            let kernel = lower(&module, Variant { kernel: "k", target: &CPU, facts, effort: Effort::Full });
            assert_eq!(run(&module, &kernel, 1, &[&3_i32.to_le_bytes()]).words[0], 5, "{statements}");
        }
    }
}

#[test]
fn contraction_follows_the_pragma_and_the_options() {
    let text = "kernel void k(global float *v) { v[0] = v[1] * v[2] + v[3]; float p = v[4] * v[5]; v[6] = v[7] - p; }";
    let fused =
        |text: &str, options| instructions(&lower_text(text, options, &Facts::default(), Effort::Full), Op::Fma).len();
    assert_eq!(fused(text, ""), 1);
    assert_eq!(fused(text, "-cl-mad-enable"), 2);
    assert_eq!(fused(&format!("#pragma OPENCL FP_CONTRACT OFF\n{text}"), ""), 0);
}

#[test]
fn every_variant_gives_the_same_bits_with_relaxed_math() {
    let text = "kernel void k(global float *out, int n) {
        float sum = 1e7f + get_global_id(0);
        for (int i = 1; i < n; i++) sum = (sum - 0.1f * i) / 1.01f + i / (float)n;
        out[get_global_id(0)] = sum * 0 + (sum - 1e7f);
    }";
    let module = build(&source(text, "-cl-fast-relaxed-math"), &CPU);
    let words = |facts: &Facts, effort| {
        let kernel = lower(&module, Variant { kernel: "k", target: &CPU, facts, effort });
        run(&module, &kernel, 8, &[&13_i32.to_le_bytes()]).words
    };
    let known = with_arguments([(1, ArgumentFact::Integer(13))]);
    assert_eq!(words(&Facts::default(), Effort::Quick), words(&known, Effort::Full));
}

#[test]
fn relaxed_math_inverts_a_constant_but_not_a_fact() {
    let text = "kernel void k(global double *out, int n) { out[0] = (out[2] + 5) / n; out[1] = (out[2] + 5) / 3; }";
    let module = build(&source(text, "-cl-fast-relaxed-math"), &CPU);
    for facts in [&Facts::default(), &with_arguments([(1, ArgumentFact::Integer(3))])] {
        let kernel = lower(&module, Variant { kernel: "k", target: &CPU, facts, effort: Effort::Full });
        let words = run(&module, &kernel, 1, &[&3_i32.to_le_bytes()]).words;
        assert_eq!([words[0], words[2]], [5.0_f64 / 3.0, 5.0 * 3.0_f64.recip()].map(|real| real.to_bits() as u32));
    }
}

#[test]
fn an_exact_division_stays_so_beside_an_approximate_one() {
    let user = "float exact(float, float);
        kernel void k(global float *v) { float a = v[0], b = v[1]; v[2] = a / b; v[3] = exact(a, b); }";
    let helper = "float exact(float a, float b) { return a / b; }";
    let objects =
        [source(user, ""), source(helper, "-cl-fp32-correctly-rounded-divide-sqrt")].map(|file| object(&file));
    let module = cruller_frontend::link(&objects, &CPU, &mut Report::default()).unwrap();
    let kernel = lower(&module, Variant { kernel: "k", target: &CPU, facts: &Facts::default(), effort: Effort::Full });
    assert!(instructions(&kernel, Op::Fdiv).iter().any(|data| data.flags.is_empty()));
}

#[test]
fn positions_are_kept_and_debugging_changes_nothing() {
    let text = "int get(global int *p) {\n return p[1];\n}\nkernel void k(global int *p) {\n    *p = get(p);\n}";
    let [plain, debug] = ["", "-g"].map(|options| lower_text(text, options, &Facts::default(), Effort::Full));
    assert_eq!(plain.function.to_string(), debug.function.to_string());
    assert_eq!(plain.function.files, ["test.cl"]);
    let place = |op| instructions(&plain, op).first().map(|data| (data.position.line, data.position.column));
    assert_eq!((place(Op::Load), place(Op::Store)), (Some((2, 9)), Some((5, 8))));
}

#[test]
fn structures_by_value_are_copied_only_when_they_must_be() {
    let text = "typedef struct { char tag; int at[3]; long big; } S;
        kernel void fixed(global int *out, char c, S s) { *out = c + s.tag + s.at[2] + (s.big >> 32); }
        kernel void indexed(global int *out, char c, S s) { s.at[c]++; *out = s.at[c] + s.at[0]; }";
    let structure = [1_u32, 10, 20, 30, 0, 400].map(u32::to_le_bytes).concat();
    for target in [&CPU, &HASWELL] {
        let module = build(&source(text, ""), target);
        for (name, sum, is_copied) in [("fixed", 432, false), ("indexed", 31, true)] {
            let kernel =
                lower(&module, Variant { kernel: name, target, facts: &Facts::default(), effort: Effort::Full });
            assert_eq!(run(&module, &kernel, 1, &[&[1], &structure]).words[0], sum);
            assert_eq!(kernel.function.layout(Space::Private).size > 0, is_copied);
        }
    }
}

#[test]
fn printf_writes_records_until_the_buffer_is_full() {
    let text = r#"kernel void k(global int *out) {
        int id = get_global_id(0);
        out[id] = printf("%s %v2hd %f", id & 1 ? "odd" : "even", (short2)(id, -1), 0.5f);
    }"#;
    let module = build(&source(text, ""), &CPU);
    let kernel = lower(&module, Variant { kernel: "k", target: &CPU, facts: &Facts::default(), effort: Effort::Quick });
    let elements = [(Element::String, 1), (Element::String, 1), (Element::Integer(16), 2), (Element::Float(64), 1)];
    assert_eq!(kernel.print.calls[0].arguments, elements.map(|(element, count)| Argument { element, count }));

    let outcome = run(&module, &kernel, 3, &[]);
    assert_eq!(outcome.words[..3], [0, 0, u32::MAX]);
    let fields: Vec<_> = outcome.printed[8..].as_chunks().0.iter().copied().map(u64::from_le_bytes).collect();
    let string = |text: &str| kernel.print.strings.iter().position(|known| known == text.as_bytes()).unwrap() as u64;
    for (id, name) in [(0, "even"), (1, "odd")] {
        assert_eq!(
            fields[6 * id..][..6],
            [1, string("%s %v2hd %f"), string(name), id as u64, 0xffff, 0.5_f64.to_bits()]
        );
    }
    assert_eq!(fields[12], 0);
}

#[test]
fn a_choice_of_loads_stays_one() {
    for choice in ["i < n ? a[i] : b[i]", "i < n ? a[i] : b[i - n]", "i ? a[i - 1] : a[i]"] {
        let text = format!(
            "kernel void k(global int *a, global int *b, int n) {{ int i = get_global_id(0); b[i] = {choice}; }}"
        );
        assert_eq!(
            instructions(&lower_text(&text, "", &Facts::default(), Effort::Full), Op::Load).len(),
            2,
            "{choice}"
        );
    }
}

#[test]
fn known_formats_and_samplers_prune_the_software_sampler() {
    let text = "kernel void k(global float4 *out, image2d_t image, sampler_t sampler) {
        *out = read_imagef(image, sampler, out->xy);
    }";
    let (rgba, float, nearest_to_edge) = (0x10b5, 0x10de, 0x12);
    let facts = with_arguments([
        (1, ArgumentFact::Image { order: rgba, data_type: float }),
        (2, ArgumentFact::Sampler(nearest_to_edge)),
    ]);
    let [generic, known] = [Facts::default(), facts].map(|facts| lower_text(text, "", &facts, Effort::Quick));
    assert!(!instructions(&generic, Op::ImageOrder).is_empty() && instructions(&known, Op::ImageOrder).is_empty());
    assert!(4 * nodes(&known.function.body).len() < nodes(&generic.function.body).len());
}
