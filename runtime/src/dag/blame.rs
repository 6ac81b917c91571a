//! Works out what delayed a job, from its own path and from what the workers were kept by.

use super::path::Path;
use crate::monitor::{Delay, StageStats, Stuck};
use crate::scheduler::{Priority, Scheduler, SpellKind, Stretch, TaskName, Time, WorkerId};
use std::time::Duration;

/// A delay, and how long it was.
pub(super) type Finding = (Delay, Duration);

const STUCK_AFTER: Duration = Duration::from_secs(1);

/// The time in which a job was held up.
#[derive(Clone, Copy)]
pub(super) struct Window<'a> {
    pub(super) scheduler: &'a Scheduler,
    pub(super) priority: Priority,
    pub(super) from: Time,
    pub(super) to: Time,
}

impl Window<'_> {
    /// For a job that has ended, and that had `budget` to do so without a miss.
    pub(super) fn cause_of(self, path: &Path, budget: Duration, stages: &[StageStats]) -> Finding {
        let [own, for_worker, for_permit, longest_wait] = [
            path.running + path.awaiting,
            path.waiting_for_worker,
            path.waiting_for_permit,
            path.longest_wait.0,
        ]
        .map(Duration::from_nanos);
        if own > budget || (for_worker + for_permit).is_zero() {
            return match path.running >= path.awaiting {
                true => (Delay::OwnWork { stage: stages[path.slowest.1].name.clone() }, own),
                false => (
                    Delay::Awaiting { stage: stages[path.sleepiest.1].name.clone() },
                    Duration::from_nanos(path.sleepiest.0),
                ),
            };
        }
        if for_permit > for_worker && own + for_permit > budget {
            return (Delay::Cap, for_permit);
        }
        let excess = (own + for_worker + for_permit).saturating_sub(budget);
        self.cause_of_wait(for_worker + for_permit, excess, (longest_wait, path.longest_wait.1))
    }

    /// For `waited` without a worker, of which `excess` was too much. A lower task is named only if it
    /// had a worker during the `longest` wait, since at other times it may have been in nobody's way.
    pub(super) fn cause_of_wait(
        self,
        waited: Duration,
        excess: Duration,
        (longest, since): (Duration, Time),
    ) -> Finding {
        let lane = self.scheduler.lane_of(self.priority);
        let mut blocker: Option<(Duration, Duration, TaskName)> = None;
        let [mut blocked, mut not_run, mut longest_not_run, mut above] = [Duration::ZERO; 4];
        self.scheduler.spells_since(self.from, self.to, |spell| {
            let overlap = spell.overlap(self.from, self.to);
            match &spell.kind {
                SpellKind::Busy if spell.lane > lane => above += overlap,
                _ if spell.lane != lane => {}
                SpellKind::NotRun => {
                    not_run += overlap;
                    longest_not_run = longest_not_run.max(spell.length);
                }
                SpellKind::Held(task, priority) if *priority < self.priority => {
                    blocked += overlap;
                    let in_the_way = spell.overlap(since, since.plus(longest));
                    if in_the_way > blocker.as_ref().map_or(longest / 8, |&(most, ..)| most) {
                        blocker = Some((in_the_way, spell.length, task.clone()));
                    }
                }
                SpellKind::Held(..) | SpellKind::Busy => {}
            }
        });
        // Either most of the wait, or a good part of it without which there would have been no miss.
        let is_decisive = |time: Duration| time >= waited / 2 || time >= excess.max(waited / 4);
        // A higher lane takes this one's CPUs just as another program would.
        let not_run = if above >= not_run / 2 { Duration::ZERO } else { not_run };
        match blocker {
            Some((_, length, task)) if is_decisive(blocked) && blocked >= not_run => {
                let dag = task.dag().filter(|_| self.scheduler.workers_in(lane) > 1);
                (Delay::Blocked { by: task.label(), dag }, length)
            }
            _ if !not_run.is_zero() && is_decisive(not_run) => {
                (Delay::WorkersNotRun, longest_not_run)
            }
            _ => (Delay::Overload, waited),
        }
    }
}

/// What is stuck now, each with its worker and the time since which it has been.
pub(crate) fn stuck(scheduler: &Scheduler) -> Vec<((WorkerId, Time), Stuck)> {
    let now = scheduler.clock.now();
    let is_stuck = |stretch: &Stretch| {
        let limit = STUCK_AFTER.max(stretch.task.name.declared_stretch().saturating_mul(2));
        now.since(stretch.from) >= limit && scheduler.time_in(stretch, now) >= limit
    };
    let stuck = scheduler.stretches().into_iter().filter(is_stuck);
    stuck
        .map(|Stretch { worker, task, from, .. }| {
            ((worker, from), Stuck { name: task.name.label(), held: now.since(from) })
        })
        .collect()
}
