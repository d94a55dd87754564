//! From the text of an argument to what its parameter takes.

use anyhow::{Context, Result, anyhow, bail, ensure};
use cruller_program::{ImageKind, Parameter, ParameterKind};
use cruller_runtime::device::Pitches;
use cruller_runtime::image::{ChannelOrder, ChannelType, ImageFormat, ImageLayout};
use cruller_runtime::{Addressing, Argument, Filter, sampler_bits};

use super::array::{Array, byte_count};
use super::scalar::{Scalar, Vector};
use crate::numbers;

pub enum Value {
    /// One that needs no memory object.
    Plain(Argument),
    Buffer(Array),
    Image(Array, ImageLayout),
}

/// `limit` is the most bytes that the device can allocate.
pub fn parse(parameter: &Parameter, text: &str, limit: u64) -> Result<Value> {
    let declared = Vector::named(&parameter.type_name);
    let (given, text) = match text.split_once(':').map(|(name, rest)| (Vector::named(name), rest)) {
        Some((Some(ty), rest)) => (Some(ty), rest),
        _ => (None, text),
    };
    let ty = given.or(declared).ok_or_else(|| {
        anyhow!("its type is not a scalar or a vector: give a .npy file, or put a type first, as in float:{text}")
    });
    Ok(match parameter.kind {
        ParameterKind::Pipe(_) | ParameterKind::Queue => bail!("pipes and device queues need a host program"),
        ParameterKind::Sampler => Value::Plain(Argument::Bytes(sampler(text)?.to_le_bytes()[..].into())),
        ParameterKind::Local { .. } => {
            let [count] = numbers::lengths::<usize>(text)?[..] else { bail!("expected the number of its elements") };
            Value::Plain(Argument::Local(count.saturating_mul(ty?.size())))
        }
        ParameterKind::Value => {
            let Array { mut bytes, .. } = array(text, ty, limit)?;
            let wanted = parameter.size as usize;
            if declared.is_some_and(|ty| ty.length == 3 && bytes.len() == 3 * ty.scalar.size()) {
                bytes.resize(wanted, 0);
            }
            ensure!(bytes.len() == wanted, "it takes {wanted} bytes, and this is {}", bytes.len());
            Value::Plain(Argument::Bytes(bytes.into()))
        }
        ParameterKind::Global | ParameterKind::Constant => Value::Buffer(array(text, ty, limit)?),
        ParameterKind::Image(kind, _) => {
            let array = array(text, ty, limit)?;
            let layout = image_layout(kind, &array)?;
            Value::Image(array, layout)
        }
    })
}

fn array(text: &str, ty: Result<Vector>, limit: u64) -> Result<Array> {
    if text.to_ascii_lowercase().ends_with(".npy") {
        let array = Array::read(text.as_ref())?;
        let Ok(Vector { scalar, .. }) = ty else { return Ok(array) };
        // Integers may differ in their sign, and bytes may stand for anything.
        let fits = |found: Scalar| found.size() == scalar.size() && found.is_float() == scalar.is_float();
        if !(scalar.size() == 1 || Scalar::within(&array.dtype).is_some_and(fits)) {
            let (found, wanted) = (array.type_name(), scalar.numpy_name());
            bail!("{text} holds {found}, not {wanted}; convert it with astype(numpy.{wanted})");
        }
        return Ok(array);
    }
    let ty = ty?;
    let dtype = ty.scalar.dtype();
    if let Some(shape) = text.strip_prefix("zeros:") {
        let mut shape = numbers::lengths(shape)?;
        shape.extend((ty.length > 1).then_some(ty.room() as u64));
        let size = byte_count(&dtype, &shape).filter(|&size| size as u64 <= limit);
        let size = size.with_context(|| format!("the device allocates at most {}", crate::output::size(limit)))?;
        return Ok(Array { dtype, shape, bytes: vec![0; size] });
    }
    let values = text.split(',').map(|word| ty.scalar.parse(word)).collect::<Result<Vec<_>>>()?;
    Ok(Array { dtype, shape: vec![values.len() as u64], bytes: values.concat() })
}

/// The array's axes are the image's, slowest first, and then its channels if it has several.
fn image_layout(kind: ImageKind, array: &Array) -> Result<ImageLayout> {
    let shape: Vec<_> = array.shape.iter().map(|&length| length as usize).collect();
    let (size, channels) = match (kind, &shape[..]) {
        (ImageKind::Line | ImageKind::Buffer, &[x, ref rest @ ..]) => ([x, 1, 1], rest),
        (ImageKind::LineArray, &[z, x, ref rest @ ..]) => ([x, 1, z], rest),
        (ImageKind::Plane, &[y, x, ref rest @ ..]) => ([x, y, 1], rest),
        (ImageKind::PlaneArray | ImageKind::Volume, &[z, y, x, ref rest @ ..]) => ([x, y, z], rest),
        _ => bail!("an array of shape {shape:?} has too few axes for this image"),
    };
    let order = match channels {
        [] | [1] => ChannelOrder::R,
        [2] => ChannelOrder::Rg,
        [4] => ChannelOrder::Rgba,
        _ => bail!("the shape is {shape:?}, and a pixel has 1, 2 or 4 channels"),
    };
    let data_type = match Scalar::within(&array.dtype).filter(|scalar| scalar.dtype() == array.dtype) {
        Some(Scalar::Char) => ChannelType::Snorm8,
        Some(Scalar::Uchar) => ChannelType::Unorm8,
        Some(Scalar::Short) => ChannelType::Snorm16,
        Some(Scalar::Ushort) => ChannelType::Unorm16,
        Some(Scalar::Int) => ChannelType::Signed32,
        Some(Scalar::Uint) => ChannelType::Unsigned32,
        Some(Scalar::Half) => ChannelType::Half,
        Some(Scalar::Float) => ChannelType::Float,
        _ => bail!("no image holds {}", array.type_name()),
    };
    let format = ImageFormat { order, data_type };
    Ok(ImageLayout { kind, format, size, pitches: Pitches::tight([size[0] * format.pixel_size(), size[1], size[2]]) })
}

fn sampler(text: &str) -> Result<u32> {
    let (mut normalised, mut addressing, mut filter) = (false, Addressing::ClampToEdge, Filter::Nearest);
    for word in text.split(',') {
        match (word, word.parse(), word.parse()) {
            ("normalized" | "normalised", ..) => normalised = true,
            (_, Ok(mode), _) => addressing = mode,
            (_, _, Ok(mode)) => filter = mode,
            _ => bail!(
                "expected some of normalized, nearest, linear, none, clamp_to_edge, clamp, repeat, mirrored_repeat"
            ),
        }
    }
    Ok(sampler_bits(normalised, addressing, filter))
}
