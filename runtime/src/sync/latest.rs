//! A cell that holds the newest value, for any number of readers.

use super::trail::{self, Courtesy, Feed, Trail};
use super::waiters::{Listener, wake};
use super::{Stamp, TryRecvError};
use crate::scheduler::Scheduler;
use crate::shim::{Mutex, MutexGuard};
use crate::task::{assert_may_block, block, poll_give_way};
use futures::stream::FusedStream;
use futures::{Sink, Stream};
use slab::Slab;
use smallvec::SmallVec;
use std::convert::Infallible;
use std::fmt;
use std::future::poll_fn;
use std::ops::Deref;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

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

/// A value from a [`Latest`] cell, which all readers share. It dereferences to the value.
#[derive(Debug)]
pub struct Sample<T> {
    value: Arc<T>,
    stamp: Stamp,
    age: Duration,
    index: u64,
}

impl<T> Sample<T> {
    /// How long the value had been in the cell when it was sampled.
    pub fn age(&self) -> Duration {
        self.age
    }

    /// Its [origin](super#origin).
    pub fn origin(&self) -> Instant {
        self.stamp.origin
    }

    /// How many values the cell was sent before this one. It tells a new value from a repeated one.
    pub fn index(&self) -> u64 {
        self.index
    }

    /// The value alone.
    pub fn into_shared(self) -> Arc<T> {
        self.value
    }
}

impl<T> Deref for Sample<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> Clone for Sample<T> {
    fn clone(&self) -> Self {
        Self { value: self.value.clone(), ..*self }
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

/// A reader of a [latest-value cell](crate::Handle::latest). Clone it for more.
///
/// [`sample`](Self::sample) it, or list `&latest` among a stage's [inputs](crate::dag::Inputs). It
/// is also a [`Stream`] of the values that this reader has not received, of which a slow reader
/// gets only the newest. A clone begins with the value that is there.
#[must_use = "nothing is read from the cell without it"]
pub struct Latest<T> {
    cell: Arc<Cell<T>>,
    /// The index of the first value that this reader has neither received nor dropped.
    next: u64,
    dropped: u64,
    /// Its place among the readers that wait.
    key: Option<usize>,
    courtesy: Courtesy,
    has_ended: bool,
}

impl<T> Latest<T> {
    fn new(cell: Arc<Cell<T>>) -> Self {
        let mut state = cell.state.lock();
        state.reader_count += 1;
        let next = state.sent.saturating_sub(1);
        drop(state);
        let (dropped, key, courtesy, has_ended) = Default::default();
        Self { cell, next, dropped, key, courtesy, has_ended }
    }

    /// The newest value, or `None` before the first. It never waits, and leaves the value there.
    pub fn sample(&self) -> Option<Sample<T>> {
        self.cell.sample(&self.cell.state.lock())
    }

    /// Waits for a value that this reader has not received. `None` means that there is none and all
    /// senders are gone. It gives way and is cancelled as [`Receiver::recv`](super::Receiver::recv).
    pub async fn recv(&mut self) -> Option<Sample<T>> {
        poll_fn(|cx| self.poll_recv(cx)).await
    }

    /// The newest value if this reader has not received it, without waiting or giving way.
    ///
    /// # Errors
    ///
    /// If there is none.
    pub fn try_recv(&mut self) -> Result<Sample<T>, TryRecvError> {
        // Asked first, or a value that was set just before the last sender went could be missed.
        let is_closed = self.cell.state.lock().senders == 0;
        self.take().ok_or(if is_closed { TryRecvError::Closed } else { TryRecvError::Empty })
    }

    fn take(&mut self) -> Option<Sample<T>> {
        let sample = self.sample().filter(|sample| sample.index >= self.next)?;
        let skipped = sample.index - std::mem::replace(&mut self.next, sample.index + 1);
        self.dropped += skipped;
        let source =
            Some(Feed { id: Arc::as_ptr(&self.cell).addr(), depth: 1, is_lossless: false });
        Trail { stamp: Some(sample.stamp), skipped, source, ..Trail::default() }.leave();
        Some(sample)
    }

    /// [`recv`](Self::recv) for a plain thread.
    ///
    /// # Panics
    ///
    /// On a worker, which it would keep from its tasks.
    #[track_caller]
    pub fn blocking_recv(&mut self) -> Option<Sample<T>> {
        assert_may_block("blocking_recv");
        self.take().or_else(|| block(&self.cell.scheduler.clone(), self.recv()))
    }

    /// How many values were replaced before this reader received them.
    pub fn dropped(&self) -> u64 {
        self.dropped + self.cell.state.lock().sent.saturating_sub(self.next + 1)
    }

    fn poll_recv(&mut self, cx: &mut Context<'_>) -> Poll<Option<Sample<T>>> {
        let mut state = self.cell.state.lock();
        let _replaced = self.key.take().map(|key| state.readers.remove(key));
        if state.sent == self.next && state.senders > 0 {
            self.key = Some(state.readers.insert(Listener::of(cx.waker())));
        }
        drop(state);
        let taken = if self.key.is_some() {
            Poll::Pending
        } else if self.courtesy.must_give_way() {
            trail::give_way(cx)
        } else {
            Poll::Ready(self.take())
        };
        self.has_ended = matches!(taken, Poll::Ready(None));
        self.courtesy.after(taken)
    }
}

impl<T> Stream for Latest<T> {
    type Item = Sample<T>;

    fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Sample<T>>> {
        self.get_mut().poll_recv(cx)
    }
}

impl<T> FusedStream for Latest<T> {
    fn is_terminated(&self) -> bool {
        self.has_ended
    }
}

impl<T> Clone for Latest<T> {
    fn clone(&self) -> Self {
        Self::new(self.cell.clone())
    }
}

impl<T> Drop for Latest<T> {
    fn drop(&mut self) {
        let mut state = self.cell.state.lock();
        state.reader_count -= 1;
        let _waker = self.key.map(|key| state.readers.remove(key));
        drop(state);
    }
}

impl<T> fmt::Debug for Latest<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Latest").finish_non_exhaustive()
    }
}
