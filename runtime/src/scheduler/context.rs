//! What the current thread is to the scheduler: a worker, a caller of `block_on`, or neither.

use super::post::Post;
use super::quick_clock::QuickClock;
use super::stopwatch::Stopwatch;
use super::{LaneId, Priority, Runnable, Scheduler, TaskInfo, Time, Timers, WorkerId};
use crate::shim::{Mutex, per_thread};
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;
use std::task::Waker;

per_thread!(static ROLE: RefCell<Option<Role>> = RefCell::new(None));

#[derive(Clone)]
pub(crate) enum Role {
    Worker(Rc<Worker>),
    /// A thread in `block_on` keeps its own timers, so that they fire even when no worker is free.
    Caller {
        scheduler: Arc<Scheduler>,
        timers: Arc<Mutex<Timers>>,
    },
}

impl Role {
    pub(crate) fn scheduler(&self) -> &Arc<Scheduler> {
        match self {
            Self::Worker(worker) => &worker.scheduler,
            Self::Caller { scheduler, .. } => scheduler,
        }
    }
}

/// The state of a worker that only its own thread touches.
pub(crate) struct Worker {
    pub(super) scheduler: Arc<Scheduler>,
    pub(crate) id: WorkerId,
    pub(crate) lane: Cell<LaneId>,
    /// The next task to be polled on this thread is the one that it picked.
    pub(super) has_picked: Cell<bool>,
    pub(crate) task: RefCell<Option<Arc<TaskInfo>>>,
    /// The address of that task's waker.
    pub(crate) own_waker: Cell<usize>,
    /// The current task, once it has ended. The next pick takes it off the live list.
    pub(super) ended: Cell<Option<Arc<TaskInfo>>>,
    /// Inside [`hand_over`].
    pub(super) handing_over: Cell<bool>,
    /// Tasks woken at the very end of a poll, which the worker queues as it picks.
    pub(super) woken: RefCell<Vec<Runnable>>,
    /// A timer was set without waking a worker to watch it, so the next pick may not be skipped.
    pub(super) must_pick: Cell<bool>,
    /// When what is being handed over became ready: a timer's deadline, or the end of a stage.
    pub(super) handed_over_at: Cell<Time>,
    pub(super) stopwatch: Stopwatch,
    pub(super) clock: QuickClock,
}

/// Restores the thread's previous role when dropped.
pub(crate) struct Entered(Option<Role>);

pub(crate) fn enter(role: Role) -> Entered {
    Entered(ROLE.with(|current| current.replace(Some(role))))
}

impl Drop for Entered {
    fn drop(&mut self) {
        let _left = ROLE.with(|current| current.replace(self.0.take()));
    }
}

/// Gives `None` on a thread with no role. `read` must not run users' code.
#[inline]
pub(crate) fn with_role<R>(read: impl FnOnce(&Role) -> R) -> Option<R> {
    // A waker can be called from another thread-local's destructor.
    ROLE.try_with(|role| role.borrow().as_ref().map(read)).ok()?
}

#[inline]
pub(crate) fn worker() -> Option<Rc<Worker>> {
    with_role(|role| match role {
        Role::Worker(worker) => Some(worker.clone()),
        Role::Caller { .. } => None,
    })?
}

pub(crate) fn worker_of(scheduler: &Scheduler) -> Option<Rc<Worker>> {
    worker().filter(|worker| std::ptr::eq(&*worker.scheduler, scheduler))
}

pub(super) fn lane_in(scheduler: &Scheduler) -> Option<LaneId> {
    Some(worker_of(scheduler)?.lane.get())
}

/// The worker, if `waker` is that of the task that it is polling, and so runs none of users' code.
#[inline]
fn worker_with(waker: &Waker) -> Option<Rc<Worker>> {
    worker().filter(|worker| {
        worker.own_waker.get() == waker.data().addr() && worker.task.borrow().is_some()
    })
}

