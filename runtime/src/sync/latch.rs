//! A signal that is given once, and that any number of tasks and threads can await.

use crate::shim::Mutex;
use crate::shim::atomic::{AtomicBool, Ordering};
use crate::task::poll_give_way;
use event_listener::{Event, EventListener};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

#[derive(Debug, Default)]
pub(crate) struct Latch {
    is_open: AtomicBool,
    event: Event,
    /// Held for every use of `event`, whose own lock does not inherit priority and so must never
    /// be contended.
    using_event: Mutex<()>,
}

impl Latch {
    pub(crate) fn open(&self) {
        let _using = self.using_event.lock();
        self.is_open.store(true, Ordering::Release);
        self.event.notify(usize::MAX);
    }

    pub(crate) fn is_open(&self) -> bool {
        self.is_open.load(Ordering::Acquire)
    }

    pub(crate) fn wait(&self) -> Wait<'_> {
        Wait { latch: self, listener: None }
    }
}

pub(crate) struct Wait<'a> {
    latch: &'a Latch,
    listener: Option<EventListener>,
}

impl Future for Wait<'_> {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        ready!(poll_give_way(cx));
        let latch = self.latch;
        let _using = latch.using_event.lock();
        if latch.is_open() {
            return Poll::Ready(());
        }
        Pin::new(self.listener.get_or_insert_with(|| latch.event.listen())).poll(cx)
    }
}

impl Drop for Wait<'_> {
    fn drop(&mut self) {
        let _using = self.latch.using_event.lock();
        self.listener = None;
    }
}
