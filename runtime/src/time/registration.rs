//! A sleep's entry among the timers of whoever polls it.

use crate::scheduler::context::Role;
use crate::scheduler::{Priority, Scheduler, Time, TimerKey, Timers};
use crate::shim::Mutex;
use std::sync::Arc;
use std::task::Waker;

/// Removes the timer when dropped.
pub(super) struct Registration {
    host: Host,
    key: TimerKey,
    waker: Waker,
}

enum Host {
    Workers(Arc<Scheduler>),
    Caller(Arc<Mutex<Timers>>),
}

impl Registration {
    pub(super) fn new(role: &Role, priority: Priority, deadline: Time, waker: &Waker) -> Self {
        let fired = waker.clone();
        let (host, key) = match role {
            Role::Worker(_) => {
                let scheduler = role.scheduler();
                let key = scheduler.set_timer(None, priority, deadline, fired);
                (Host::Workers(scheduler.clone()), key)
            }
            Role::Caller { timers, .. } => {
                let key = timers.lock().add(priority, deadline, fired);
                (Host::Caller(timers.clone()), key)
            }
        };
        Self { host, key, waker: waker.clone() }
    }

    /// Whether registering again would change nothing.
    pub(super) fn serves(&self, role: &Role, priority: Priority, waker: &Waker) -> bool {
        let same_host = match (&self.host, role) {
            (Host::Workers(scheduler), Role::Worker(_)) => Arc::ptr_eq(scheduler, role.scheduler()),
            (Host::Caller(own), Role::Caller { timers, .. }) => Arc::ptr_eq(own, timers),
            _ => false,
        };
        same_host && self.key.priority == priority && self.waker.will_wake(waker)
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        match &self.host {
            Host::Workers(scheduler) => scheduler.cancel_timer(self.key),
            Host::Caller(timers) => {
                let _waker = timers.lock().remove(self.key);
            }
        }
    }
}
