//! Queries about kernels.

use std::sync::Arc;

use cruller_program::{Access, Machine, ParameterKind};
use cruller_runtime::{Error, Kernel, Processor, Result, ensure};
use opencl_sys as cl;

use super::kernel;
use crate::c::{Answer, Bytes, Ref, Reply, references};

pub fn info(kernel: Ref<Kernel>, name: u32, reply: Reply) -> Result {
    reply.send(match name {
        cl::CL_KERNEL_FUNCTION_NAME => Answer::text(&kernel.signature().name),
        cl::CL_KERNEL_NUM_ARGS => Answer::uint(kernel.signature().parameters.len() as u32),
        cl::CL_KERNEL_ATTRIBUTES => Answer::text(&kernel.signature().attributes),
        cl::CL_KERNEL_REFERENCE_COUNT => Answer::uint(references(&kernel)),
        cl::CL_KERNEL_CONTEXT => Answer::object(&kernel.program.context),
        cl::CL_KERNEL_PROGRAM => Answer::object(&kernel.program),
        _ => return Err(Error::InvalidValue),
    })
}

pub fn parameter(kernel: Ref<Kernel>, index: u32, name: u32, reply: Reply) -> Result {
    let parameter = kernel::parameter(&kernel, index)?;
    ensure(kernel.program.describes_parameters(), Error::KernelArgInfoNotAvailable)?;
    let qualifiers = [
        (parameter.is_const, cl::CL_KERNEL_ARG_TYPE_CONST),
        (parameter.is_restrict, cl::CL_KERNEL_ARG_TYPE_RESTRICT),
        (parameter.is_volatile, cl::CL_KERNEL_ARG_TYPE_VOLATILE),
        (matches!(parameter.kind, ParameterKind::Pipe(_)), cl::CL_KERNEL_ARG_TYPE_PIPE),
    ];
    reply.send(match name {
        cl::CL_KERNEL_ARG_NAME => Answer::text(&parameter.name),
        cl::CL_KERNEL_ARG_TYPE_NAME => Answer::text(&parameter.type_name),
        cl::CL_KERNEL_ARG_TYPE_QUALIFIER => {
            Answer::ulong(qualifiers.into_iter().filter_map(|(present, bit)| present.then_some(u64::from(bit))).sum())
        }
        cl::CL_KERNEL_ARG_ADDRESS_QUALIFIER => Answer::uint(match parameter.kind {
            ParameterKind::Global | ParameterKind::Image(..) | ParameterKind::Pipe(_) => {
                cl::CL_KERNEL_ARG_ADDRESS_GLOBAL
            }
            ParameterKind::Constant => cl::CL_KERNEL_ARG_ADDRESS_CONSTANT,
            ParameterKind::Local { .. } => cl::CL_KERNEL_ARG_ADDRESS_LOCAL,
            ParameterKind::Value | ParameterKind::Sampler | ParameterKind::Queue => cl::CL_KERNEL_ARG_ADDRESS_PRIVATE,
        }),
        cl::CL_KERNEL_ARG_ACCESS_QUALIFIER => Answer::uint(match parameter.kind {
            ParameterKind::Image(_, Access::Read) | ParameterKind::Pipe(Access::Read) => {
                cl::CL_KERNEL_ARG_ACCESS_READ_ONLY
            }
            ParameterKind::Image(_, Access::Write) | ParameterKind::Pipe(Access::Write) => {
                cl::CL_KERNEL_ARG_ACCESS_WRITE_ONLY
            }
            ParameterKind::Image(_, Access::ReadWrite) => cl::CL_KERNEL_ARG_ACCESS_READ_WRITE,
            _ => cl::CL_KERNEL_ARG_ACCESS_NONE,
        }),
        _ => return Err(Error::InvalidValue),
    })
}

/// The device may be left out for a program that has only one.
fn device_or_only(kernel: &Kernel, device: Option<Ref<Processor>>) -> Result<Arc<Processor>> {
    match (device.as_deref(), &kernel.program.processors[..]) {
        (Some(device), _) | (None, [device]) => Ok(device.clone()),
        _ => Err(Error::InvalidDevice),
    }
}

pub fn groups(kernel: Ref<Kernel>, device: Option<Ref<Processor>>, name: u32, reply: Reply) -> Result {
    let device = device_or_only(&kernel, device)?;
    let code = kernel.code(&device)?;
    reply.send(match name {
        cl::CL_KERNEL_WORK_GROUP_SIZE => Answer::size(kernel.max_group_size(&device)? as usize),
        cl::CL_KERNEL_COMPILE_WORK_GROUP_SIZE => {
            Answer::list(&kernel.signature().required_local_size.unwrap_or_default().map(|size| size as usize))
        }
        cl::CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => Answer::size(code.sub_group_size as usize),
        cl::CL_KERNEL_LOCAL_MEM_SIZE => Answer::ulong(kernel.local_memory_size(&device)?),
        cl::CL_KERNEL_PRIVATE_MEM_SIZE => Answer::ulong(code.private_size.into()),
        cl::CL_KERNEL_SPILL_MEM_SIZE_INTEL => Answer::ulong(match &code.machine {
            Machine::Cpu(kernel) => kernel.item_size.saturating_sub(code.private_size.into()),
            Machine::Gen(kernel) => kernel.scratch_size.into(),
            Machine::Nvidia(_) => return Err(Error::InvalidValue),
        }),
        _ => return Err(Error::InvalidValue),
    })
}

pub fn sub_groups(
    kernel: Ref<Kernel>,
    device: Option<Ref<Processor>>,
    name: u32,
    input: Bytes,
    reply: Reply,
) -> Result {
    let device = device_or_only(&kernel, device)?;
    let (lanes, max_group_size) =
        (kernel.code(&device)?.sub_group_size as usize, kernel.max_group_size(&device)? as usize);
    let group_size = || {
        let sizes = input.get().ok_or(Error::InvalidValue)?;
        dimensions(sizes.len())?;
        Ok(sizes.chunks(size_of::<usize>()).map(bytemuck::pod_read_unaligned).fold(1, usize::saturating_mul))
    };
    let answer = match name {
        cl::CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE => Answer::size(group_size().map(|_| lanes)?),
        cl::CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE => Answer::size(group_size()?.div_ceil(lanes)),
        cl::CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT => {
            let count: usize = input.value().ok_or(Error::InvalidValue)?;
            let size = match kernel.signature().required_local_size {
                Some(required) => required.map(|size| size as usize),
                None => [count.saturating_mul(lanes), 1, 1],
            };
            let items: usize = size.iter().product();
            let is_possible = (1..=max_group_size).contains(&items) && items.div_ceil(lanes) == count;
            Answer::list(&if is_possible { size } else { [0; 3] }[..dimensions(reply.capacity).unwrap_or(3)])
        }
        cl::CL_KERNEL_MAX_NUM_SUB_GROUPS => Answer::size(max_group_size.div_ceil(lanes)),
        cl::CL_KERNEL_COMPILE_NUM_SUB_GROUPS => Answer::size(0),
        cl::CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL => {
            Answer::size(kernel.signature().required_sub_group_size.unwrap_or(0) as usize)
        }
        _ => return Err(Error::InvalidValue),
    };
    reply.send(answer)
}

/// The number of dimensions of a local size of so many bytes.
fn dimensions(bytes: usize) -> Result<usize> {
    let count = bytes / size_of::<usize>();
    ensure(bytes.is_multiple_of(size_of::<usize>()) && (1..=3).contains(&count), Error::InvalidValue).map(|()| count)
}
