//! Changing the priority of tasks that are live.
//!
//! A task runs at the highest of its own priority and the ceilings that it has been raised to. Lanes
//! are shared out by own priorities and by reserved levels, so raising a task moves no other.

use super::shared::Synced;
use super::{Priority, Scheduler, TaskInfo};
use std::collections::BTreeSet;
use std::sync::Arc;

/// Keeps a level in the lane map, as a task of that priority would.
pub(crate) struct ReservedLevel(Arc<Scheduler>, Priority);

impl ReservedLevel {
    pub(crate) fn new(scheduler: Arc<Scheduler>, level: Priority) -> Self {
        scheduler.update(|synced| {
            synced.queues.add_task(level);
            synced.top_ceiling = synced.top_ceiling.max(Some(level));
        });
        Self(scheduler, level)
    }
}

impl Drop for ReservedLevel {
    fn drop(&mut self) {
        self.0.update(|synced| synced.queues.remove_task(self.1));
    }
}

/// Keeps a task at a ceiling or above.
pub(crate) struct Raised(Arc<TaskInfo>, Priority);

impl Raised {
    pub(crate) fn new(task: Arc<TaskInfo>, ceiling: Priority) -> Self {
        task.change_ceilings(|ceilings| ceilings.push(ceiling));
        Self(task, ceiling)
    }
}

impl Drop for Raised {
    fn drop(&mut self) {
        self.0.change_ceilings(|ceilings| {
            let place = ceilings.iter().rposition(|&ceiling| ceiling == self.1);
            place.map(|place| ceilings.swap_remove(place));
        });
    }
}

impl TaskInfo {
    fn change_ceilings(&self, change: impl FnOnce(&mut Vec<Priority>)) {
        self.scheduler.update(|synced| {
            if synced.live.contains(self) {
                change(synced.live.ceilings(self));
                let stale = synced.rank(self);
                synced.requeue(stale);
            }
        });
    }
}

impl Scheduler {
    /// Gives those of `tasks` that are live another priority of their own. It holds at once, also
    /// for those that are queued or running.
    pub(crate) fn set_priority<'a>(
        &self,
        tasks: impl Iterator<Item = &'a TaskInfo>,
        priority: Priority,
    ) {
        self.update(|synced| {
            let tasks: Vec<_> = tasks.filter(|task| synced.live.contains(task)).collect();
            tasks.iter().for_each(|task| synced.queues.remove_task(task.own_priority()));
            // Only now, so that the new level can take the lane that the old one has left.
            let mut stale = BTreeSet::new();
            for task in tasks {
                task.set_own_priority(priority);
                synced.queues.add_task(priority);
                stale.extend(synced.rank(task));
            }
            synced.requeue(stale);
        });
    }

    /// Raises those of `tasks` that are live above everything, for good. They keep their own
    /// priority, so they can still lock what they could before.
    pub(crate) fn hurry<'a>(&self, tasks: impl Iterator<Item = &'a TaskInfo>) {
        self.update(|synced| {
            let mut stale = BTreeSet::new();
            for task in tasks {
                if synced.live.contains(task) {
                    task.set_hurried();
                    stale.extend(synced.rank(task));
                }
            }
            synced.requeue(stale);
        });
    }
}

impl Synced {
    /// Works out the priority that `task` runs at. Returns the level where it is wrongly queued.
    fn rank(&mut self, task: &TaskInfo) -> Option<Priority> {
        let old = task.priority();
        let least = if task.is_hurried() { Priority::HIGHEST } else { task.own_priority() };
        let new = self.live.ceilings(task).iter().copied().fold(least, Ord::max);
        task.set_priority(new);
        (new != old && task.is_queued()).then_some(old)
    }

    fn requeue(&mut self, levels: impl IntoIterator<Item = Priority>) {
        for level in levels {
            self.queues.requeue(level, |runnable| runnable.metadata().priority());
        }
    }
}
