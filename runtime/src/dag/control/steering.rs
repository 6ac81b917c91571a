//! What a DAG's handle asks of it.

use super::{Control, Phase, State};
use crate::scheduler::Time;
use std::sync::Arc;
use std::time::Duration;

impl Control {
    pub(in crate::dag) fn stop(self: &Arc<Self>) {
        self.steer(|state, now| {
            state.releases.close(now, &mut state.ledger);
            let limit = now.plus(self.settings.stop_timeout);
            state.phase = Phase::Stopping(limit);
            self.tasks().iter().for_each(|(_, task)| task.set_end_by(limit));
        });
    }

    pub(in crate::dag) fn abort(self: &Arc<Self>) {
        let mut state = self.state.lock();
        if state.phase != Phase::Cancelled {
            self.cancel(&mut state);
            self.set_timer(&mut state);
        }
    }

    pub(in crate::dag) fn pause(self: &Arc<Self>) {
        self.steer(|state, now| state.releases.pause(now, &mut state.ledger));
    }

    pub(in crate::dag) fn resume(self: &Arc<Self>) {
        self.steer(|state, now| state.releases.resume(now));
    }

    pub(in crate::dag) fn set_period(self: &Arc<Self>, period: Duration) {
        let mut has_moved = false;
        self.steer(|state, now| {
            let old = self.priority(state);
            state.releases.set_period(period, now);
            let new = self.priority(state);
            if new != old {
                self.scheduler.set_priority(self.tasks().iter().map(|(_, task)| &**task), new);
                has_moved = !state.running.is_empty() || self.settings.trigger.is_some();
            }
        });
        // A stage that sleeps then sets its timer again, at the new priority.
        if has_moved {
            self.wake(0..self.tasks().len());
        }
    }

    /// Lets the stop hooks of a DAG that has been cancelled go before everything else.
    pub(in crate::dag) fn hurry(&self) {
        self.scheduler.hurry(self.tasks().iter().map(|(_, task)| &**task));
        self.wake(0..self.tasks().len());
    }

    /// Changes the course of a DAG that is running, and does nothing to one that is not.
    fn steer(self: &Arc<Self>, change: impl FnOnce(&mut State, Time)) {
        let mut state = self.state.lock();
        if state.phase == Phase::Running {
            let now = self.catch_up(&mut state);
            change(&mut state, now);
            self.cancel_if_done(&mut state);
            self.oversee(&mut state);
            self.set_timer(&mut state);
        }
    }
}
