//! The long-lived task of one stage.

use super::control::Assignment;
use super::inputs::Reader;
use super::outputs::Outputs;
use super::port::StopHook;
use super::seat::Seat;
use super::{Skip, StageError, Step};
use crate::fault::{self, Interrupted};
use crate::monitor::Cause;
use crate::scheduler::{TaskInfo, Time, give_way};
use crate::sync::with_origin;
use crate::time::sleep_until;
use futures::future::BoxFuture;
use std::future::poll_fn;
use std::pin::pin;
use std::task::Poll;
use std::time::Instant;

/// What a stage runs, as its builder was given it.
pub(super) struct Body<F, R, O> {
    pub(super) call: F,
    /// Tells a value from an error, for the stages that can return one.
    pub(super) judge: fn(R) -> Result<O, StageError>,
}

pub(super) struct Stage<I, O, F, R> {
    pub(super) read: Reader<I>,
    pub(super) body: Body<F, R, O>,
    pub(super) outputs: Outputs<O>,
    /// Once begun, its work goes on whether or not it is awaited.
    pub(super) is_on_own_thread: bool,
}

/// A stage gave its job up at the deadline.
struct Expired;

impl<I: Send + 'static, O: Send + Sync + 'static, F, R: 'static> Stage<I, O, F, R> {
    pub(super) fn run<S: Send + 'static>(
        mut self,
        mut seat: Seat,
        mut state: S,
        hook: Option<StopHook<S>>,
    ) -> BoxFuture<'static, ()>
    where
        F: for<'a> Step<'a, S, I, R> + Clone + Send + Sync + 'static,
    {
        Box::pin(async move {
            self.run_jobs(&mut seat, &mut state).await;
            seat.begin_clearing_up();
            if let Some(hook) = hook {
                seat.run_stop_hook(async move { hook(state).await }).await;
            }
        })
    }

    /// Returns once the DAG is over.
    async fn run_jobs<S>(&mut self, seat: &mut Seat, state: &mut S)
    where
        F: for<'a> Step<'a, S, I, R> + Clone,
    {
        let Self { read, body, outputs, is_on_own_thread } = self;
        let control = seat.control.clone();
        let (task, mut just_finished) = (control.task(seat.id), false);
        while seat.next_job(just_finished).await {
            let &Assignment { ref job, cancel_at } = seat.assignment();
            let (state, read, body) = (&mut *state, &mut *read, &*body);
            let (packer, is_on_own_thread) = (&mut *outputs, *is_on_own_thread);
            // All of the user's code is in here, down to the destructors of values.
            let attempt = async move {
                let input = read(job);
                if is_past(task, cancel_at) {
                    return Err(Expired);
                }
                if input.is_none() {
                    task.meter.has_no_input();
                }
                let work = async {
                    let output = body.call.clone().step(state, input.ok_or(Skip)?).await;
                    let output = (body.judge)(output)?;
                    Ok::<_, StageError>(packer.pack(output))
                };
                let cancel_at = if is_on_own_thread { Time::NEVER } else { cancel_at };
                as_part_of_job(task, job.origin, cancel_at, work).await
            };
            let result = {
                let mut attempt = pin!(fault::contain(attempt));
                poll_fn(|cx| attempt.as_mut().poll_unless(task.is_aborted(), cx)).await
            };
            task.set_job_ends_by(Time::NEVER);
            let output = match result {
                Ok(Ok(Ok(output))) => output,
                Ok(Ok(Err(error))) if error.is::<Skip>() => None,
                Ok(Ok(Err(error))) => seat.fail(Cause::Error(error.into())),
                Ok(Err(Expired)) => {
                    control.expire(seat.id);
                    None
                }
                Err(Interrupted::Panicked(panic)) => seat.fail(Cause::Panic(panic.message())),
                Err(Interrupted::Cancelled) => None,
            };
            // Checked apart from the result, since a cancelled job's destructor can panic.
            if task.is_aborted() {
                return fault::shielded(|| drop(output));
            }
            outputs.send(output);
            seat.finish();
            just_finished = true;
        }
    }
}

/// What is ready at the deadline itself is still on time.
fn is_past(task: &TaskInfo, deadline: Time) -> bool {
    deadline != Time::NEVER && task.scheduler.clock.now() > deadline && !give_way::is_computing()
}

/// Polls `work` with its job's origin, and not after `cancel_at`.
async fn as_part_of_job<T>(
    task: &TaskInfo,
    origin: Instant,
    cancel_at: Time,
    work: impl Future<Output = T>,
) -> Result<T, Expired> {
    let mut work = pin!(work);
    let mut alarm = (cancel_at != Time::NEVER).then(|| {
        task.set_job_ends_by(cancel_at);
        sleep_until(task.scheduler.clock.instant_of(cancel_at))
    });
    poll_fn(|cx| {
        if is_past(task, cancel_at) {
            return Poll::Ready(Err(Expired));
        }
        match (with_origin(origin, || work.as_mut().poll(cx)), &mut alarm) {
            (Poll::Pending, Some(alarm)) => alarm.poll_elapsed(cx).map(|()| Err(Expired)),
            (poll, _) => poll.map(Ok),
        }
    })
    .await
}
