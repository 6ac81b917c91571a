//! Awaiting and aborting a spawned task.

use super::poll_give_way;
use crate::fault::{Panic, shielded};
use crate::scheduler::{TaskInfo, TaskName, context};
use std::any::Any;
use std::fmt;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, ready};

/// A task's result on its way to the handle. async-task would abort the process if an unclaimed
/// output panicked in its destructor.
pub(super) struct Outcome<T>(Option<Result<T, JoinError>>);

impl<T> Outcome<T> {
    pub(super) fn new(result: Result<T, JoinError>) -> Self {
        Self(Some(result))
    }
}

impl<T> Drop for Outcome<T> {
    fn drop(&mut self) {
        if self.0.is_some() {
            context::stop_handing_over();
            shielded(|| self.0 = None);
        }
    }
}

type Task<T> = crate::shim::Task<Outcome<T>, Arc<TaskInfo>>;

/// A spawned task. Await it for the task's output.
///
/// Dropping the handle detaches the task, which runs on. If the unclaimed output then panics in
/// its destructor, the panic hook reports it and nothing else is affected.
pub struct JoinHandle<T> {
    /// `None` only during the drop.
    task: Option<Task<T>>,
}

impl<T> JoinHandle<T> {
    pub(super) fn new(task: Task<T>) -> Self {
        Self { task: Some(task) }
    }

    /// Cancels the task: a worker drops its future instead of polling it again.
    ///
    /// Awaiting the handle waits for that drop, and gives a [cancelled](JoinError::is_cancelled)
    /// error unless the task finished first.
    ///
    /// ```
    /// # let runtime = redag::Runtime::builder().build().unwrap();
    /// let task = runtime.spawn(std::future::pending::<()>());
    /// task.abort();
    /// assert!(runtime.block_on(task).unwrap_err().is_cancelled());
    /// ```
    pub fn abort(&self) {
        let task = self.info();
        task.withdraw();
        task.scheduler.wake(task);
    }

    /// Whether the task has returned, panicked or been cancelled.
    pub fn is_finished(&self) -> bool {
        self.task().is_finished()
    }

    pub(crate) fn info(&self) -> &Arc<TaskInfo> {
        self.task().metadata()
    }

    fn task(&self) -> &Task<T> {
        self.task.as_ref().expect("present until the drop")
    }
}

impl<T> Future for JoinHandle<T> {
    type Output = Result<T, JoinError>;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        ready!(poll_give_way(cx));
        self.info().set_joined_by_task(context::is_own_waker(cx.waker()));
        let task = self.task.as_mut().expect("present until the drop");
        let mut outcome = ready!(Pin::new(task).poll(cx));
        Poll::Ready(outcome.0.take().expect("an outcome is claimed once"))
    }
}

impl<T> Drop for JoinHandle<T> {
    fn drop(&mut self) {
        if let Some(task) = self.task.take() {
            task.detach();
        }
    }
}

impl<T> fmt::Debug for JoinHandle<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("JoinHandle")
            .field("task", &self.info().name)
            .field("finished", &self.is_finished())
            .finish()
    }
}

/// Why a task gave no output. Its message says where the task was spawned.
#[derive(Debug, thiserror::Error)]
#[error("{task} {}", match .panic {
    Some(panic) => format!("panicked: {}", panic.message),
    None => "was cancelled".to_owned(),
})]
pub struct JoinError {
    task: TaskName,
    panic: Option<Box<CaughtPanic>>,
}

#[derive(Debug)]
struct CaughtPanic {
    message: String,
    /// Never locked: the mutex only makes the error `Sync`.
    payload: Mutex<Panic>,
}

impl JoinError {
    pub(super) fn cancelled(task: TaskName) -> Self {
        Self { task, panic: None }
    }

    pub(super) fn panicked(task: TaskName, panic: Panic) -> Self {
        let caught = CaughtPanic { message: panic.message(), payload: Mutex::new(panic) };
        Self { task, panic: Some(Box::new(caught)) }
    }

    /// Whether the task was aborted, or dropped by shutdown.
    pub fn is_cancelled(&self) -> bool {
        self.panic.is_none()
    }

    /// Whether the task panicked, in a poll or in its future's destructor.
    pub fn is_panic(&self) -> bool {
        self.panic.is_some()
    }

    /// The panic's payload, for [`std::panic::resume_unwind`], or `None` if it was cancelled.
    pub fn into_panic(self) -> Option<Box<dyn Any + Send>> {
        self.panic?.payload.into_inner().ok()?.take_payload()
    }
}
