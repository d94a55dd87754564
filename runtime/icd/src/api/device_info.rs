//! `clGetDeviceInfo`. Each function here answers one group of queries.

use std::sync::Arc;

use cruller_program::{Target, spirv};
use cruller_runtime::device::{DeviceInfo, DeviceKind, ImageSupport, MEMORY_ALIGNMENT, Svm};
use cruller_runtime::{Error, PRINT_BUFFER_SIZE, Processor, Result, compiler};
use opencl_sys as cl;

use super::{device_queue, external, features, float_atomics, pipe, queue};
use crate::c::{Answer, Ref, Reply, references};
use crate::platform::{PLATFORM, device_type};

const MAX_PARAMETER_SIZE: usize = 1024;
const MAX_CONSTANT_ARGUMENTS: u32 = 16;
const MAX_CONSTANT_BUFFER_SIZE: u64 = 16 << 20;
const MAX_VARIABLE_SIZE: usize = 64 << 10;
const MAX_READ_IMAGES: u32 = 128;
const MAX_WRITTEN_IMAGES: u32 = 64;
const MAX_SAMPLERS: u32 = 16;

/// The form that the specification demands, with a date that says "never".
const NO_CONFORMANCE_VERSION: &str = "v0000-01-01-00";

const IEEE_FLOAT: cl::cl_device_fp_config = cl::CL_FP_INF_NAN | cl::CL_FP_ROUND_TO_NEAREST;
const FULL_FLOAT: cl::cl_device_fp_config = IEEE_FLOAT | cl::CL_FP_DENORM | cl::CL_FP_FMA;

pub fn info(device: Ref<Processor>, name: u32, reply: Reply) -> Result {
    let groups = [
        execution,
        memory,
        images,
        arithmetic,
        language,
        sharing,
        pipe::device_info,
        device_queue::device_info,
        float_atomics::info,
        external::device_info,
        super::nvidia::info,
    ];
    let answer = identity(&device, name).or_else(|| groups.iter().find_map(|group| group(device.info(), name)));
    reply.send(answer.ok_or(Error::InvalidValue)?)
}

fn identity(device: &Arc<Processor>, name: u32) -> Option<Answer> {
    let info = device.info();
    let uuid = |text: String| Answer::list(&blake3::hash(text.as_bytes()).as_bytes()[..cl::CL_UUID_SIZE as usize]);
    let extensions = || features::extensions(info);
    let is_divisible = info.divisible && info.compute_units > 1;
    Some(match name {
        cl::CL_DEVICE_TYPE => Answer::ulong(device_type(device)),
        cl::CL_DEVICE_NAME => Answer::text(&info.name),
        cl::CL_DEVICE_VENDOR => Answer::text(&info.vendor),
        cl::CL_DEVICE_VENDOR_ID => Answer::uint(info.vendor_id),
        cl::CL_DEVICE_PLATFORM => Answer::object(&PLATFORM),
        cl::CL_DEVICE_PROFILE => Answer::text("FULL_PROFILE"),
        cl::CL_DEVICE_VERSION => Answer::text(features::version_text()),
        cl::CL_DEVICE_NUMERIC_VERSION => Answer::uint(features::numeric(features::VERSION)),
        cl::CL_DRIVER_VERSION => Answer::text(features::RELEASE),
        cl::CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => Answer::text(NO_CONFORMANCE_VERSION),
        cl::CL_DEVICE_EXTENSIONS => Answer::text(extensions().join(" ")),
        cl::CL_DEVICE_EXTENSIONS_WITH_VERSION => {
            Answer::versioned(extensions().into_iter().map(features::with_version))
        }
        cl::CL_DEVICE_AVAILABLE | cl::CL_DEVICE_ENDIAN_LITTLE => Answer::boolean(true),
        cl::CL_DEVICE_UUID => {
            // A machine may have several GPUs of one model.
            let place = info.nvidia.as_ref().map(|gpu| [gpu.pci_domain, gpu.pci_bus, gpu.pci_device]);
            uuid(format!("{} {}{}", info.vendor, info.name, place.map_or_default(|place| format!(" {place:?}"))))
        }
        cl::CL_DRIVER_UUID => uuid(features::version_text()),
        cl::CL_DEVICE_LUID_VALID => Answer::boolean(false),
        cl::CL_DEVICE_LUID => Answer::list(&[0_u8; cl::CL_LUID_SIZE as usize]),
        cl::CL_DEVICE_NODE_MASK => Answer::uint(0),
        cl::CL_DEVICE_PARENT_DEVICE => Answer::optional(device.parent.as_ref()),
        cl::CL_DEVICE_REFERENCE_COUNT => Answer::uint(if device.parent.is_some() { references(device) } else { 1 }),
        cl::CL_DEVICE_PARTITION_MAX_SUB_DEVICES => Answer::uint(if is_divisible { info.compute_units } else { 0 }),
        cl::CL_DEVICE_PARTITION_PROPERTIES if is_divisible => {
            Answer::list(&[cl::CL_DEVICE_PARTITION_EQUALLY, cl::CL_DEVICE_PARTITION_BY_COUNTS])
        }
        cl::CL_DEVICE_PARTITION_PROPERTIES => Answer::list(&[0_isize]),
        cl::CL_DEVICE_PARTITION_AFFINITY_DOMAIN => Answer::ulong(0),
        cl::CL_DEVICE_PARTITION_TYPE => Answer::list(&device.partition),
        _ => return None,
    })
}

