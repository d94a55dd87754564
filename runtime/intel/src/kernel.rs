//! A kernel that is ready to launch.

use std::any::Any;
use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

use cruller_program::{Code, Machine, Signature, intel};
use cruller_runtime::device::Executable;
use cruller_runtime::{Error, Result};
use rustc_hash::FxBuildHasher;

use crate::gpu::Gpu;
use crate::object::Object;
use crate::slices::Costs;

/// How far past the last instruction the prefetcher may read.
const PREFETCH: usize = 512;

/// One variant of a kernel, in the GPU's memory.
pub struct Kernel {
    pub interface: intel::Kernel,
    pub code: Arc<Object>,
    pub constants: Option<Arc<Object>>,
    /// Where the argument block holds each parameter.
    pub arguments: Vec<Range<usize>>,
    /// How long its threads have taken.
    pub costs: Arc<Costs>,
    /// The parameters that decide how long that is.
    shaping: Vec<u32>,
}

impl Executable for Kernel {}

impl Kernel {
    pub fn load(gpu: &Arc<Gpu>, signature: &Signature, code: &Code) -> Result<Self> {
        let Machine::Gen(interface) = &code.machine else { return Err(Error::InvalidBinary) };
        let upload = |bytes, padding| Object::holding(gpu, bytes, padding).map_err(|_| Error::OutOfResources);
        let place = |offset: u32, size: u32| offset as usize..(offset + size) as usize;
        Ok(Self {
            code: upload(&interface.code, PREFETCH)?,
            constants: (!interface.constants.is_empty()).then(|| upload(&interface.constants, 0)).transpose()?,
            interface: intel::Kernel { code: Vec::new(), constants: Vec::new(), ..interface.clone() },
            arguments: signature.parameters.iter().map(|parameter| place(parameter.offset, parameter.size)).collect(),
            costs: Arc::default(),
            shaping: code.shaping_arguments.clone(),
        })
    }

    /// The driver's own type behind the trait.
    pub fn of(executable: &dyn Executable) -> &Self {
        (executable as &dyn Any).downcast_ref().expect("a driver is handed only its own kernels")
    }

    /// A number that is the same for launches whose threads are likely to take equally long.
    pub fn shape(&self, block: &[u8]) -> u64 {
        let mut hasher = FxBuildHasher.build_hasher();
        self.shaping.iter().for_each(|&index| block[self.arguments[index as usize].clone()].hash(&mut hasher));
        hasher.finish()
    }
}
