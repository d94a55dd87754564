//! The virtual i915 keeps the kernel's promises, and breaks them when asked to.

use std::fs::File;
use std::num::NonZeroU32;
use std::os::fd::AsRawFd;

use cruller_intel_hardware::command::{MiBatchBufferEnd, MiStoreDataImm};
use cruller_intel_hardware::i915::*;
use cruller_intel_hardware::{Structure, Tiling};
use cruller_intel_simulator::{Injections, Settings};
use cruller_program::{Chip, Generation};
use memmap2::{MmapMut, MmapOptions};

use crate::{is_simulated, rerun, simulate};

const VALUE: u32 = 0x1234_5678;
const ADDRESS: u64 = 0x7000_0000;

struct Node(File);

impl Node {
    fn open() -> Self {
        Self(File::options().read(true).write(true).open("/dev/dri/renderD128").unwrap())
    }

    /// The argument as the ioctl leaves it, or the error number.
    fn call<T: Ioctl>(&self, mut argument: T) -> Result<T, i32> {
        // SAFETY: the argument has the request's type, and the tests keep what it points at alive.
        let status = unsafe { libc::ioctl(self.0.as_raw_fd(), T::REQUEST, &raw mut argument) };
        if status == 0 { Ok(argument) } else { Err(std::io::Error::last_os_error().raw_os_error().unwrap()) }
    }

    fn create(&self, size: u64) -> Result<u32, i32> {
        self.call(GemCreate { size, ..Default::default() }).map(|create| create.handle)
    }

    fn map(&self, handle: u32, flags: u64, length: usize) -> MmapMut {
        let offset = self.call(GemMmapOffset { handle, flags, ..Default::default() }).unwrap().offset;
        // SAFETY: only the simulator shares the pages, and it writes them only during ioctls.
        unsafe { MmapOptions::new().offset(offset).len(length).map_mut(&self.0) }.unwrap()
    }

    fn first_dword(&self, handle: u32) -> u32 {
        bytemuck::pod_read_unaligned(&self.map(handle, mmap_offset::WB, 4))
    }

    /// Submits a batch that stores [`VALUE`] at [`ADDRESS`], or at `target` if it is not pinned.
    fn store(&self, generation: Generation, target: ExecObject2, context: u32) -> Result<(), i32> {
        let mut commands = Vec::new();
        MiStoreDataImm { address: ADDRESS, data: VALUE }.pack(generation, &mut commands);
        MiBatchBufferEnd {}.pack(generation, &mut commands);
        let handle = self.create(4096)?;
        let (size, data_ptr) = (4 * commands.len() as u64, commands.as_ptr() as u64);
        self.call(GemPwrite { handle, size, data_ptr, ..Default::default() })?;

        let offset = 4 * MiStoreDataImm::address().dword(generation).unwrap() as u64;
        let mut relocation = Relocation { target_handle: target.handle, offset, ..Default::default() };
        let relocation_count = (target.flags & exec_object::PINNED == 0).into();
        let batch =
            ExecObject2 { handle, relocation_count, relocs_ptr: &raw mut relocation as u64, ..Default::default() };
        let mut list = [target, batch];
        let buffers_ptr = list.as_mut_ptr() as u64;
        self.call(Execbuffer2 { buffers_ptr, buffer_count: 2, context: context.into(), ..Default::default() }).map(drop)
    }
}

fn pinned(handle: u32, offset: u64) -> ExecObject2 {
    ExecObject2 { handle, offset, flags: exec_object::PINNED, ..Default::default() }
}

fn injecting(inject: Injections) -> Settings {
    Settings { inject, ..Settings::new(Chip::Skl) }
}

#[test]
fn relocations_are_filled_in() {
    simulate(&Settings::new(Chip::Hsw), &[], || {
        let node = Node::open();
        let handle = node.create(1).unwrap();
        node.store(Generation::Gen75, ExecObject2 { handle, ..Default::default() }, 0).unwrap();
        assert_eq!(node.first_dword(handle), VALUE);
    });
}

#[test]
fn the_gpu_writes_a_process_own_pages() {
    simulate(&Settings::new(Chip::Skl), &[], || {
        let (node, mut page) = (Node::open(), MmapMut::map_anon(4096).unwrap());
        let wrap = GemUserptr { user_ptr: page.as_mut_ptr() as u64, user_size: 4096, ..Default::default() };
        assert_eq!(node.call(GemUserptr { user_size: 100, ..wrap }).err(), Some(libc::EINVAL));
        let handle = node.call(wrap).unwrap().handle;
        node.store(Generation::Gen9, pinned(handle, ADDRESS), 0).unwrap();
        assert_eq!(page[..4], VALUE.to_le_bytes());
        drop(page);
        assert_eq!(node.call(GemUserptr { flags: userptr::PROBE, ..wrap }).err(), Some(libc::EFAULT));
    });
}

