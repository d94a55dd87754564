//! Contexts: the state of the GPU that lasts between a process's batches.

use std::collections::HashMap;

use cruller_intel_hardware::Model;
use cruller_intel_hardware::i915::{ContextCreate, ContextGetParam, ContextSetParam, VmCreate, context_param};
use cruller_intel_simulator::Streamer;
use cruller_program::Generation;
use rustix::io::{Errno, Result};

use crate::user::check;
use crate::{parameters, settings};

pub struct Context {
    pub streamer: Streamer,
    /// How many of its batches were lost to a reset.
    pub resets: u32,
    /// It may go on after a reset, with its state lost.
    recoverable: bool,
}

impl Context {
    fn new(model: &'static Model) -> Self {
        let mut streamer = Streamer::new(model);
        streamer.trace = settings().trace;
        Self { streamer, resets: 0, recoverable: true }
    }

    pub fn reset(&mut self, model: &'static Model) {
        *self = Self { resets: self.resets + 1, recoverable: self.recoverable, ..Self::new(model) };
    }

    /// Whether its batches are refused.
    pub fn is_banned(&self) -> bool {
        self.resets > 0 && !self.recoverable
    }
}

/// The contexts of an open file. Number zero is always there.
pub struct Contexts {
    model: &'static Model,
    contexts: HashMap<u32, Context>,
    last_id: u32,
}

impl Contexts {
    pub fn new(model: &'static Model) -> Self {
        Self { model, contexts: HashMap::from([(0, Context::new(model))]), last_id: 0 }
    }

    pub fn get(&mut self, id: u32) -> Result<&mut Context> {
        self.contexts.get_mut(&id).ok_or(Errno::NOENT)
    }

    pub fn create(&mut self, create: &mut ContextCreate) -> Result<()> {
        self.last_id += 1;
        create.ctx_id = self.last_id;
        self.contexts.insert(self.last_id, Context::new(self.model));
        Ok(())
    }

    pub fn destroy(&mut self, id: u32) -> Result<()> {
        (id != 0).then(|| self.contexts.remove(&id)).flatten().map(drop).ok_or(Errno::NOENT)
    }

    /// An address space is only a name here, because each batch sees just the objects that it lists.
    pub fn create_address_space(&mut self, create: &mut VmCreate) -> Result<()> {
        if self.model.chip.generation() < Generation::Gen8 {
            return Err(Errno::NODEV);
        }
        self.last_id += 1;
        create.vm_id = self.last_id;
        Ok(())
    }

    pub fn get_parameter(&mut self, request: &mut ContextGetParam) -> Result<()> {
        let recoverable = self.get(request.ctx_id)?.recoverable;
        request.value = match request.param {
            context_param::GTT_SIZE => parameters::address_space(self.model),
            context_param::RECOVERABLE => recoverable.into(),
            context_param::BANNABLE | context_param::PERSISTENCE => 1,
            context_param::PRIORITY => 0,
            _ => return Err(Errno::INVAL),
        };
        Ok(())
    }

    pub fn set_parameter(&mut self, request: &ContextSetParam) -> Result<()> {
        let context = self.get(request.ctx_id)?;
        if request.param == context_param::RECOVERABLE {
            context.recoverable = request.value != 0;
            return Ok(());
        }
        check(matches!(request.param, context_param::VM | context_param::PERSISTENCE | context_param::PRIORITY))
    }
}
