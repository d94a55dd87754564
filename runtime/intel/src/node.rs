//! A render node of i915, and its ioctls.

use std::fs::{self, File};
use std::io;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;

use cruller_intel_hardware::i915::{self, Ioctl};

/// The minor numbers that Linux gives to render nodes.
const MINORS: Range<u32> = 128..192;

/// An open `/dev/dri/renderD*` whose kernel driver is i915.
pub struct Node(File);

/// A driver in the kernel.
pub struct Driver {
    pub name: String,
    pub description: String,
}

impl Node {
    /// Each render node that exists, or why it is of no use.
    pub fn all() -> impl Iterator<Item = Result<Self, String>> {
        MINORS.filter_map(|minor| {
            let path = format!("/dev/dri/renderD{minor}");
            Some(match File::options().read(true).write(true).open(&path).map(Self) {
                Ok(node) => match node.driver().map(|driver| driver.name).as_deref() {
                    Some("i915") => Ok(node),
                    name => Err(format!("{path} belongs to {}, not to i915", name.unwrap_or("another driver"))),
                },
                Err(error) if error.kind() == io::ErrorKind::NotFound => return None,
                Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                    Err(format!("you may not open {path}; join the group that owns it, usually `render`"))
                }
                Err(error) => Err(format!("cannot open {path}: {error}")),
            })
        })
    }

    /// What the kernel's driver says of itself.
    pub fn driver(&self) -> Option<Driver> {
        let (mut name, mut description) = ([0_u8; 64], [0_u8; 64]);
        let request = i915::Version {
            name_len: name.len() as u64,
            name: name.as_mut_ptr().expose_provenance() as u64,
            desc_len: description.len() as u64,
            desc: description.as_mut_ptr().expose_provenance() as u64,
            ..Default::default()
        };
        // SAFETY: the two strings have the room that the request claims, and the third has none.
        let version = unsafe { self.ioctl(request) }.ok()?;
        let text = |bytes: &[u8], length| String::from_utf8_lossy(&bytes[..bytes.len().min(length as usize)]).into();
        Some(Driver { name: text(&name, version.name_len), description: text(&description, version.desc_len) })
    }

    /// The highest clock frequency in MHz, which i915 tells only through sysfs.
    pub fn max_frequency(&self) -> Option<u32> {
        let device = self.0.metadata().ok()?.rdev();
        let nodes =
            fs::read_dir(format!("/sys/dev/char/{}:{}/device/drm", libc::major(device), libc::minor(device))).ok()?;
        nodes
            .flatten()
            .find_map(|node| fs::read_to_string(node.path().join("gt_max_freq_mhz")).ok()?.trim().parse().ok())
    }

    /// Makes a request, again and again while a signal interrupts it, and gives the argument as the kernel left it.
    ///
    /// # Safety
    ///
    /// Each pointer in the argument must be valid for what the kernel does through it, then and later.
    pub unsafe fn ioctl<T: Ioctl>(&self, mut argument: T) -> io::Result<T> {
        loop {
            // SAFETY: the request gives the size of `T`, and the caller vouches for what `T` points at.
            if unsafe { libc::ioctl(self.0.as_raw_fd(), T::REQUEST, &raw mut argument) } == 0 {
                return Ok(argument);
            }
            let error = io::Error::last_os_error();
            if !matches!(error.kind(), io::ErrorKind::Interrupted | io::ErrorKind::WouldBlock) {
                return Err(error);
            }
        }
    }

    /// Makes a request whose argument has no pointers.
    pub fn request<T: Plain>(&self, argument: T) -> io::Result<T> {
        // SAFETY: there are no pointers.
        unsafe { self.ioctl(argument) }
    }

    /// A property of the device, unless the kernel does not know it.
    pub fn parameter(&self, param: u32) -> Option<u32> {
        let mut value = 0_i32;
        let request =
            i915::GetParam { param, value: (&raw mut value).expose_provenance() as u64, ..Default::default() };
        // SAFETY: the kernel writes one `i32`.
        unsafe { self.ioctl(request) }.ok()?;
        value.try_into().ok()
    }
}

/// The arguments through which the kernel reaches none of the process's memory.
pub trait Plain: Ioctl {}

macro_rules! plain {
    ($($name:ident)*) => { $(impl Plain for i915::$name {})* };
}

plain! {
    ContextCreate ContextDestroy ContextGetParam ContextSetParam GemClose GemCreate GemGetAperture GemMmap GemSetDomain
    GemWait PrimeFdToHandle PrimeHandleToFd RegRead ResetStats
}
