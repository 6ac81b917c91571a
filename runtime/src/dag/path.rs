//! Where a job's time went, along the chain of stages that each made the next one ready.

use super::progress::StageId;
use crate::monitor::Run;
use crate::scheduler::Time;

/// Spans are in nanoseconds.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Path {
    pub(super) running: u64,
    pub(super) awaiting: u64,
    pub(super) waiting_for_worker: u64,
    pub(super) waiting_for_permit: u64,
    /// For a worker, and when that began.
    pub(super) longest_wait: (u64, Time),
    /// The stages that ran and awaited longest, with how long.
    pub(super) slowest: (u64, StageId),
    pub(super) sleepiest: (u64, StageId),
}

impl Path {
    #[inline]
    pub(super) fn after(self, stage: StageId, run: &Run) -> Self {
        Self {
            running: self.running + run.reading.running,
            awaiting: self.awaiting + run.awaiting,
            waiting_for_worker: self.waiting_for_worker + run.reading.waiting,
            waiting_for_permit: self.waiting_for_permit + run.waiting_for_permit,
            longest_wait: self.longest_wait.max(run.reading.longest_wait),
            slowest: self.slowest.max((run.reading.running, stage)),
            sleepiest: self.sleepiest.max((run.awaiting, stage)),
        }
    }
}
