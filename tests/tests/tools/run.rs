//! `cruller run`. NumPy writes its inputs and reads its outputs.

use crate::{Folder, SCALE, assert_has};

fn numpy(folder: &Folder, code: &str) -> String {
    std::fs::write(folder.path("script.py"), format!("from numpy import *\n{code}")).unwrap();
    folder.output("python3 script.py")
}

#[test]
fn arrays_go_in_and_come_out_in_any_layout() {
    let folder = Folder::with(&format!("\u{feff}{}", SCALE.replace('\n', "\r\n")));
    let layouts = "a = arange(24, dtype='f4').reshape(2, 3, 4)
save('c.npy', a); save('big endian.npy', a.astype('>f4')); save('fortran.npy', asfortranarray(a))";
    numpy(&folder, layouts);
    for name in ["c", "big endian", "fortran"] {
        let text =
            folder.output(&format!("cruller run k.cl out=zeros:6,4 'in={name}.npy' factor=2 -o 'out={name} 2.npy'"));
        assert_has(&text, "out: float32 [6, 4] = 0.0 2.0 4.0 6.0 8.0 10.0 12.0 14.0 … 32.0");
    }
    let compare = "for name in 'c', 'big endian', 'fortran':
    a = load(name + ' 2.npy'); print(a.dtype, array_equal(a, 2 * arange(24).reshape(6, 4)))";
    assert_eq!(numpy(&folder, compare), "float32 True\n".repeat(3));
}

#[test]
fn timed_launches_leave_the_output_of_one() {
    let folder = Folder::with("kernel void bump(global int *p) { p[get_global_id(0)]++; }");
    let report = folder.json("cruller run k.cl p=1,-2,3,4 --local-size 2 --repeat 5 --json -o p=p.npy");
    assert_eq!(numpy(&folder, "print(load('p.npy').tolist())"), "[2, -1, 4, 5]\n");
    assert_eq!([&report["launches"], &report["global_size"][0], &report["local_size"][0]], [5, 4, 2]);
    assert!(report["min_ns"].as_u64().unwrap() <= report["median_ns"].as_u64().unwrap());
}

#[test]
fn every_kind_of_parameter_takes_a_value() {
    let folder = Folder::with(
        r#"typedef float real; typedef struct { int a; float b; } Pair;
        kernel void other() {}
        kernel void k(write_only image2d_t out, read_only image2d_t in, sampler_t sampler, int3 v, real r, Pair pair,
                      local float2 *scratch, constant uchar *bytes) {
            int2 at = (int2)(get_global_id(0), get_global_id(1));
            write_imagef(out, at, read_imagef(in, sampler, at + (int2)(1, 0)) + v.z + r + pair.b + bytes[1]);
            if (at.x + at.y == 0) printf("once\n");
        }"#,
    );
    numpy(&folder, "save('in.npy', float32([[1, 2, 3], [4, 5, 6]])); save('p.npy', array((1, 100), 'i4,f4'))");
    let values = "out=float:zeros:2,3 in=in.npy sampler=nearest,clamp v=1,2,10 r=float:0.5 pair=p.npy scratch=4";
    let text = folder.output(&format!("cruller run k.cl -k k {values} bytes=0xff,200"));
    assert!(text.starts_with("once\nout: float32 [2, 3] = 312.5 313.5 310.5 315.5 316.5 310.5\n"), "{text}");
    folder.refuses("cruller run k.cl", 1, "choose one of the kernels with --kernel: other, k");
}

#[test]
fn it_needs_no_library_and_runs_on_a_simulated_gpu() {
    let folder = Folder::with(SCALE);
    let run = "run k.cl out=zeros:2 in=1,2 factor=3 -r 1";
    let alone = format!("mkdir bin && cp \"$(command -v cruller)\" bin/ && PATH=$PWD/bin:$PATH && cruller {run}");
    assert_has(&folder.output(&alone), "= 3.0 6.0");
    let simulated = format!("CRULLER_SELF_TEST=0 cruller simulate --chip skl -- cruller {run} --device gen");
    assert_has(&folder.output(&simulated), "= 3.0 6.0");
}

#[test]
fn bad_input_is_named() {
    let folder = Folder::with(SCALE);
    numpy(&folder, "save('f8.npy', ones(4)); save('f4.npy', ones(64, 'f4')); save('empty.npy', ones(0, 'f4'))");
    folder.output("head -c 200 f4.npy >short.npy; echo 1,2 >text.npy; echo 'kernel void k( {' >bad.cl");
    for (arguments, status, message) in [
        ("in=f8.npy factor=1", 1, "f8.npy holds float64, not float32"),
        ("in=short.npy factor=1", 1, "short.npy: the file is cut short"),
        ("in=text.npy factor=1", 1, "not an array in NumPy's .npy format"),
        ("in=empty.npy factor=1", 1, "the array is empty"),
        ("in=gone.npy factor=1", 1, "cannot read gone.npy"),
        ("in=zeros:99999999999,99999999999 factor=1", 1, "the device allocates at most"),
        ("in=f4.npy", 1, "float factor has no value"),
        ("in=f4.npy factor=1 factor=2", 1, "has two values"),
        ("in=f4.npy factor=1,5", 1, "it takes 4 bytes, and this is 8"),
        ("in=f4.npy factor=x", 1, "'x' is not a value of type float"),
        ("in=f4.npy factor=1 n=1", 1, "there is no parameter 'n'"),
        ("in=f4.npy factor=1 -o factor=f.npy", 1, "factor is not a buffer"),
        ("in=f4.npy factor=1 -l 3", 1, "the local size does not suit"),
        ("in=f4.npy factor=1 --options -O9", 1, "unknown option '-O9'"),
        ("in=f4.npy factor=1 -g 0", 2, "not a positive whole number"),
        ("in", 2, "expected a parameter's name"),
    ] {
        folder.refuses(&format!("cruller run k.cl out=zeros:4 {arguments}"), status, message);
    }
    folder.refuses("cruller run bad.cl", 1, "bad.cl:1:16: error");
}
