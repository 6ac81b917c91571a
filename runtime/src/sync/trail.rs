//! Tells the reader of a stream about the redag channels that its items came through.
//!
//! A DAG and a join take any `Stream`, so they cannot ask it when an item arrived or what was
//! dropped before it. Instead our receivers leave that on the thread during the poll, where it is
//! found through any adapters in between.

use super::Stamp;
use crate::scheduler::give_way;
use crate::shim::per_thread;
use crate::task::requeue;
use std::cell::Cell;
use std::task::{Context, Poll};

per_thread!(static TRAIL: Cell<Option<Trail>> = Cell::new(None));

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Trail {
    /// That of the last message that was received.
    pub(crate) stamp: Option<Stamp>,
    /// Its arrival is only the time at which a join read it from somebody else's stream.
    pub(crate) is_vague: bool,
    /// Messages that were dropped, each of which would have been an item.
    pub(crate) skipped: u64,
    /// Messages that a join dropped in making its items.
    pub(crate) unused: u64,
    /// Where the last message came from.
    pub(crate) source: Option<Feed>,
    /// A receiver had a message, and gave way instead of taking it.
    pub(crate) gave_way: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Feed {
    /// An address that tells it from the other sources in a stream.
    pub(crate) id: usize,
    /// How many items it holds for a slow reader.
    pub(crate) depth: usize,
    /// It holds its senders back rather than drop an item.
    pub(crate) is_lossless: bool,
}

impl Trail {
    /// Adds what happens during `poll` to this trail.
    pub(crate) fn follow<T>(&mut self, poll: impl FnOnce() -> Poll<T>) -> Poll<T> {
        struct Restore<'a>(&'a mut Trail, Option<Trail>);
        impl Drop for Restore<'_> {
            fn drop(&mut self) {
                *self.0 = TRAIL.with(|trail| trail.replace(self.1)).unwrap_or_default();
            }
        }
        let outer = TRAIL.with(|trail| trail.replace(Some(Self { gave_way: false, ..*self })));
        let restore = Restore(self, outer);
        let polled = poll();
        drop(restore);
        // The message may have been filtered out, and must not date a later item.
        if polled.is_pending() && !self.gave_way {
            self.stamp = None;
        }
        polled
    }

    /// Takes what belongs to the item just read.
    pub(crate) fn take(&mut self) -> Self {
        std::mem::take(self)
    }

    /// Adds this to the trail that is being followed, if one is.
    pub(super) fn leave(self) {
        let add = |trail: Self| Self {
            stamp: self.stamp.or(trail.stamp),
            is_vague: if self.stamp.is_some() { self.is_vague } else { trail.is_vague },
            skipped: trail.skipped + self.skipped,
            unused: trail.unused + self.unused,
            source: self.source.or(trail.source),
            gave_way: trail.gave_way || self.gave_way,
        };
        TRAIL.with(|trail| trail.set(trail.get().map(add)));
    }
}

/// Decides when a receive gives way: to higher priorities always, and to equals once for each value.
#[derive(Debug, Default)]
pub(super) struct Courtesy {
    has_waited: bool,
}

impl Courtesy {
    pub(super) fn must_give_way(&self) -> bool {
        // Whoever follows a trail is getting to the newest item, and lets equals in afterwards.
        match self.has_waited || TRAIL.with(|trail| trail.get().is_some()) {
            true => give_way::to_scheduler(),
            false => give_way::to_equals(),
        }
    }

    /// Notes how a poll ended.
    pub(super) fn after<T>(&mut self, poll: Poll<T>) -> Poll<T> {
        self.has_waited = poll.is_pending();
        poll
    }
}

/// Ends the poll of a receive that could have gone on.
pub(super) fn give_way<T>(cx: &mut Context<'_>) -> Poll<T> {
    Trail { gave_way: true, ..Trail::default() }.leave();
    requeue(cx)
}
