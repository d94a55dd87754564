//! The numbers and flags in the arguments of ioctls.

#[cfg(doc)]
use super::*;

constants! {
    /// Properties of the device.
    param: u32 = I915_PARAM_ {
        CHIPSET_ID = 4,
        NUM_FENCES_AVAIL = 6,
        HAS_EXECBUF2 = 9,
        HAS_RELAXED_FENCING = 12,
        HAS_LLC = 17,
        HAS_ALIASING_PPGTT = 18,
        HAS_WAIT_TIMEOUT = 19,
        HAS_EXEC_NO_RELOC = 25,
        HAS_EXEC_HANDLE_LUT = 26,
        CMD_PARSER_VERSION = 28,
        MMAP_VERSION = 30,
        REVISION = 32,
        SUBSLICE_TOTAL = 33,
        EU_TOTAL = 34,
        HAS_GPU_RESET = 35,
        HAS_EXEC_SOFTPIN = 37,
        HAS_POOLED_EU = 38,
        MIN_EU_IN_POOL = 39,
        MMAP_GTT_VERSION = 40,
        HAS_SCHEDULER = 41,
        HAS_EXEC_ASYNC = 43,
        HAS_EXEC_BATCH_FIRST = 48,
        CS_TIMESTAMP_FREQUENCY = 51,
        HAS_USERPTR_PROBE = 56,
    }

    /// Properties of a context.
    context_param: u64 = I915_CONTEXT_PARAM_ {
        GTT_SIZE = 3,
        BANNABLE = 5,
        PRIORITY = 6,
        RECOVERABLE = 8,
        VM = 9,
        PERSISTENCE = 11,
    }

    /// Flags of a submission.
    exec: u64 = I915_EXEC_ {
        RENDER = 1,
        NO_RELOC = 1 << 11,
        HANDLE_LUT = 1 << 12,
        BATCH_FIRST = 1 << 18,
    }

    /// Flags of an object in a submission.
    exec_object: u64 = EXEC_OBJECT_ {
        WRITE = 1 << 2,
        SUPPORTS_48B_ADDRESS = 1 << 3,
        PINNED = 1 << 4,
        ASYNC = 1 << 6,
    }

    /// The caches through which an object is used.
    domain: u32 = I915_GEM_DOMAIN_ {
        CPU = 0x01,
        RENDER = 0x02,
        SAMPLER = 0x04,
        COMMAND = 0x08,
        INSTRUCTION = 0x10,
        GTT = 0x40,
        WC = 0x80,
    }

    /// Whether the GPU snoops.
    caching: u32 = I915_CACHING_ {
        NONE = 0,
        CACHED = 1,
    }

    /// Tilings of an object.
    tiling: u32 = I915_TILING_ {
        NONE = 0,
        X = 1,
        Y = 2,
    }

    /// Flags of [`GemMmap`].
    mmap: u64 = I915_MMAP_ {
        WC = 1,
    }

    /// Kinds of [`GemMmapOffset`].
    mmap_offset: u64 = I915_MMAP_OFFSET_ {
        GTT = 0,
        WC = 1,
        WB = 2,
    }

    /// Flags of [`GemUserptr`].
    userptr: u32 = I915_USERPTR_ {
        READ_ONLY = 1,
        PROBE = 2,
    }
}
