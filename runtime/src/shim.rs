//! The one place that chooses between real primitives and loom's.
//!
//! Whatever two threads use to coordinate comes from here, so that `--cfg loom` model-checks the
//! same source that users run.

pub(crate) use imp::*;

#[cfg(not(loom))]
mod imp {
    pub(crate) use crate::os::Mutex;
    pub(crate) use std::sync::atomic;
    use std::time::{Duration, Instant};
    pub(crate) use std::{thread, thread_local};

    pub(crate) fn real_time() -> Instant {
        Instant::now()
    }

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
    }
}

#[cfg(loom)]
mod imp {
    pub(crate) use loom::sync::atomic;
    use loom::sync::{Condvar, MutexGuard};
    pub(crate) use loom::{thread, thread_local};
    use std::sync::{Arc, LazyLock};
    use std::time::{Duration, Instant};

    /// Stands still, because a model must repeat exactly.
    pub(crate) fn real_time() -> Instant {
        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        *START
    }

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
    }
}
