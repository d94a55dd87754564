//! Arguments other than handles.

use std::ffi::{CStr, c_char, c_void};
use std::slice;

use cruller_runtime::device::HostPointer;
use cruller_runtime::{Error, Result, ensure};

/// A Rust argument that is made from one C argument, or from a tuple of them.
pub trait FromC<Raw>: Sized {
    /// Converts, and checks what can be checked.
    ///
    /// # Safety
    ///
    /// Pointers must be as OpenCL demands of the arguments that this type stands for.
    unsafe fn from_c(raw: Raw) -> Result<Self>;
}

impl<T> FromC<T> for T {
    unsafe fn from_c(raw: T) -> Result<T> {
        Ok(raw)
    }
}

impl FromC<u32> for bool {
    unsafe fn from_c(raw: u32) -> Result<Self> {
        Ok(raw != 0)
    }
}

/// An origin or a region.
impl FromC<*const usize> for [usize; 3] {
    unsafe fn from_c(raw: *const usize) -> Result<Self> {
        // SAFETY: it is null or points to three.
        unsafe { raw.cast::<Self>().as_ref() }.copied().ok_or(Error::InvalidValue)
    }
}

/// A count and a list, which are zero and null together.
impl<T> FromC<(u32, *const T)> for &[T] {
    unsafe fn from_c((count, list): (u32, *const T)) -> Result<Self> {
        ensure((count == 0) == list.is_null(), Error::InvalidValue)?;
        // SAFETY: the list has that many.
        Ok(unsafe { optional_slice(list, count as usize) }.unwrap_or_default())
    }
}

/// The headers leave `const` off some lists that are only read.
impl<T> FromC<(u32, *mut T)> for &[T] {
    unsafe fn from_c((count, list): (u32, *mut T)) -> Result<Self> {
        // SAFETY: as above.
        unsafe { Self::from_c((count, list.cast_const())) }
    }
}

/// # Safety
///
/// `list` must be null, or point to `count` elements that outlive the result.
pub unsafe fn optional_slice<'a, T>(list: *const T, count: usize) -> Option<&'a [T]> {
    // SAFETY: by the contract.
    (!list.is_null()).then(|| unsafe { slice::from_raw_parts(list, count) })
}

/// A string that may be null. Bytes that are not UTF-8 are replaced.
impl FromC<*const c_char> for Option<String> {
    unsafe fn from_c(raw: *const c_char) -> Result<Self> {
        // SAFETY: it is a C string.
        Ok((!raw.is_null()).then(|| unsafe { CStr::from_ptr(raw) }.to_string_lossy().into()))
    }
}

macro_rules! host_pointers {
    ($($raw:ty),*) => {$(
        impl FromC<$raw> for Option<HostPointer> {
            unsafe fn from_c(raw: $raw) -> Result<Self> {
                // SAFETY: OpenCL has the application keep the bytes for as long as a command or an object uses them.
                Ok((!raw.is_null()).then(|| unsafe { HostPointer::new(raw) }))
            }
        }

        impl FromC<$raw> for HostPointer {
            unsafe fn from_c(raw: $raw) -> Result<Self> {
                // SAFETY: as above.
                unsafe { Option::from_c(raw) }?.ok_or(Error::InvalidValue)
            }
        }
    )*};
}
host_pointers!(*const c_void, *mut c_void);

/// A size, and a pointer to that many bytes that may be null. They are read only once the size has been checked.
pub struct Bytes {
    pub size: usize,
    pointer: *const u8,
}

impl Bytes {
    pub fn is_null(&self) -> bool {
        self.pointer.is_null()
    }

    pub fn get(&self) -> Option<&[u8]> {
        // SAFETY: the application gave that many.
        unsafe { optional_slice(self.pointer, self.size) }
    }

    /// The bytes as one `T`, if there are as many as it has.
    pub fn value<T: bytemuck::AnyBitPattern>(&self) -> Option<T> {
        bytemuck::try_pod_read_unaligned(self.get()?).ok()
    }
}

impl FromC<(usize, *const c_void)> for Bytes {
    unsafe fn from_c((size, pointer): (usize, *const c_void)) -> Result<Self> {
        Ok(Self { size, pointer: pointer.cast() })
    }
}

impl FromC<(*const c_void, usize)> for Bytes {
    unsafe fn from_c((pointer, size): (*const c_void, usize)) -> Result<Self> {
        Ok(Self { size, pointer: pointer.cast() })
    }
}

/// A list of names and values with its closing zero. A null one is empty.
#[derive(Default)]
pub struct Properties<T>(pub Vec<T>);

impl<T: Copy + PartialEq> Properties<T> {
    /// The names and values, or `repeated` if a name comes twice.
    pub fn pairs(&self, repeated: Error) -> Result<&[[T; 2]]> {
        let (pairs, _) = self.0.as_chunks::<2>();
        let is_first = |(index, [name, _]): (usize, &[T; 2])| pairs[..index].iter().all(|[earlier, _]| earlier != name);
        ensure(pairs.iter().enumerate().all(is_first), repeated).map(|()| pairs)
    }
}

