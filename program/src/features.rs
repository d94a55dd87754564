//! The optional parts of OpenCL C that each target has.
//!
//! The compiler gives these names to clang, and the driver reports them, so the two always agree.

use crate::{Target, cpu, intel, nvidia};

/// What the macro `__OPENCL_VERSION__` holds.
pub const OPENCL_VERSION: u32 = 310;

/// The versions that `-cl-std` accepts, as major and minor numbers.
pub const LANGUAGE_VERSIONS: [(u32, u32); 6] = [(1, 0), (1, 1), (1, 2), (2, 0), (3, 0), (3, 1)];

/// What a target must have for a name to be offered.
#[derive(Clone, Copy)]
enum Needs {
    Nothing,
    Half,
    LongAtomics,
    /// Block reads and writes address an image by bytes. Programs also take these names for a sign of Intel's devices.
    ImageBytes,
    /// A kernel has a choice of sub-group sizes.
    SubGroupSizes,
    /// A child takes the addresses that its parent saw, so memory must not move between launches.
    FixedAddresses,
}

/// `cl_khr_subgroups` is missing on purpose: it promises that sub-groups make progress independently of one another.
const EXTENSIONS: &[(&str, Needs)] = &[
    ("cl_khr_byte_addressable_store", Needs::Nothing),
    ("cl_khr_global_int32_base_atomics", Needs::Nothing),
    ("cl_khr_global_int32_extended_atomics", Needs::Nothing),
    ("cl_khr_local_int32_base_atomics", Needs::Nothing),
    ("cl_khr_local_int32_extended_atomics", Needs::Nothing),
    ("cl_khr_int64_base_atomics", Needs::LongAtomics),
    ("cl_khr_int64_extended_atomics", Needs::LongAtomics),
    ("cl_khr_fp64", Needs::Nothing),
    ("cl_khr_fp16", Needs::Half),
    ("cl_khr_3d_image_writes", Needs::Nothing),
    ("cl_khr_depth_images", Needs::Nothing),
    ("cl_khr_subgroup_ballot", Needs::Nothing),
    ("cl_khr_subgroup_clustered_reduce", Needs::Nothing),
    ("cl_khr_subgroup_extended_types", Needs::Nothing),
    ("cl_khr_subgroup_non_uniform_arithmetic", Needs::Nothing),
    ("cl_khr_subgroup_non_uniform_vote", Needs::Nothing),
    ("cl_khr_subgroup_rotate", Needs::Nothing),
    ("cl_khr_subgroup_shuffle", Needs::Nothing),
    ("cl_khr_subgroup_shuffle_relative", Needs::Nothing),
    ("cl_khr_extended_bit_ops", Needs::Nothing),
    ("cl_khr_integer_dot_product", Needs::Nothing),
    ("cl_ext_float_atomics", Needs::Nothing),
    ("cl_intel_required_subgroup_size", Needs::SubGroupSizes),
    ("cl_intel_subgroups", Needs::ImageBytes),
    ("cl_intel_subgroups_char", Needs::ImageBytes),
    ("cl_intel_subgroups_short", Needs::ImageBytes),
    ("cl_intel_subgroups_long", Needs::ImageBytes),
];

