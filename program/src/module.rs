//! A program after the front end, and a kernel after a back end.

use serde::{Deserialize, Serialize};

use crate::{check, cpu, intel, nvidia, printf};

/// The form of a program that no machine code depends on: LLVM bitcode for `spir` or `spir64`, without builtins.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Portable(pub bytes::Bytes);

impl From<Vec<u8>> for Portable {
    fn from(bitcode: Vec<u8>) -> Self {
        Self(bitcode.into())
    }
}

/// A linked program in which every call is resolved.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Module {
    /// What the back ends start from.
    pub portable: Portable,
    /// The kernels, in source order.
    pub kernels: Vec<Signature>,
    /// The kernels that stand for enqueued blocks. Applications do not see them.
    pub blocks: Vec<Signature>,
    /// The program-scope variables, which all kernels and variants share.
    pub data: ProgramData,
}

/// The first contents of the memory that holds a program's variables.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ProgramData {
    /// The bytes. Empty if the program needs no such memory.
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    /// The offsets of pointers in `bytes`. The driver adds the memory's address to each.
    pub relocations: Vec<u64>,
}

impl ProgramData {
    /// The alignment of that memory in bytes, and so the most that a variable in it can have.
    pub const ALIGNMENT: usize = 4096;
}

/// What a host program can ask about a kernel without running it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Signature {
    /// The kernel's name.
    pub name: String,
    /// Its parameters.
    pub parameters: Vec<Parameter>,
    /// The size of the argument block, which holds each argument at its [`Parameter::offset`].
    pub arguments_size: u32,
    /// The value of `reqd_work_group_size`.
    pub required_local_size: Option<[u32; 3]>,
    /// The value of `intel_reqd_sub_group_size`.
    pub required_sub_group_size: Option<u32>,
    /// The local size must divide the global size.
    pub uniform_groups: bool,
    /// It uses device queues or their events, as [`crate::enqueue`] describes.
    pub enqueues: bool,
    /// The text of `CL_KERNEL_ATTRIBUTES`.
    pub attributes: String,
}

/// One parameter of a kernel.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parameter {
    /// Its name in the source.
    pub name: String,
    /// Its type as the source spells it, without qualifiers.
    pub type_name: String,
    /// What it takes.
    pub kind: ParameterKind,
    /// Its place in the argument block, naturally aligned.
    pub offset: u32,
    /// Its size in the argument block.
    pub size: u32,
    /// It points to `const`.
    pub is_const: bool,
    /// It is a `restrict` pointer.
    pub is_restrict: bool,
    /// It points to `volatile`.
    pub is_volatile: bool,
}

/// What a parameter takes, and how the argument block holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ParameterKind {
    /// A scalar, vector or structure: its bytes.
    Value,
    /// A pointer to global memory: its address on the device.
    Global,
    /// A pointer to constant memory: its address on the device.
    Constant,
    /// A pointer to local memory: a pointer-sized offset from the start of the group's local memory.
    Local {
        /// The alignment of what it points to.
        align: u32,
    },
    /// An image: a pointer-sized handle that the device chooses.
    Image(ImageKind, Access),
    /// A sampler: its 32 `CLK_` bits.
    Sampler,
    /// A [`crate::pipe`]: its address on the device.
    Pipe(Access),
    /// A device queue: a pointer-sized number other than zero.
    Queue,
}

/// The geometry of an image.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, strum::Display, strum::EnumString, strum::FromRepr,
)]
#[strum(serialize_all = "snake_case")]
pub enum ImageKind {
    /// `image1d_t`.
    Line,
    /// `image1d_buffer_t`.
    Buffer,
    /// `image1d_array_t`.
    LineArray,
    /// `image2d_t` and `image2d_depth_t`.
    Plane,
    /// `image2d_array_t` and `image2d_array_depth_t`.
    PlaneArray,
    /// `image3d_t`.
    Volume,
}

/// What a kernel may do to an image or a pipe.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Access {
    /// `read_only`.
    Read,
    /// `write_only`.
    Write,
    /// `read_write`.
    ReadWrite,
}

/// One variant of one kernel, ready to load.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Code {
    /// The machine code and how to start it.
    pub machine: Machine,
    /// The bytes of local memory that the kernel declares. Local arguments are placed after them.
    pub local_size: u32,
    /// The bytes of private memory that one work-item needs.
    pub private_size: u32,
    /// The most work-items that a group may have.
    pub max_group_size: u32,
    /// The number of work-items in a full sub-group.
    pub sub_group_size: u32,
    /// The integer arguments that decide loop bounds, branches on ids or strides. No other may become a fact.
    pub shaping_arguments: Vec<u32>,
    /// The kernel's calls of `printf`.
    pub print: printf::Table,
    /// What it checks, if it is [`crate::Facts::checked`].
    pub checks: Option<check::Table>,
}

/// Machine code for one kind of device.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Machine {
    /// For [`crate::Target::Cpu`].
    Cpu(cpu::Kernel),
    /// For [`crate::Target::Gen`].
    Gen(intel::Kernel),
    /// For [`crate::Target::Nvidia`].
    Nvidia(nvidia::Kernel),
}