fn execution(info: &DeviceInfo, name: u32) -> Option<Answer> {
    let sub_group_sizes = || info.target.sub_group_sizes().iter().map(|&size| size as usize).collect::<Vec<_>>();
    Some(match name {
        cl::CL_DEVICE_MAX_COMPUTE_UNITS => Answer::uint(info.compute_units),
        cl::CL_DEVICE_MAX_CLOCK_FREQUENCY => Answer::uint(info.clock_mhz),
        cl::CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => Answer::uint(3),
        cl::CL_DEVICE_MAX_WORK_ITEM_SIZES => Answer::list(&info.target.max_local_size().map(|size| size as usize)),
        cl::CL_DEVICE_MAX_WORK_GROUP_SIZE => Answer::size(info.max_group_size as usize),
        cl::CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => Answer::size(match info.target {
            Target::Cpu(simd) => simd.lanes() as usize,
            _ => *sub_group_sizes().last()?,
        }),
        cl::CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT => Answer::boolean(true),
        cl::CL_DEVICE_MAX_NUM_SUB_GROUPS => {
            Answer::uint(info.max_group_size.div_ceil(*info.target.sub_group_sizes().first()?))
        }
        cl::CL_DEVICE_SUB_GROUP_SIZES_INTEL => Answer::list(&sub_group_sizes()),
        cl::CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS => Answer::boolean(false),
        cl::CL_DEVICE_EXECUTION_CAPABILITIES => {
            Answer::ulong(cl::CL_EXEC_KERNEL | only(info.kind == DeviceKind::Cpu, cl::CL_EXEC_NATIVE_KERNEL))
        }
        cl::CL_DEVICE_QUEUE_ON_HOST_PROPERTIES => Answer::ulong(queue::HOST_FLAGS),
        cl::CL_DEVICE_PROFILING_TIMER_RESOLUTION => Answer::size(info.timer_resolution),
        cl::CL_DEVICE_MAX_PARAMETER_SIZE => Answer::size(MAX_PARAMETER_SIZE),
        cl::CL_DEVICE_PRINTF_BUFFER_SIZE => Answer::size(PRINT_BUFFER_SIZE),
        cl::CL_DEVICE_BUILT_IN_KERNELS => Answer::text(""),
        cl::CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION => Answer::versioned([]),
        _ => return None,
    })
}

fn memory(info: &DeviceInfo, name: u32) -> Option<Answer> {
    let has_variables = info.target.supports("__opencl_c_program_scope_global_variables");
    Some(match name {
        cl::CL_DEVICE_ADDRESS_BITS => Answer::uint(info.target.pointer_bits()),
        cl::CL_DEVICE_GLOBAL_MEM_SIZE => Answer::ulong(info.memory_size),
        cl::CL_DEVICE_MAX_MEM_ALLOC_SIZE => Answer::ulong(info.max_allocation),
        cl::CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => Answer::uint(cl::CL_READ_WRITE_CACHE),
        cl::CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => Answer::ulong(info.cache_size),
        cl::CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE => Answer::uint(info.cache_line),
        cl::CL_DEVICE_MEM_BASE_ADDR_ALIGN => Answer::uint(MEMORY_ALIGNMENT as u32 * u8::BITS),
        cl::CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => Answer::uint(MEMORY_ALIGNMENT as u32),
        cl::CL_DEVICE_HOST_UNIFIED_MEMORY => Answer::boolean(info.unified_memory),
        cl::CL_DEVICE_ERROR_CORRECTION_SUPPORT => Answer::boolean(false),
        cl::CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => Answer::ulong(MAX_CONSTANT_BUFFER_SIZE.min(info.max_allocation)),
        cl::CL_DEVICE_MAX_CONSTANT_ARGS => Answer::uint(MAX_CONSTANT_ARGUMENTS),
        cl::CL_DEVICE_LOCAL_MEM_TYPE => {
            Answer::uint(if info.kind == DeviceKind::Cpu { cl::CL_GLOBAL } else { cl::CL_LOCAL })
        }
        cl::CL_DEVICE_LOCAL_MEM_SIZE => Answer::ulong(info.local_memory_size.into()),
        cl::CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE | cl::CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE => {
            Answer::size(only(has_variables, MAX_VARIABLE_SIZE))
        }
        _ => return None,
    })
}

