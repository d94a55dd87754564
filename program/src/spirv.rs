//! The framing of a SPIR-V module, which the driver checks when it makes a program and the compiler then reads.

use std::collections::BTreeMap;
use std::iter;

use spirv::{Capability, Decoration, MAGIC_NUMBER, Op};

use crate::Target;

/// The versions that the compiler reads, as major and minor numbers.
pub const VERSIONS: [(u32, u32); 5] = [(1, 0), (1, 1), (1, 2), (1, 3), (1, 4)];

/// The extended instruction set that the compiler reads.
pub const INSTRUCTION_SET: &str = "OpenCL.std";

/// The extensions that the compiler reads.
pub const EXTENSIONS: &[&str] = &[
    "SPV_EXT_shader_atomic_float_add",
    "SPV_EXT_shader_atomic_float_min_max",
    "SPV_KHR_bit_instructions",
    "SPV_KHR_expect_assume",
    "SPV_KHR_integer_dot_product",
    "SPV_KHR_linkonce_odr",
    "SPV_KHR_no_integer_wrap_decoration",
    "SPV_KHR_subgroup_rotate",
];

/// Each capability that the compiler reads, under the extension or feature of OpenCL C that a target needs for it.
const CAPABILITIES: &[(&str, &[Capability])] = {
    use Capability::*;
    &[
        (
            "__opencl_c_int64",
            &[Addresses, Float16Buffer, Int8, Int16, Int64, Kernel, Linkage, Vector16, ExpectAssumeKHR],
        ),
        ("__opencl_c_images", &[ImageBasic, LiteralSampler, Sampled1D, Image1D, SampledBuffer, ImageBuffer]),
        ("__opencl_c_read_write_images", &[ImageReadWrite]),
        ("__opencl_c_generic_address_space", &[GenericPointer]),
        ("__opencl_c_pipes", &[Pipes]),
        ("__opencl_c_device_enqueue", &[DeviceEnqueue]),
        ("__opencl_c_subgroups", &[Groups, SubgroupDispatch]),
        ("__opencl_c_ext_fp32_global_atomic_add", &[AtomicFloat32AddEXT, AtomicFloat32MinMaxEXT]),
        ("__opencl_c_ext_fp64_global_atomic_add", &[AtomicFloat64AddEXT, AtomicFloat64MinMaxEXT]),
        ("cl_khr_fp16", &[Float16]),
        ("cl_khr_fp64", &[Float64]),
        ("cl_khr_int64_base_atomics", &[Int64Atomics]),
        ("cl_khr_extended_bit_ops", &[BitInstructions]),
        ("cl_khr_integer_dot_product", &[DotProduct, DotProductInput4x8Bit, DotProductInput4x8BitPacked]),
        ("cl_khr_subgroup_non_uniform_vote", &[GroupNonUniform, GroupNonUniformVote]),
        ("cl_khr_subgroup_ballot", &[GroupNonUniformBallot]),
        ("cl_khr_subgroup_non_uniform_arithmetic", &[GroupNonUniformArithmetic]),
        ("cl_khr_subgroup_clustered_reduce", &[GroupNonUniformClustered]),
        ("cl_khr_subgroup_shuffle", &[GroupNonUniformShuffle]),
        ("cl_khr_subgroup_shuffle_relative", &[GroupNonUniformShuffleRelative]),
        ("cl_khr_subgroup_rotate", &[GroupNonUniformRotateKHR]),
    ]
};

/// The numbers of the capabilities that a module for this target may declare.
pub fn capabilities(target: &Target) -> impl Iterator<Item = u32> {
    CAPABILITIES.iter().filter(|(name, _)| target.supports(name)).flat_map(|(_, all)| *all).map(|&each| each as u32)
}

/// The values of specialisation constants by their ids, as little-endian bytes.
pub type Constants = BTreeMap<u32, Vec<u8>>;

const HEADER_WORDS: usize = 5;

/// Why bytes are not a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// They do not start with SPIR-V's header.
    #[error("it has no SPIR-V header")]
    Foreign,
    /// The version is not among [`VERSIONS`].
    #[error("version {0}.{1} is not supported")]
    Version(u32, u32),
    /// An instruction has no length, or runs past the end.
    #[error("an instruction is cut short")]
    Truncated,
}

/// A module whose instructions are all whole. Nothing more is known of it.
pub struct Module {
    body: Vec<u32>,
}

impl Module {
    /// Reads a module in either byte order.
    pub fn parse(bytes: &[u8]) -> Result<Self, Error> {
        let (words, []) = bytes.as_chunks() else { return Err(Error::Foreign) };
        let mut orders = [u32::from_le_bytes, u32::from_be_bytes].into_iter();
        let read = orders.find(|read| words.len() > HEADER_WORDS && read(words[0]) == MAGIC_NUMBER);
        let read = read.ok_or(Error::Foreign)?;
        let [_, major, minor, _] = read(words[1]).to_be_bytes().map(u32::from);
        if !VERSIONS.contains(&(major, minor)) {
            return Err(Error::Version(major, minor));
        }
        let module = Self { body: words[HEADER_WORDS..].iter().copied().map(read).collect() };
        let length: usize = module.instructions().map(|(_, operands)| 1 + operands.len()).sum();
        if length == module.body.len() { Ok(module) } else { Err(Error::Truncated) }
    }

    /// The opcode and the operands of each instruction.
    pub fn instructions(&self) -> impl Iterator<Item = (u32, &[u32])> {
        let mut rest = &self.body[..];
        iter::from_fn(move || {
            let length = *rest.first()? as usize >> 16;
            let (first, operands) = rest.split_off(..length)?.split_first()?;
            Some((first & 0xffff, operands))
        })
    }

    /// The size in bytes of the specialisation constant with this id, if there is one.
    pub fn constant_size(&self, id: u32) -> Option<usize> {
        let all = |op: Op| self.instructions().filter(move |(opcode, _)| *opcode == op as u32).map(|(_, words)| words);
        let constant = all(Op::Decorate).find(|words| words.get(1..) == Some(&[Decoration::SpecId as u32, id]))?[0];
        if all(Op::SpecConstantTrue).chain(all(Op::SpecConstantFalse)).any(|words| words.get(1) == Some(&constant)) {
            return Some(1);
        }
        let ty = all(Op::SpecConstant).find(|words| words.get(1) == Some(&constant))?[0];
        let bits = all(Op::TypeInt).chain(all(Op::TypeFloat)).find(|words| words.first() == Some(&ty))?.get(1)?;
        Some(*bits as usize / 8)
    }
}
