//! The order of a family's commands, and the ends of their events.
//!
//! An event ends once its command and all that command's descendants have. Commands that are ready run in the order
//! in which they became so.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use cruller_program::enqueue::Event;
use opencl_sys as cl;

use super::mailbox::{Command, Mailbox};
use crate::device::now;
use crate::{Error, Resource, Result};

/// The nearest event that waits for a command to end: its own, or an ancestor's. Zero stands for the host's.
pub(super) type Scope = u32;

/// The event of a command that has not ended, or whose descendants have not.
struct Open {
    parent: Scope,
    /// The commands and the events whose scope it is.
    members: usize,
    has_failed: bool,
    /// When its own command ran.
    ran: Range<u64>,
}

pub(super) struct Schedule {
    pub mailbox: Mailbox,
    /// The bytes of the commands that have not started.
    pub backlog: usize,
    /// Some command did not run, because of an event that failed.
    pub has_failed: bool,
    /// Addresses that are due the times of events.
    pub captures: Vec<(u64, [u64; 2])>,
    ready: VecDeque<(Command, Scope)>,
    /// The commands that wait, under the last event of their lists.
    waiting: BTreeMap<u32, Vec<(Command, Scope)>>,
    open: BTreeMap<u32, Open>,
}

impl Schedule {
    pub fn new(mailbox: Mailbox) -> Self {
        let (captures, ready, waiting, open) = Default::default();
        Self { mailbox, backlog: 0, has_failed: false, captures, ready, waiting, open }
    }

    /// Takes in what a launch of this scope, and with these images, has left.
    pub fn collect(&mut self, parent: Scope, images: &[(u64, Resource)]) -> Result {
        let commands = self.mailbox.collect()?;
        if std::mem::take(&mut self.mailbox.header.signalled) != 0 {
            let users: Vec<_> = self.waiting.keys().copied().filter(|event| !self.open.contains_key(event)).collect();
            users.into_iter().try_for_each(|event| self.wake(event))?;
        }
        self.open.entry(parent).and_modify(|open| open.members += commands.len());
        for command in commands {
            self.backlog += command.record.size();
            let own = command.record.event;
            if own != 0 {
                self.open.insert(own, Open { parent, members: 1, has_failed: false, ran: 0..0 });
            }
            self.advance(Command { images: images.into(), ..command }, if own != 0 { own } else { parent })?;
        }
        Ok(())
    }

    /// The next command to run.
    pub fn next(&mut self) -> Option<(Command, Scope)> {
        self.ready.pop_front().inspect(|(command, _)| self.backlog -= command.record.size())
    }

    /// Whether commands wait. If none is ready, they wait for user events that no kernel is left to set.
    pub fn is_waiting(&self) -> bool {
        !self.waiting.is_empty()
    }

    /// Notes the end of a command, whose children have been collected.
    pub fn end(&mut self, command: &Command, mut scope: Scope, ran: Range<u64>) -> Result {
        self.has_failed |= command.is_doomed;
        self.open.entry(command.record.event).and_modify(|open| open.ran = ran);
        let mut has_failed = command.is_doomed;
        while let Some(open) = self.open.get_mut(&scope) {
            open.has_failed |= has_failed;
            open.members -= 1;
            if open.members > 0 {
                break;
            }
            let open = self.open.remove(&scope).expect("it was just seen");
            self.close(scope, &open)?;
            (scope, has_failed) = (open.parent, open.has_failed);
        }
        Ok(())
    }

    fn close(&mut self, event: u32, open: &Open) -> Result {
        let status = if open.has_failed { Error::WaitListFailed as i32 } else { cl::CL_COMPLETE };
        let times = [open.ran.end, now()].map(|end| end - open.ran.start);
        let state = Event { status, times, ..self.mailbox.event(event)? };
        self.captures.extend((state.capture != 0).then_some((state.capture, times)));
        self.mailbox.release(event, state)?;
        self.wake(event)
    }

    fn wake(&mut self, event: u32) -> Result {
        let waiting = self.waiting.remove(&event).unwrap_or_default();
        waiting.into_iter().try_for_each(|(command, scope)| self.advance(command, scope))
    }

    /// Strikes the events that have ended off a command's list, and puts it where it then belongs.
    fn advance(&mut self, mut command: Command, scope: Scope) -> Result {
        while let Some(&event) = command.waits.last() {
            let state = self.mailbox.event(event)?;
            if state.status > cl::CL_COMPLETE {
                self.waiting.entry(event).or_default().push((command, scope));
                return Ok(());
            }
            command.is_doomed |= state.status < cl::CL_COMPLETE;
            command.waits.pop();
            self.mailbox.release(event, state)?;
        }
        self.ready.push_back((command, scope));
        Ok(())
    }
}
