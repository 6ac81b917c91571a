//! Running a future on a thread that is not a worker.

use crate::scheduler::context::{self, Role};
use crate::scheduler::{Scheduler, Time, Timers, give_way};
use crate::shim::{Mutex, Parker};
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};

struct Signal {
    /// The parker's own token is not enough, since the future may use that up by blocking.
    /// Locked for the unpark as well, so that no second wake relies on one that was preempted.
    woken: Mutex<bool>,
    parker: Parker,
}

impl Wake for Signal {
    fn wake(self: Arc<Self>) {
        let mut woken = self.woken.lock();
        *woken = true;
        self.parker.unpark();
    }
}

struct OwnTimers(Arc<Mutex<Timers>>);

impl OwnTimers {
    /// Fires what is due at `now`, and returns the next deadline.
    fn fire(&self, now: Time) -> Time {
        loop {
            let mut timers = self.0.lock();
            timers.advance(now);
            let Some((_, waker)) = timers.pop_due() else {
                return timers.next_deadline();
            };
            drop(timers);
            waker.wake();
        }
    }
}

impl Drop for OwnTimers {
    /// A sleep that outlives the call is woken, so that it registers with whoever polls it next.
    fn drop(&mut self) {
        self.fire(Time::NEVER);
    }
}

/// Panics where `call`, which blocks, could wait for ever.
#[track_caller]
pub(crate) fn assert_may_block(call: &str) {
    assert!(
        context::worker().is_none(),
        "`{call}` was called on a redag worker, which it would keep from its tasks: \
         use `.await` instead"
    );
}

/// [`drive`], for a future that may wait for the runtime's tasks.
#[track_caller]
pub(crate) fn block<F: Future>(scheduler: &Arc<Scheduler>, future: F) -> F::Output {
    assert!(
        !scheduler.is_simulated,
        "this call would block for ever, because a simulation runs only inside its own methods: \
         use `Simulation::block_on`, or `.await` in a task"
    );
    drive(scheduler, future)
}

pub(crate) fn drive<F: Future>(scheduler: &Arc<Scheduler>, future: F) -> F::Output {
    drive_with(scheduler, future, |parker, deadline| scheduler.clock.park_until(parker, deadline))
}

/// `wait` must return by the deadline, or once the parker is unparked.
pub(crate) fn drive_with<F: Future>(
    scheduler: &Arc<Scheduler>,
    future: F,
    mut wait: impl FnMut(&Parker, Time),
) -> F::Output {
    let timers = OwnTimers(Arc::default());
    let role = Role::Caller { scheduler: scheduler.clone(), timers: timers.0.clone() };
    let _entered = (context::enter(role), give_way::without_time_limit());
    let signal = Arc::new(Signal { woken: Mutex::new(false), parker: Parker::for_this_thread() });
    let waker = Waker::from(signal.clone());
    let mut future = pin!(future);
    loop {
        give_way::begin_poll();
        if let Poll::Ready(output) = future.as_mut().poll(&mut Context::from_waker(&waker)) {
            return output;
        }
        loop {
            let next_deadline = timers.fire(scheduler.clock.now());
            if std::mem::take(&mut *signal.woken.lock()) {
                break;
            }
            wait(&signal.parker, next_deadline);
        }
    }
}
