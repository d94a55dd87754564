//! The suites of the Khronos tests, and the quick mode of each.

/// One binary with one set of arguments.
#[derive(Clone, Copy, Debug)]
pub struct Suite {
    pub name: &'static str,
    pub binary: &'static str,
    pub arguments: &'static [&'static str],
    pub tests: Tests,
    /// The factor of `-[N]`, by which the suite thins out its inputs unless the user gives another.
    pub reduction: Option<u32>,
    /// The MiB of memory that the device reports, unless the user gives another size.
    pub memory: u64,
}

/// How a suite is divided among processes.
#[derive(Clone, Copy, Debug)]
pub enum Tests {
    /// By the names that `--list` prints, less those that match these patterns and are not part of the quick mode.
    Listed { except: &'static [&'static str] },
    /// The binary lists one test for all conversions, but takes their names. Those from one type to another go together.
    Conversions,
}

const fn suite(name: &'static str, binary: &'static str) -> Suite {
    Suite { name, binary, arguments: &[], tests: Tests::Listed { except: &[] }, reduction: None, memory: 1024 }
}

/// These size their images by the memory, and check each pixel of each format on the host.
const fn images(name: &'static str, binary: &'static str) -> Suite {
    Suite { memory: 64, ..suite(name, binary) }
}

impl Suite {
    const fn with(self, arguments: &'static [&'static str]) -> Self {
        Self { arguments, ..self }
    }

    const fn except(self, except: &'static [&'static str]) -> Self {
        Self { tests: Tests::Listed { except }, ..self }
    }

    const fn reduced(self, factor: u32) -> Self {
        Self { reduction: Some(factor), ..self }
    }
}

/// The suites for what some device of Cruller's reports.
pub const SUITES: &[Suite] = &[
    suite("allocations", "test_allocations").with(&["single"]),
    suite("allocations_multiple", "test_allocations").with(&["multiple"]),
    suite("api", "test_api"),
    suite("atomics", "test_atomics"),
    suite("basic", "test_basic"),
    suite("buffers", "test_buffers"),
    suite("c11_atomics", "test_c11_atomics").with(&["-internalIterations", "50"]),
    suite("commonfns", "test_commonfns"),
    suite("compiler", "test_compiler"),
    suite("computeinfo", "test_computeinfo"),
    suite("contractions", "test_contractions"),
    Suite { tests: Tests::Conversions, ..suite("conversions", "test_conversions").reduced(128) },
    suite("device_execution", "test_device_execution"),
    suite("device_partition", "test_device_partition"),
    suite("device_timer", "test_device_timer"),
    suite("events", "test_events"),
    suite("generic_address_space", "test_generic_address_space"),
    suite("geometrics", "test_geometrics"),
    suite("half", "test_half").reduced(512),
    images("image_copy", "test_cl_copy_images"),
    images("image_copy_max", "test_cl_copy_images").with(&["max_images"]),
    images("image_fill", "test_cl_fill_images"),
    images("image_fill_max", "test_cl_fill_images").with(&["max_images"]),
    images("image_fill_pitch", "test_cl_fill_images").with(&["use_pitches"]),
    images("image_info", "test_cl_get_info"),
    images("image_linear", "test_image_streams").with(&["read", "CL_FILTER_LINEAR"]),
    images("image_linear_max", "test_image_streams").with(&["read", "CL_FILTER_LINEAR", "max_images"]),
    images("image_linear_pitch", "test_image_streams").with(&["read", "CL_FILTER_LINEAR", "use_pitches"]),
    images("image_methods", "test_kernel_image_methods"),
    images("image_nearest", "test_image_streams").with(&["CL_FILTER_NEAREST"]),
    images("image_nearest_max", "test_image_streams").with(&["CL_FILTER_NEAREST", "max_images"]),
    images("image_nearest_pitch", "test_image_streams").with(&["CL_FILTER_NEAREST", "use_pitches"]),
    images("image_samplerless", "test_samplerless_reads"),
    images("image_samplerless_max", "test_samplerless_reads").with(&["max_images"]),
    images("image_samplerless_pitch", "test_samplerless_reads").with(&["use_pitches"]),
    images("image_transfer", "test_cl_read_write_images"),
    images("image_transfer_max", "test_cl_read_write_images").with(&["max_images"]),
    images("image_transfer_pitch", "test_cl_read_write_images").with(&["use_pitches"]),
    suite("integer_ops", "test_integer_ops"),
    suite("math_brute_force", "test_bruteforce").reduced(512),
    suite("mem_host_flags", "test_mem_host_flags"),
    suite("multiple_device_context", "test_multiples"),
    suite("non_uniform_work_group", "test_non_uniform_work_group"),
    suite("pipes", "test_pipes"),
    suite("printf", "test_printf"),
    suite("profiling", "test_profiling"),
    suite("relationals", "test_relationals"),
    suite("select", "test_select"),
    suite("spirv_new", "test_spirv_new"),
    suite("subgroups", "test_subgroups"),
    suite("svm", "test_svm"),
    suite("thread_dimensions", "test_thread_dimensions").except(&["full_*"]),
    suite("vectors", "test_vectors"),
    suite("workgroups", "test_workgroups"),
];

/// Each pair of types as `TO_FROM`, with the names of its conversions.
pub fn conversions() -> impl Iterator<Item = (String, Vec<String>)> {
    const INTEGERS: [&str; 8] = ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"];
    let types = || INTEGERS.into_iter().chain(["half", "float", "double"]);
    types().flat_map(move |to| types().map(move |from| (to, from))).map(|(to, from)| {
        let saturations: &[&str] = if INTEGERS.contains(&to) { &["", "_sat"] } else { &[""] };
        let names = saturations.iter().flat_map(|saturation| {
            ["", "_rte", "_rtp", "_rtn", "_rtz"].map(|rounding| format!("{to}{saturation}{rounding}_{from}"))
        });
        (format!("{to}_{from}"), names.collect())
    })
}
