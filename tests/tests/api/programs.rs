//! Building, linking and storing programs.

use std::ptr;

use cruller_tests::opencl3::error_codes::*;
use cruller_tests::opencl3::kernel::{self, Kernel};
use cruller_tests::opencl3::program::{self, Program};
use cruller_tests::{Session, Setup, Value};

use crate::ADD;

/// [`ADD`] in version 1 of the binary format, without machine code. All later releases must load it.
const VERSION_1_BINARY: &[u8] = include_bytes!("add.v1.bin");

fn load(cl: &Session, binary: &[u8]) -> Result<Program, i32> {
    // SAFETY: the device is the context's.
    let mut program = unsafe { Program::create_from_binary(&cl.context, cl.context.devices(), &[binary]) }
        .map_err(|error| error.0)?;
    program.build(cl.context.devices(), "").map(|()| program).map_err(|error| error.0)
}

fn check_add(cl: &Session, program: &Program) {
    let numbers = cl.buffer(&[1, 2]);
    cl.launch(&cl.first_kernel(program), &[&numbers, &Value(10)], &[2], &[]);
    assert_eq!(cl.read(&numbers), [11, 12]);
}

#[test]
fn wrong_source_and_options_get_their_error_codes_and_a_position() {
    Setup::cpu().run(|cl| {
        let (error, log) = cl.build("kernel void k() {\n  missing = 1;\n}", "").unwrap_err();
        assert_eq!(error, CL_BUILD_PROGRAM_FAILURE);
        assert!(log.contains("program.cl:2:3: error"), "{log}");
        assert_eq!(cl.build(ADD, "-no-such-option").unwrap_err().0, CL_INVALID_BUILD_OPTIONS);
    });
}

#[test]
fn a_kernel_that_could_not_be_created_fails_the_build() {
    let with_array = |size| {
        format!(
            "int f(global int *p) {{ int a[{size}]; a[*p] = 1; return a[p[1]]; }}\nkernel void k(global int *p) {{ *p = f(p); }}"
        )
    };
    let refusal = |cl: &Session, source: &str, reason| {
        let (error, log) = cl.build(source, "").unwrap_err();
        assert!(error == CL_BUILD_PROGRAM_FAILURE && log.contains(reason), "{error}: {log}");
    };
    Setup::cpu().run(|cl| {
        refusal(cl, &with_array(1 << 23), "private memory");
        refusal(cl, "kernel void k(global int *p) { local int a[1 << 23]; a[*p] = 1; *p = a[p[1]]; }", "local memory");
        refusal(cl, "kernel void k(constant char *format) { printf(format, 1); }", "string literal");
        cl.kernel(&with_array(1 << 16));
    });
    Setup::simulated("skl").run(|cl| refusal(cl, &with_array(1 << 16), "private memory"));
}

#[test]
fn a_program_with_kernels_cannot_be_built_again() {
    Setup::cpu().run(|cl| {
        let mut program = cl.build(ADD, "").unwrap();
        let kernel = cl.first_kernel(&program);
        assert_eq!(program.build(cl.context.devices(), "").unwrap_err().0, CL_INVALID_OPERATION);
        drop(kernel);
        program.build(cl.context.devices(), "").unwrap();
    });
}

#[test]
fn a_binary_with_its_code_loads_without_the_compiler() {
    Setup::cpu().with("CRULLER_CACHE_MIB", "0").before_compiler("mkdir started || exit").run(|cl| {
        let program = cl.build(ADD, "").unwrap();
        check_add(cl, &program);
        let binary = program.get_binaries().unwrap().remove(0);
        crate::compiler_process::unload_compiler(cl);
        check_add(cl, &load(cl, &binary).unwrap());
        assert_eq!(load(cl, &binary[..binary.len() - 1]).unwrap_err(), CL_INVALID_BINARY);
        assert_eq!(load(cl, ADD.as_bytes()).unwrap_err(), CL_INVALID_BINARY);
    });
}

#[test]
fn parameters_are_described_only_on_request() {
    Setup::cpu().run(|cl| {
        assert_eq!(cl.kernel(ADD).get_arg_name(1).unwrap_err().0, CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
        assert_eq!(cl.kernel_with(ADD, "-cl-kernel-arg-info").get_arg_name(1).unwrap(), "n");
    });
}

#[test]
fn a_binary_of_format_version_1_loads() {
    Setup::cpu().run(|cl| check_add(cl, &load(cl, VERSION_1_BINARY).unwrap()));
}

#[test]
fn objects_and_libraries_link_and_share_variables() {
    Setup::cpu().run(|cl| {
        let devices = cl.context.devices();
        let header = Program::create_from_source(&cl.context, "int next(void);").unwrap();
        let compile = |source| {
            let mut program = Program::create_from_source(&cl.context, source).unwrap();
            program.compile(devices, "-cl-std=CL3.0", &[header.get()], &[c"next.h"]).unwrap();
            program
        };
        // SAFETY: all handles are alive, and there is no callback.
        let link = |options, inputs: &[_]| unsafe {
            program::link_program(cl.context.get(), devices, options, inputs, None, ptr::null_mut())
        };
        let counter =
            compile("global int count = 40; global int *global at = &count; int next(void) { return ++*at; }");
        let user = compile("#include \"next.h\"\nkernel void k(global int *p) { *p = next(); }");
        assert_eq!(link(c"", &[user.get()]).unwrap_err(), CL_LINK_PROGRAM_FAILURE);

        let library = link(c"-create-library", &[counter.get()]).unwrap();
        let linked = link(c"", &[user.get(), library]).unwrap();
        let result = cl.buffer(&[0]);
        for wanted in [41, 42] {
            cl.launch(&Kernel::new(kernel::create_kernel(linked, c"k").unwrap()), &[&result], &[1], &[]);
            assert_eq!(cl.read(&result), [wanted]);
        }
    });
}

#[test]
fn a_sub_device_runs_a_program_with_its_share_of_the_threads() {
    Setup::cpu().with("CRULLER_THREADS", "5").run(|cl| {
        use cruller_tests::opencl3::device::{CL_DEVICE_PARTITION_EQUALLY, Device};
        let parts = cl.devices[0].create_sub_devices(&[CL_DEVICE_PARTITION_EQUALLY, 2, 0]).unwrap();
        let devices: Vec<_> = parts.iter().map(|part| Device::new(part.id())).collect();
        assert_eq!(devices.iter().map(|device| device.max_compute_units().unwrap()).collect::<Vec<_>>(), [2, 2]);
        crate::check_that_it_works(&Session::on(devices));
    });
}
