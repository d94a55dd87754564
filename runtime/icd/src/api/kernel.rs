//! Making kernels and setting their arguments.

use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

use cruller_program::{Access, Parameter, ParameterKind};
use cruller_runtime::device::Svm;
use cruller_runtime::{Argument, Error, Kernel, MemoryObject, Program, Queue, Result, Sampler, ensure};
use opencl_sys as cl;

use super::features;
use crate::c::{Bytes, FromC, Object, OutList, Ref, give};

pub fn create(program: Ref<Program>, name: Option<String>) -> Result<Arc<Kernel>> {
    program.finish_loading();
    let kernel = Kernel::new(&program, &name.ok_or(Error::InvalidValue)?)?;
    kernel.generate().map(|()| kernel)
}

/// Programs that make all their kernels seldom run them all, so these get their code when it is first needed.
pub fn create_all(program: Ref<Program>, out: OutList<cl::cl_kernel>) -> Result {
    program.finish_loading();
    let kernels =
        program.signatures()?.iter().map(|kernel| Kernel::new(&program, &kernel.name)).collect::<Result<Vec<_>>>()?;
    out.ensure_room(kernels.len())?;
    out.fill(kernels.into_iter().map(give));
    Ok(())
}

pub fn duplicate(kernel: Ref<Kernel>) -> Result<Arc<Kernel>> {
    Ok(kernel.duplicate())
}

pub fn parameter(kernel: &Kernel, index: u32) -> Result<&Parameter> {
    kernel.signature().parameters.get(index as usize).ok_or(Error::InvalidArgIndex)
}

pub fn set_argument(kernel: Ref<Kernel>, index: u32, value: Bytes) -> Result {
    let parameter = parameter(&kernel, index)?;
    let own = |object: Ref<MemoryObject>| {
        ensure(Arc::ptr_eq(&object.context, &kernel.program.context), Error::InvalidMemObject)?;
        Ok(Argument::Object(Arc::downgrade(&object)))
    };
    let argument = match parameter.kind {
        ParameterKind::Value => {
            ensure(!value.is_null(), Error::InvalidArgValue)?;
            ensure(value.size == parameter.size as usize, Error::InvalidArgSize)?;
            Argument::Bytes(value.get().unwrap_or_default().into())
        }
        ParameterKind::Local { .. } => {
            ensure(value.is_null(), Error::InvalidArgValue)?;
            ensure(value.size > 0 || features::VERSION >= (3, 1), Error::InvalidArgSize)?;
            Argument::Local(value.size)
        }
        ParameterKind::Global | ParameterKind::Constant => match object::<MemoryObject>(&value)? {
            Some(buffer) if !buffer.is_buffer() => return Err(Error::InvalidMemObject),
            Some(buffer) => own(buffer)?,
            None => Argument::Pointer(0),
        },
        ParameterKind::Image(kind, access) => {
            ensure(!value.is_null(), Error::InvalidArgValue)?;
            let image = object::<MemoryObject>(&value)?
                .filter(|object| object.image.is_some())
                .ok_or(Error::InvalidMemObject)?;
            let forbidding = match access {
                Access::Read => cl::CL_MEM_WRITE_ONLY,
                Access::Write => cl::CL_MEM_READ_ONLY,
                Access::ReadWrite => cl::CL_MEM_READ_ONLY | cl::CL_MEM_WRITE_ONLY,
            };
            ensure(
                !image.has(forbidding) && image.image.is_some_and(|layout| layout.kind == kind),
                Error::InvalidArgValue,
            )?;
            own(image)?
        }
        ParameterKind::Pipe(_) => {
            ensure(!value.is_null(), Error::InvalidArgValue)?;
            own(object::<MemoryObject>(&value)?
                .filter(|object| object.pipe.is_some())
                .ok_or(Error::InvalidMemObject)?)?
        }
        ParameterKind::Queue => {
            ensure(value.size == size_of::<cl::cl_command_queue>(), Error::InvalidArgSize)?;
            let queue = object::<Queue>(&value).ok().flatten();
            let queue = queue.filter(|queue| Arc::ptr_eq(&queue.context, &kernel.program.context));
            Argument::Queue(queue.and_then(|queue| queue.on_device()).ok_or(Error::InvalidDeviceQueue)?)
        }
        ParameterKind::Sampler => {
            Argument::Bytes(object::<Sampler>(&value)?.ok_or(Error::InvalidSampler)?.bits().to_le_bytes()[..].into())
        }
    };
    kernel.set_argument(index as usize, argument);
    Ok(())
}

/// The object whose handle an argument holds, unless the argument or the handle is null.
fn object<T: Object>(value: &Bytes) -> Result<Option<Ref<T>>> {
    ensure(value.size == size_of::<*mut c_void>(), Error::InvalidArgSize)?;
    // SAFETY: the parameter takes a handle.
    unsafe { FromC::from_c(ptr::with_exposed_provenance_mut::<c_void>(value.value().unwrap_or(0))) }
}

fn best_svm(kernel: &Kernel) -> Svm {
    kernel.program.context.processors.iter().map(|processor| processor.info().svm).max().unwrap_or(Svm::None)
}

pub fn set_pointer(kernel: Ref<Kernel>, index: u32, pointer: *const c_void) -> Result {
    ensure(best_svm(&kernel) > Svm::None, Error::InvalidOperation)?;
    ensure(
        matches!(parameter(&kernel, index)?.kind, ParameterKind::Global | ParameterKind::Constant),
        Error::InvalidArgValue,
    )?;
    kernel.set_argument(index as usize, Argument::Pointer(pointer.expose_provenance()));
    Ok(())
}

/// Any hint of indirect access makes all of the context's shared memory reachable.
pub fn set_execution_info(kernel: Ref<Kernel>, name: u32, value: Bytes) -> Result {
    ensure(best_svm(&kernel) > Svm::None, Error::InvalidOperation)?;
    let flag = || value.value::<cl::cl_bool>().map(|flag| flag != cl::CL_FALSE).ok_or(Error::InvalidValue);
    let indirect = match name {
        cl::CL_KERNEL_EXEC_INFO_SVM_PTRS | cl::CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL => {
            let is_list = value.size.is_multiple_of(size_of::<*mut c_void>()) && (value.size == 0 || !value.is_null());
            ensure(is_list, Error::InvalidValue).map(|()| value.size > 0)?
        }
        cl::CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM => {
            ensure(!flag()? || best_svm(&kernel) == Svm::System, Error::InvalidOperation).and_then(|()| flag())?
        }
        cl::CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL..=cl::CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL => {
            flag()?
        }
        _ => return Err(Error::InvalidValue),
    };
    if indirect {
        kernel.allow_indirect_access();
    }
    Ok(())
}
