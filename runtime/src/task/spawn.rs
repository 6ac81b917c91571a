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
    let harness = |info: &Arc<TaskInfo>| {
        // An abort ends only a stage's job. The stage itself goes on to its stop hook.
        let watched = (!info.is_stage()).then(|| info.clone());
        Harness {
            info: info.clone(),
            waker: None,
            future: fault::contain(future, move || {
                watched.as_ref().is_some_and(|task| task.is_aborted())
            }),
        }
    };
    let (runnable, task) = crate::shim::new_task(Arc::new(info), harness, scheduler::schedule);
    let handle = JoinHandle::new(task, runnable.waker());
    (runnable, handle)
}

pin_project! {
    struct Harness<F, C> {
        info: Arc<TaskInfo>,
        waker: Option<Waker>,
        #[pin]
        future: Contained<F, C>,
    }
}

impl<F: Future, C: Fn() -> bool> Future for Harness<F, C> {
    type Output = Outcome<F::Output>;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        let this = self.project();
        this.info.set_polling(true);
        let waker = this.waker.get_or_insert_with(|| this.info.waker(cx.waker().clone()));
        let Poll::Ready(result) = this.future.poll(&mut Context::from_waker(waker)) else {
            this.info.set_polling(false);
            context::end_poll(this.info, false);
            return Poll::Pending;
        };
        // It stays marked as polling, since its output's destructor may be what is stuck.
        context::end_poll(this.info, true);
        Poll::Ready(Outcome::new(result.map_err(|interrupted| {
            let name = this.info.name.clone();
            let Interrupted::Panicked(panic) = interrupted else {
                return JoinError::cancelled(name);
            };
            let error = JoinError::panicked(name, panic);
            fault::report(log::Level::Error, &error);
            error
        })))
    }
}
