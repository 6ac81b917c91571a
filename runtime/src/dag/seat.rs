//! A stage's place in its DAG: the part of it that does not depend on its types.

use super::Registry;
use super::control::{Assignment, Control, Turn};
use super::progress::StageId;
use super::trouble_log::TroubleLog;
use crate::fault::{self, Interrupted};
use crate::monitor::{Activity, Cause, Failure};
use crate::scheduler::Time;
use crate::time::timeout;
use std::future::poll_fn;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::task::Poll;

pub(super) struct Seat {
    pub(super) control: Arc<Control>,
    pub(super) registry: Arc<Registry>,
    pub(super) id: StageId,
    pub(super) name: Arc<str>,
    pub(super) log: TroubleLog,
    /// For a stage that owns a thread: how many nanoseconds its last call took there.
    pub(super) own_thread: Option<Arc<AtomicU64>>,
    granted: Vec<StageId>,
    assignment: Option<Assignment>,
}

impl Seat {
    pub(super) fn new(
        control: Arc<Control>,
        registry: Arc<Registry>,
        id: StageId,
        name: Arc<str>,
    ) -> Self {
        Self {
            control,
            registry,
            id,
            name,
            log: TroubleLog::default(),
            own_thread: None,
            granted: Vec::new(),
            assignment: None,
        }
    }

    /// Waits for this stage's inputs and a permit, and returns false if the DAG is over instead.
    ///
    /// The DAG holds the task's waker for good, so nothing is registered. After a job the poll
    /// always ends: that delivers what was handed over, and lets waiting equals go first.
    pub(super) async fn next_job(&mut self, mut just_finished: bool) -> bool {
        poll_fn(|_| if std::mem::take(&mut just_finished) { Poll::Pending } else { self.turn() })
            .await
    }

    #[inline]
    pub(super) fn turn(&mut self) -> Poll<bool> {
        match self.control.turn(self.id, &mut self.granted, &mut self.assignment) {
            Turn::Run => Poll::Ready(true),
            Turn::End => Poll::Ready(false),
            Turn::Wait => Poll::Pending,
        }
    }

    #[inline]
    pub(super) fn assignment(&self) -> &Assignment {
        self.assignment.as_ref().expect("it has had a turn")
    }

    /// The caller must end its poll straight afterwards.
    pub(super) fn finish(&mut self) {
        let on_own_thread = self.own_thread.as_ref().map_or(0, |nanos| nanos.swap(0, Relaxed));
        self.control.finish(self.id, on_own_thread, &mut self.granted);
    }

    /// Lets the task's awaits work again, after the abort that ended its jobs.
    pub(super) fn begin_clearing_up(&self) {
        self.control.task(self.id).set_end_by(Time::NEVER);
    }

    pub(super) async fn run_stop_hook(&mut self, hook: impl Future<Output = ()>) {
        self.begin_clearing_up();
        let limit = self.control.settings.stop_timeout;
        let cause = match fault::contain(timeout(limit, hook)).await {
            Ok(Ok(())) | Err(Interrupted::Cancelled) => return,
            Ok(Err(_)) => Cause::TimedOut(limit),
            Err(Interrupted::Panicked(panic)) => Cause::Panic(panic.message()),
        };
        self.report(Activity::StopHook, cause);
    }

    /// Records and reports the failure of a job. Returns the output of a stage that failed.
    pub(super) fn fail<O>(&mut self, cause: Cause) -> Option<O> {
        self.report(Activity::Job(self.assignment().job.index), cause);
        None
    }

    /// Records and reports a failure, which ends the DAG unless it is a job's.
    pub(super) fn report(&mut self, during: Activity, cause: Cause) {
        let failure = Failure { stage: self.name.clone(), during, cause };
        // Shielded because an error's message and destructor are the user's code too.
        fault::shielded(|| self.control.fail(self.id, &failure));
        fault::shielded(|| self.log.failure(&failure));
        fault::shielded(|| drop(failure));
    }
}
