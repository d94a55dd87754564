//! The arguments and the answers of each `clGet…Info`.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::sync::Arc;

use bytemuck::NoUninit;
use cruller_runtime::sync::Lock;
use cruller_runtime::{Error, Result, ensure};
use opencl_sys as cl;

use super::{FromC, Object, Out, handle};

/// Where the answer to a query goes.
pub struct Reply {
    /// The bytes that there is room for.
    pub capacity: usize,
    value: *mut u8,
    size: Out<usize>,
}

impl FromC<(usize, *mut c_void, *mut usize)> for Reply {
    unsafe fn from_c((capacity, value, size): (usize, *mut c_void, *mut usize)) -> Result<Self> {
        // SAFETY: it is null or writable.
        Ok(Self { capacity, value: value.cast(), size: unsafe { Out::new(size) } })
    }
}

impl Reply {
    /// Writes the answer and its size.
    pub fn send(self, Answer(bytes): Answer) -> Result {
        if let Some(value) = self.room(bytes.len())? {
            // SAFETY: there is room.
            unsafe { value.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        }
        Ok(())
    }

    /// Writes the size of an answer, and gives its place if the application wants it.
    pub fn room(&self, size: usize) -> Result<Option<*mut u8>> {
        ensure(self.value.is_null() || size <= self.capacity, Error::InvalidValue)?;
        self.size.set(size);
        Ok(Some(self.value).filter(|value| !value.is_null()))
    }
}

/// The bytes of an answer. Each constructor names the C type, so that none follows from a literal by accident.
pub struct Answer(Vec<u8>);

impl Answer {
    pub fn list<T: NoUninit>(values: &[T]) -> Self {
        Self(bytemuck::cast_slice(values).to_vec())
    }

    pub fn int(value: i32) -> Self {
        Self::list(&[value])
    }

    pub fn uint(value: u32) -> Self {
        Self::list(&[value])
    }

    /// Also a bit field.
    pub fn ulong(value: u64) -> Self {
        Self::list(&[value])
    }

    /// Also a pointer.
    pub fn size(value: usize) -> Self {
        Self::list(&[value])
    }

    pub fn boolean(value: bool) -> Self {
        Self::uint(value.into())
    }

    pub fn text(text: impl AsRef<[u8]>) -> Self {
        Self([text.as_ref(), &[0]].concat())
    }

    /// Pointers to C strings that last as long as the process.
    pub fn lasting_strings(texts: &[&'static str]) -> Self {
        static STRINGS: Lock<BTreeMap<&str, Vec<u8>>> = Lock::new(BTreeMap::new());
        let address =
            |&text| STRINGS.lock().entry(text).or_insert_with(|| Self::text(text).0).as_ptr().expose_provenance();
        Self::list(&texts.iter().map(address).collect::<Vec<_>>())
    }

    pub fn object<T: Object>(object: &Arc<T>) -> Self {
        Self::optional(Some(object))
    }

    pub fn optional<T: Object>(object: Option<&Arc<T>>) -> Self {
        Self::size(object.map_or(0, |object| handle(object).expose_provenance()))
    }

    pub fn objects<T: Object>(objects: &[Arc<T>]) -> Self {
        Self(objects.iter().flat_map(|object| Self::object(object).0).collect())
    }

    /// A list of `cl_name_version`.
    pub fn versioned<'a>(entries: impl IntoIterator<Item = (&'a str, cl::cl_version)>) -> Self {
        let entry = |(name, version): (&str, cl::cl_version)| {
            let mut bytes = [&version.to_ne_bytes(), name.as_bytes()].concat();
            bytes.resize(size_of::<cl::cl_name_version>(), 0);
            bytes
        };
        Self(entries.into_iter().flat_map(entry).collect())
    }
}
