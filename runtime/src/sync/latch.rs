//! A signal that is given once, and that any number of tasks and threads can await.

use crate::shim::Mutex;
use crate::task::poll_give_way;
use event_listener::{Event, EventListener};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

#[derive(Debug, Default)]
pub(crate) struct Latch {
    /// Also held for every use of `event`, whose own lock does not inherit priority and so must
    /// never be contended.
    open: Mutex<bool>,
    event: Event,
}

impl Latch {
    pub(crate) fn open(&self) {
        let mut open = self.open.lock();
        *open = true;
        self.event.notify(usize::MAX);
    }

    pub(crate) fn is_open(&self) -> bool {
        *self.open.lock()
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
        let open = latch.open.lock();
        if *open {
            return Poll::Ready(());
        }
        Pin::new(self.listener.get_or_insert_with(|| latch.event.listen())).poll(cx)
    }
}

impl Drop for Wait<'_> {
    fn drop(&mut self) {
        let _open = self.latch.open.lock();
        self.listener = None;
    }
}
