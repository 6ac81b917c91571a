//! Which of a lane's workers sleep, until when, and which to wake.
//!
//! There is no timer thread. Idle workers sleep until different deadlines, so the one that leaves
//! to run a job usually leaves the next deadline watched without waking anybody.

use super::Time;

pub(crate) type WorkerId = usize;

#[derive(Clone, Copy, Debug)]
struct Sleeper {
    worker: WorkerId,
    until: Time,
}

/// A worker is asleep, waking, or (in neither list) busy.
#[derive(Debug, Default)]
pub(super) struct Parking {
    /// Earliest first.
    sleepers: Vec<Sleeper>,
    /// Woken, lingering or newly started, and sure to look for work without further help.
    waking: Vec<WorkerId>,
}

impl Parking {
    pub(super) fn add_waking(&mut self, worker: WorkerId) {
        self.waking.push(worker);
    }

    pub(super) fn mark_busy(&mut self, worker: WorkerId) {
        self.sleepers.retain(|sleeper| sleeper.worker != worker);
        self.waking.retain(|&waking| waking != worker);
    }

    /// Puts `worker` to sleep until the first of `deadlines` that has no sleeper of its own.
    pub(super) fn sleep(
        &mut self,
        worker: WorkerId,
        deadlines: impl Iterator<Item = Time>,
    ) -> Time {
        let mut watched = self.sleepers.iter().map(|sleeper| sleeper.until);
        let mut unwatched = deadlines.skip_while(|&at| watched.next().is_some_and(|w| w <= at));
        let until = unwatched.next().unwrap_or(Time::NEVER);
        // Among equals the newest sleeper is woken first, as its cache is the warmest.
        let place = self.sleepers.partition_point(|sleeper| sleeper.until <= until);
        self.sleepers.insert(place, Sleeper { worker, until });
        until
    }

    pub(super) fn has_sleepers(&self) -> bool {
        !self.sleepers.is_empty()
    }

    pub(super) fn idle_count(&self) -> usize {
        self.sleepers.len() + self.waking.len()
    }

    pub(super) fn idle_workers(&self) -> impl Iterator<Item = WorkerId> {
        self.sleepers.iter().map(|sleeper| sleeper.worker).chain(self.waking.iter().copied())
    }

    /// Wakes sleepers until one worker is on its way for each piece of `work`, and at least one if
    /// nobody would be up in time for `next_deadline`.
    pub(super) fn rouse(
        &mut self,
        work: usize,
        now: Time,
        next_deadline: Time,
        mut wake: impl FnMut(WorkerId),
    ) {
        let unwatched = self.sleepers.first().is_some_and(|first| first.until > next_deadline);
        let wanted = work.max(unwatched.into());
        let timed_out = self.sleepers.partition_point(|sleeper| sleeper.until <= now);
        while self.waking.len() + timed_out < wanted
            && let Some(Sleeper { worker, .. }) = self.sleepers.pop_if(|last| last.until > now)
        {
            self.waking.push(worker);
            wake(worker);
        }
    }
}
