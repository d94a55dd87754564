//! The first half of a build: logs, files, signatures, linking and limits.

use std::fs;

use cruller_frontend::{Options, Report, Variant};
use cruller_program::{Access, Effort, Facts, Failure, ImageKind, ParameterKind, Portable, Source};

use crate::launch::{CPU, HASWELL, build, lower, run, source, try_build};

/// The log of a build that must fail.
fn refusal(text: &str) -> String {
    let (module, report) = try_build(&source(text, ""), &CPU);
    let error = module.expect_err("the build succeeds");
    assert_eq!(error.failure, Failure::Program);
    report.log + &error.message
}

#[track_caller]
fn assert_holds(log: &str, text: &str) {
    assert!(log.contains(text), "no '{text}' in:\n{log}");
}

pub fn object(source: &Source) -> Portable {
    let options = Options::for_compiler(&source.options).unwrap();
    cruller_frontend::compile(source, &options, &CPU, &mut Report::default()).unwrap()
}

#[test]
fn errors_have_a_file_a_line_and_a_column() {
    assert_holds(&refusal("kernel void k() {\n  x = 1;\n}"), "test.cl:2:3: error: use of undeclared identifier 'x'");
    assert_holds(&refusal("int f();\nkernel void k() { f(); }"), "test.cl:2:19: error: undefined function 'f'");
    assert_holds(
        &refusal("extern constant int c;\nkernel void k(global int *p) { *p = c; }"),
        "undefined variable 'c'",
    );
    assert_holds(&refusal("kernel void k() { __asm__(\"nop\"); }"), "test.cl:1:19: error: inline assembly");
}

#[test]
fn recursion_is_an_error_that_says_so() {
    let log =
        refusal("int g(int);\nint f(int x) { return g(x); }\nint g(int x) { return f(x); }\nkernel void k() { f(1); }");
    assert_holds(&log, "test.cl:3:23: error: 'f' is recursive");
    assert_holds(&refusal("kernel void k() { k(); }"), "'k' is recursive");
}

#[test]
fn warnings_follow_the_options() {
    let text = "#warning careful\nkernel void k() {}";
    let outcome = |options| try_build(&source(text, options), &CPU);
    assert_holds(&outcome("").1.log, "test.cl:1:2: warning: careful");
    assert_eq!(outcome("-w").1.log, "");
    assert!(outcome("-Werror").0.is_err());
}

#[test]
fn macros_tell_the_version_and_the_features() {
    let holds = |condition: &str, options, target| {
        let (module, report) = try_build(&source(&format!("#if !({condition})\n#error\n#endif"), options), target);
        assert!(module.is_ok() && report.log.is_empty(), "{condition}: {}", report.log);
    };
    holds("__OPENCL_C_VERSION__ == 120 && __OPENCL_VERSION__ == 310 && __IMAGE_SUPPORT__", "", &CPU);
    holds("__OPENCL_C_VERSION__ == CL_VERSION_3_1 && __opencl_c_images", "-cl-std=CL3.1", &CPU);
    holds("__OPENCL_C_VERSION__ == 110 && __FAST_RELAXED_MATH__", "-cl-std=CL1.1 -cl-fast-relaxed-math", &CPU);
    holds("defined __opencl_c_pipes && !defined cl_amd_media_ops", "-cl-std=CL3.0", &CPU);
    for target in [&CPU, &HASWELL] {
        for name in target.language_extensions().chain(target.language_features()) {
            holds(name, "-cl-std=CL3.0", target);
        }
        let all = target.language_extensions().collect::<Vec<_>>().join(" && ");
        ["-cl-std=CL1.0", "", "-cl-std=CL2.0"].into_iter().for_each(|version| holds(&all, version, target));
    }
}

#[test]
fn odd_encodings_build_like_clean_text() {
    let text = b"\xef\xbb\xbf// caf\xe9 \xff\r\n#define ONE \\\r\n 1\r\nkernel void k(global int *p) { *p = ONE; }\r\n";
    let headers = vec![("odd.h".into(), text.to_vec())];
    for text in [text.to_vec(), [b"#define PRELUDE\n", &text[..]].concat(), b"#include <odd.h>".into()] {
        let (module, report) = try_build(&Source { text, headers: headers.clone(), ..source("", "") }, &CPU);
        assert_eq!(report.log, "");
        let (module, facts) = (module.unwrap(), &Facts::default());
        let kernel = lower(&module, Variant { kernel: "k", target: &CPU, facts, effort: Effort::Quick });
        assert_eq!(run(&module, &kernel, 1, &[]).words[0], 1);
    }
}

