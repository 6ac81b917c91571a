//! Whether an await point should end the poll that it is part of.

use super::{Time, context};
use crate::shim::per_thread;
use std::cell::Cell;
use std::cmp::Ordering;

/// A poll that has been told this often to end is inside some other executor's `block_on`, which
/// would spin for ever if it were told again.
const MOST_REQUESTS: u32 = 100_000;

struct ThisPoll {
    /// The earliest deadline of the timeouts around the future that is being polled.
    time_limit: Cell<Time>,
    /// A future inside the innermost timeout gave way to other work.
    preempted: Cell<bool>,
    requests: Cell<u32>,
    computing: Cell<bool>,
}

per_thread!(static POLL: ThisPoll = ThisPoll {
    time_limit: Cell::new(Time::NEVER),
    preempted: Cell::new(false),
    requests: Cell::new(0),
    computing: Cell::new(false),
});

pub(crate) fn begin_poll() {
    POLL.with(|poll| poll.requests.set(0));
}

/// Whether the running task is in the way of a higher one, belongs in another lane by now, or is
/// to be ended.
#[inline]
pub(crate) fn to_scheduler() -> bool {
    to_rival(Ordering::Greater)
}

/// Like [`to_scheduler`], and also if an equal waits.
#[inline]
pub(crate) fn to_equals() -> bool {
    to_rival(Ordering::Equal)
}

#[inline]
fn to_rival(rival: Ordering) -> bool {
    let Some(worker) = context::worker() else {
        return false;
    };
    let task = worker.task.borrow();
    task.as_ref().is_some_and(|task| {
        let gives_way = worker.is_wanted_from(task, rival, worker.lap(task))
            && POLL.with(|poll| poll.request_end().then(|| poll.preempted.set(true)).is_some());
        if gives_way {
            task.meter.preempted(1);
        }
        gives_way
    })
}

/// Marks a simulated computation. Its poll ends while virtual time passes, which a real one's would
/// not, so nothing may take that for an await point.
pub(crate) fn set_computing(computing: bool) {
    POLL.with(|poll| poll.computing.set(computing));
}

pub(crate) fn is_computing() -> bool {
    POLL.with(|poll| poll.computing.get())
}

/// The earliest deadline of the timeouts around the caller.
pub(crate) fn time_limit() -> Time {
    POLL.with(|poll| poll.time_limit.get())
}

/// Whether a timeout around the caller has run out.
#[inline]
pub(crate) fn to_timeout() -> bool {
    POLL.with(|poll| {
        let limit = poll.time_limit.get();
        limit != Time::NEVER
            && context::with_role(|role| role.scheduler().clock.has_reached(limit)) == Some(true)
            && poll.request_end()
    })
}

/// Runs `inner` under a time limit, and also says whether it gave way [`to_scheduler`].
pub(crate) fn with_time_limit<R>(limit: Time, inner: impl FnOnce() -> R) -> (R, bool) {
    let _outer = Outer::replace(|outer| outer.min(limit));
    (inner(), POLL.with(|poll| poll.preempted.get()))
}

/// Lifts the time limit while the result is held, for polls that return to nobody's timeout.
pub(crate) fn without_time_limit() -> impl Sized {
    Outer::replace(|_| Time::NEVER)
}

/// Puts back the state of the timeout around this one.
struct Outer {
    time_limit: Time,
    preempted: bool,
}

impl Outer {
    fn replace(new_limit: impl FnOnce(Time) -> Time) -> Self {
        POLL.with(|ThisPoll { time_limit, preempted, .. }| Self {
            time_limit: time_limit.replace(new_limit(time_limit.get())),
            preempted: preempted.take(),
        })
    }
}

impl Drop for Outer {
    fn drop(&mut self) {
        POLL.with(|poll| {
            poll.time_limit.set(self.time_limit);
            poll.preempted.update(|preempted| preempted || self.preempted);
        });
    }
}

impl ThisPoll {
    fn request_end(&self) -> bool {
        self.requests.update(|requests| requests.saturating_add(1));
        self.requests.get() <= MOST_REQUESTS && !self.computing.get()
    }
}
