//! An async mutex with a priority ceiling.
//!
//! A task is raised, and moves to the ceiling's lane, before it so much as joins the queue. Were it
//! raised only on getting the value, a lower lane could be preempted with the value in hand.

use super::LockError;
use super::waiters::{Ticket, Waiters, wake};
use crate::scheduler::{Priority, Raised, ReservedLevel, context};
use crate::shim;
use crate::task::poll_give_way;
use std::fmt;
use std::future::poll_fn;
use std::task::{Context, Poll, ready};

/// State that tasks of different priority change in turn, without priority inversion.
///
/// Its *ceiling* is the highest priority that may lock it. The holder runs at the ceiling, so
/// nothing below that can delay it. Waiters are served highest first, and equals in order.
///
/// ```
/// use redag::{Priority, sync::Mutex};
/// use std::{sync::Arc, time::Duration};
///
/// # let runtime = redag::Runtime::builder().build()?;
/// let period = Duration::from_millis(10);
/// let map = Arc::new(Mutex::new(Priority::from_period(period), Vec::new()));
///
/// let mut dag = runtime.dag("mapping").period(10 * period);
/// dag.try_source("insert", async move |job| {
///     Ok(map.lock(async |map| map.push(job.index())).await?)
/// });
/// dag.spawn()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Mutex<T> {
    ceiling: Priority,
    state: shim::Mutex<State<T>>,
}

struct State<T> {
    /// `None` while it is held.
    value: Option<Box<T>>,
    waiting: Waiters<()>,
    /// From the first lock on, so that the ceiling has a lane of its own.
    level: Option<ReservedLevel>,
}

impl<T> Mutex<T> {
    /// A mutex for tasks whose priority is at most `ceiling`.
    pub fn new(ceiling: Priority, value: T) -> Self {
        let state = State { value: Some(Box::new(value)), waiting: Waiters::new(), level: None };
        Self { ceiling, state: shim::Mutex::new(state) }
    }

    /// The highest priority that may lock it.
    pub fn ceiling(&self) -> Priority {
        self.ceiling
    }

    /// Waits for the value, runs `section` on it at the ceiling, and returns its output at the
    /// caller's own priority.
    ///
    /// It takes a closure, and gives no guard, because with several lanes unlocking has to be an
    /// await: only there can a task leave the ceiling's lane to the task that waits for it.
    ///
    /// If it is cancelled while it waits, nothing has happened. If it is cancelled later or
    /// `section` panics, the mutex is unlocked with the value as it then is. With several lanes that
    /// includes the await after `section`, so in a `select!` have `section` store what it takes out,
    /// rather than return it.
    ///
    /// Locking it again inside `section` never returns. Another mutex that is locked there needs a
    /// ceiling at least as high.
    ///
    /// # Errors
    ///
    /// If the caller, or a mutex that it holds, is above the ceiling, or if it is not a task.
    // Stating `Send` here spares callers a proof that rustc cannot make if `T` names a lifetime.
    #[allow(clippy::manual_async_fn)]
    pub fn lock<F, R>(&self, section: F) -> impl Future<Output = Result<R, LockError>> + Send
    where
        T: Send,
        R: Send,
        F: AsyncFnOnce(&mut T) -> R + for<'a> Section<'a, T, R> + Send,
    {
        async move {
            poll_fn(poll_give_way).await;
            let task = context::with_task(Clone::clone).ok_or(LockError::OutsideTask)?;
            let priority = if task.is_hurried() { task.own_priority() } else { task.priority() };
            let (ceiling, has_lanes) = (self.ceiling, task.scheduler.has_several_lanes());
            if priority > ceiling {
                return Err(LockError::AboveCeiling { priority, ceiling });
            }
            let ticket = {
                let mut state = self.state.lock();
                state
                    .level
                    .get_or_insert_with(|| ReservedLevel::new(task.scheduler.clone(), ceiling));
                state.waiting.ticket(task.priority())
            };
            let raised = Raised::new(task, ceiling);
            let mut turn = Turn { mutex: self, ticket, value: None };
            poll_fn(|cx| turn.poll_take(cx)).await;
            let output = section.enter(turn.value.as_mut().expect("it was just taken")).await;
            drop((turn, raised));
            if has_lanes {
                poll_fn(poll_give_way).await;
            }
            Ok(output)
        }
    }

    /// The value, once nobody else can lock it.
    pub fn into_inner(self) -> T {
        *self.state.lock().value.take().expect("a holder was leaked")
    }
}

/// Names the future of a closure given to [`Mutex::lock`], so that it can be required to be `Send`.
/// Closures implement it; do not implement it yourself.
pub trait Section<'a, T, R, Outlives = &'a T> {
    /// The future, which borrows the value.
    type Future: Future<Output = R> + Send;

    #[doc(hidden)]
    fn enter(self, value: &'a mut T) -> Self::Future;
}

impl<'a, F, Fut, T, R> Section<'a, T, R> for F
where
    F: FnOnce(&'a mut T) -> Fut,
    Fut: Future<Output = R> + Send,
{
    type Future = Fut;

    fn enter(self, value: &'a mut T) -> Fut {
        self(value)
    }
}

/// A waiter, and then the holder. Dropping either lets the next one in.
struct Turn<'a, T> {
    mutex: &'a Mutex<T>,
    ticket: Ticket,
    value: Option<Box<T>>,
}

impl<T> Turn<'_, T> {
    fn poll_take(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        ready!(poll_give_way(cx));
        let mut state = self.mutex.state.lock();
        if state.waiting.rank(self.ticket) == 0 {
            self.value = state.value.take();
        }
        let _replaced = match self.value {
            Some(_) => state.waiting.leave(self.ticket).and_then(|waiter| waiter.waker),
            None => state.waiting.enter(self.ticket).waker.replace(cx.waker().clone()),
        };
        drop(state);
        if self.value.is_some() { Poll::Ready(()) } else { Poll::Pending }
    }
}

impl<T> Drop for Turn<'_, T> {
    fn drop(&mut self) {
        let mut state = self.mutex.state.lock();
        let _left = state.waiting.leave(self.ticket);
        state.value = state.value.take().or(self.value.take());
        let first = state.waiting.at(0).filter(|_| state.value.is_some());
        let next = first.and_then(|waiter| waiter.waker.clone());
        drop(state);
        wake(next);
    }
}

impl<T> fmt::Debug for Mutex<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Mutex").field("ceiling", &self.ceiling).finish_non_exhaustive()
    }
}
