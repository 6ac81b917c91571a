//! Reads a trigger's stream, and works out when each item arrived.
//!
//! An item from a redag channel has the time at which it was sent. Any other stream says only that
//! something has come, by waking its reader, so its items have the time of the first wake since it
//! was last empty. That never understates a response.

use super::backlog::Source;
use super::releases::Event;
use crate::scheduler::{Scheduler, Time};
use crate::shim::atomic::{AtomicU64, Ordering::AcqRel};
use crate::sync::Drain;
use crate::sync::trail::{Feed, Trail};
use futures::Stream;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker, ready};

pub(super) struct Arrivals<S> {
    stream: Pin<Box<S>>,
    scheduler: Arc<Scheduler>,
    /// Made at the first poll. A stage's own waker never changes.
    doorbell: Option<(Arc<Doorbell>, Waker)>,
    /// Since when the stream has had items, or never.
    since: Time,
    trail: Trail,
    drain: Drain,
    has_read_enough: bool,
}

struct Doorbell {
    scheduler: Arc<Scheduler>,
    first_rung: AtomicU64,
    task: Waker,
}

impl Wake for Doorbell {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        self.first_rung.fetch_min(self.scheduler.clock.now().nanos(), AcqRel);
        self.task.wake_by_ref();
    }
}

impl<S: Stream> Arrivals<S> {
    /// What the stream already has counts as arriving now.
    pub(super) fn new(stream: S, scheduler: Arc<Scheduler>) -> Self {
        let (stream, since) = (Box::pin(stream), scheduler.clock.now());
        let (doorbell, trail, drain, has_read_enough) = Default::default();
        Self { stream, scheduler, doorbell, since, trail, drain, has_read_enough }
    }

    pub(super) fn poll_next(&mut self, cx: &mut Context<'_>) -> Poll<Option<(S::Item, Event)>> {
        let (doorbell, waker) = self.doorbell.get_or_insert_with(|| {
            let (scheduler, task) = (self.scheduler.clone(), cx.waker().clone());
            let first_rung = AtomicU64::new(Time::NEVER.nanos());
            let doorbell = Arc::new(Doorbell { scheduler, first_rung, task });
            (doorbell.clone(), doorbell.into())
        });
        let rung = Time::from_nanos(doorbell.first_rung.swap(Time::NEVER.nanos(), AcqRel));
        self.since = self.since.min(rung);
        let polled =
            self.trail.follow(|| self.stream.as_mut().poll_next(&mut Context::from_waker(waker)));
        if polled.is_pending() && !self.trail.gave_way {
            (self.since, self.drain) = (Time::NEVER, Drain::default());
        }
        Poll::Ready(ready!(polled).map(|item| (item, self.event())))
    }

    fn event(&mut self) -> Event {
        let clock = &self.scheduler.clock;
        self.has_read_enough = self.drain.is_enough(&self.trail);
        let unused = self.trail.unused;
        let Trail { stamp, is_vague, skipped, source, .. } = self.trail.take();
        self.trail.unused = unused;
        let at = match stamp {
            Some(stamp) if !is_vague => clock.time_of(stamp.arrival),
            _ => self.since.min(clock.now()),
        };
        let origin = stamp.map_or(at, |stamp| clock.time_of(stamp.origin).min(at));
        let Feed { id, depth, is_lossless } = source.unwrap_or_default();
        let source = if is_lossless { Source::Lossless } else { Source::KeepLast(id) };
        Event { at, origin, skipped, source, depth }
    }

    /// The messages that joins in the stream have dropped since the last call.
    pub(super) fn take_unused(&mut self) -> u64 {
        std::mem::take(&mut self.trail.unused)
    }

    /// Whether the last poll left items unread, to let a higher priority go first.
    pub(super) fn gave_way(&self) -> bool {
        self.trail.gave_way
    }

    /// Whether it is time to use the newest item so far, although there may be more.
    pub(super) fn has_read_enough(&self) -> bool {
        self.has_read_enough
    }

    /// Has the task read on in its next poll, as if the stream had been empty in between.
    pub(super) fn take_a_break(&mut self, cx: &mut Context<'_>) {
        self.since = self.scheduler.clock.now();
        (self.drain, self.has_read_enough) = Default::default();
        cx.waker().wake_by_ref();
    }
}
