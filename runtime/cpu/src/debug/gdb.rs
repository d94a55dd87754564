//! GDB's JIT interface: a list of ELF files in memory, and a function on which the debugger keeps a breakpoint.

use std::ptr::null_mut;

use cruller_runtime::sync::Lock;

const REGISTER: u32 = 1;
const UNREGISTER: u32 = 2;

#[repr(C)]
struct Entry {
    next: *mut Entry,
    previous: *mut Entry,
    file: *const u8,
    size: u64,
}

#[repr(C)]
struct Descriptor {
    version: u32,
    action: u32,
    relevant: *mut Entry,
    first: *mut Entry,
}

// A debugger finds these by their names, so each executable or library has one pair. LLVM defines it where it is linked
// in, and the ICD layer elsewhere.
unsafe extern "C" {
    #[link_name = "__jit_debug_descriptor"]
    static mut DESCRIPTOR: Descriptor;
    #[link_name = "__jit_debug_register_code"]
    safe fn notify();
}

static LOCK: Lock<()> = Lock::new(());

/// Keeps a file in the list.
pub struct Registration {
    entry: *mut Entry,
    _file: Vec<u8>,
}

// SAFETY: the entry is touched only under `LOCK`.
unsafe impl Send for Registration {}
// SAFETY: as above.
unsafe impl Sync for Registration {}

impl Registration {
    pub fn new(file: Vec<u8>) -> Self {
        let _lock = LOCK.lock();
        // SAFETY: the lock is held, and each entry in the list is alive.
        let entry = unsafe {
            let (descriptor, size) = (&raw mut DESCRIPTOR, file.len() as u64);
            let next = (*descriptor).first;
            let entry = Box::into_raw(Box::new(Entry { next, previous: null_mut(), file: file.as_ptr(), size }));
            if let Some(next) = next.as_mut() {
                next.previous = entry;
            }
            *descriptor = Descriptor { action: REGISTER, relevant: entry, first: entry, ..*descriptor };
            entry
        };
        notify();
        Self { entry, _file: file }
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let _lock = LOCK.lock();
        // SAFETY: as in `new`. The entry is freed once the list and the debugger are done with it.
        unsafe {
            let (descriptor, Entry { next, previous, .. }) = (&raw mut DESCRIPTOR, self.entry.read());
            *previous.as_mut().map_or(&mut (*descriptor).first, |previous| &mut previous.next) = next;
            if let Some(next) = next.as_mut() {
                next.previous = previous;
            }
            *descriptor = Descriptor { action: UNREGISTER, relevant: self.entry, ..*descriptor };
            notify();
            drop(Box::from_raw(self.entry));
        }
    }
}