#[test]
fn each_file_that_is_read_or_missed_is_reported() {
    let directory = tempfile::tempdir().unwrap();
    fs::create_dir(directory.path().join("with space")).unwrap();
    fs::write(directory.path().join("with space/a.h"), "#define A 1").unwrap();
    let text = "#include <a.h>\n#if __has_include(\"sub/b.h\")\n#error\n#endif";
    let source = Source { directory: directory.path().into(), ..source(text, "-I absent -I \"with space\"") };
    let (module, report) = try_build(&source, &CPU);
    assert!(module.is_ok() && !report.volatile, "{}", report.log);
    let state = |name| report.files.iter().find(|file| directory.path().join(name) == file.path).map(|file| file.hash);
    assert_eq!(state("with space/a.h"), Some(Some(blake3::hash(b"#define A 1").into())));
    assert_eq!(state("absent/a.h"), Some(None));
    assert_eq!(state("sub/b.h"), Some(None));
}

#[test]
fn the_clock_makes_a_build_volatile() {
    assert!(try_build(&source("constant char built[] = __TIME__;", ""), &CPU).1.volatile);
}

#[test]
fn signatures_describe_the_parameters() {
    let text = "typedef struct { char c; int i; } S;
        kernel __attribute__((reqd_work_group_size(4, 2, 1))) __attribute__((vec_type_hint(uint4)))
        void k(char c, const global float3 *restrict p, S s, float3 v, write_only image2d_array_t i, sampler_t t) {}";
    let kernel = &build(&source(text, ""), &CPU).kernels[0];
    let places: Vec<_> = kernel.parameters.iter().map(|parameter| (parameter.offset, parameter.size)).collect();
    assert_eq!(places, [(0, 1), (8, 8), (16, 8), (32, 16), (48, 8), (56, 4)]);
    let pointer = &kernel.parameters[1];
    assert_eq!(
        (&*pointer.name, &*pointer.type_name, pointer.is_const, pointer.is_restrict),
        ("p", "float3*", true, true)
    );
    assert_eq!(kernel.parameters[4].kind, ParameterKind::Image(ImageKind::PlaneArray, Access::Write));
    assert_eq!(kernel.attributes, "reqd_work_group_size(4,2,1) vec_type_hint(uint4)");
    assert_eq!((kernel.required_local_size, kernel.uniform_groups), (Some([4, 2, 1]), true));
    assert!(!build(&source(text, "-cl-std=CL3.0"), &CPU).kernels[0].uniform_groups);
}

#[test]
fn kernels_share_the_constants_whose_addresses_they_can_pass_on() {
    let table = "constant int table[] = {10, 20, 30};";
    let kernel =
        |body| format!("kernel void k(global int *o) {{ constant int *p = table + 1 + o[1]; *o = *p; {body} }}");
    for (variables, body, is_shared) in [
        ("global int *global other;", "other = o;", false),
        ("global struct { constant int *at[1]; } kept;", "kept.at[0] = p;", true),
        ("constant int *pass(constant int *q) { return q; }", "o[1] = pass(p) - table + vload2(0, p).y;", false),
        ("constant int *pass(constant int *q) { return q; }", "((constant int *global *)o)[1] = pass(p);", true),
        ("", "((global ulong *)o)[1] = (ulong)p;", true),
        ("", "union { constant int *at; ulong bits; } u; u.at = p; ((global ulong *)o)[1] = u.bits;", true),
    ] {
        let module = build(&source(&format!("{table} {variables} {}", kernel(body)), "-cl-std=CL2.0"), &CPU);
        let variant = Variant { kernel: "k", target: &CPU, facts: &Facts::default(), effort: Effort::Quick };
        let kernel = lower(&module, variant);
        assert_eq!(kernel.function.layout(cruller_ir::Space::Constant).size == 0, is_shared);
        assert_eq!(run(&module, &kernel, 1, &[]).words[0], 20);
    }
    let enqueue = kernel("enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^{ *o = p - table; });");
    let module = build(&source(&format!("{table} {enqueue}"), "-cl-std=CL2.0"), &CPU);
    let numbers = [10, 20, 30].map(i32::to_le_bytes).concat();
    assert!(module.data.bytes.windows(numbers.len()).any(|bytes| bytes == numbers));
}

