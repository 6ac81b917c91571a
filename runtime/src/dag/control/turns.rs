//! What a DAG's stages ask of it: whose turn it is, and what became of a turn.

use super::{Control, Phase, RunningJob, State};
use crate::dag::progress::StageId;
use crate::dag::releases::Begun;
use crate::dag::{Job, OnFailure};
use crate::monitor::{Ending, Failure};
use crate::scheduler::{Time, context};
use std::sync::Arc;

pub(in crate::dag) enum Turn {
    Run(Assignment),
    Wait,
    End,
}

pub(in crate::dag) struct Assignment {
    pub(in crate::dag) job: Job,
    /// When the stage must give the job up.
    pub(in crate::dag) cancel_at: Time,
}

impl Control {
    /// Tells a stage that has been woken what to do. `granted` is scratch space.
    pub(in crate::dag) fn turn(
        self: &Arc<Self>,
        stage: StageId,
        granted: &mut Vec<StageId>,
    ) -> Turn {
        let mut state = self.state.lock();
        if state.phase == Phase::Cancelled {
            return Turn::End;
        }
        if stage == self.leader && state.progress.can_begin() {
            self.catch_up(&mut state);
            match state.releases.begin() {
                Some(begun) => {
                    let job = self.job_of(begun, &mut state.clock_jumps);
                    state.running.push_back(job);
                    state.progress.begin_job(granted);
                }
                None => self.set_timer(&mut state),
            }
        }
        let turn = match state.progress.take_turn(stage) {
            true => Turn::Run(self.assign(&state.running[state.progress.place_of(stage)])),
            false => Turn::Wait,
        };
        drop(state);
        self.wake(granted.drain(..).filter(|&other| other != stage));
        turn
    }

    /// Ends a stage's part in its job. The caller must end its poll straight afterwards.
    pub(in crate::dag) fn finish(self: &Arc<Self>, stage: StageId, granted: &mut Vec<StageId>) {
        context::hand_over(|| {
            let mut state = self.state.lock();
            if state.phase != Phase::Cancelled {
                let ends_job = state.progress.finish(stage, granted);
                if ends_job {
                    state.end_oldest_job(Ending::Completed, self.scheduler.clock.now());
                    self.cancel_if_done(&mut state);
                    self.oversee(&mut state);
                }
                if ends_job || stage == state.progress.pacer() && state.progress.can_begin() {
                    self.set_timer(&mut state);
                }
            }
            drop(state);
            self.wake(granted.drain(..));
        });
    }

    /// Records that a stage has given its job up at the deadline.
    pub(in crate::dag) fn expire(&self, stage: StageId) {
        let mut state = self.state.lock();
        state
            .job_of(stage)
            .into_iter()
            .for_each(|job| _ = job.ending.get_or_insert(Ending::Expired));
    }

    /// Records a stage's failure. One outside a job is fatal.
    pub(in crate::dag) fn fail(self: &Arc<Self>, stage: StageId, failure: &Failure) {
        let is_fatal = failure.job().is_none() || self.settings.on_failure == OnFailure::Stop;
        let mut state = self.state.lock();
        if let Some(running) = state.job_of(stage).filter(|_| failure.job().is_some()) {
            running.ending = Some(Ending::Failed);
        }
        if is_fatal {
            state.fatal.get_or_insert_with(|| failure.clone());
        }
        let _replaced = state.ledger.note(failure);
        drop(state);
        if is_fatal {
            self.abort();
        }
    }

    fn assign(&self, running: &RunningJob) -> Assignment {
        let cancel_at = match running.ending {
            _ if !self.settings.cancels_at_deadline => Time::NEVER,
            Some(Ending::Expired) => Time::AT_ONCE,
            _ => running.release.deadline(),
        };
        Assignment { job: running.job, cancel_at }
    }

    fn job_of(&self, begun: Begun, clock_jumps: &mut u64) -> RunningJob {
        let (Begun { release, since_previous, skipped }, clock) = (begun, &self.scheduler.clock);
        let job = Job {
            index: release.index,
            release: clock.instant_of(release.at),
            origin: clock.instant_of(release.origin),
            deadline: clock.instant_of(release.deadline()),
            since_previous,
            skipped,
            follows_clock_jump: std::mem::replace(clock_jumps, clock.jumps()) != *clock_jumps,
        };
        RunningJob { job, release, ending: None }
    }
}

impl State {
    /// `None` once the DAG is cancelled.
    fn job_of(&mut self, stage: StageId) -> Option<&mut RunningJob> {
        self.running.get_mut(self.progress.place_of(stage))
    }
}
