//! What a DAG's stages ask of it: whose turn it is, and what became of a turn.

use super::{Control, Phase, RunningJob, State};
use crate::dag::path::Path;
use crate::dag::progress::{Moment, StageId};
use crate::dag::releases::Begun;
use crate::dag::{Job, OnFailure};
use crate::monitor::{Ending, Failure};
use crate::scheduler::{Time, context};
use std::sync::Arc;

pub(in crate::dag) enum Turn {
    Run,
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
    ///
    /// The job goes straight into `assignment`: returning it took a sixth of an edge's time.
    pub(in crate::dag) fn turn(
        self: &Arc<Self>,
        stage: StageId,
        granted: &mut Vec<StageId>,
        assignment: &mut Option<Assignment>,
    ) -> Turn {
        let mut state = self.state.lock();
        if state.phase == Phase::Cancelled {
            return Turn::End;
        }
        let mut now = context::worker().map_or(Time::AT_ONCE, |worker| worker.mark());
        if stage == self.leader && state.progress.can_begin() {
            now = self.catch_up(&mut state);
            match state.releases.begin() {
                Some(begun) => self.begin_job(&mut state, begun, now, granted),
                None => self.set_timer(&mut state),
            }
        }
        let mut turn = Turn::Wait;
        if state.progress.take_turn(stage, now) {
            self.task(stage).meter.begin_run();
            *assignment = Some(self.assign(&state.running[state.progress.place_of(stage)]));
            turn = Turn::Run;
        }
        drop(state);
        self.wake(granted.drain(..).filter(|&other| other != stage));
        turn
    }

    fn begin_job(&self, state: &mut State, begun: Begun, now: Time, granted: &mut Vec<StageId>) {
        let Begun { release, counted_skips: skipped, wanted_since, .. } = begun;
        let wanted_since = wanted_since.max(state.free_since);
        let job = self.job_of(begun, &mut state.clock_jumps);
        state.running.push_back(RunningJob { job, release, wanted_since, skipped, ending: None });
        state.ledger.begin(release, now);
        state.progress.begin_job(now, now.nanos_since(wanted_since), granted);
    }

    /// Ends a stage's part in its job, of which it spent `on_own_thread` ns there. The caller must end
    /// its poll straight afterwards.
    pub(in crate::dag) fn finish(
        self: &Arc<Self>,
        stage: StageId,
        on_own_thread: u64,
        granted: &mut Vec<StageId>,
    ) {
        let (worker, task) =
            (context::worker().expect("a stage runs on a worker"), self.task(stage));
        worker.close_poll(task);
        let (now, mut reading) = (worker.mark(), task.meter.take());
        reading.running += on_own_thread;
        context::hand_over(now, || {
            let mut state = self.state.lock();
            if state.phase != Phase::Cancelled {
                let (run, path) = state.progress.run_of(stage, reading, now);
                state.ledger.stage_ran(stage, &run);
                let was_free = state.progress.can_begin();
                let ends_job = state.progress.finish(stage, Moment { now, path: &path }, granted);
                let frees = !was_free && state.progress.can_begin();
                if frees {
                    state.free_since = now;
                }
                if ends_job {
                    self.end_job(&mut state, &path, now);
                }
                if ends_job || frees {
                    self.set_timer(&mut state);
                }
            }
            drop(state);
            self.wake(granted.drain(..));
        });
    }

    fn end_job(self: &Arc<Self>, state: &mut State, path: &Path, now: Time) {
        let job = state.running.pop_front().expect("the job that ended was running");
        state.ledger.end(job.ending.unwrap_or(Ending::Completed), job.release, job.skipped, now);
        // The releases that it has overrun are its doing, and not the next job's.
        state.releases.catch_up(now, &mut state.ledger);
        if state.ledger.unexplained() > 0 {
            self.explain(state, &job, path, now);
        }
        self.cancel_if_done(state);
        self.oversee(state);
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

    fn job_of(&self, begun: Begun, clock_jumps: &mut u64) -> Job {
        let (Begun { release, since_previous, skipped, .. }, clock) =
            (begun, &self.scheduler.clock);
        Job {
            index: release.index,
            release: clock.instant_of(release.at),
            origin: clock.instant_of(release.origin),
            deadline: clock.instant_of(release.deadline()),
            since_previous,
            skipped,
            follows_clock_jump: std::mem::replace(clock_jumps, clock.jumps()) != *clock_jumps,
        }
    }
}

impl State {
    /// `None` once the DAG is cancelled.
    fn job_of(&mut self, stage: StageId) -> Option<&mut RunningJob> {
        self.running.get_mut(self.progress.place_of(stage))
    }
}
