//! A bounded set of threads that make calls, highest priority first, below every worker.

use super::Threads;
use crate::scheduler::Priority;
use crate::shim::{Mutex, Parker, thread};
use crate::{fault, os};
use slab::Slab;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::io;
use std::sync::Arc;

/// Shutdown gives its name if it is stuck.
pub(crate) type CallName = Arc<dyn Display + Send + Sync>;

struct Call {
    name: CallName,
    body: Box<dyn FnOnce() + Send>,
}

pub(crate) struct Pool {
    name: String,
    most_threads: usize,
    threads: Arc<Threads>,
    /// Those of the runtime's builder. A worker that starts a thread may be confined to fewer.
    cpus: Option<Vec<usize>>,
    nice: i32,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    queue: BTreeMap<(Reverse<Priority>, u64), Call>,
    submitted: u64,
    started: usize,
    idle: Vec<Parker>,
    running: Slab<(thread::ThreadId, CallName)>,
    is_closed: bool,
}

impl Pool {
    pub(super) fn new(name: String, most_threads: usize, nice: i32, threads: Arc<Threads>) -> Self {
        Self {
            name,
            most_threads,
            nice,
            threads,
            cpus: os::allowed_cpus().ok(),
            state: Mutex::default(),
        }
    }

    /// Starts the first thread now, so that no worker has to.
    pub(crate) fn warm_up(self: &Arc<Self>) -> io::Result<()> {
        let mut state = self.state.lock();
        if state.started == 0 && !state.is_closed { self.grow(&mut state) } else { Ok(()) }
    }

    /// Queues `body`. Once the pool is closed, or if it can start no thread, `body` is given back.
    pub(crate) fn submit<F: FnOnce() + Send + 'static>(
        self: &Arc<Self>,
        priority: Priority,
        name: CallName,
        body: F,
    ) -> Result<(), (io::Error, F)> {
        let mut state = self.state.lock();
        if state.is_closed {
            return Err((io::Error::other("the runtime has shut down"), body));
        }
        if let Some(idle) = state.idle.pop() {
            idle.unpark();
        } else if let Err(error) = self.grow(&mut state)
            && state.started == 0
        {
            return Err((error, body));
        }
        state.submitted += 1;
        let key = (Reverse(priority), state.submitted);
        state.queue.insert(key, Call { name, body: Box::new(body) });
        Ok(())
    }

    pub(super) fn run_one(&self) -> bool {
        let mut state = self.state.lock();
        let Some((_, Call { name, body })) = state.queue.pop_first() else {
            return false;
        };
        let key = state.running.insert((thread::current().id(), name));
        drop(state);
        fault::shielded(body);
        self.state.lock().running.remove(key);
        true
    }

    pub(super) fn close(&self) {
        let mut state = self.state.lock();
        state.is_closed = true;
        state.idle.drain(..).for_each(|idle| idle.unpark());
    }

    pub(super) fn running(&self) -> Vec<String> {
        let state = self.state.lock();
        let others = state.running.iter().filter(|(_, (id, _))| *id != thread::current().id());
        others.map(|(_, (_, name))| name.to_string()).collect()
    }

    fn grow(self: &Arc<Self>, state: &mut State) -> io::Result<()> {
        if state.started < self.most_threads {
            let pool = self.clone();
            self.threads.spawn(&self.name, move || pool.serve())?;
            state.started += 1;
        }
        Ok(())
    }

    pub(super) fn is_closed(&self) -> bool {
        self.state.lock().is_closed
    }

    pub(super) fn has_threads(&self) -> bool {
        self.state.lock().started > 0
    }

    pub(super) fn lower_this_thread(&self) {
        if let Err(error) = os::go_below(self.nice, self.cpus.as_deref()) {
            let warning = format_args!("{} may compete with the workers: {error}", self.name);
            fault::report(log::Level::Warn, warning);
        }
    }

    fn serve(&self) {
        self.lower_this_thread();
        let parker = Parker::for_this_thread();
        loop {
            while self.run_one() {}
            let mut state = self.state.lock();
            if !state.queue.is_empty() {
                continue;
            }
            if state.is_closed {
                return;
            }
            state.idle.push(parker.clone());
            drop(state);
            parker.park(None);
            // A park can end without a `submit`.
            self.state.lock().idle.retain(|idle| !idle.is_same(&parker));
        }
    }
}
