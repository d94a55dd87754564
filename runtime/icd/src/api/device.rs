//! Finding, dividing and timing devices.

use std::sync::Arc;

use cruller_runtime::device::now;
use cruller_runtime::{Error, Processor, Result, ensure};
use opencl_sys as cl;

use crate::c::{self, FromC, Out, OutList, Ref, give, handle, terminated};
use crate::platform::{PROCESSORS, Platform, device_type};

const KNOWN_TYPES: cl::cl_device_type = cl::CL_DEVICE_TYPE_DEFAULT
    | cl::CL_DEVICE_TYPE_CPU
    | cl::CL_DEVICE_TYPE_GPU
    | cl::CL_DEVICE_TYPE_ACCELERATOR
    | cl::CL_DEVICE_TYPE_CUSTOM;

/// The devices of some types. The default is the first.
pub fn of_type(types: cl::cl_device_type) -> Result<Vec<Arc<Processor>>> {
    ensure(types == cl::CL_DEVICE_TYPE_ALL || types != 0 && types & !KNOWN_TYPES == 0, Error::InvalidDeviceType)?;
    let is_wanted =
        |index, processor| types & device_type(processor) != 0 || index == 0 && types & cl::CL_DEVICE_TYPE_DEFAULT != 0;
    let wanted = PROCESSORS.iter().enumerate().filter(|&(index, processor)| is_wanted(index, processor));
    Ok(wanted.map(|(_, processor)| processor.clone()).collect())
}

pub fn ids(_: Option<Ref<Platform>>, types: cl::cl_device_type, out: OutList<cl::cl_device_id>) -> Result {
    let found = of_type(types)?;
    out.ensure_useful()?;
    out.fill(found.iter().map(handle));
    ensure(!found.is_empty(), Error::DeviceNotFound)
}

/// A partition's scheme and its numbers, with the zero that follows them.
pub struct Partition(Vec<isize>);

impl FromC<*const isize> for Partition {
    unsafe fn from_c(raw: *const isize) -> Result<Self> {
        // SAFETY: the list ends with a zero.
        Ok(Self(unsafe { terminated(raw, 1) }))
    }
}

pub fn partition(
    device: Ref<Processor>,
    Partition(mut properties): Partition,
    out: OutList<cl::cl_device_id>,
) -> Result {
    ensure(device.info().divisible, Error::InvalidValue)?;
    let total = device.info().compute_units as isize;
    let sizes = match properties[..] {
        [cl::CL_DEVICE_PARTITION_EQUALLY, size @ (1..), 0] => {
            ensure(size <= total, Error::InvalidDevicePartitionCount)?;
            ensure(size < total, Error::DevicePartitionFailed)?;
            vec![size; (total / size) as usize]
        }
        [cl::CL_DEVICE_PARTITION_BY_COUNTS, ref sizes @ .., cl::CL_DEVICE_PARTITION_BY_COUNTS_LIST_END] => {
            let fits = !sizes.is_empty()
                && sizes.iter().all(|size| (1..=total).contains(size))
                && sizes.iter().sum::<isize>() <= total;
            ensure(fits, Error::InvalidDevicePartitionCount)?;
            let sizes = sizes.to_vec();
            properties.push(0);
            sizes
        }
        _ => return Err(Error::InvalidValue),
    };
    out.ensure_room(sizes.len())?;
    let parts = sizes.iter().map(|&size| device.part(size as u32, properties.clone())).collect::<Result<Vec<_>>>()?;
    out.fill(parts.into_iter().map(give));
    Ok(())
}

/// Only sub-devices are counted.
pub fn retain(device: Ref<Processor>) -> Result {
    if device.parent.is_some() { c::retain(device) } else { Ok(()) }
}

pub fn release(device: Ref<Processor>) -> Result {
    if device.parent.is_some() { c::release(device) } else { Ok(()) }
}

/// Drivers give their times on the host's clock, so the two are one.
pub fn both_timers(_: Ref<Processor>, device_time: Out<u64>, host_time: Out<u64>) -> Result {
    ensure(device_time.is_wanted() && host_time.is_wanted(), Error::InvalidValue)?;
    let time = now();
    device_time.set(time);
    host_time.set(time);
    Ok(())
}

pub fn host_timer(_: Ref<Processor>, time: Out<u64>) -> Result {
    ensure(time.is_wanted(), Error::InvalidValue)?;
    time.set(now());
    Ok(())
}