impl<T: Copy + Default + PartialEq> FromC<*const T> for Properties<T> {
    unsafe fn from_c(raw: *const T) -> Result<Self> {
        // SAFETY: the list has a zero in the place of a name.
        Ok(Self(unsafe { terminated(raw, 2) }))
    }
}

/// The elements up to and with the first zero whose index is a multiple of `step`. A null list has none.
///
/// # Safety
///
/// `list` must be null or have such a zero.
pub unsafe fn terminated<T: Copy + Default + PartialEq>(list: *const T, step: usize) -> Vec<T> {
    if list.is_null() {
        return Vec::new();
    }
    // SAFETY: nothing past the zero is read.
    unsafe {
        let end = (0..).step_by(step).find(|&index| list.add(index).read() == T::default());
        slice::from_raw_parts(list, end.map_or(0, |end| end + 1)).to_vec()
    }
}

/// Where the application wants a result, if it does.
pub struct Out<T>(*mut T);

impl<T> Out<T> {
    /// # Safety
    ///
    /// The pointer must be null or writable.
    pub unsafe fn new(pointer: *mut T) -> Self {
        Self(pointer)
    }

    pub fn unwanted() -> Self {
        Self(std::ptr::null_mut())
    }

    pub fn is_wanted(&self) -> bool {
        !self.0.is_null()
    }

    pub fn set(&self, value: T) {
        if self.is_wanted() {
            // SAFETY: by the contract of `new`.
            unsafe { self.0.write_unaligned(value) }
        }
    }
}

impl<T> FromC<*mut T> for Out<T> {
    unsafe fn from_c(raw: *mut T) -> Result<Self> {
        Ok(Self(raw))
    }
}

/// Room for a list of results, and for the number that there are in all. Either may be absent.
pub struct OutList<T> {
    capacity: usize,
    list: *mut T,
    count: Out<u32>,
}

impl<T> OutList<T> {
    /// Refuses a list without room, and a call that asks for nothing.
    pub fn ensure_useful(&self) -> Result {
        ensure(if self.list.is_null() { self.count.is_wanted() } else { self.capacity > 0 }, Error::InvalidValue)
    }

    /// Refuses a list with room for fewer than `count`.
    pub fn ensure_room(&self, count: usize) -> Result {
        ensure(self.list.is_null() || self.capacity >= count, Error::InvalidValue)
    }

    /// Writes the number of `items`, and makes and writes as many of them as there is room for.
    pub fn fill(&self, items: impl ExactSizeIterator<Item = T>) {
        self.count.set(items.len() as u32);
        for (index, item) in items.take(if self.list.is_null() { 0 } else { self.capacity }).enumerate() {
            // SAFETY: the list has room for `capacity`.
            unsafe { self.list.add(index).write(item) };
        }
    }
}

impl<T> FromC<(u32, *mut T, *mut u32)> for OutList<T> {
    unsafe fn from_c((capacity, list, count): (u32, *mut T, *mut u32)) -> Result<Self> {
        Ok(Self { capacity: capacity as usize, list, count: Out(count) })
    }
}

/// A function of the application's, and the pointer that it wants back.
#[derive(Clone, Copy)]
pub struct Callback<F> {
    pub function: F,
    data: usize,
}

impl<F> Callback<F> {
    pub fn data(&self) -> *mut c_void {
        std::ptr::with_exposed_provenance_mut(self.data)
    }
}

impl<F> FromC<(Option<F>, *mut c_void)> for Option<Callback<F>> {
    unsafe fn from_c((function, data): (Option<F>, *mut c_void)) -> Result<Self> {
        ensure(function.is_some() || data.is_null(), Error::InvalidValue)?;
        Ok(function.map(|function| Callback { function, data: data.expose_provenance() }))
    }
}

impl<F> FromC<(Option<F>, *mut c_void)> for Callback<F> {
    unsafe fn from_c((function, data): (Option<F>, *mut c_void)) -> Result<Self> {
        Ok(Self { function: function.ok_or(Error::InvalidValue)?, data: data.expose_provenance() })
    }
}

/// A callback that is told of one object.
pub type Notify = Callback<unsafe extern "C" fn(*mut c_void, *mut c_void)>;

impl Notify {
    /// A function that calls it with a handle.
    pub fn with(self, handle: *mut c_void) -> impl FnOnce() + Send {
        let handle = handle.expose_provenance();
        // SAFETY: the application gave the function for this purpose.
        move || unsafe { (self.function)(std::ptr::with_exposed_provenance_mut(handle), self.data()) }
    }
}

/// Arguments that are not looked at.
pub struct Ignored;

macro_rules! ignored {
    ($(($($type:ident)*))*) => {$(
        impl<$($type),*> FromC<($($type),*)> for Ignored {
            unsafe fn from_c(_: ($($type),*)) -> Result<Self> {
                Ok(Self)
            }
        }
    )*};
}
ignored!((A B) (A B C) (A B C D) (A B C D E) (A B C D E F));

impl<T> FromC<*mut T> for Ignored {
    unsafe fn from_c(_: *mut T) -> Result<Self> {
        Ok(Self)
    }
}
