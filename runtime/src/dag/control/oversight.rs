//! Tells a DAG's alert hook of a miss when it happens, although the job may never end.
//!
//! The timer has the highest priority, since starvation is one cause of a miss. Each job that ends
//! moves it on, so it never fires while the DAG is on time.

use super::{Control, Phase, State};
use crate::monitor::Release;
use crate::scheduler::{Priority, Time};
use std::sync::Arc;
use std::task::{Wake, Waker};
use std::time::Duration;

/// The least time between two looks at a DAG that stays behind.
const REST: Duration = Duration::from_millis(10);

struct Overseer(Arc<Control>);

impl Wake for Overseer {
    fn wake(self: Arc<Self>) {
        let state = &mut *self.0.state.lock();
        let now = self.0.catch_up(state);
        if let Some(overdue) = state.oldest_untold().filter(|release| release.deadline() < now) {
            state.told_overdue = Some(overdue.index);
            state.ledger.overdue(overdue.index);
        }
        self.0.oversee_from(state, now.plus(REST));
    }
}

impl Control {
    /// To be called when the oldest unfinished release may have changed.
    pub(super) fn oversee(self: &Arc<Self>, state: &mut State) {
        if state.ledger.has_hook() {
            self.oversee_from(state, Time::AT_ONCE);
        }
    }

    fn oversee_from(self: &Arc<Self>, state: &mut State, earliest: Time) {
        let untold = state.oldest_untold().map(|release| release.deadline());
        let next = untold.or_else(|| state.releases.next_deadline());
        let old = state.overseer.take();
        match next.filter(|_| state.phase != Phase::Cancelled) {
            Some(deadline) => {
                let at = deadline.plus(Duration::from_nanos(1)).max(earliest);
                let new = || Waker::from(Arc::new(Overseer(self.clone())));
                let waker = state.overseer_waker.get_or_insert_with(new).clone();
                state.overseer = Some(self.scheduler.set_timer(old, Priority::HIGHEST, at, waker));
            }
            None => old.into_iter().for_each(|timer| self.scheduler.cancel_timer(timer)),
        }
    }
}

impl State {
    fn oldest_untold(&self) -> Option<Release> {
        let oldest = self.running.front().map(|job| job.release).or(self.releases.oldest());
        oldest.filter(|release| Some(release.index) != self.told_overdue)
    }
}
