//! Keeps the handles of the threads that are not workers, for shutdown to join.

use crate::shim::{Mutex, thread};
use std::io;
use std::sync::{Arc, Weak};

#[derive(Default)]
pub(crate) struct Threads(Mutex<Vec<Entry>>);

struct Entry {
    thread: thread::JoinHandle<()>,
    /// Alive until the thread's body has returned.
    body: Weak<()>,
}

impl Threads {
    /// The thread inherits the caller's policy and CPUs.
    pub(crate) fn spawn(&self, name: &str, body: impl FnOnce() + Send + 'static) -> io::Result<()> {
        let builder = thread::Builder::new().name(name.replace('\0', " "));
        #[cfg(loom)]
        let builder = builder.stack_size(1 << 13);
        let running = Arc::new(());
        let watched = Arc::downgrade(&running);
        // Locked from before the thread exists, so that no shutdown can miss it.
        let mut entries = self.0.lock();
        let thread = builder.spawn(move || {
            let _running = running;
            body();
        })?;
        // A program that starts and stops DAGs for ever must not keep their threads' stacks.
        entries.retain(|entry| entry.body.strong_count() > 0);
        entries.push(Entry { thread, body: watched });
        Ok(())
    }

    /// Takes the handles of all but the calling thread.
    pub(crate) fn take_others(&self) -> Vec<thread::JoinHandle<()>> {
        let threads = std::mem::take(&mut *self.0.lock()).into_iter().map(|entry| entry.thread);
        threads.filter(|thread| thread.thread().id() != thread::current().id()).collect()
    }
}
