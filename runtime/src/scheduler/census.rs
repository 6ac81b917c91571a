//! What competes with the DAGs for the workers, as far as an analysis must know it.

use super::{Priority, Scheduler};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

pub(crate) struct Census {
    /// The highest priority of a task other than a stage, live or since the last reset.
    pub(crate) top_spawned: Option<Priority>,
    /// The longest that such a task has gone without awaiting.
    pub(crate) task_stretch: Duration,
    /// The highest ceiling of a mutex that has been locked.
    pub(crate) top_ceiling: Option<Priority>,
    /// Those that lanes are shared out by.
    pub(crate) levels: Vec<Priority>,
}

impl Scheduler {
    pub(crate) fn census(&self) -> Census {
        self.update(|synced| Census {
            top_spawned: synced.live.top_spawned,
            task_stretch: Duration::from_nanos(self.journal.longest_task_stretch.load(Relaxed)),
            top_ceiling: synced.top_ceiling,
            levels: synced.queues.levels(),
        })
    }

    /// Forgets the tasks that have ended.
    pub(crate) fn reset_census(&self) {
        self.journal.longest_task_stretch.store(0, Relaxed);
        self.update(|synced| {
            let tasks = synced.live.iter().filter(|task| !task.info.is_stage());
            synced.live.top_spawned = tasks.map(|task| task.info.own_priority()).max();
        });
    }
}
