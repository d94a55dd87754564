//! `cruller check`.

use cruller_tests::opencl3::memory::{Buffer, CL_MEM_READ_ONLY, svm_alloc};
use cruller_tests::{Setup, Shared, Value};
use serde_json::json;

use crate::{Folder, SCALE, assert_has};

/// Runs a body over two groups of 8, with two buffers of 16 integers, and gives what it reports.
fn faults(body: &str) -> Vec<String> {
    let folder = Folder::with(&format!(
        "constant int table[4] = {{1, 2, 3, 4}}; global int total;
        void put(int *p, int i) {{ p[i] = 1; }}
        kernel void k(global int *a, global int *b, local int *scratch, int n) {{
            int i = get_global_id(0), l = get_local_id(0); {body}
        }}"
    ));
    let ended =
        folder.run("cruller run --check k.cl a=zeros:16 b=zeros:16 scratch=8 n=4 -l 8 --options '-w -cl-std=CL3.0'");
    let faults: Vec<_> =
        ended.errors.lines().filter_map(|line| Some(line.strip_prefix("  Work-item ")?.into())).collect();
    assert_eq!(ended.status, if faults.is_empty() { 0 } else { 3 }, "{body}\n{}", ended.errors);
    faults
}

fn assert_faults(cases: &[(&str, &str)]) {
    for (body, message) in cases {
        let faults = faults(body);
        assert_eq!(faults.len(), 1, "{body}\n{faults:#?}");
        assert_has(&faults[0], message);
    }
}

#[test]
fn global_accesses_stay_in_the_buffer_that_their_pointer_came_from() {
    assert_faults(&[
        ("a[i + 1] = 1;", "[15], in group [1], writes 4 bytes at offset 64 of the buffer `a`, which has 64 bytes."),
        ("a[i] = b[i - 2];", "[0], in group [0], reads 4 bytes at offset -8 of the buffer `b`"),
        ("a[i] = vload4(0, b + i).w + vload4(0, b + i).x;", "[13], in group [1], reads"),
        ("a[(n << 28) + i] = 1;", "writes 4 bytes 2 GiB or more beyond the buffer `a`"),
        ("a[(long)n * 0x100000000 + i] = 1;", "2 GiB or more beyond the buffer `a`"),
        ("uint u = i - 1; a[i] = (b + u)[1];", "[0], in group [0], reads 4 bytes 2 GiB or more beyond the buffer `b`"),
        ("atomic_inc(a + n * i);", "[4], in group [0], writes 4 bytes at offset 64"),
        ("(i & 1 ? a : b)[2 * i] = 1;", "[8], in group [1], writes 4 bytes at offset 64 of the buffer `b`"),
        ("global int *p = a; while (*p != n) p++; b[i] = p - a;", "reads 4 bytes at offset 64 of the buffer `a`"),
        (
            "global int *p = i == 5 ? 0 : a; p[i] = 1;",
            "[5], in group [0], writes 4 bytes through a pointer that is null",
        ),
        ("*(global int *)(size_t)n = 1;", "at the address 0x4, which is in none of the launch's memory"),
        ("(&total)[n] = 1;", "at offset 16 of the program's data"),
    ]);
}

#[test]
fn local_private_and_constant_accesses_stay_in_their_variable() {
    assert_faults(&[
        ("scratch[i] = 1;", "[8], in group [1], writes 4 bytes at offset 32 of the local buffer `scratch`"),
        (
            "local int t[2][4], u[99]; u[l] = t[l][1] = 1;",
            "[2], in group [0], writes 4 bytes at offset 36 of the local variable `t`",
        ),
        (
            "int p[4] = {0}; p[l] = 1; a[i] = p[n - 1];",
            "[4], in group [0], writes 4 bytes at offset 16 of the private variable `p`",
        ),
        // The optimiser knows these indices, and would drop the accesses.
        ("int p[4]; for (int j = 0; j <= 4; j++) p[j] = j; a[i] = p[0];", "offset 16 of the private variable `p`"),
        ("int x; put(&x, 1); a[i] = x;", "offset 4 of the private variable `x`, which has 4 bytes"),
        ("for (int j = 0; j <= 4; j++) a[i] += table[j];", "offset 16 of the constant variable `table`"),
    ]);
}

#[test]
fn barriers_need_the_whole_group() {
    assert_faults(&[
        ("if (l > 2) barrier(CLK_LOCAL_MEM_FENCE);", "[3], in group [0], waits at a barrier that only 5 of the 8"),
        (
            "if (i >= 14) return; barrier(CLK_LOCAL_MEM_FENCE); a[i] = 1;",
            "[8], in group [1], waits at a barrier that only 6",
        ),
        (
            "for (int j = 0; j < n + (l == 6); j++) barrier(CLK_GLOBAL_MEM_FENCE);",
            "[6], in group [0], waits at a barrier that only 1",
        ),
        ("local int t[8]; t[l] = i; if (l) barrier(CLK_LOCAL_MEM_FENCE); a[i] = t[7 - l];", "only 7 of the 8"),
        ("if (l & 1) sub_group_barrier(CLK_LOCAL_MEM_FENCE);", "work-items of its sub-group reach"),
    ]);
}