#[inline]
pub(crate) fn is_own_waker(waker: &Waker) -> bool {
    worker_with(waker).is_some()
}

#[inline]
pub(crate) fn is_own_waker_in_only_lane(waker: &Waker) -> bool {
    worker_with(waker).is_some_and(|worker| !worker.scheduler.has_several_lanes())
}

/// Gives `None` outside a task.
pub(crate) fn with_task<R>(read: impl FnOnce(&Arc<TaskInfo>) -> R) -> Option<R> {
    worker()?.task.borrow().as_ref().map(read)
}

/// The priority that the running task runs at, or plain outside of one.
pub(crate) fn priority() -> Priority {
    with_task(|task| task.priority()).unwrap_or(Priority::PLAIN)
}

/// The same, leaving out ceilings. This is what a spawned task inherits.
pub(crate) fn own_priority() -> Priority {
    with_task(|task| task.own_priority()).unwrap_or(Priority::PLAIN)
}

/// Makes `task` this worker's current one. It is moved and not cloned, which saves two atomic
/// operations in each poll. A task that shutdown has refused has no worker, and stays where it is.
#[inline]
pub(crate) fn begin_poll(task: &mut Option<Arc<TaskInfo>>) -> Option<Rc<Worker>> {
    worker().filter(|worker| worker.has_picked.take()).inspect(|worker| {
        worker.task.replace(task.take());
    })
}

/// Leaves the wake of the task that awaits `ended` to this worker's next pick.
#[inline]
pub(crate) fn hand_over_to_joiner(worker: &Worker, ended: &TaskInfo) {
    if ended.is_joined_by_task() {
        worker.handed_over_at.set(worker.closed_at().unwrap_or_else(|| worker.now()));
        worker.handing_over.set(true);
    } else {
        worker.forget_close();
    }
}

/// Takes that back, because users' code is about to run after all.
pub(crate) fn stop_handing_over() {
    with_role(|role| {
        if let Role::Worker(worker) = role {
            worker.handing_over.set(false);
            worker.forget_close();
        }
    });
}

/// Leaves what `wake` wakes, which became ready `at`, and the timers that it sets, to this worker's
/// next pick. That saves waking a second worker for work that this one is about to take.
///
/// The caller must end its poll straight afterwards, or the woken tasks are stranded.
pub(crate) fn hand_over(at: Time, wake: impl FnOnce()) {
    let worker = worker();
    worker.iter().for_each(|worker| worker.handed_over_at.set(at));
    worker.iter().for_each(|worker| worker.handing_over.set(true));
    wake();
    worker.iter().for_each(|worker| worker.handing_over.set(false));
}

/// Inside [`hand_over`], commits this worker to a pick and returns its lane.
pub(super) fn promise_to_pick(scheduler: &Scheduler) -> Option<LaneId> {
    let worker = worker_of(scheduler).filter(|worker| worker.handing_over.get())?;
    worker.must_pick.set(true);
    Some(worker.lane.get())
}

impl Worker {
    /// Takes seat `id`. Whoever finds it work while it sleeps calls `unparker`.
    pub(crate) fn new(
        scheduler: Arc<Scheduler>,
        id: WorkerId,
        unparker: Waker,
        post: Arc<Post>,
    ) -> Self {
        let (stopwatch, handed_over_at) = (Stopwatch::new(post), Cell::default());
        scheduler.update(|synced| {
            synced.seats[id].unparker = Some(unparker);
            synced.seats[id].post = Some(stopwatch.post.clone());
        });
        let (lane, task, ended, handing_over, woken, must_pick) = Default::default();
        Self {
            clock: QuickClock::default(),
            has_picked: Cell::new(false),
            own_waker: Cell::new(0),
            scheduler,
            id,
            lane,
            task,
            ended,
            handing_over,
            woken,
            must_pick,
            handed_over_at,
            stopwatch,
        }
    }
}