#[test]
fn objects_and_libraries_link() {
    let headers = vec![("lib/f.h".into(), b"int f(void);\ninline int one(void) { return 1; }".into())];
    let with_header = |text| object(&Source { headers: headers.clone(), ..source(text, "") });
    let user = with_header("#include \"lib/f.h\"\nkernel void k(global int *p) { *p = f() + one(); }");
    let helper = with_header("#include <lib/f.h>\nconstant int c = 40;\nint f(void) { return c + one(); }");
    let library = cruller_frontend::archive(std::slice::from_ref(&helper), &CPU).unwrap();
    let module = cruller_frontend::link(&[user.clone(), library], &CPU, &mut Report::default()).unwrap();
    let kernel = lower(&module, Variant { kernel: "k", target: &CPU, facts: &Facts::default(), effort: Effort::Quick });
    assert_eq!(run(&module, &kernel, 1, &[]).words[0], 42);

    let failure =
        |inputs: &[Portable], target| cruller_frontend::link(inputs, target, &mut Report::default()).unwrap_err();
    assert_holds(&failure(&[helper.clone(), helper], &CPU).message, "multiply defined");
    assert_holds(&failure(std::slice::from_ref(&user), &CPU).message, "undefined function 'f'");
    assert_eq!(failure(&[user], &HASWELL).failure, Failure::Binary);
    assert_eq!(failure(&[b"not bitcode".to_vec().into()], &CPU).failure, Failure::Binary);
}

#[test]
fn programs_past_a_limit_are_refused() {
    let doubling: String =
        (0..40).map(|level| format!("void f{}() {{ f{level}(); f{level}(); }}\n", level + 1)).collect();
    assert_holds(
        &refusal(&format!("void f0() {{}}\n{doubling}kernel void k() {{ f40(); }}")),
        "once its calls are inlined",
    );
    assert_holds(&refusal("constant char big[1L << 40] = {0};"), "more than the limit");
    assert_holds(&refusal(&" ".repeat(65 << 20)), "larger than the limit");
    assert_holds(&refusal("#include \"test.cl\""), "nested too deeply");

    let module = build(&source("kernel void k(global int *p) { int a[1 << 30]; a[*p] = 1; *p = a[p[1]]; }", ""), &CPU);
    let variant = Variant { kernel: "k", target: &CPU, facts: &Facts::default(), effort: Effort::Quick };
    let error = cruller_frontend::lower(&module.portable, variant, &mut |_, _| {}).err().unwrap();
    assert_holds(&error.message, "16 MiB of private memory");
}

#[test]
fn intel_sub_group_functions_are_declared() {
    let (module, report) =
        try_build(&source("kernel void k(global int *p) { *p = intel_sub_group_shuffle(*p, 1u); }", ""), &CPU);
    assert!(module.is_ok() && report.log.is_empty(), "{}", report.log);
}

#[test]
fn sub_group_functions_come_without_the_promise_of_their_extension() {
    let text = "#pragma OPENCL EXTENSION cl_khr_subgroups : enable
        #ifdef cl_khr_subgroups
        #error
        #endif
        kernel void k(global float *p) {
            sub_group_barrier(CLK_GLOBAL_MEM_FENCE, memory_scope_sub_group);
            p[get_sub_group_local_id()] = sub_group_reduce_add(*p);
        }";
    for (version, target) in [("2.0", &CPU), ("2.0", &HASWELL), ("3.0", &HASWELL)] {
        let (module, report) = try_build(&source(text, &format!("-Werror -cl-std=CL{version}")), target);
        assert!(module.is_ok(), "{version}: {}", report.log);
    }
}

#[test]
fn the_default_version_has_the_functions_of_each_extension_and_some_of_later_versions() {
    let builds = |helpers: &str, value: &str, target| {
        let text = format!("{helpers}\nkernel void k(global uint *p) {{ uint x = *p; *p = {value}; }}");
        let (module, report) = try_build(&source(&text, "-Werror"), target);
        assert!(module.is_ok(), "{value}: {}", report.log);
    };
    for target in [&CPU, &HASWELL] {
        builds("", "bit_reverse(x) + dot((uchar4)1, as_uchar4(x)) + dot_4x8packed_uu_uint(x, x)", target);
        builds("", "sub_group_shuffle(x, get_sub_group_local_id()) + sub_group_ballot(x).x", target);
        builds("", "ctz(x) + ctz((char2)x).y + get_global_linear_id() + get_enqueued_local_size(0)", target);
        builds("", "work_group_reduce_add(x) + work_group_broadcast(1.0, 0, 0) + get_simd_size()", target);
    }
    builds("", "intel_sub_group_shuffle(x, get_local_linear_id())", &CPU);
    let own = "uint ctz(uint x) { return x; }\nstatic uint bit_reverse(uint x) { return x; }";
    builds(own, "intel_sub_group_shuffle(ctz(x), bit_reverse(x))", &CPU);
}
