//! Arrays, and NumPy's files of them.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, WriteOptions, WriterBuilder};

use super::scalar::Scalar;

/// The most values that [`Array::preview`] shows from each end.
const PREVIEW: usize = 8;

/// Elements in C's order and this machine's byte order.
#[derive(Clone)]
pub struct Array {
    pub dtype: DType,
    pub shape: Vec<u64>,
    pub bytes: Vec<u8>,
}

/// The bytes of an array, unless they are beyond counting.
pub fn byte_count(dtype: &DType, shape: &[u64]) -> Option<usize> {
    shape.iter().try_fold(dtype.num_bytes()?, |size, &length| size.checked_mul(length.try_into().ok()?))
}

impl Array {
    pub fn read(path: &Path) -> Result<Self> {
        let file = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        Self::parse(&file).with_context(|| path.display().to_string())
    }

    fn parse(mut file: &[u8]) -> Result<Self> {
        let header = NpyHeader::from_reader(&mut file).context("not an array in NumPy's .npy format")?;
        ensure!(!header.uses_pickled_array(), "the array holds Python objects");
        let (dtype, shape) = (header.dtype(), header.shape().to_vec());
        let size = byte_count(&dtype, &shape).filter(|&size| size <= file.len()).context("the file is cut short")?;
        ensure!(size > 0, "the array is empty, and OpenCL has no empty buffers");
        let bytes = match header.order() {
            Order::C => file[..size].into(),
            Order::Fortran => in_rows(&file[..size], &shape, header.strides()),
        };
        Self { dtype, shape, bytes }.in_native_order()
    }

    fn in_native_order(mut self) -> Result<Self> {
        if let DType::Plain(ty) = &self.dtype
            && ty.endianness() == Endianness::Big
        {
            let parts = if ty.type_char() == TypeChar::Complex { 2 } else { 1 };
            self.bytes.chunks_mut(ty.num_bytes().unwrap_or(parts) / parts).for_each(<[u8]>::reverse);
            self.dtype = DType::Plain(ty.to_string().replace('>', "<").parse()?);
        }
        ensure!(!self.dtype.descr().contains("'>"), "the array has big-endian fields");
        Ok(self)
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        let options = WriteOptions::new_header_only().dtype(self.dtype.clone()).shape(&self.shape);
        let header = options.writer(Vec::new()).write_header_only()?;
        crate::output::write(Some(path), &[header, self.bytes.clone()].concat())
    }

    /// Its type in NumPy's words.
    pub fn type_name(&self) -> String {
        let scalar = Scalar::within(&self.dtype).filter(|scalar| scalar.dtype() == self.dtype);
        scalar.map_or_else(|| self.dtype.descr(), Scalar::numpy_name)
    }

    /// Its first and last values, or bytes if it is not made of numbers.
    pub fn preview(&self) -> String {
        let scalar = Scalar::within(&self.dtype).unwrap_or(Scalar::Uchar);
        let values = self.bytes.chunks(scalar.size());
        let hidden = PREVIEW..values.len().saturating_sub(PREVIEW);
        let shown = values.enumerate().filter(|(index, _)| *index == hidden.start || !hidden.contains(index));
        let words = shown.map(|(index, bytes)| if hidden.contains(&index) { "…".into() } else { scalar.show(bytes) });
        words.collect::<Vec<_>>().join(" ")
    }
}

/// Elements that lie these strides apart, with the last index changing fastest.
fn in_rows(bytes: &[u8], shape: &[u64], strides: &[u64]) -> Vec<u8> {
    let count: u64 = shape.iter().product();
    let size = bytes.len() / count as usize;
    let element = |index: u64| {
        let step = |(rest, place), (&length, &stride): (&u64, &u64)| (rest / length, place + rest % length * stride);
        let (_, place): (u64, u64) = shape.iter().zip(strides).rev().fold((index, 0), step);
        &bytes[place as usize * size..][..size]
    };
    (0..count).flat_map(element).copied().collect()
}