fn images(info: &DeviceInfo, name: u32) -> Option<Answer> {
    let present = info.images.is_some();
    let limit = |field: fn(&ImageSupport) -> usize| Answer::size(info.images.as_ref().map_or(0, field));
    Some(match name {
        cl::CL_DEVICE_IMAGE_SUPPORT => Answer::boolean(present),
        cl::CL_DEVICE_MAX_READ_IMAGE_ARGS => Answer::uint(only(present, MAX_READ_IMAGES)),
        cl::CL_DEVICE_MAX_WRITE_IMAGE_ARGS => Answer::uint(only(present, MAX_WRITTEN_IMAGES)),
        cl::CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS => {
            Answer::uint(only(present && info.target.supports("__opencl_c_read_write_images"), MAX_WRITTEN_IMAGES))
        }
        cl::CL_DEVICE_MAX_SAMPLERS => Answer::uint(only(present, MAX_SAMPLERS)),
        cl::CL_DEVICE_IMAGE2D_MAX_WIDTH | cl::CL_DEVICE_IMAGE2D_MAX_HEIGHT => limit(|images| images.max_size_2d),
        cl::CL_DEVICE_IMAGE3D_MAX_WIDTH | cl::CL_DEVICE_IMAGE3D_MAX_HEIGHT | cl::CL_DEVICE_IMAGE3D_MAX_DEPTH => {
            limit(|images| images.max_size_3d)
        }
        cl::CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => limit(|images| images.max_buffer_size),
        cl::CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => limit(|images| images.max_layers),
        cl::CL_DEVICE_IMAGE_PITCH_ALIGNMENT | cl::CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT => {
            Answer::uint(info.images.as_ref().map_or(0, |images| images.pitch_alignment))
        }
        _ => return None,
    })
}

fn arithmetic(info: &DeviceInfo, name: u32) -> Option<Answer> {
    let (has_half, has_double) = (info.target.supports("cl_khr_fp16"), info.target.supports("cl_khr_fp64"));
    let is_gen = matches!(info.target, Target::Gen(_));
    Some(match name {
        // Work-items fill the lanes, so a kernel gains nothing from vectors of its own.
        cl::CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR..=cl::CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT
        | cl::CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR..=cl::CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT => Answer::uint(1),
        cl::CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE | cl::CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE => {
            Answer::uint(has_double.into())
        }
        cl::CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF | cl::CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF => {
            Answer::uint(has_half.into())
        }
        cl::CL_DEVICE_HALF_FP_CONFIG => Answer::ulong(only(has_half, IEEE_FLOAT | cl::CL_FP_DENORM)),
        cl::CL_DEVICE_SINGLE_FP_CONFIG => {
            Answer::ulong(IEEE_FLOAT | only(!is_gen, FULL_FLOAT | cl::CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT))
        }
        // `cl_khr_fp64` demands all rounding modes, and conversions are where the language has them.
        cl::CL_DEVICE_DOUBLE_FP_CONFIG => {
            Answer::ulong(only(has_double, FULL_FLOAT | cl::CL_FP_ROUND_TO_ZERO | cl::CL_FP_ROUND_TO_INF))
        }
        cl::CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES => Answer::ulong(capabilities(
            info,
            &[
                ("__opencl_c_integer_dot_product_input_4x8bit", cl::CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT),
                (
                    "__opencl_c_integer_dot_product_input_4x8bit_packed",
                    cl::CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED,
                ),
            ],
        )),
        cl::CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT
        | cl::CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED => Answer::list(&[cl::CL_FALSE; 6]),
        _ => return None,
    })
}

