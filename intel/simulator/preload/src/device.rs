//! An open file of the device, and which ioctl goes where.

use std::collections::BTreeMap;
use std::ffi::c_int;
use std::os::fd::{AsFd, BorrowedFd, IntoRawFd};
use std::sync::{Arc, Mutex};

use cruller_intel_hardware::Model;
use cruller_intel_hardware::i915::*;
use rustix::fs::{MemfdFlags, fstat, ftruncate, memfd_create};
use rustix::io::{Errno, Result};

use crate::context::Contexts;
use crate::execbuffer::Submission;
use crate::injection::Injector;
use crate::object::Objects;
use crate::user::{Caller, check};
use crate::{parameters, settings};

/// The memfd's length. It is sparse, and each object takes the next part of it.
const FILE_BYTES: u64 = 1 << 56;

/// What tells a file from all others: its device and its inode.
pub type Identity = (u64, u64);

static DEVICES: Mutex<BTreeMap<Identity, Arc<Mutex<Device>>>> = Mutex::new(BTreeMap::new());

pub fn identity(file: BorrowedFd) -> Result<Identity> {
    fstat(file).map(|status| (status.st_dev, status.st_ino))
}

/// Opens the device.
pub fn open() -> Result<c_int> {
    let file = memfd_create("renderD128", MemfdFlags::CLOEXEC)?;
    ftruncate(&file, FILE_BYTES)?;
    let model = Model::typical(settings().chip);
    let device = Device {
        model,
        process: std::process::id(),
        objects: Objects::default(),
        contexts: Contexts::new(model),
        injector: Injector::new(settings().inject),
        pending: Vec::new(),
    };
    DEVICES.lock().expect("a panic stops the process").insert(identity(file.as_fd())?, Arc::new(Mutex::new(device)));
    Ok(file.into_raw_fd())
}

/// The device that a descriptor is open on, if it is ours.
pub fn find(file: BorrowedFd) -> Option<Arc<Mutex<Device>>> {
    let identity = identity(file).ok()?;
    DEVICES.lock().expect("a panic stops the process").get(&identity).cloned()
}

/// What the kernel keeps for an open file.
pub struct Device {
    pub model: &'static Model,
    /// The process that opened it.
    process: u32,
    pub objects: Objects,
    pub contexts: Contexts,
    pub injector: Injector,
    /// The batches that have yet to run.
    pub pending: Vec<Submission>,
}

impl Device {
    pub fn ioctl(&mut self, caller: &Caller) -> Result<()> {
        // A forked child has a copy of this state, but shares the pages that it describes.
        if self.process != std::process::id() {
            return Err(Errno::NODEV);
        }
        self.injector.ioctl()?;
        let waits = caller.is::<GemWait>() || caller.is::<GemBusy>() || caller.is::<GemSetDomain>();
        let copies = caller.is::<GemPread>() || caller.is::<GemPwrite>();
        if waits || copies || caller.is::<GemClose>() || caller.is::<ContextDestroy>() {
            self.run_pending();
        }
        self.dispatch(caller)
    }

    fn dispatch(&mut self, caller: &Caller) -> Result<()> {
        macro_rules! serve {
            ($($type:ident($argument:pat) => $answer:expr,)*) => {
                $(if caller.is::<$type>() {
                    return caller.with_argument(|$argument: &mut $type| $answer);
                })*
            };
        }
        let Self { model, objects, contexts, injector, .. } = self;
        let bytes = |address, size| caller.bytes(address, size as usize);
        serve! {
            Version(version) => parameters::version(caller, version),
            GetParam(request) => parameters::get(model, caller, request),
            GemGetAperture(aperture) => parameters::aperture(model, aperture),
            RegRead(read) => parameters::read_register(model, read),
            GemCreate(create) => injector.allocation().and_then(|()| objects.create(caller, create)),
            GemUserptr(wrap) => injector.allocation().and_then(|()| objects.wrap(wrap)),
            GemClose(close) => objects.close(close.handle),
            GemPread(read) => objects.get(read.handle)?.read(read.offset, bytes(read.data_ptr, read.size)?),
            GemPwrite(write) => objects.get(write.handle)?.write(write.offset, bytes(write.data_ptr, write.size)?),
            GemMmap(map) => objects.get(map.handle)?.map(map),
            GemMmapOffset(map) => objects.map_offset(caller, map),
            GemSetDomain(set) => objects.get(set.handle).map(|object| object.set_domain(set.read_domains)),
            GemSetTiling(set) => objects.get(set.handle)?.set_tiling(set),
            GemGetTiling(get) => objects.get(get.handle).map(|object| object.get_tiling(get)),
            GemSetCaching(set) => objects.get(set.handle).and(check(set.caching <= caching::CACHED)),
            GemSwFinish(finish) => objects.get(finish.handle).map(drop),
            GemMadvise(advice) => objects.get(advice.handle).map(|_| advice.retained = 1),
            GemBusy(busy) => objects.get(busy.handle).map(|_| busy.busy = 0),
            GemWait(wait) => objects.get(wait.bo_handle).map(drop),
            PrimeHandleToFd(export) => objects.export(export),
            PrimeFdToHandle(import) => objects.import(import),
            ContextCreate(create) => contexts.create(create),
            ContextDestroy(destroy) => contexts.destroy(destroy.ctx_id),
            ContextGetParam(request) => contexts.get_parameter(request),
            ContextSetParam(request) => contexts.set_parameter(request),
            ResetStats(stats) => contexts.get(stats.ctx_id).map(|context| stats.batch_active = context.resets),
            VmCreate(create) => contexts.create_address_space(create),
            VmDestroy(_) => Ok(()),
            Execbuffer2(submit) => self.submit(caller, submit),
        }
        Err(Errno::INVAL)
    }
}
