//! The scheduler's part in shutdown.
//!
//! Futures are dropped by workers, in a last poll, and no `Runnable` is ever dropped. A task stays
//! live until that poll is over, and some worker stays until no task is live, so a wake that is
//! still on its way always finds one. A spawn either comes before [`Scheduler::cancel_tasks`] and
//! is on its list, or comes after and is refused, since both happen under the lock.

use super::shared::Synced;
use super::{LaneId, Priority, Scheduler, TaskInfo, WorkerId};
use crate::shim::Parker;
use std::sync::Arc;
use std::task::Waker;

#[derive(Default)]
pub(super) struct Closing {
    phase: Phase,
    /// The thread that waits in shutdown.
    waiter: Option<Parker>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Phase {
    #[default]
    Open,
    /// New tasks are refused, and all workers stay.
    Cancelling,
    /// The workers that were not dismissed serve one lane, and leave with the last task.
    Closed,
}

impl Closing {
    pub(super) fn refuses_tasks(&self) -> bool {
        self.phase != Phase::Open
    }
}

/// The tasks that are live, apart from the one that is shutting the runtime down.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Remaining {
    pub(crate) stages: usize,
    pub(crate) tasks: usize,
}

pub(crate) struct LaneStatus {
    /// While this stays the same, each of the lane's busy workers is still in the same task.
    pub(crate) picks: u64,
    pub(crate) idle: Vec<WorkerId>,
    pub(crate) has_work: bool,
}

impl Synced {
    pub(super) fn after_task_ended(&mut self) {
        // The waiter may itself be the one stage or task that is left.
        if let Some(waiter) = &self.closing.waiter
            && self.live.stages() <= 1
            && (self.closing.phase == Phase::Open || self.live.len() <= 1)
        {
            waiter.unpark();
        }
        if self.closing.phase == Phase::Closed && self.live.len() == 0 {
            self.dismiss(0..self.seats.len());
        }
    }

    fn dismiss(&mut self, workers: impl IntoIterator<Item = WorkerId>) {
        for worker in workers {
            self.seats[worker].dismissed = true;
            self.seats[worker].unparker.iter().for_each(Waker::wake_by_ref);
        }
    }

    fn remaining(&self, caller: Option<&TaskInfo>) -> Remaining {
        Remaining {
            stages: self.live.stages() - usize::from(caller.is_some_and(TaskInfo::is_stage)),
            tasks: self.live.len() - usize::from(caller.is_some()),
        }
    }
}

impl Scheduler {
    /// Counts what is left, and has `waiter` unparked when a count may have reached zero.
    pub(crate) fn watch_remaining(&self, caller: Option<&TaskInfo>, waiter: &Parker) -> Remaining {
        self.update(|synced| {
            synced.closing.waiter = Some(waiter.clone());
            synced.remaining(caller)
        })
    }

    pub(crate) fn remaining(&self) -> Remaining {
        self.update(|synced| synced.remaining(None))
    }

    /// Refuses new tasks, and aborts every task that is not a stage.
    pub(crate) fn cancel_tasks(&self) {
        let tasks: Vec<_> = self.update(|synced| {
            synced.closing.phase = Phase::Cancelling;
            synced.live.iter().filter(|task| !task.info.is_stage()).cloned().collect()
        });
        // All flags first, so that no task runs on because another's destructor woke it.
        tasks.iter().for_each(|task| task.info.abort());
        tasks.into_iter().for_each(|task| task.waker.wake());
    }

    pub(crate) fn lane_status(&self, lane: LaneId) -> LaneStatus {
        let now = self.clock.now();
        self.update(|Synced { queues, .. }| {
            queues.advance(lane, now);
            LaneStatus {
                picks: queues.picks(lane),
                idle: queues.parking(lane).idle_workers().collect(),
                has_work: queues.outlook(lane).top != Priority::NONE,
            }
        })
    }

    /// Dismisses every worker that is no longer needed, and returns the tasks, other than the
    /// caller's, that have not ended. If there are none, all workers but the caller leave at once.
    pub(crate) fn close(
        &self,
        own_seat: Option<WorkerId>,
        caller: Option<&TaskInfo>,
    ) -> Vec<Arc<TaskInfo>> {
        self.update(|synced| {
            synced.closing = Closing { phase: Phase::Closed, waiter: None };
            let is_caller = |task: &TaskInfo| caller.is_some_and(|own| std::ptr::eq(own, task));
            let live = synced.live.iter().map(|task| &task.info);
            let unfinished: Vec<_> = live.filter(|task| !is_caller(task)).cloned().collect();

            let mut idle = synced.queues.merge_lanes();
            synced.seats.iter_mut().for_each(|seat| seat.lane = 0);
            if unfinished.is_empty() {
                let own_seat = own_seat.filter(|_| synced.live.len() > 0);
                synced.dismiss((0..synced.seats.len()).filter(|&seat| Some(seat) != own_seat));
                return unfinished;
            }
            // A task in a poll has its worker. The others need one that is not stuck.
            if unfinished.iter().any(|task| !task.is_polling())
                && let Some(kept) = idle.pop()
            {
                synced.seats[kept].unparker.iter().for_each(Waker::wake_by_ref);
            }
            synced.dismiss(idle);
            unfinished
        })
    }
}
