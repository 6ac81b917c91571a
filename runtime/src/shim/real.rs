//! The primitives that users run.

pub(crate) use crate::os::{Mutex, MutexGuard};
pub(crate) use async_task::{Runnable, Task};
use async_task::{ScheduleInfo, WithInfo};
pub(crate) use std::panic::catch_unwind;
pub(crate) use std::sync::atomic;
pub(crate) use std::thread;
use std::time::{Duration, Instant};

/// A thread-local with a constant initial value, for which loom's macro has no syntax.
macro_rules! per_thread {
    (static $name:ident: $type:ty = $initial:expr) => {
        thread_local!(static $name: $type = const { $initial });
    };
}
pub(crate) use per_thread;

pub(crate) fn real_time() -> Instant {
    Instant::now()
}

/// Reads the CPU's cycle counter, where that is quicker than [`real_time`].
#[cfg(target_arch = "x86_64")]
pub(crate) const TICKS: Option<fn() -> u64> = Some(safe_arch::read_timestamp_counter);
#[cfg(not(target_arch = "x86_64"))]
pub(crate) const TICKS: Option<fn() -> u64> = None;

/// Puts one thread to sleep. An `unpark` that comes first is remembered, and `park` may
/// return early, so callers check their condition in a loop.
#[derive(Clone, Debug)]
pub(crate) struct Parker(thread::Thread);

impl Parker {
    pub(crate) fn for_this_thread() -> Self {
        Self(thread::current())
    }

    pub(crate) fn park(&self, limit: Option<Duration>) {
        match limit {
            Some(limit) => thread::park_timeout(limit),
            None => thread::park(),
        }
    }

    pub(crate) fn unpark(&self) {
        self.0.unpark();
    }

    pub(crate) fn is_same(&self, other: &Self) -> bool {
        self.0.id() == other.0.id()
    }
}

/// Makes a task from the future that `make` builds out of its metadata.
pub(crate) fn new_task<M, F>(
    metadata: M,
    make: impl FnOnce(&M) -> F,
    schedule: impl Fn(Runnable<M>, ScheduleInfo) + Send + Sync + 'static,
) -> (Runnable<M>, Task<F::Output, M>)
where
    M: Send + Sync + 'static,
    F: Future<Output: Send + 'static> + Send + 'static,
{
    async_task::Builder::new().metadata(metadata).spawn(make, WithInfo(schedule))
}

pub(crate) fn available_cpus() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}