#[test]
fn bad_requests_get_the_kernels_errors() {
    simulate(&Settings::new(Chip::Skl), &[], || {
        let node = Node::open();
        let handle = node.create(4096).unwrap();
        assert_eq!(node.create(0), Err(libc::EINVAL));
        assert_eq!(node.create(u64::MAX), Err(libc::E2BIG));
        assert_eq!(node.store(Generation::Gen9, pinned(99, ADDRESS), 0), Err(libc::ENOENT));
        assert_eq!(node.store(Generation::Gen9, pinned(handle, ADDRESS), 99), Err(libc::ENOENT));
        assert_eq!(node.store(Generation::Gen9, pinned(handle, ADDRESS + 1), 0), Err(libc::EINVAL));
        assert_eq!(node.store(Generation::Gen9, pinned(handle, 1 << 40), 0), Err(libc::EINVAL));
        assert_eq!(node.call(GetParam { param: param::CHIPSET_ID, ..Default::default() }).err(), Some(libc::EFAULT));
        assert!(File::open("/dev/dri/renderD129").is_err());
    });
}

#[test]
fn the_aperture_undoes_tiling() {
    simulate(&Settings::new(Chip::Skl), &[], || {
        let (node, size) = (Node::open(), 256 * 32);
        let handle = node.create(size as u64).unwrap();
        node.call(GemSetTiling { handle, tiling_mode: tiling::Y, stride: 256, ..Default::default() }).unwrap();
        node.map(handle, mmap_offset::GTT, size)[3 * 256 + 200] = 1;
        node.call(GemSetDomain { handle, read_domains: domain::CPU, write_domain: 0 }).unwrap();
        let found = node.map(handle, mmap_offset::WB, size).iter().position(|&byte| byte == 1);
        assert_eq!(found, Some(Tiling::Y.offset(256, 200, 3) as usize));
    });
}

#[test]
fn a_dma_buf_carries_an_object_to_another_file() {
    simulate(&Settings::new(Chip::Skl), &[], || {
        let (exporter, importer) = (Node::open(), Node::open());
        let handle = exporter.create(4096).unwrap();
        let fd = exporter.call(PrimeHandleToFd { handle, ..Default::default() }).unwrap().fd;
        let import = || importer.call(PrimeFdToHandle { fd, ..Default::default() }).unwrap().handle;
        assert_eq!(import(), import());
        importer.store(Generation::Gen9, pinned(import(), ADDRESS), 0).unwrap();
        assert_eq!(exporter.first_dword(handle), VALUE);
    });
}

#[test]
fn a_lazy_gpu_runs_only_when_waited_for() {
    simulate(&Settings { lazy: true, ..Settings::new(Chip::Skl) }, &[], || {
        let node = Node::open();
        let handle = node.create(4096).unwrap();
        node.store(Generation::Gen9, pinned(handle, ADDRESS), 0).unwrap();
        assert_eq!(node.first_dword(handle), 0);
        node.call(GemWait { bo_handle: handle, flags: 0, timeout_ns: -1 }).unwrap();
        assert_eq!(node.first_dword(handle), VALUE);
    });
}

#[test]
fn an_allocation_can_fail() {
    simulate(&injecting(Injections { failed_allocation: NonZeroU32::new(2), ..Default::default() }), &[], || {
        let node = Node::open();
        assert_eq!([(); 3].map(|()| node.create(1).err()), [None, Some(libc::ENOMEM), None]);
    });
}

#[test]
fn an_interrupted_ioctl_succeeds_when_repeated() {
    simulate(&injecting(Injections { interrupt_every: NonZeroU32::new(1), ..Default::default() }), &[], || {
        let node = Node::open();
        assert_eq!([(); 4].map(|()| node.create(1)), [Err(libc::EINTR), Ok(1), Err(libc::EINTR), Ok(2)]);
    });
}

#[test]
fn a_reset_loses_the_batch_and_bans_an_unrecoverable_context() {
    simulate(&injecting(Injections { reset: NonZeroU32::new(1), ..Default::default() }), &[], || {
        let node = Node::open();
        let (handle, ctx_id) = (node.create(4096).unwrap(), node.call(ContextCreate::default()).unwrap().ctx_id);
        node.call(ContextSetParam { ctx_id, param: context_param::RECOVERABLE, ..Default::default() }).unwrap();
        node.store(Generation::Gen9, pinned(handle, ADDRESS), ctx_id).unwrap();
        assert_eq!(node.first_dword(handle), 0);
        assert_eq!(node.call(ResetStats { ctx_id, ..Default::default() }).unwrap().batch_active, 1);
        assert_eq!(node.store(Generation::Gen9, pinned(handle, ADDRESS), ctx_id), Err(libc::EIO));
        node.store(Generation::Gen9, pinned(handle, ADDRESS), 0).unwrap();
        assert_eq!(node.first_dword(handle), VALUE);
    });
}

#[test]
fn a_fault_ends_the_process() {
    if is_simulated() {
        let node = Node::open();
        let elsewhere = pinned(node.create(4096).unwrap(), ADDRESS + 4096);
        return node.store(Generation::Gen9, elsewhere, 0).unwrap();
    }
    let output = rerun(&Settings::new(Chip::Skl), &[]);
    assert_eq!(output.status.code(), Some(70));
    assert!(String::from_utf8_lossy(&output.stderr).contains("nothing is bound at 0x70000000"));
}
