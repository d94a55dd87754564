//! From PTX to a loaded module.
//!
//! `cuModuleLoadData` would take PTX too, but it holds the context's lock while it assembles, so that neither launches
//! nor other modules get on. The linker holds none, and gives the machine code for the cache.

use std::ffi::{CStr, CString, c_void};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{OnceLock, RwLock};
use std::{process, ptr, slice};

use cruller_runtime::{Error, Result, compiler, settings};
use cudarc::driver::sys::CUjit_option::*;
use cudarc::driver::sys::{self, CUjitInputType, CUmodule};
use serde_bytes::ByteBuf;

use crate::cuda::{Current, Owned};
use crate::describe;

/// The bytes of the assembler's complaints that are kept.
const LOG_SIZE: usize = 4096;

/// The assembler's highest level of optimisation, which is its default.
const MAX_LEVEL: u32 = 4;

/// Held for reading by each thread that is in the assembler.
static BUSY: RwLock<()> = RwLock::new(());
static EXITING: AtomicBool = AtomicBool::new(false);
/// The process that [`before_exit`] is for. A forked child has none of its threads.
static OWNER: OnceLock<u32> = OnceLock::new();

/// Loads a module from the cache, or else assembles it at a level of optimisation.
pub fn load(current: &Current, ptx: &str, level: Option<u32>) -> Result<Owned<CUmodule>> {
    let _busy = BUSY.read();
    if EXITING.load(Ordering::Relaxed) {
        return Err(Error::OutOfResources);
    }
    let module = machine_code(current, ptx, level.unwrap_or(MAX_LEVEL).min(MAX_LEVEL)).and_then(|code| {
        // SAFETY: the bytes are a whole product of the linker's, and the module is new.
        unsafe { Ok(current.own(cu_get!(cuModuleLoadData(code.as_ptr().cast()))?, sys::cuModuleUnload)) }
    });
    // By now CUDA has registered its own handlers, so this one runs before them.
    OWNER.get_or_init(|| {
        // SAFETY: the handler is sound at any time, and the library is never unloaded.
        unsafe { libc::atexit(before_exit) };
        process::id()
    });
    module
}

fn machine_code(current: &Current, ptx: &str, level: u32) -> Result<ByteBuf> {
    // SAFETY: the call only writes its product.
    let (version, capability) =
        (unsafe { cu_get!(cuDriverGetVersion()) }?, describe::capability(current.context().device)?);
    let question = format!("CUDA {version} for {capability:?} at level {level}\n{ptx}");
    compiler::recall(&question)
        .map_or_else(|| assemble(current, ptx, level).inspect(|code| compiler::remember(&question, code)), Ok)
}

/// Only the program's own inline PTX should be refused, so the user is always told why.
fn assemble(current: &Current, ptx: &str, level: u32) -> Result<ByteBuf> {
    let (ptx, mut log) = (CString::new(ptx).map_err(|_| Error::InvalidBinary)?, [0_u8; LOG_SIZE]);
    link(current, &ptx, level, &mut log).map_err(|error| {
        match CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy() {
            complaint if complaint.is_empty() => error,
            complaint => {
                settings::report(format_args!("NVIDIA's assembler refuses the kernel: {complaint}"));
                Error::InvalidProgramExecutable
            }
        }
    })
}

fn link(current: &Current, ptx: &CStr, level: u32, log: &mut [u8]) -> Result<ByteBuf> {
    let mut options = [
        CU_JIT_ERROR_LOG_BUFFER,
        CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
        CU_JIT_GENERATE_LINE_INFO,
        CU_JIT_OPTIMIZATION_LEVEL,
    ];
    let number = ptr::without_provenance_mut::<c_void>;
    let mut values = [log.as_mut_ptr().cast(), number(log.len()), number(1), number(level as usize)];
    let (kind, text, size) = (CUjitInputType::CU_JIT_INPUT_PTX, ptx.as_ptr().cast_mut().cast(), ptx.count_bytes() + 1);
    let (mut code, mut code_size) = (ptr::null_mut(), 0);
    // SAFETY: the options and the log outlive the linker, which only reads the text and owns the code that it gives.
    unsafe {
        let mut state = ptr::null_mut();
        cu!(cuLinkCreate_v2(options.len() as u32, options.as_mut_ptr(), values.as_mut_ptr(), &raw mut state))?;
        let _linker = current.own(state, sys::cuLinkDestroy);
        cu!(cuLinkAddData_v2(state, kind, text, size, c"kernel".as_ptr(), 0, ptr::null_mut(), ptr::null_mut()))?;
        cu!(cuLinkComplete(state, &raw mut code, &raw mut code_size))?;
        Ok(slice::from_raw_parts(code.cast::<u8>(), code_size).to_vec().into())
    }
}

/// Variants are assembled in the background, and CUDA must not be torn down under such a thread.
extern "C" fn before_exit() {
    if OWNER.get() == Some(&process::id()) {
        EXITING.store(true, Ordering::Relaxed);
        drop(BUSY.write());
    }
}
