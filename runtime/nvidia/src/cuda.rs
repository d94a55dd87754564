//! Calls of `libcuda`, and ownership of what they make.

use std::ptr;

use cruller_runtime::{Error, Result, settings};
use cudarc::driver::sys::{self, CUcontext, CUdevice, CUevent, CUevent_flags, CUresult, CUstream, CUstream_flags};

use crate::wait::Signals;

/// The first version of the driver API that takes the compiler's PTX.
const MIN_VERSION: i32 = 11080;

/// Calls a function of the driver API, and gives OpenCL's error if it fails. The call is `unsafe`.
macro_rules! cu {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::cuda::check(stringify!($function), cudarc::driver::sys::$function($($argument),*))
    };
}

/// Calls a function whose first parameter receives its product, and gives that. The call is `unsafe`.
macro_rules! cu_get {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        let mut product = std::mem::MaybeUninit::uninit();
        cu!($function(product.as_mut_ptr(), $($argument),*)).map(|()| product.assume_init())
    }};
}

pub fn check(call: &str, result: CUresult) -> Result {
    let error = match result {
        CUresult::CUDA_SUCCESS => return Ok(()),
        CUresult::CUDA_ERROR_OUT_OF_MEMORY => Error::MemObjectAllocationFailure,
        _ => Error::OutOfResources,
    };
    settings::log(format_args!("{call} failed with CUDA's error {}", result as u32));
    Err(error)
}

/// Starts the driver, if there is one that is recent enough.
pub fn devices() -> Result<Vec<CUdevice>, String> {
    // cudarc would search for dozens of names, and panic if none were there.
    // SAFETY: NVIDIA's library may be loaded at any time, and the calls only write their products.
    unsafe {
        let _library =
            libloading::Library::new("libcuda.so.1").map_err(|_| "NVIDIA's libcuda.so.1 is not installed")?;
        match sys::cuInit(0) {
            CUresult::CUDA_SUCCESS => {}
            CUresult::CUDA_ERROR_NO_DEVICE => return Err("NVIDIA's driver shows no GPU".into()),
            error => return Err(format!("NVIDIA's driver does not start: CUDA's error {}", error as u32)),
        }
        if cu_get!(cuDriverGetVersion()).is_ok_and(|version| version < MIN_VERSION) {
            return Err("NVIDIA's driver is older than version 520".into());
        }
        let list = || (0..cu_get!(cuDeviceGetCount())?).map(|ordinal| cu_get!(cuDeviceGet(ordinal))).collect();
        Result::map_err(list(), |_: Error| "NVIDIA's driver cannot list its GPUs".into())
    }
}

/// A device's primary context, which other users of CUDA in the process share. It is never released.
#[derive(Clone, Copy)]
pub struct Context {
    raw: CUcontext,
    pub device: CUdevice,
    pub signals: &'static Signals,
}

// SAFETY: any number of threads may use a context at once.
unsafe impl Send for Context {}
// SAFETY: as above.
unsafe impl Sync for Context {}

/// While this lives, the thread's calls go to a context. Then the application gets its own back.
pub struct Current(Context);

impl Context {
    pub fn primary(device: CUdevice) -> Result<Self> {
        // SAFETY: the first call only writes its product, and the context is current between the push and the pop.
        unsafe {
            let raw = cu_get!(cuDevicePrimaryCtxRetain(device))?;
            cu!(cuCtxPushCurrent_v2(raw))?;
            let signals = Signals::new();
            sys::cuCtxPopCurrent_v2(ptr::null_mut());
            Ok(Self { raw, device, signals: Box::leak(Box::new(signals?)) })
        }
    }

    pub fn enter(self) -> Result<Current> {
        // SAFETY: the context lives.
        unsafe { cu!(cuCtxPushCurrent_v2(self.raw)) }.map(|()| Current(self))
    }
}

impl Drop for Current {
    fn drop(&mut self) {
        // SAFETY: this pops what `enter` pushed.
        unsafe { sys::cuCtxPopCurrent_v2(ptr::null_mut()) };
    }
}

impl Current {
    pub fn context(&self) -> Context {
        self.0
    }

    /// Takes charge of an object of this context.
    ///
    /// # Safety
    ///
    /// `destroy` must be the function that ends it, and nothing else may end it.
    pub unsafe fn own<T: Copy>(&self, raw: T, destroy: unsafe fn(T) -> CUresult) -> Owned<T> {
        Owned { context: self.0, raw, destroy }
    }

    /// A stream that does not wait for the application's default one.
    pub fn stream(&self) -> Result<Stream> {
        let flags = CUstream_flags::CU_STREAM_NON_BLOCKING as u32;
        // SAFETY: the stream is new.
        unsafe { Ok(self.own(cu_get!(cuStreamCreate(flags))?, sys::cuStreamDestroy_v2)) }
    }

    /// An event that is reached when the stream has done all that it was given so far.
    pub fn event_after(&self, stream: &Stream) -> Result<Event> {
        // SAFETY: the event is new, and the stream lives.
        unsafe {
            let event =
                self.own(cu_get!(cuEventCreate(CUevent_flags::CU_EVENT_DEFAULT as u32))?, sys::cuEventDestroy_v2);
            cu!(cuEventRecord(event.raw, stream.raw)).map(|()| event)
        }
    }
}

/// An object of a context, which ends when this is dropped.
pub struct Owned<T: Copy> {
    context: Context,
    raw: T,
    destroy: unsafe fn(T) -> CUresult,
}

pub type Stream = Owned<CUstream>;
pub type Event = Owned<CUevent>;

// SAFETY: CUDA's objects belong to no thread, and its calls lock what they must.
unsafe impl<T: Copy> Send for Owned<T> {}
// SAFETY: as above.
unsafe impl<T: Copy> Sync for Owned<T> {}

impl<T: Copy> Owned<T> {
    pub fn raw(&self) -> T {
        self.raw
    }

    pub fn enter(&self) -> Result<Current> {
        self.context.enter()
    }
}

impl<T: Copy> Drop for Owned<T> {
    fn drop(&mut self) {
        // A context that cannot be entered has taken its objects with it.
        if let Ok(_current) = self.context.enter() {
            // SAFETY: by the contract of `own`.
            unsafe { (self.destroy)(self.raw) };
        }
    }
}

impl Event {
    /// The nanoseconds from this event to a later one. Both must have been reached.
    pub fn until(&self, later: &Self) -> Result<u64> {
        // SAFETY: the events live.
        let milliseconds = unsafe { cu_get!(cuEventElapsedTime(self.raw, later.raw)) }?;
        Ok((f64::from(milliseconds) * 1e6) as u64)
    }
}
