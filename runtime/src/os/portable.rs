//! Systems without Linux's calls: the default mode works, and every other request is refused.

use super::{Policy, Usage};
use std::io;

fn needs_linux<T>() -> io::Result<T> {
    Err(io::Error::new(io::ErrorKind::Unsupported, "this needs Linux"))
}

pub(crate) fn nice() -> io::Result<i32> {
    needs_linux()
}

pub(crate) fn set_policy(_: Policy) -> io::Result<()> {
    needs_linux()
}

/// Every thread here has the same priority.
pub(crate) fn go_below(_: i32, _: Option<&[usize]>) -> io::Result<()> {
    Ok(())
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct ThreadId;

impl ThreadId {
    pub(crate) fn of_caller() -> Self {
        Self
    }
}

pub(crate) fn share_policy_with(_: ThreadId) -> io::Result<()> {
    needs_linux()
}

/// Time without a CPU then counts as running.
pub(crate) fn thread_usage() -> Option<Usage> {
    None
}

pub(crate) fn is_realtime() -> bool {
    false
}

/// No thread here is a real-time one, so there is none to outrank.
pub(crate) fn outrank(_: u8) -> impl Sized {}

/// No thread here is a real-time one.
pub(crate) fn leave_realtime<Thread>(_: &Thread) {}

pub(crate) fn allowed_cpus() -> io::Result<Vec<usize>> {
    needs_linux()
}

pub(crate) fn confine_to(_: &[usize]) -> io::Result<Option<usize>> {
    needs_linux()
}

/// Timer slack is Linux's own, so there is none to remove.
pub(crate) fn remove_timer_slack() -> io::Result<()> {
    Ok(())
}

pub(crate) fn lock_memory() -> io::Result<()> {
    needs_linux()
}

#[cfg_attr(loom, allow(unused_imports))]
pub(crate) use std::sync::MutexGuard;

/// The standard lock, which is enough where there is only one lane.
#[cfg_attr(loom, allow(dead_code))]
#[derive(Debug, Default)]
pub(crate) struct Mutex<T>(std::sync::Mutex<T>);

#[cfg_attr(loom, allow(dead_code))]
impl<T> Mutex<T> {
    pub(crate) fn new(value: T) -> Self {
        Self(std::sync::Mutex::new(value))
    }

    pub(crate) fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }
}
