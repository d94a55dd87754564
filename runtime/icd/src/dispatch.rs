//! The table of entry points that the ICD loader calls through, and the three symbols that it finds the table by.

use std::ffi::{c_char, c_void};

use cruller_runtime::{Context, Event, Kernel, MemoryObject, Processor, Program, Queue, Result, Sampler};
use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::{self as cl, cl_int, cl_platform_id, cl_uint};

use crate::api::memory::{READ, WRITE};
use crate::api::{
    absent, buffer, buffer_commands, context, device, device_info, device_queue, event, external, image,
    image_commands, kernel, kernel_info, launch, memory, pipe, platform, program, queue, sampler, svm, usm,
};
use crate::c::{Ref, entry, release, retain};
use crate::platform::Platform;

macro_rules! table {
    ($($name:ident $arguments:tt => $function:path;)* @null $($null:ident)*) => {
        cl_icd_dispatch { $($name: entry!($name $arguments => $function),)* $($null: None,)* }
    };
}

/// What the first word of each object points to.
pub static DISPATCH: cl_icd_dispatch = table! {
    clGetPlatformIDs(capacity list count) => platform::ids;
    clGetPlatformInfo(platform, name, size value used) => platform::info;
    clGetExtensionFunctionAddress(name) => extension;
    clGetExtensionFunctionAddressForPlatform(platform, name) => extension_for;
    clUnloadCompiler() => platform::unload_compiler;
    clUnloadPlatformCompiler(platform) => platform::unload_compiler_of;

    clGetDeviceIDs(platform, kind, capacity list count) => device::ids;
    clGetDeviceInfo(device, name, size value used) => device_info::info;
    clCreateSubDevices(device, properties, capacity list count) => device::partition;
    clRetainDevice(device) => device::retain;
    clReleaseDevice(device) => device::release;
    clRetainDeviceEXT(device) => device::retain;
    clReleaseDeviceEXT(device) => device::release;
    clGetDeviceAndHostTimer(device, device_time, host_time) => device::both_timers;
    clGetHostTimer(device, host_time) => device::host_timer;

    clCreateContext(properties, count devices, notify data; error) => context::create;
    clCreateContextFromType(properties, kind, notify data; error) => context::create_from_type;
    clRetainContext(context) => retain::<Context>;
    clReleaseContext(context) => release::<Context>;
    clGetContextInfo(context, name, size value used) => context::info;
    clSetContextDestructorCallback(context, notify data) => context::on_destruction;

    clCreateCommandQueue(context, device, flags; error) => queue::create;
    clCreateCommandQueueWithProperties(context, device, properties; error) => queue::create_with_properties;
    clRetainCommandQueue(queue) => retain::<Queue>;
    clReleaseCommandQueue(queue) => queue::release;
    clGetCommandQueueInfo(queue, name, size value used) => queue::info;
    clSetDefaultDeviceCommandQueue(context, device, queue) => device_queue::set_default;
    clFlush(queue) => queue::flush;
    clFinish(queue) => queue::finish;
    clEnqueueMarker(queue, event) => queue::marker_after_all;
    clEnqueueMarkerWithWaitList(queue, count after event) => queue::marker;
    clEnqueueBarrier(queue) => queue::barrier_after_all;
    clEnqueueBarrierWithWaitList(queue, count after event) => queue::barrier;
    clEnqueueWaitForEvents(queue, count after) => queue::wait_for_events;

    clCreateUserEvent(context; error) => event::create_user;
    clSetUserEventStatus(event, status) => event::end_user;
    clRetainEvent(event) => retain::<Event>;
    clReleaseEvent(event) => release::<Event>;
    clWaitForEvents(count events) => event::wait;
    clSetEventCallback(event, status, notify data) => event::on_status;
    clGetEventInfo(event, name, size value used) => event::info;
    clGetEventProfilingInfo(event, name, size value used) => event::times;

    clCreatePipe(context, flags, size, count, properties; error) => pipe::create;
    clGetPipeInfo(pipe, name, size value used) => pipe::info;
    clRetainMemObject(object) => retain::<MemoryObject>;
    clReleaseMemObject(object) => release::<MemoryObject>;
    clGetMemObjectInfo(object, name, size value used) => memory::info;
    clSetMemObjectDestructorCallback(object, notify data) => memory::on_destruction;
    clEnqueueUnmapMemObject(queue, object, pointer, count after event) => memory::unmap;
    clEnqueueMigrateMemObjects(queue, number objects, flags, count after event) => memory::migrate;

    clCreateBuffer(context, flags, size, host; error) => buffer::create;
    clCreateBufferWithProperties(context, properties, flags, size, host; error) => buffer::create_with_properties;
    clCreateSubBuffer(buffer, flags, kind, region; error) => buffer::create_part;
    clEnqueueReadBuffer(queue, buffer, blocking, offset, size, host, count after event)
        => buffer_commands::transfer::<READ>;
    clEnqueueWriteBuffer(queue, buffer, blocking, offset, size, host, count after event)
        => buffer_commands::transfer::<WRITE>;
    clEnqueueCopyBuffer(queue, from, to, from_offset, to_offset, size, count after event) => buffer_commands::copy;
    clEnqueueReadBufferRect(
        queue, buffer, blocking, origin host_origin region row slice host_row host_slice, host, count after event
    ) => buffer_commands::transfer_box::<READ>;
    clEnqueueWriteBufferRect(
        queue, buffer, blocking, origin host_origin region row slice host_row host_slice, host, count after event
    ) => buffer_commands::transfer_box::<WRITE>;
    clEnqueueCopyBufferRect(
        queue, from, to, from_origin to_origin region from_row from_slice to_row to_slice, count after event
    ) => buffer_commands::copy_box;
    clEnqueueFillBuffer(queue, buffer, pattern length, offset, size, count after event) => buffer_commands::fill;
    clEnqueueMapBuffer(queue, buffer, blocking, flags, offset, size, count after event; error) => buffer_commands::map;

    clCreateImage(context, flags, format, description, host; error) => image::create;
    clCreateImageWithProperties(context, properties, flags, format, description, host; error)
        => image::create_with_properties;
    clCreateImage2D(context, flags, format, width height row, host; error) => image::create;
    clCreateImage3D(context, flags, format, width height depth row slice, host; error) => image::create;
    clGetSupportedImageFormats(context, flags, kind, capacity list count) => image::formats;
    clGetImageInfo(image, name, size value used) => image::info;
    clEnqueueReadImage(queue, image, blocking, origin region, row slice, host, count after event)
        => image_commands::transfer::<READ>;
    clEnqueueWriteImage(queue, image, blocking, origin region, row slice, host, count after event)
        => image_commands::transfer::<WRITE>;
    clEnqueueCopyImage(queue, from, to, from_origin, to_origin, region, count after event) => image_commands::copy;
    clEnqueueCopyImageToBuffer(queue, image, buffer, origin region, offset, count after event)
        => image_commands::copy_to_buffer;
    clEnqueueCopyBufferToImage(queue, buffer, image, offset, origin region, count after event)
        => image_commands::copy_from_buffer;
    clEnqueueFillImage(queue, image, colour, origin region, count after event) => image_commands::fill;
    clEnqueueMapImage(queue, image, blocking, flags, origin region, row slice, count after event; error)
        => image_commands::map;

    clCreateSampler(context, normalised, addressing, filter; error) => sampler::create;
    clCreateSamplerWithProperties(context, properties; error) => sampler::create_with_properties;
    clRetainSampler(sampler) => retain::<Sampler>;
    clReleaseSampler(sampler) => release::<Sampler>;
    clGetSamplerInfo(sampler, name, size value used) => sampler::info;

    clSVMAlloc(context, flags, size, alignment) => svm::allocate;
    clSVMFree(context, pointer) => svm::free;
    clEnqueueSVMFree(queue, number pointers, function data, count after event) => svm::free_later;
    clEnqueueSVMMemcpy(queue, blocking, to, from, size, count after event)
        => svm::copy::<{ cl::CL_COMMAND_SVM_MEMCPY }>;
    clEnqueueSVMMemFill(queue, pointer, pattern length, size, count after event) => svm::fill;
    clEnqueueSVMMap(queue, blocking, flags, pointer, size, count after event) => svm::map;
    clEnqueueSVMUnmap(queue, pointer, count after event) => svm::unmap;
    clEnqueueSVMMigrateMem(queue, number pointers sizes, flags, count after event) => svm::migrate;

    clCreateProgramWithSource(context, count strings lengths; error) => program::create_with_source;
    clCreateProgramWithBinary(context, count devices lengths binaries statuses; error) => program::create_with_binaries;
    clCreateProgramWithBuiltInKernels(context, count devices, names; error) => program::create_with_built_in_kernels;
    clCreateProgramWithIL(context, il length; error) => program::create_with_il;
    clSetProgramSpecializationConstant(program, id, size value) => program::set_constant;
    clRetainProgram(program) => retain::<Program>;
    clReleaseProgram(program) => release::<Program>;
    clBuildProgram(program, count devices, options, notify data) => program::build;
    clCompileProgram(program, count devices, options, number headers names, notify data) => program::compile;
    clLinkProgram(context, count devices, options, number inputs, notify data; error) => program::link;
    clGetProgramInfo(program, name, size value used) => program::info;
    clGetProgramBuildInfo(program, device, name, size value used) => program::build_info;

    clCreateKernel(program, name; error) => kernel::create;
    clCreateKernelsInProgram(program, capacity list count) => kernel::create_all;
    clCloneKernel(kernel; error) => kernel::duplicate;
    clRetainKernel(kernel) => retain::<Kernel>;
    clReleaseKernel(kernel) => release::<Kernel>;
    clSetKernelArg(kernel, index, size value) => kernel::set_argument;
    clSetKernelArgSVMPointer(kernel, index, pointer) => kernel::set_pointer;
    clSetKernelExecInfo(kernel, name, size value) => kernel::set_execution_info;
    clGetKernelInfo(kernel, name, size value used) => kernel_info::info;
    clGetKernelArgInfo(kernel, index, name, size value used) => kernel_info::parameter;
    clGetKernelWorkGroupInfo(kernel, device, name, size value used) => kernel_info::groups;
    clGetKernelSubGroupInfo(kernel, device, name, length input, size value used) => kernel_info::sub_groups;
    clGetKernelSubGroupInfoKHR(kernel, device, name, length input, size value used) => kernel_info::sub_groups;
    clGetKernelSuggestedLocalWorkSize(queue, kernel, dimensions offset global, local) => launch::suggest_local_size;
    clEnqueueNDRangeKernel(queue, kernel, dimensions offset global local, count after event) => launch::range;
    clEnqueueTask(queue, kernel, count after event) => launch::task;
    clEnqueueNativeKernel(queue, function, arguments size number buffers places, count after event) => launch::native;

    clSetProgramReleaseCallback(program, a b) => absent::operation::<Program>;
    clSetCommandQueueProperty(queue, a b c) => absent::operation::<Queue>;
    clCreateSubDevicesEXT(device, a b c d) => absent::operation::<Processor>;
    clGetGLContextInfoKHR(a b c d e) => absent::sharing;
    clCreateFromGLBuffer(context, a b; error) => absent::object::<Context>;
    clCreateFromGLTexture(context, a b c d; error) => absent::object::<Context>;
    clCreateFromGLTexture2D(context, a b c d; error) => absent::object::<Context>;
    clCreateFromGLTexture3D(context, a b c d; error) => absent::object::<Context>;
    clCreateFromGLRenderbuffer(context, a b; error) => absent::object::<Context>;
    clCreateEventFromGLsyncKHR(context, a; error) => absent::object::<Context>;
    clGetGLObjectInfo(a b c) => absent::sharing;
    clGetGLTextureInfo(a b c d e) => absent::sharing;
    clEnqueueAcquireGLObjects(a b c d e f) => absent::sharing;
    clEnqueueReleaseGLObjects(a b c d e f) => absent::sharing;
    clCreateFromEGLImageKHR(context, a b c d; error) => absent::object::<Context>;
    clCreateEventFromEGLSyncKHR(context, a b; error) => absent::object::<Context>;
    clEnqueueAcquireEGLObjectsKHR(a b c d e f) => absent::sharing;
    clEnqueueReleaseEGLObjectsKHR(a b c d e f) => absent::sharing;

    // Loaders have these only on Windows.
    @null clGetDeviceIDsFromD3D10KHR clCreateFromD3D10BufferKHR clCreateFromD3D10Texture2DKHR
    clCreateFromD3D10Texture3DKHR clEnqueueAcquireD3D10ObjectsKHR clEnqueueReleaseD3D10ObjectsKHR
    clGetDeviceIDsFromD3D11KHR clCreateFromD3D11BufferKHR clCreateFromD3D11Texture2DKHR clCreateFromD3D11Texture3DKHR
    clEnqueueAcquireD3D11ObjectsKHR clEnqueueReleaseD3D11ObjectsKHR clCreateFromDX9MediaSurfaceKHR
    clGetDeviceIDsFromDX9MediaAdapterKHR clEnqueueAcquireDX9MediaSurfacesKHR clEnqueueReleaseDX9MediaSurfacesKHR
};

