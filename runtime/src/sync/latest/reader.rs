//! A reader of a cell, which knows what it has already received.

use super::{Cell, Sample};
use crate::sync::TryRecvError;
use crate::sync::trail::{self, Courtesy, Feed, Trail};
use crate::sync::waiters::Listener;
use crate::task::{assert_may_block, block};
use futures::Stream;
use futures::stream::FusedStream;
use std::fmt;
use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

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
    pub(super) fn new(cell: Arc<Cell<T>>) -> Self {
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
    /// senders are gone. It gives way and is cancelled as [`Receiver::recv`](crate::sync::Receiver::recv).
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
