//! Spending virtual CPU time.
//!
//! A computation ends its task's poll, but keeps the worker: the kernel lets the time pass, and then
//! polls the task again without a pick.

use crate::scheduler::{Time, context, give_way};
use crate::shim::per_thread;
use crate::task::{poll_checkpoint, requeue};
use std::cell::Cell;
use std::pin::Pin;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::task::{Context, Poll, ready};
use std::time::Duration;

// The computation that the current poll has begun, or is the end of.
per_thread!(static STRETCH: Cell<Option<Stretch>> = Cell::new(None));

/// A computation, up to its end or to a checkpoint that gives way. Spans are in nanoseconds.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stretch {
    id: u64,
    pub(super) left: u64,
    pub(super) spent: u64,
    pub(super) between_checkpoints: Option<u64>,
    /// That of the timeouts around it.
    pub(super) time_limit: Time,
}

impl Stretch {
    /// Runs a poll that ends `over`, if there is one, and returns the stretch that it begins.
    pub(super) fn during(over: Option<Self>, poll: impl FnOnce()) -> Option<Self> {
        Self::set(over);
        poll();
        let begun = STRETCH.with(Cell::get).filter(|stretch| stretch.spent == 0);
        Self::set(None);
        begun
    }

    fn set(stretch: Option<Self>) {
        STRETCH.with(|current| current.set(stretch));
        give_way::set_computing(stretch.is_some());
    }
}

/// Computes for `duration` of virtual CPU time. Outside a simulation it does nothing, so a stage can
/// declare its cost beside its real code.
///
/// It stands for code that does not await: the task keeps its worker throughout, and only a higher
/// lane can take its CPU. [`Work::checkpoint_every`] adds await points.
///
/// # Panics
///
/// If it is awaited in a simulation but outside a task, where there is no worker to spend the time.
pub fn work(duration: Duration) -> Work {
    Work { left: nanos(duration), between_checkpoints: None, stretch: None, at_checkpoint: false }
}

fn nanos(duration: Duration) -> u64 {
    Time::default().plus(duration).nanos()
}

/// The future of [`work()`].
#[derive(Debug)]
#[must_use = "no time is spent unless the work is awaited"]
pub struct Work {
    left: u64,
    between_checkpoints: Option<u64>,
    /// The one that is under way.
    stretch: Option<u64>,
    at_checkpoint: bool,
}

impl Work {
    /// Calls [`checkpoint`](crate::checkpoint) after each `stretch` of the work but the last.
    ///
    /// The result is that of a loop, at a fraction of the cost, since checkpoints that would go
    /// straight on are passed over.
    ///
    /// # Panics
    ///
    /// If `stretch` is zero.
    #[track_caller]
    pub fn checkpoint_every(mut self, stretch: Duration) -> Self {
        assert!(!stretch.is_zero(), "the work between two checkpoints must be longer than zero");
        self.between_checkpoints = Some(nanos(stretch));
        self
    }

    fn own_stretch(&self) -> Option<Stretch> {
        let own = self.stretch?;
        STRETCH.with(Cell::get).filter(|stretch| stretch.id == own)
    }
}

impl Future for Work {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        if context::with_role(|role| role.scheduler().is_simulated) != Some(true) {
            return Poll::Ready(());
        }
        assert!(context::worker().is_some(), "`sim::work` needs a worker: await it in a task");
        if let Some(over) = self.own_stretch().filter(|stretch| stretch.spent > 0) {
            Stretch::set(None);
            (self.left, self.stretch, self.at_checkpoint) = (over.left, None, true);
        }
        if self.left == 0 {
            return Poll::Ready(());
        }
        // A task computes one thing at a time, also in a `join!`.
        if give_way::is_computing() {
            return requeue(cx);
        }
        if self.at_checkpoint {
            ready!(poll_checkpoint(cx));
            self.at_checkpoint = false;
        }
        static BEGUN: AtomicU64 = AtomicU64::new(0);
        let id = *self.stretch.insert(BEGUN.fetch_add(1, Relaxed));
        let Self { left, between_checkpoints, .. } = *self;
        let time_limit = give_way::time_limit();
        Stretch::set(Some(Stretch { id, left, spent: 0, between_checkpoints, time_limit }));
        requeue(cx)
    }
}

impl Drop for Work {
    fn drop(&mut self) {
        if self.own_stretch().is_some() {
            Stretch::set(None);
        }
    }
}
