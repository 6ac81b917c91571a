//! Whether an await point should end the poll that it is part of.

use super::{Time, context};
use crate::shim::per_thread;
use std::cell::Cell;

/// A poll that has been told this often to end is inside some other executor's `block_on`, which
/// would spin for ever if it were told again.
const MOST_REQUESTS: u32 = 100_000;

struct ThisPoll {
    /// The earliest deadline of the timeouts around the future that is being polled.
    time_limit: Cell<Time>,
    /// A future inside the innermost timeout gave way to other work.
    preempted: Cell<bool>,
    requests: Cell<u32>,
}

per_thread!(static POLL: ThisPoll = ThisPoll {
    time_limit: Cell::new(Time::NEVER),
    preempted: Cell::new(false),
    requests: Cell::new(0),
});

pub(crate) fn begin_poll() {
    POLL.with(|poll| poll.requests.set(0));
}

/// Whether the running task is in the way of a higher one, belongs in another lane by now, or is
/// to be ended.
#[inline]
pub(crate) fn to_scheduler() -> bool {
    let Some(worker) = context::worker() else {
        return false;
    };
    let wanted = worker.task.borrow().as_ref().is_some_and(|task| {
        let (scheduler, running) = (&worker.scheduler, task.priority());
        scheduler.top_rival(worker.lane.get(), running).is_none_or(|top| top > running)
            || scheduler.clock.has_reached(task.end_by())
    });
    wanted && POLL.with(|poll| poll.request_end().then(|| poll.preempted.set(true)).is_some())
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
        self.requests.get() <= MOST_REQUESTS
    }
}
