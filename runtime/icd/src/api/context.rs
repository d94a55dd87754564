//! Contexts.

use std::ffi::{CString, c_char, c_void};
use std::ptr;
use std::sync::Arc;

use cruller_runtime::{Context, Error, Listener, Processor, Result, ensure};
use opencl_sys as cl;

use super::device;
use crate::c::{Answer, Callback, Notify, Properties, Ref, Reply, handle, references};
use crate::platform::PLATFORM;

type ErrorCallback = Callback<unsafe extern "C" fn(*const c_char, *const c_void, usize, *mut c_void)>;

pub fn create(
    properties: Properties<isize>,
    devices: Vec<Arc<Processor>>,
    notify: Option<ErrorCallback>,
) -> Result<Arc<Context>> {
    check(&properties)?;
    ensure(!devices.is_empty(), Error::InvalidValue)?;
    Ok(Context::new(&devices, properties.0, notify.map(listener)))
}

pub fn create_from_type(
    properties: Properties<isize>,
    types: cl::cl_device_type,
    notify: Option<ErrorCallback>,
) -> Result<Arc<Context>> {
    check(&properties)?;
    let devices = device::of_type(types)?;
    ensure(!devices.is_empty(), Error::DeviceNotFound)?;
    create(properties, devices, notify)
}

fn check(properties: &Properties<isize>) -> Result {
    properties.pairs(Error::InvalidProperty)?.iter().try_for_each(|&[name, value]| match name {
        cl::CL_CONTEXT_PLATFORM => ensure(value as usize == handle(&PLATFORM).addr(), Error::InvalidPlatform),
        cl::CL_CONTEXT_INTEROP_USER_SYNC => ensure(matches!(value, 0 | 1), Error::InvalidProperty),
        _ => Err(Error::InvalidProperty),
    })
}

fn listener(notify: ErrorCallback) -> Listener {
    Box::new(move |message| {
        let message = CString::new(message.replace('\0', " ")).expect("it has no zeros left");
        // SAFETY: the application gave the function for this purpose.
        unsafe { (notify.function)(message.as_ptr(), ptr::null(), 0, notify.data()) }
    })
}

pub fn info(context: Ref<Context>, name: u32, reply: Reply) -> Result {
    reply.send(match name {
        cl::CL_CONTEXT_REFERENCE_COUNT => Answer::uint(references(&context)),
        cl::CL_CONTEXT_NUM_DEVICES => Answer::uint(context.processors.len() as u32),
        cl::CL_CONTEXT_DEVICES => Answer::objects(&context.processors),
        cl::CL_CONTEXT_PROPERTIES => Answer::list(&context.properties),
        _ => return Err(Error::InvalidValue),
    })
}

pub fn on_destruction(context: Ref<Context>, notify: Notify) -> Result {
    context.destructors.push(notify.with(handle(&context)));
    Ok(())
}
