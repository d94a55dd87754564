//! The application's callbacks that fall due on a thread while it holds a queue's engine.
//!
//! They are put off until the engine is back. One that waited for that queue would otherwise wait for itself.

use std::cell::Cell;
use std::mem::ManuallyDrop;

use crate::process;

pub type Callbacks = Vec<Box<dyn FnOnce()>>;

thread_local! {
    /// Present while the thread holds an engine. It has no destructor, so that exit handlers can use a queue.
    static DUE: Cell<Option<ManuallyDrop<Callbacks>>> = const { Cell::new(None) };
    static IS_CALLING: Cell<bool> = const { Cell::new(false) };
}

/// Calls back now, or as soon as this thread may.
pub fn call_back(callback: impl FnOnce() + 'static) {
    let Some(mut due) = DUE.take() else { return process::allow_fork(callback) };
    due.push(Box::new(callback));
    DUE.set(Some(due));
}

/// Gives what `body` does, and the callbacks that fell due meanwhile.
pub fn collect<T>(body: impl FnOnce() -> T) -> (T, Callbacks) {
    let outer = DUE.replace(Some(ManuallyDrop::default()));
    let result = body();
    (result, DUE.replace(outer).map_or_default(ManuallyDrop::into_inner))
}

pub fn run(callbacks: Callbacks) {
    let outer = IS_CALLING.replace(true);
    callbacks.into_iter().for_each(call_back);
    IS_CALLING.set(outer);
}

/// Whether this thread is in a callback that was put off.
pub fn is_calling() -> bool {
    IS_CALLING.get()
}
