//! Ways for a scenario to wait and to observe.

use loom::sync::{Condvar, Mutex};
use std::future::poll_fn;
use std::sync::Arc;
use std::task::{Poll, Wake, Waker};

/// Blocks threads, workers included, until it is opened. One that nobody opens is a deadlock,
/// which loom reports.
#[derive(Clone, Debug, Default)]
pub struct Gate(Arc<(Mutex<bool>, Condvar)>);

impl Gate {
    pub fn open(&self) {
        let (open, changed) = &*self.0;
        *open.lock().unwrap() = true;
        changed.notify_all();
    }

    pub fn wait(&self) {
        let (open, changed) = &*self.0;
        let mut open = open.lock().unwrap();
        while !*open {
            open = changed.wait(open).unwrap();
        }
    }

    /// A future that opens the gate when it runs.
    pub fn opener(&self) -> impl Future<Output = ()> + use<> {
        let gate = self.clone();
        async move { gate.open() }
    }

    /// A waker that opens the gate.
    pub fn waker(&self) -> Waker {
        Arc::new(self.clone()).into()
    }
}

impl Wake for Gate {
    fn wake(self: Arc<Self>) {
        self.open();
    }
}

/// Wakes one task.
#[derive(Clone, Debug, Default)]
pub struct Signal(Arc<Mutex<(bool, Option<Waker>)>>);

impl Signal {
    pub fn give(&self) {
        let (_, waker) = std::mem::replace(&mut *self.0.lock().unwrap(), (true, None));
        waker.into_iter().for_each(Waker::wake);
    }

    pub fn given(&self) -> impl Future<Output = ()> + use<> {
        let signal = self.clone();
        poll_fn(move |cx| {
            let (given, waker) = &mut *signal.0.lock().unwrap();
            *waker = Some(cx.waker().clone()).filter(|_| !*given);
            if *given { Poll::Ready(()) } else { Poll::Pending }
        })
    }
}

/// Events in the order in which they happened. loom does not see it, so it synchronises nothing
/// and cannot hide a missing ordering.
#[derive(Clone, Debug, Default)]
pub struct Log(Arc<std::sync::Mutex<Vec<&'static str>>>);

impl Log {
    pub fn push(&self, event: &'static str) {
        self.0.lock().unwrap().push(event);
    }

    /// A future that logs `event` when it runs.
    pub fn entry(&self, event: &'static str) -> impl Future<Output = ()> + use<> {
        let log = self.clone();
        async move { log.push(event) }
    }

    pub fn on_drop(&self, event: &'static str) -> Tracker {
        Tracker(self.clone(), event)
    }

    pub fn events(&self) -> Vec<&'static str> {
        self.0.lock().unwrap().clone()
    }

    pub fn count(&self, event: &str) -> usize {
        self.events().into_iter().filter(|&logged| logged == event).count()
    }
}

/// Logs an event when it is dropped.
#[derive(Debug)]
pub struct Tracker(Log, &'static str);

impl Drop for Tracker {
    fn drop(&mut self) {
        self.0.push(self.1);
    }
}
