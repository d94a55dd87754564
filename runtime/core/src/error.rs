//! OpenCL's error codes.

use opencl_sys as cl;

/// The result of a call.
pub type Result<T = (), E = Error> = std::result::Result<T, E>;

macro_rules! errors {
    ($($name:ident = $code:ident, $meaning:literal;)*) => {
        /// Why a call or a command failed. Each has the number of the OpenCL error of the same name.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr, thiserror::Error)]
        #[repr(i32)]
        pub enum Error {
            $(#[doc = $meaning] #[error($meaning)] $name = cl::$code,)*
        }
    };
}

errors! {
    DeviceNotFound = CL_DEVICE_NOT_FOUND, "no device of that type is offered";
    CompilerNotAvailable = CL_COMPILER_NOT_AVAILABLE, "the compiler is not installed beside the driver";
    MemObjectAllocationFailure = CL_MEM_OBJECT_ALLOCATION_FAILURE, "the device has no room for a memory object";
    OutOfResources = CL_OUT_OF_RESOURCES, "the device lacks the resources for a command, or failed while it ran one";
    OutOfHostMemory = CL_OUT_OF_HOST_MEMORY, "the host has no memory, threads or descriptors left";
    ProfilingInfoNotAvailable = CL_PROFILING_INFO_NOT_AVAILABLE, "the event has no times";
    MemCopyOverlap = CL_MEM_COPY_OVERLAP, "the source and the destination overlap";
    ImageFormatMismatch = CL_IMAGE_FORMAT_MISMATCH, "the images have different formats";
    ImageFormatNotSupported = CL_IMAGE_FORMAT_NOT_SUPPORTED, "the device does not have this image format";
    BuildProgramFailure = CL_BUILD_PROGRAM_FAILURE, "the program does not build";
    MisalignedSubBufferOffset = CL_MISALIGNED_SUB_BUFFER_OFFSET, "the sub-buffer's offset is not aligned";
    WaitListFailed = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "a command that this one waits for has failed";
    CompileProgramFailure = CL_COMPILE_PROGRAM_FAILURE, "the program does not compile";
    LinkProgramFailure = CL_LINK_PROGRAM_FAILURE, "the programs do not link";
    KernelArgInfoNotAvailable = CL_KERNEL_ARG_INFO_NOT_AVAILABLE, "the program has no information on its arguments";
    InvalidValue = CL_INVALID_VALUE, "an argument is out of range";
    InvalidDeviceType = CL_INVALID_DEVICE_TYPE, "not a device type";
    InvalidPlatform = CL_INVALID_PLATFORM, "not this platform";
    InvalidDevice = CL_INVALID_DEVICE, "not a device, or not one of this object's";
    InvalidContext = CL_INVALID_CONTEXT, "not a context, or the objects are of different contexts";
    InvalidQueueProperties = CL_INVALID_QUEUE_PROPERTIES, "the device does not have these queue properties";
    InvalidCommandQueue = CL_INVALID_COMMAND_QUEUE, "not a command queue";
    InvalidHostPtr = CL_INVALID_HOST_PTR, "the host pointer and the flags disagree";
    InvalidMemObject = CL_INVALID_MEM_OBJECT, "not a memory object of the right kind";
    InvalidImageFormatDescriptor = CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "not an image format";
    InvalidImageSize = CL_INVALID_IMAGE_SIZE, "the image is too large for the device";
    InvalidSampler = CL_INVALID_SAMPLER, "not a sampler";
    InvalidBinary = CL_INVALID_BINARY, "not a program binary for this device";
    InvalidBuildOptions = CL_INVALID_BUILD_OPTIONS, "the build options are wrong";
    InvalidProgram = CL_INVALID_PROGRAM, "not a program";
    InvalidProgramExecutable = CL_INVALID_PROGRAM_EXECUTABLE, "the program is not built for this device";
    InvalidKernelName = CL_INVALID_KERNEL_NAME, "the program has no kernel of this name";
    InvalidKernelDefinition = CL_INVALID_KERNEL_DEFINITION, "the kernel's parameters differ between devices";
    InvalidKernel = CL_INVALID_KERNEL, "not a kernel";
    InvalidArgIndex = CL_INVALID_ARG_INDEX, "the kernel has no such parameter";
    InvalidArgValue = CL_INVALID_ARG_VALUE, "the parameter does not take this value";
    InvalidArgSize = CL_INVALID_ARG_SIZE, "the parameter has another size";
    InvalidKernelArgs = CL_INVALID_KERNEL_ARGS, "an argument is not set";
    InvalidWorkDimension = CL_INVALID_WORK_DIMENSION, "a range has one to three dimensions";
    InvalidWorkGroupSize = CL_INVALID_WORK_GROUP_SIZE, "the local size does not suit the kernel or the range";
    InvalidWorkItemSize = CL_INVALID_WORK_ITEM_SIZE, "the local size is too large along one dimension";
    InvalidGlobalOffset = CL_INVALID_GLOBAL_OFFSET, "the range ends beyond the device's size_t";
    InvalidEventWaitList = CL_INVALID_EVENT_WAIT_LIST, "not a list of events";
    InvalidEvent = CL_INVALID_EVENT, "not an event";
    InvalidOperation = CL_INVALID_OPERATION, "the object or the device does not allow this";
    InvalidBufferSize = CL_INVALID_BUFFER_SIZE, "the buffer is empty or too large";
    InvalidGlobalWorkSize = CL_INVALID_GLOBAL_WORK_SIZE, "the range is too large";
    InvalidProperty = CL_INVALID_PROPERTY, "a property is unknown, repeated or has a wrong value";
    InvalidImageDescriptor = CL_INVALID_IMAGE_DESCRIPTOR, "the image's description is inconsistent";
    InvalidCompilerOptions = CL_INVALID_COMPILER_OPTIONS, "the compile options are wrong";
    InvalidLinkerOptions = CL_INVALID_LINKER_OPTIONS, "the link options are wrong";
    InvalidDevicePartitionCount = CL_INVALID_DEVICE_PARTITION_COUNT, "the device cannot be divided so";
    DevicePartitionFailed = CL_DEVICE_PARTITION_FAILED, "the device is too small to divide so";
    InvalidPipeSize = CL_INVALID_PIPE_SIZE, "the pipe has no packets, or they are empty or too large";
    InvalidDeviceQueue = CL_INVALID_DEVICE_QUEUE, "not a queue on a device";
    InvalidSpecId = CL_INVALID_SPEC_ID, "the program has no such specialisation constant";
}

/// Gives `error` unless `condition` holds.
pub fn ensure(condition: bool, error: Error) -> Result {
    condition.ok_or(error)
}
