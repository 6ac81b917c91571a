//! Turns a future into a task whose panics and cancellation stay its own.

use super::join::{JoinError, JoinHandle, Outcome};
use crate::fault::{self, Contained, Interrupted};
use crate::scheduler::{self, Priority, Runnable, Scheduler, TaskInfo, TaskName, context};
use pin_project_lite::pin_project;
use std::panic::Location;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

#[track_caller]
pub(crate) fn spawn_on<F>(
    scheduler: &Arc<Scheduler>,
    priority: Priority,
    future: F,
) -> JoinHandle<F::Output>
where
    F: Future<Output: Send + 'static> + Send + 'static,
{
    let name = TaskName::SpawnedAt(Location::caller());
    let info = TaskInfo::new(scheduler.clone(), name, priority);
    context::with_task(|parent| info.inherit_hurry(parent));
    let (runnable, handle) = unscheduled(info, future);
    scheduler.admit([runnable]);
    handle
}

/// Makes a task that runs once its `Runnable` is passed to [`Scheduler::admit`].
pub(crate) fn unscheduled<F>(info: TaskInfo, future: F) -> (Runnable, JoinHandle<F::Output>)
where
    F: Future<Output: Send + 'static> + Send + 'static,
{
    let harness = |info: &Arc<TaskInfo>| Harness {
        info: Some(info.clone()),
        waker: None,
        future: fault::contain(future),
    };
    let (runnable, task) = crate::shim::new_task(Arc::new(info), harness, scheduler::schedule);
    (runnable, JoinHandle::new(task))
}

pin_project! {
    struct Harness<F> {
        // With the worker during a poll, and after the last one.
        info: Option<Arc<TaskInfo>>,
        // Only with several lanes.
        waker: Option<Waker>,
        #[pin]
        future: Contained<F>,
    }
}

impl<F: Future> Future for Harness<F> {
    type Output = Outcome<F::Output>;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        let this = self.project();
        let worker = context::begin_poll(this.info);
        let lent = worker.as_ref().map(|worker| worker.task.borrow());
        let info = lent.as_deref().unwrap_or(this.info).as_ref().expect("polled after completion");
        info.set_polling(true);
        let waker = match info.scheduler.has_several_lanes() {
            true => this.waker.get_or_insert_with(|| info.waker(cx.waker().clone())),
            false => cx.waker(),
        };
        worker.iter().for_each(|worker| worker.own_waker.set(waker.data().addr()));
        // An abort ends only a stage's job. The stage itself goes on to its stop hook.
        let is_cancelled = !info.is_stage() && info.is_aborted();
        let polled = this.future.poll_unless(is_cancelled, &mut Context::from_waker(waker));
        worker.iter().for_each(|worker| worker.close_poll(info));
        let Poll::Ready(result) = polled else {
            info.set_polling(false);
            drop(lent);
            worker.iter().for_each(|worker| *this.info = worker.task.take());
            return Poll::Pending;
        };
        // It stays marked as polling, since its output's destructor may be what is stuck.
        let result = result.map_err(|interrupted| error_of(info, interrupted));
        worker.iter().for_each(|worker| context::hand_over_to_joiner(worker, info));
        Poll::Ready(Outcome::new(result))
    }
}

fn error_of(task: &TaskInfo, interrupted: Interrupted) -> JoinError {
    let Interrupted::Panicked(panic) = interrupted else {
        return JoinError::cancelled(task.name.clone());
    };
    let error = JoinError::panicked(task.name.clone(), panic);
    fault::report(log::Level::Error, &error);
    context::stop_handing_over();
    error
}
