//! The same primitives, as loom sees them.

use loom::sync::Condvar;
pub(crate) use loom::sync::MutexGuard;
pub(crate) use loom::sync::atomic;
pub(crate) use loom::{thread, thread_local as per_thread};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

/// Stands still, because a model must repeat exactly.
pub(crate) fn real_time() -> Instant {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    *START
}

/// Asking the OS reads several files, which a model would do in every interleaving.
pub(crate) fn available_cpus() -> usize {
    loom::MAX_THREADS
}

pub(crate) const TICKS: Option<fn() -> u64> = None;

#[derive(Debug, Default)]
pub(crate) struct Mutex<T>(loom::sync::Mutex<T>);

impl<T> Mutex<T> {
    pub(crate) fn new(value: T) -> Self {
        Self(loom::sync::Mutex::new(value))
    }

    pub(crate) fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().expect("a model panicked under a lock")
    }
}

/// Never times out or returns early, so a lost wake-up shows as a deadlock.
#[derive(Clone, Debug, Default)]
pub(crate) struct Parker(Arc<(Mutex<bool>, Condvar)>);

impl Parker {
    pub(crate) fn for_this_thread() -> Self {
        Self::default()
    }

    pub(crate) fn park(&self, _limit: Option<Duration>) {
        let (token, changed) = &*self.0;
        let mut token = token.lock();
        while !*token {
            token = changed.wait(token).expect("a model panicked under a lock");
        }
        *token = false;
    }

    pub(crate) fn unpark(&self) {
        let (token, changed) = &*self.0;
        *token.lock() = true;
        changed.notify_one();
    }

    pub(crate) fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// Catches nothing, so that no failed assertion in a model is mistaken for a task's own fault.
pub(crate) fn catch_unwind<T>(action: impl FnOnce() -> T) -> std::thread::Result<T> {
    Ok(action())
}
