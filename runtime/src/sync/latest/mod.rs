//! A cell that holds the newest value, for any number of readers.

mod reader;
mod sample;

pub use reader::Latest;
pub use sample::Sample;

use super::Stamp;
use super::waiters::{Listener, wake};
use crate::scheduler::Scheduler;
use crate::shim::{Mutex, MutexGuard};
use crate::task::poll_give_way;
use futures::Sink;
use slab::Slab;
use smallvec::SmallVec;
use std::convert::Infallible;
use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

/// The largest value, in bytes, that is copied under the lock to save an allocation.
const MOST_IN_PLACE: usize = 1024;

pub(crate) fn latest<T>(scheduler: Arc<Scheduler>) -> (LatestSender<T>, Latest<T>) {
    let state = State { newest: None, sent: 0, senders: 1, reader_count: 0, readers: Slab::new() };
    let cell = Arc::new(Cell { scheduler, state: Mutex::new(state) });
    (LatestSender(cell.clone()), Latest::new(cell))
}

struct Cell<T> {
    scheduler: Arc<Scheduler>,
    state: Mutex<State<T>>,
}

struct State<T> {
    newest: Option<(Arc<T>, Stamp)>,
    sent: u64,
    senders: usize,
    reader_count: usize,
    readers: Slab<Listener>,
}

/// Unlocks, and wakes the readers.
fn announce<T>(mut state: MutexGuard<'_, State<T>>) {
    let readers = state.readers.iter_mut().filter_map(|(_, reader)| reader.call());
    let readers: SmallVec<[_; 4]> = readers.collect();
    drop(state);
    readers.into_iter().map(Some).for_each(wake);
}

impl<T> Cell<T> {
    fn sample(&self, state: &State<T>) -> Option<Sample<T>> {
        let (value, stamp) = state.newest.clone()?;
        let age = self.scheduler.clock.instant().saturating_duration_since(stamp.arrival);
        Some(Sample { value, stamp, age, index: state.sent - 1 })
    }
}

/// A sender of a [latest-value cell](crate::Handle::latest). Clone it for more.
pub struct LatestSender<T>(Arc<Cell<T>>);

impl<T> LatestSender<T> {
    /// Replaces the cell's value, without waiting.
    pub fn set(&self, value: T) {
        if size_of::<T>() <= MOST_IN_PLACE {
            let mut state = self.0.state.lock();
            if let Some((newest, stamp)) = &mut state.newest
                && let Some(unshared) = Arc::get_mut(newest)
            {
                let _replaced = std::mem::replace(unshared, value);
                *stamp = Stamp::now(&self.0.scheduler.clock);
                state.sent += 1;
                return announce(state);
            }
        }
        self.set_shared(Arc::new(value));
    }

    /// Like [`set`](Self::set), for a value that is shared already, such as a stage's input.
    pub fn set_shared(&self, value: Arc<T>) {
        let mut state = self.0.state.lock();
        let _replaced = state.newest.replace((value, Stamp::now(&self.0.scheduler.clock)));
        state.sent += 1;
        announce(state);
    }

    /// Whether every reader is gone.
    pub fn is_closed(&self) -> bool {
        self.0.state.lock().reader_count == 0
    }
}

impl<T> Sink<T> for LatestSender<T> {
    type Error = Infallible;

    fn poll_ready(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        poll_give_way(cx).map(Ok)
    }

    fn start_send(self: Pin<&mut Self>, value: T) -> Result<(), Infallible> {
        LatestSender::set(&self, value);
        Ok(())
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    /// The readers' streams end when the last sender is dropped.
    fn poll_close(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        self.poll_flush(cx)
    }
}

impl<T> Clone for LatestSender<T> {
    fn clone(&self) -> Self {
        self.0.state.lock().senders += 1;
        Self(self.0.clone())
    }
}

impl<T> Drop for LatestSender<T> {
    fn drop(&mut self) {
        let mut state = self.0.state.lock();
        state.senders -= 1;
        if state.senders == 0 {
            announce(state);
        }
    }
}

impl<T> fmt::Debug for LatestSender<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LatestSender").finish_non_exhaustive()
    }
}