/// `clGetExtensionFunctionAddress`.
fn extension(name: Option<String>) -> Result<*mut c_void> {
    use external::ExportFunction;
    use opencl_sys::*;

    macro_rules! find {
        ($($name:ident = $known:ident;)* @new $($new:ident: $type:ident $arguments:tt => $function:path;)*) => {
            match name.as_deref().unwrap_or_default() {
                $(stringify!($name) => DISPATCH.$known.map(|function| function as *mut c_void),)*
                $(stringify!($new) => {
                    const FUNCTION: $type = entry!($new $arguments => $function);
                    FUNCTION.map(|function| function as *mut c_void)
                })*
                _ => None,
            }
        };
    }
    let address = find! {
        clIcdGetPlatformIDsKHR = clGetPlatformIDs;
        clCreateCommandQueueWithPropertiesKHR = clCreateCommandQueueWithProperties;
        clCreateProgramWithILKHR = clCreateProgramWithIL;
        clGetKernelSubGroupInfoKHR = clGetKernelSubGroupInfo;
        clGetKernelSuggestedLocalWorkSizeKHR = clGetKernelSuggestedLocalWorkSize;
        clSetKernelArgMemPointerINTEL = clSetKernelArgSVMPointer;
        @new
        clEnqueueAcquireExternalMemObjectsKHR: clEnqueueAcquireExternalMemObjectsKHR_t(
            queue, length objects, count after event
        ) => external::acquire;
        clEnqueueReleaseExternalMemObjectsKHR: clEnqueueReleaseExternalMemObjectsKHR_t(
            queue, length objects, count after event
        ) => external::release;
        clGetMemObjectFdIntel: ExportFunction(context, object, descriptor) => external::export;
        clHostMemAllocINTEL: clHostMemAllocINTEL_t(context, properties, size, alignment; error) => usm::allocate_host;
        clDeviceMemAllocINTEL: clDeviceMemAllocINTEL_t(context, device, properties, size, alignment; error)
            => usm::allocate_device;
        clSharedMemAllocINTEL: clSharedMemAllocINTEL_t(context, device, properties, size, alignment; error)
            => usm::allocate_shared;
        clMemFreeINTEL: clMemFreeINTEL_t(context, pointer) => svm::free;
        clMemBlockingFreeINTEL: clMemBlockingFreeINTEL_t(context, pointer) => usm::wait_and_free;
        clGetMemAllocInfoINTEL: clGetMemAllocInfoINTEL_t(context, pointer, name, size value used) => usm::info;
        clEnqueueMemcpyINTEL: clEnqueueMemcpyINTEL_t(queue, blocking, to, from, size, count after event)
            => svm::copy::<{ cl::CL_COMMAND_MEMCPY_INTEL }>;
        clEnqueueMemFillINTEL: clEnqueueMemFillINTEL_t(queue, pointer, pattern length, size, count after event)
            => usm::fill;
        clEnqueueMemsetINTEL: clEnqueueMemsetINTEL_t(queue, pointer, value, size, count after event) => usm::set;
        clEnqueueMigrateMemINTEL: clEnqueueMigrateMemINTEL_t(queue, pointer, size, flags, count after event)
            => usm::migrate;
        clEnqueueMemAdviseINTEL: clEnqueueMemAdviseINTEL_t(queue, pointer, size, advice, count after event)
            => usm::advise;
    };
    // Programs probe for functions, so an unknown name is no error to log.
    Ok(address.unwrap_or_default())
}

fn extension_for(_: Ref<Platform>, name: Option<String>) -> Result<*mut c_void> {
    extension(name)
}

macro_rules! export {
    ($($name:ident = $entry:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $type),*) -> $result {
            // SAFETY: the entry is in the table, and takes the same arguments.
            unsafe { DISPATCH.$entry.unwrap_unchecked()($($argument),*) }
        }
    )*};
}

export! {
    clIcdGetPlatformIDsKHR = clGetPlatformIDs(room: cl_uint, list: *mut cl_platform_id, count: *mut cl_uint) -> cl_int;
    clGetExtensionFunctionAddress = clGetExtensionFunctionAddress(name: *const c_char) -> *mut c_void;
    clGetPlatformInfo = clGetPlatformInfo(
        platform: cl_platform_id, name: cl_uint, size: usize, value: *mut c_void, used: *mut usize
    ) -> cl_int;
}
