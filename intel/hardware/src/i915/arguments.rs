//! The structures that ioctls take.

use bytemuck::Zeroable;

use super::*;

arguments! {
    /// Asks for the driver's name and version. Each string is cut to its length, which becomes the full one.
    Version: drm_version, VERSION = READ_WRITE 0x00 {
        /// The major version.
        version_major: i32,
        /// The minor version.
        version_minor: i32,
        /// The patch level.
        version_patchlevel: i32,
        /// Zero.
        _pad: u32,
        /// The length of `name`.
        name_len: u64,
        /// Points at room for the name.
        name: u64,
        /// The length of `date`.
        date_len: u64,
        /// Points at room for the date.
        date: u64,
        /// The length of `desc`.
        desc_len: u64,
        /// Points at room for the description.
        desc: u64,
    }

    /// Gives up a handle.
    GemClose: drm_gem_close, GEM_CLOSE = WRITE 0x09 {
        /// The object.
        handle: u32,
        /// Zero.
        pad: u32,
    }

    /// Exports an object as a dma-buf.
    PrimeHandleToFd: drm_prime_handle, PRIME_HANDLE_TO_FD = READ_WRITE 0x2d {
        /// The object.
        handle: u32,
        /// `O_CLOEXEC` and `O_RDWR`.
        flags: u32,
        /// Out: the dma-buf.
        fd: i32,
    }

    /// Imports a dma-buf.
    PrimeFdToHandle: drm_prime_handle, PRIME_FD_TO_HANDLE = READ_WRITE 0x2e {
        /// Out: the object.
        handle: u32,
        /// Zero.
        flags: u32,
        /// The dma-buf.
        fd: i32,
    }

    /// Asks for a property of the device.
    GetParam: drm_i915_getparam, I915_GETPARAM = READ_WRITE 0x46 {
        /// One of [`param`].
        param: u32,
        /// Zero.
        _pad: u32,
        /// Points at an `i32` for the answer.
        value: u64,
    }

    /// Asks whether the GPU still uses an object.
    GemBusy: drm_i915_gem_busy, I915_GEM_BUSY = READ_WRITE 0x57 {
        /// The object.
        handle: u32,
        /// Out: not zero if it does.
        busy: u32,
    }

    /// Makes an object, full of zeros.
    GemCreate: drm_i915_gem_create, I915_GEM_CREATE = READ_WRITE 0x5b {
        /// Its size, which is rounded up to pages.
        size: u64,
        /// Out: the object.
        handle: u32,
        /// Zero.
        pad: u32,
    }

    /// Copies from an object.
    GemPread: drm_i915_gem_pread, I915_GEM_PREAD = WRITE 0x5c {
        /// The object.
        handle: u32,
        /// Zero.
        pad: u32,
        /// Where in the object.
        offset: u64,
        /// How many bytes.
        size: u64,
        /// Points at the caller's bytes.
        data_ptr: u64,
    }

    /// Copies to an object.
    GemPwrite: drm_i915_gem_pwrite, I915_GEM_PWRITE = WRITE 0x5d {
        /// The object.
        handle: u32,
        /// Zero.
        pad: u32,
        /// Where in the object.
        offset: u64,
        /// How many bytes.
        size: u64,
        /// Points at the caller's bytes.
        data_ptr: u64,
    }

    /// Maps an object into the process. `munmap` undoes it.
    GemMmap: drm_i915_gem_mmap, I915_GEM_MMAP = READ_WRITE 0x5e {
        /// The object.
        handle: u32,
        /// Zero.
        pad: u32,
        /// Where in the object.
        offset: u64,
        /// How many bytes.
        size: u64,
        /// Out: the mapping.
        addr_ptr: u64,
        /// Zero or [`mmap::WC`].
        flags: u64,
    }

    /// Waits for an object, and makes it coherent for the processor.
    GemSetDomain: drm_i915_gem_set_domain, I915_GEM_SET_DOMAIN = WRITE 0x5f {
        /// The object.
        handle: u32,
        /// One of [`domain`].
        read_domains: u32,
        /// The same, or zero.
        write_domain: u32,
    }

    /// Says that the processor has finished writing an object.
    GemSwFinish: drm_i915_gem_sw_finish, I915_GEM_SW_FINISH = WRITE 0x60 {
        /// The object.
        handle: u32,
    }

    /// Sets the tiling that mappings through the aperture undo.
    GemSetTiling: drm_i915_gem_set_tiling, I915_GEM_SET_TILING = READ_WRITE 0x61 {
        /// The object.
        handle: u32,
        /// One of [`tiling`].
        tiling_mode: u32,
        /// The bytes of a row.
        stride: u32,
        /// Out: how bit 6 of an address is scrambled.
        swizzle_mode: u32,
    }

    /// Asks for an object's tiling.
    GemGetTiling: drm_i915_gem_get_tiling, I915_GEM_GET_TILING = READ_WRITE 0x62 {
        /// The object.
        handle: u32,
        /// Out: one of [`tiling`].
        tiling_mode: u32,
        /// Out: how bit 6 of an address is scrambled.
        swizzle_mode: u32,
        /// Out: the same, with physical addresses counted.
        phys_swizzle_mode: u32,
    }

    /// Asks for the size of the global address space.
    GemGetAperture: drm_i915_gem_get_aperture, I915_GEM_GET_APERTURE = READ 0x63 {
        /// Out: its size.
        aper_size: u64,
        /// Out: how much is not pinned.
        aper_available_size: u64,
    }

    /// Asks for the offset at which `mmap` on the device maps an object.
    GemMmapOffset: drm_i915_gem_mmap_offset, I915_GEM_MMAP_OFFSET = READ_WRITE 0x64 {
        /// The object.
        handle: u32,
        /// Zero.
        pad: u32,
        /// Out: the offset.
        offset: u64,
        /// One of [`mmap_offset`].
        flags: u64,
        /// Zero.
        extensions: u64,
    }

    /// Says whether the kernel may drop an object's pages.
    GemMadvise: drm_i915_gem_madvise, I915_GEM_MADVISE = READ_WRITE 0x66 {
        /// The object.
        handle: u32,
        /// One if it may.
        madv: u32,
        /// Out: one if they are still there.
        retained: u32,
    }

    /// Submits a batch.
    Execbuffer2: drm_i915_gem_execbuffer2, I915_GEM_EXECBUFFER2 = WRITE 0x69 {
        /// Points at the [`ExecObject2`] of each object that the batch uses. Its own is last.
        buffers_ptr: u64,
        /// How many there are.
        buffer_count: u32,
        /// Where in its object the batch starts, a multiple of eight.
        batch_start_offset: u32,
        /// Its length, a multiple of eight.
        batch_len: u32,
        /// Zero.
        dr1 as DR1: u32,
        /// Zero.
        dr4 as DR4: u32,
        /// Zero.
        num_cliprects: u32,
        /// Zero.
        cliprects_ptr: u64,
        /// Of [`exec`].
        flags: u64,
        /// The context.
        context as rsvd1: u64,
        /// The fences, if `flags` asks for any.
        fences as rsvd2: u64,
    }

    /// An object that a batch uses.
    ExecObject2: drm_i915_gem_exec_object2 {
        /// The object.
        handle: u32,
        /// How many addresses in it the kernel fills in.
        relocation_count: u32,
        /// Points at their [`Relocation`]s.
        relocs_ptr: u64,
        /// What its address must be a multiple of, or zero.
        alignment: u64,
        /// Its address: the presumed or the pinned one going in, and the true one coming out.
        offset: u64,
        /// Of [`exec_object`].
        flags: u64,
        /// Zero.
        rsvd1: u64,
        /// Zero.
        rsvd2: u64,
    }

    /// An address that the kernel fills in: 32 bits before Gen8, and 64 from then on.
    Relocation: drm_i915_gem_relocation_entry {
        /// The object whose address it is.
        target_handle: u32,
        /// What is added to that address.
        delta: u32,
        /// Where it is written.
        offset: u64,
        /// The target's address as already written. If that is right, the kernel writes nothing.
        presumed_offset: u64,
        /// Of [`domain`].
        read_domains: u32,
        /// One of them if the GPU writes the target, or zero.
        write_domain: u32,
    }

    /// Waits until the GPU has finished with an object.
    GemWait: drm_i915_gem_wait, I915_GEM_WAIT = READ_WRITE 0x6c {
        /// The object.
        bo_handle: u32,
        /// Zero.
        flags: u32,
        /// How long at most, or for ever if negative. Out: what is left.
        timeout_ns: i64,
    }

    /// Makes a context.
    ContextCreate: drm_i915_gem_context_create, I915_GEM_CONTEXT_CREATE = READ_WRITE 0x6d {
        /// Out: the context.
        ctx_id: u32,
        /// Zero.
        pad: u32,
    }

    /// Destroys a context.
    ContextDestroy: drm_i915_gem_context_destroy, I915_GEM_CONTEXT_DESTROY = WRITE 0x6e {
        /// The context.
        ctx_id: u32,
        /// Zero.
        pad: u32,
    }

    /// Sets whether the GPU snoops the processor's caches for an object.
    GemSetCaching: drm_i915_gem_caching, I915_GEM_SET_CACHING = WRITE 0x6f {
        /// The object.
        handle: u32,
        /// One of [`caching`].
        caching: u32,
    }

    /// Reads the timestamp.
    RegRead: drm_i915_reg_read, I915_REG_READ = READ_WRITE 0x71 {
        /// [`crate::register::TIMESTAMP`], plus one to have it read in two halves.
        offset: u64,
        /// Out: its value.
        val: u64,
    }

    /// Asks what resets of the GPU have cost a context.
    ResetStats: drm_i915_reset_stats, I915_GET_RESET_STATS = READ_WRITE 0x72 {
        /// The context.
        ctx_id: u32,
        /// Zero.
        flags: u32,
        /// Out: all resets, for the administrator only.
        reset_count: u32,
        /// Out: its batches lost while running.
        batch_active: u32,
        /// Out: its batches lost while waiting.
        batch_pending: u32,
        /// Zero.
        pad: u32,
    }

    /// Makes an object of the process's own pages.
    GemUserptr: drm_i915_gem_userptr, I915_GEM_USERPTR = READ_WRITE 0x73 {
        /// Their address.
        user_ptr: u64,
        /// Their size.
        user_size: u64,
        /// Of [`userptr`].
        flags: u32,
        /// Out: the object.
        handle: u32,
    }

    /// Asks for a property of a context.
    ContextGetParam: drm_i915_gem_context_param, I915_GEM_CONTEXT_GETPARAM = READ_WRITE 0x74 {
        /// The context.
        ctx_id: u32,
        /// Zero, for a property that is a number.
        size: u32,
        /// One of [`context_param`].
        param: u64,
        /// The property.
        value: u64,
    }

    /// Sets a property of a context.
    ContextSetParam: drm_i915_gem_context_param, I915_GEM_CONTEXT_SETPARAM = READ_WRITE 0x75 {
        /// The context.
        ctx_id: u32,
        /// Zero, for a property that is a number.
        size: u32,
        /// One of [`context_param`].
        param: u64,
        /// The property.
        value: u64,
    }

    /// Makes an address space.
    VmCreate: drm_i915_gem_vm_control, I915_GEM_VM_CREATE = READ_WRITE 0x7a {
        /// Zero.
        extensions: u64,
        /// Zero.
        flags: u32,
        /// The address space.
        vm_id: u32,
    }

    /// Destroys an address space.
    VmDestroy: drm_i915_gem_vm_control, I915_GEM_VM_DESTROY = WRITE 0x7b {
        /// Zero.
        extensions: u64,
        /// Zero.
        flags: u32,
        /// The address space.
        vm_id: u32,
    }
}