#[test]
fn right_kernels_raise_no_alarm() {
    let body = "
        local int t[8]; int p[4] = {0}, x;
        t[l] = scratch[7 - l] = table[l & 3];
        if (b[i] == 0) barrier(CLK_LOCAL_MEM_FENCE);
        for (int j = l; j < l + n; j++) barrier(CLK_LOCAL_MEM_FENCE);
        if (b[i] == 0) sub_group_barrier(CLK_LOCAL_MEM_FENCE);
        put(&x, 0);
        int *any = l % 3 == 0 ? (int *)p : l % 3 == 1 ? (int *)t : (int *)b;
        volatile size_t hidden = (size_t)any;
        global int *before = a - 100;
        before[100 + i] = any[3] + ((int *)hidden)[3] + (i < 15 ? b[i + 1] : x) + work_group_reduce_add(l);
        total = 1;
        if (i == 0) printf(\"%d %s\", p[n - 1], \"done\");";
    assert_eq!(faults(body), [""; 0]);
}

#[test]
fn the_command_gathers_the_faults_of_children_and_sets_the_status() {
    let folder = Folder::with(SCALE);
    let run = |length| format!("cruller run k.cl out=zeros:8 in=zeros:{length} factor=1 -l 4 -r 3");
    folder.refuses(&format!("cruller check --json -o r -- sh -c '{}; {}'", run(5), run(8)), 3, "k.cl:3:23\n");
    let fault = json!({
        "kernel": "scale", "kind": "read", "file": "k.cl", "line": 3, "column": 23, "source": "out[i] = factor * in[i];",
        "work_item": [5], "work_group": [1], "buffer": "in", "buffer_size": 20, "offset": 20,
        "message": "reads 4 bytes at offset 20 of the buffer `in`, which has 20 bytes",
    });
    assert_eq!(folder.json("cat r"), json!({ "kernels": ["scale"], "faults": [fault] }));
    folder.refuses(&format!("cruller check -- sh -c '{}; exit 5'", run(8)), 5, "0 faults in 1 checked kernel");
    folder.refuses("cruller check -- true", 0, "ran no kernel");
    folder.refuses("cruller check -- no-such-program", 1, "cannot run no-such-program");
}

#[test]
fn an_application_keeps_its_memory_and_is_shown_its_source() {
    let printed = Setup::cpu().with("CRULLER_CHECK", "1").run(|cl| {
        let fill = cl.kernel("kernel void fill(global int *p, int first) {\n p[first + (int)get_global_id(1)] = 7; }");
        // SAFETY: the allocation has room for eight integers, and is touched only between launches.
        let shared: &mut [i32] =
            unsafe { std::slice::from_raw_parts_mut(svm_alloc(cl.context.get(), 0, 32, 0).unwrap().cast(), 8) };
        shared.fill(0);
        cl.launch(&fill, &[&Shared(&raw mut shared[6]), &Value(-3)], &[1, 1 << 20], &[]).wait().unwrap();
        assert_eq!(shared[..], [0, 0, 0, 7, 7, 7, 7, 7]);

        // SAFETY: no host pointer is passed.
        let input = unsafe { Buffer::<i32>::create(&cl.context, CL_MEM_READ_ONLY, 4, std::ptr::null_mut()) }.unwrap();
        cl.launch(&cl.kernel("kernel void spoil(global int *p) { p[2] = 1; }"), &[&input], &[1], &[]).wait().unwrap();

        let follow = cl.kernel("kernel void follow(global ulong *p) { *(global int *)p[get_global_id(0)] = 9; }");
        let addresses = [1, 8].map(|index| shared.as_ptr().wrapping_add(index).addr());
        cl.launch(&follow, &[&cl.buffer(&addresses)], &[2], &[1]).wait().unwrap();
        assert_eq!(shared[1], 9);
    });
    let Some(printed) = printed else { return };
    assert_has(&printed.errors, ".cl:2:35\n  | p[first + (int)get_global_id(1)] = 7; }\n  Work-item [0, 5]");
    assert_has(&printed.errors, "at offset 8 of the buffer `p`, which was made with CL_MEM_READ_ONLY");
    assert_has(&printed.errors, "Work-item [1], in group [1], writes 4 bytes at the address");
    assert_eq!(printed.errors.matches("cruller: fault").count(), 3);
}
