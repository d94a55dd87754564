//! An executable program on one device.

use std::sync::Arc;

use cruller_program::binary::{Binary, Compiled, Kind};
use cruller_program::{Code, Module, ProgramData, Signature, little_endian};

use crate::device::{Allocation, Memory};
use crate::kernel::Variants;
use crate::{Error, Processor, Result};

/// A module with its variables in the device's memory. Its kernels are compiled as they are needed.
pub(crate) struct Built {
    pub module: Module,
    /// In the module's order, as are the blocks.
    pub kernels: Vec<Arc<Variants>>,
    pub blocks: Vec<Arc<Variants>>,
    processor: Arc<Processor>,
}

impl Built {
    /// Takes a module, and the generic code of any of its kernels that is already at hand.
    pub fn new(processor: &Arc<Processor>, module: Module, ready: &[(String, Code)]) -> Result<Arc<Self>> {
        let data = (!module.data.bytes.is_empty()).then(|| place_variables(processor, &module.data)).transpose()?;
        let variants = |signature: &Signature| {
            let code = ready.iter().find(|(name, _)| *name == signature.name).map(|(_, code)| code.clone());
            Variants::new(processor.clone(), &module, signature.clone(), data.clone(), code)
        };
        let [kernels, blocks] =
            [&module.kernels, &module.blocks].map(|all| all.iter().map(variants).collect::<Result<_>>());
        Ok(Arc::new(Self { kernels: kernels?, blocks: blocks?, module, processor: processor.clone() }))
    }

    /// The program with the code that has been generated so far.
    pub fn binary(&self) -> Binary {
        let target = self.processor.info().target.clone();
        let code = |kernel: &Arc<Variants>| Some((kernel.signature.name.clone(), kernel.generated()?.code.clone()));
        let kernels = self.kernels.iter().chain(&self.blocks).filter_map(code).collect();
        Binary {
            kind: Kind::Executable,
            pointer_bits: target.pointer_bits(),
            portable: self.module.portable.clone(),
            compiled: Some(Compiled { target, module: self.module.clone(), kernels }),
        }
    }
}

fn place_variables(processor: &Processor, data: &ProgramData) -> Result<Arc<dyn Memory>> {
    let (size, alignment_mask) = (data.bytes.len(), ProgramData::ALIGNMENT - 1);
    let memory = processor.driver.allocate(&Allocation { size, alignment_mask, ..Allocation::default() })?;
    let width = processor.info().target.pointer_bits() as usize / 8;
    let mut bytes = data.bytes.clone();
    for &offset in &data.relocations {
        let pointer =
            bytes.get_mut(offset as usize..).and_then(|rest| rest.get_mut(..width)).ok_or(Error::InvalidBinary)?;
        let address = little_endian(pointer).wrapping_add(memory.address());
        pointer.copy_from_slice(&address.to_le_bytes()[..width]);
    }
    processor.write_now(&*memory, 0, &bytes)?;
    memory.note_pointers(&data.relocations);
    Ok(memory)
}