const FEATURES: &[(&str, Needs)] = &[
    ("__opencl_c_int64", Needs::Nothing),
    ("__opencl_c_fp64", Needs::Nothing),
    ("__opencl_c_images", Needs::Nothing),
    ("__opencl_c_3d_image_writes", Needs::Nothing),
    ("__opencl_c_read_write_images", Needs::Nothing),
    ("__opencl_c_atomic_order_acq_rel", Needs::Nothing),
    ("__opencl_c_atomic_order_seq_cst", Needs::Nothing),
    ("__opencl_c_atomic_scope_device", Needs::Nothing),
    ("__opencl_c_atomic_scope_all_devices", Needs::Nothing),
    ("__opencl_c_generic_address_space", Needs::Nothing),
    ("__opencl_c_program_scope_global_variables", Needs::Nothing),
    ("__opencl_c_pipes", Needs::Nothing),
    ("__opencl_c_device_enqueue", Needs::FixedAddresses),
    ("__opencl_c_subgroups", Needs::Nothing),
    ("__opencl_c_work_group_collective_functions", Needs::Nothing),
    ("__opencl_c_integer_dot_product_input_4x8bit", Needs::Nothing),
    ("__opencl_c_integer_dot_product_input_4x8bit_packed", Needs::Nothing),
    ("__opencl_c_ext_fp32_global_atomic_add", Needs::Nothing),
    ("__opencl_c_ext_fp32_global_atomic_min_max", Needs::Nothing),
    ("__opencl_c_ext_fp32_local_atomic_add", Needs::Nothing),
    ("__opencl_c_ext_fp32_local_atomic_min_max", Needs::Nothing),
    ("__opencl_c_ext_fp64_global_atomic_add", Needs::LongAtomics),
    ("__opencl_c_ext_fp64_global_atomic_min_max", Needs::LongAtomics),
    ("__opencl_c_ext_fp64_local_atomic_add", Needs::LongAtomics),
    ("__opencl_c_ext_fp64_local_atomic_min_max", Needs::LongAtomics),
];

impl Target {
    /// The most work-items that any kernel's group may have.
    pub fn max_group_size(&self) -> u32 {
        match self {
            Self::Cpu(_) => cpu::MAX_GROUP_SIZE,
            Self::Gen(_) => intel::MAX_GROUP_SIZE,
            Self::Nvidia(_) => nvidia::MAX_GROUP_SIZE,
        }
    }

    /// The work-items in a sub-group, unless a kernel requires another number.
    pub fn sub_group_size(&self) -> u32 {
        match self {
            Self::Cpu(simd) => simd.lanes(),
            Self::Gen(_) => intel::SUB_GROUP_SIZE,
            Self::Nvidia(_) => nvidia::WARP_SIZE,
        }
    }

    /// The most work-items in a group along each dimension.
    pub fn max_local_size(&self) -> [u32; 3] {
        let most = self.max_group_size();
        [most, most, if matches!(self, Self::Nvidia(_)) { nvidia::MAX_GROUP_DEPTH } else { most }]
    }

    /// The sizes of sub-group that a kernel may require, in order.
    pub fn sub_group_sizes(&self) -> &'static [u32] {
        match self {
            Self::Cpu(_) => &[4, 8, 16, 32],
            Self::Gen(_) => &[8, 16, 32],
            Self::Nvidia(_) => &[nvidia::WARP_SIZE],
        }
    }

    /// The extensions of the language, for `CL_DEVICE_EXTENSIONS`. The driver adds those of the API.
    pub fn language_extensions(&self) -> impl Iterator<Item = &'static str> {
        self.offered(EXTENSIONS)
    }

    /// The feature macros, for `CL_DEVICE_OPENCL_C_FEATURES`.
    pub fn language_features(&self) -> impl Iterator<Item = &'static str> {
        self.offered(FEATURES)
    }

    /// Whether the target has the language extension or feature of this name.
    pub fn supports(&self, name: &str) -> bool {
        self.language_extensions().chain(self.language_features()).any(|offered| offered == name)
    }

    fn offered(&self, names: &'static [(&str, Needs)]) -> impl Iterator<Item = &'static str> {
        names.iter().filter(|(_, needs)| self.meets(*needs)).map(|(name, _)| *name)
    }

    fn meets(&self, needs: Needs) -> bool {
        match needs {
            Needs::Nothing => true,
            Needs::ImageBytes => !matches!(self, Self::Nvidia(_)),
            Needs::SubGroupSizes => self.sub_group_sizes().len() > 1,
            Needs::Half | Needs::LongAtomics | Needs::FixedAddresses => {
                !matches!(self, Self::Gen(chip) if chip.generation() < crate::Generation::Gen8)
            }
        }
    }
}
