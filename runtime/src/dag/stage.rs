//! The long-lived task of one stage.

use super::control::{Control, Turn};
use super::failure_log::FailureLog;
use super::inputs::Reader;
use super::port::StopHook;
use super::progress::StageId;
use super::{Job, Skip, StageError, Step};
use crate::fault::{self, Interrupted};
use crate::monitor::{Cause, Failure};
use crate::scheduler::Time;
use crate::sync::Edge;
use crate::time::timeout;
use std::future::poll_fn;
use std::sync::Arc;
use std::task::Poll;

/// What a stage runs, as its builder was given it.
pub(super) struct Body<F, R, O> {
    pub(super) call: F,
    /// Tells a value from an error, for the stages that can return one.
    pub(super) judge: fn(R) -> Result<O, StageError>,
}

pub(super) struct Stage<S, I, O, F, R> {
    pub(super) seat: Seat,
    pub(super) state: S,
    pub(super) read: Reader<I>,
    pub(super) body: Body<F, R, O>,
    pub(super) edges: Vec<Arc<Edge<O>>>,
    pub(super) hook: Option<StopHook<S>>,
}

impl<S, I, O, F, R> Stage<S, I, O, F, R>
where
    F: for<'a> Step<'a, S, I, R> + Clone,
{
    pub(super) async fn run(self) {
        let Self { mut seat, mut state, mut read, body, edges, hook } = self;
        let control = seat.control.clone();
        let (task, mut just_finished) = (control.task(seat.id), false);
        while let Some(job) = seat.next_job(just_finished).await {
            let (state, read, body) = (&mut state, &mut read, &body);
            let has_successors = !edges.is_empty();
            // All of the user's code is in here, down to the destructors of values.
            let attempt = async move {
                let input = read(&job).ok_or(Skip)?;
                let output = (body.judge)(body.call.clone().step(state, input).await)?;
                Ok::<_, StageError>(has_successors.then(|| Arc::new(output)))
            };
            let output = match fault::contain(attempt, || task.is_aborted()).await {
                Ok(Ok(output)) => output,
                Ok(Err(error)) if error.is::<Skip>() => None,
                Ok(Err(error)) => seat.fail(Some(job), Cause::Error(error.into())),
                Err(Interrupted::Panicked(panic)) => {
                    seat.fail(Some(job), Cause::Panic(panic.message()))
                }
                Err(Interrupted::Cancelled) => None,
            };
            // Checked apart from the result, since a cancelled job's destructor can panic.
            if task.is_aborted() {
                fault::shielded(|| drop(output));
                break;
            }
            if let Some((last, others)) = edges.split_last() {
                others.iter().for_each(|edge| edge.send(output.clone()));
                last.send(output);
            }
            control.finish(seat.id, &mut seat.granted);
            just_finished = true;
        }
        if let Some(hook) = hook {
            task.set_end_by(Time::NEVER);
            seat.run_stop_hook(async move { hook(state).await }).await;
        }
    }
}

/// A stage's place in its DAG: the part that does not depend on its types.
pub(super) struct Seat {
    control: Arc<Control>,
    id: StageId,
    name: Arc<str>,
    granted: Vec<StageId>,
    failure_log: FailureLog,
}

impl Seat {
    pub(super) fn new(control: Arc<Control>, id: StageId, name: Arc<str>) -> Self {
        Self { control, id, name, granted: Vec::new(), failure_log: FailureLog::default() }
    }

    /// Waits for this stage's inputs and a permit. `None` means that the DAG is over.
    ///
    /// The DAG holds the task's waker for good, so nothing is registered. After a job the poll
    /// always ends: that delivers what was handed over, and lets waiting equals go first.
    async fn next_job(&mut self, mut just_finished: bool) -> Option<Job> {
        poll_fn(|_| {
            if std::mem::take(&mut just_finished) {
                return Poll::Pending;
            }
            match self.control.turn(self.id, &mut self.granted) {
                Turn::Run(job) => Poll::Ready(Some(job)),
                Turn::End => Poll::Ready(None),
                Turn::Wait => Poll::Pending,
            }
        })
        .await
    }

    async fn run_stop_hook(&mut self, hook: impl Future<Output = ()>) {
        let limit = self.control.settings.stop_timeout;
        let cause = match fault::contain(timeout(limit, hook), || false).await {
            Ok(Ok(())) | Err(Interrupted::Cancelled) => return,
            Ok(Err(_)) => Cause::TimedOut(limit),
            Err(Interrupted::Panicked(panic)) => Cause::Panic(panic.message()),
        };
        self.fail::<()>(None, cause);
    }

    /// Records and reports a failure. Returns the output of a stage that failed.
    fn fail<O>(&mut self, job: Option<Job>, cause: Cause) -> Option<O> {
        let failure = Failure { stage: self.name.clone(), job: job.map(|job| job.index), cause };
        // Shielded because an error's message and destructor are the user's code too.
        fault::shielded(|| self.control.fail(&failure));
        fault::shielded(|| self.failure_log.log(&failure));
        fault::shielded(|| drop(failure));
        None
    }
}