fn language(info: &DeviceInfo, name: u32) -> Option<Answer> {
    let atomics = cl::CL_DEVICE_ATOMIC_ORDER_RELAXED
        | cl::CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP
        | capabilities(
            info,
            &[
                ("__opencl_c_atomic_order_acq_rel", cl::CL_DEVICE_ATOMIC_ORDER_ACQ_REL),
                ("__opencl_c_atomic_order_seq_cst", cl::CL_DEVICE_ATOMIC_ORDER_SEQ_CST),
                ("__opencl_c_atomic_scope_device", cl::CL_DEVICE_ATOMIC_SCOPE_DEVICE),
                ("__opencl_c_atomic_scope_all_devices", cl::CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES),
            ],
        );
    // The last version that includes all earlier ones, which 3.0 does not.
    let compatible = features::language_versions(info).filter(|(major, _)| *major < 3).max()?;
    let feature = |name| Answer::boolean(info.target.supports(name));
    Some(match name {
        cl::CL_DEVICE_COMPILER_AVAILABLE | cl::CL_DEVICE_LINKER_AVAILABLE => Answer::boolean(compiler::is_available()),
        cl::CL_DEVICE_OPENCL_C_VERSION => Answer::text(format!("OpenCL C {}.{} Cruller", compatible.0, compatible.1)),
        cl::CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR => Answer::uint(features::numeric(compatible)),
        cl::CL_DEVICE_OPENCL_C_ALL_VERSIONS => {
            Answer::versioned(features::language_versions(info).map(|version| ("OpenCL C", features::numeric(version))))
        }
        cl::CL_DEVICE_OPENCL_C_FEATURES => {
            Answer::versioned(info.target.language_features().map(|name| (name, features::numeric((3, 0)))))
        }
        cl::CL_DEVICE_IL_VERSION => {
            Answer::text(spirv::VERSIONS.map(|(major, minor)| format!("SPIR-V_{major}.{minor}")).join(" "))
        }
        cl::CL_DEVICE_ILS_WITH_VERSION => {
            Answer::versioned(spirv::VERSIONS.map(|version| ("SPIR-V", features::numeric(version))))
        }
        cl::CL_DEVICE_SPIRV_CAPABILITIES => Answer::list(&spirv::capabilities(&info.target).collect::<Vec<_>>()),
        cl::CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS => Answer::lasting_strings(&[spirv::INSTRUCTION_SET]),
        cl::CL_DEVICE_SPIRV_EXTENSIONS => Answer::lasting_strings(spirv::EXTENSIONS),
        cl::CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES => Answer::ulong(atomics),
        cl::CL_DEVICE_ATOMIC_FENCE_CAPABILITIES => {
            Answer::ulong(atomics | cl::CL_DEVICE_ATOMIC_ORDER_ACQ_REL | cl::CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM)
        }
        cl::CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT..=cl::CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => {
            Answer::uint(0)
        }
        cl::CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT => feature("__opencl_c_generic_address_space"),
        cl::CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT => feature("__opencl_c_work_group_collective_functions"),
        _ => return None,
    })
}

fn sharing(info: &DeviceInfo, name: u32) -> Option<Answer> {
    const ACCESS: cl::cl_device_unified_shared_memory_capabilities_intel = cl::CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL
        | cl::CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL
        | cl::CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL;
    let is_system = info.svm == Svm::System;
    let access = ACCESS | only(is_system, cl::CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL);
    Some(match name {
        cl::CL_DEVICE_SVM_CAPABILITIES => Answer::ulong(
            only(info.svm >= Svm::Coarse, cl::CL_DEVICE_SVM_COARSE_GRAIN_BUFFER)
                | only(info.svm >= Svm::Fine, cl::CL_DEVICE_SVM_FINE_GRAIN_BUFFER)
                | only(is_system, cl::CL_DEVICE_SVM_FINE_GRAIN_SYSTEM | cl::CL_DEVICE_SVM_ATOMICS),
        ),
        cl::CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL..cl::CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL => {
            Answer::ulong(only(features::has_unified_shared_memory(info), access))
        }
        cl::CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL => Answer::ulong(only(is_system, access)),
        cl::CL_DEVICE_PREFERRED_INTEROP_USER_SYNC => Answer::boolean(true),
        _ => return None,
    })
}

/// The bits of those language features that the device has.
fn capabilities(info: &DeviceInfo, bits: &[(&str, u64)]) -> u64 {
    bits.iter().map(|&(feature, bit)| only(info.target.supports(feature), bit)).sum()
}

/// `value`, or zero where the device lacks what it describes.
pub fn only<T: Default>(present: bool, value: T) -> T {
    if present { value } else { T::default() }
}
