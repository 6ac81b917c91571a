//! A worker thread's loop, and the way into it for a task that is woken.

use super::context::{self, Role, Worker};
use super::queues::Pick;
use super::{Runnable, Scheduler, TaskInfo, Time, WorkerId, give_way};
use crate::fault::shielded;
use crate::shim::Parker;
use async_task::ScheduleInfo;
use std::cmp::Ordering;
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::task::Wake;

/// async-task's schedule function.
pub(crate) fn schedule(runnable: Runnable, info: ScheduleInfo) {
    let task = runnable.metadata();
    let worker = context::worker_of(&task.scheduler);
    if task.is_stage() {
        let at = match &worker {
            Some(worker) if info.woken_while_running => worker.mark(),
            Some(worker) if worker.handing_over.get() => worker.handed_over_at.get(),
            _ => task.scheduler.clock.now(),
        };
        task.meter.woken(at, !info.woken_while_running);
    }
    match worker {
        // A task woken during its own poll gets here on its worker, once that poll is over.
        Some(worker) if info.woken_while_running || worker.handing_over.get() => {
            worker.woken.borrow_mut().push(runnable);
        }
        Some(worker) => worker.scheduler.push(runnable),
        // A count of our own, because the task may end and be freed as soon as it is pushed.
        None => runnable.metadata().scheduler.clone().push(runnable),
    }
}

/// What is left for a worker's thread to do after one turn of its loop.
pub(crate) enum Step {
    GoOn,
    SleepUntil(Time),
    Leave,
}

struct Unparker {
    parker: Parker,
    scheduler: Weak<Scheduler>,
    /// When it was last called, in nanoseconds.
    called_at: AtomicU64,
}

impl Wake for Unparker {
    fn wake(self: Arc<Self>) {
        if let Some(scheduler) = self.scheduler.upgrade().filter(|s| s.journal.is_timing()) {
            self.called_at.store(scheduler.clock.now().0, Relaxed);
        }
        self.parker.unpark();
    }
}

/// Serves seat `id` until it is dismissed.
pub(crate) fn run_worker(scheduler: Arc<Scheduler>, id: WorkerId) {
    let (parker, called_at) = (Parker::for_this_thread(), Time::NEVER.0.into());
    let unparker = Arc::new(Unparker { parker, scheduler: Arc::downgrade(&scheduler), called_at });
    let worker = Rc::new(Worker::new(scheduler, id, unparker.clone().into()));
    let _entered = context::enter(Role::Worker(worker.clone()));
    loop {
        match worker.step() {
            Step::GoOn => {}
            Step::SleepUntil(deadline) => {
                worker.scheduler.clock.park_until(&unparker.parker, deadline);
                let called_at = Time(unparker.called_at.swap(Time::NEVER.0, Relaxed));
                worker.wakes(deadline.min(called_at));
            }
            Step::Leave => return,
        }
    }
}

impl Worker {
    pub(crate) fn step(&self) -> Step {
        let now = self.time_of_pick();
        match self.next(now) {
            Some(Pick::Run(runnable)) => {
                now.into_iter().for_each(|now| self.begin_timing(runnable.metadata(), now));
                self.run(runnable);
            }
            // One timer at a time, so that due work is never hidden from the other workers.
            Some(Pick::Fire(due, waker)) => context::hand_over(due, || shielded(|| waker.wake())),
            Some(Pick::SleepUntil(deadline)) => {
                now.into_iter().for_each(|now| self.falls_asleep(now));
                return Step::SleepUntil(deadline);
            }
            None => return Step::Leave,
        }
        Step::GoOn
    }

    /// Polls the task that woke itself in the last poll, with no pick in between. That is how a
    /// simulated computation keeps its worker.
    pub(crate) fn resume(&self) {
        let runnable = self.woken.borrow_mut().pop();
        runnable.into_iter().for_each(|runnable| self.run(runnable));
    }

    pub(crate) fn task_to_resume(&self) -> Option<Arc<TaskInfo>> {
        Some(self.woken.borrow().last()?.metadata().clone())
    }

    /// When a checkpoint in `task` will next give way, or earlier, unless some task is woken first.
    pub(crate) fn undisturbed_until(&self, task: &TaskInfo) -> Time {
        match self.is_wanted_from(task, Ordering::Greater, None) {
            true => Time::AT_ONCE,
            false => self.scheduler.next_deadline(self.lane.get()).min(task.end_by()),
        }
    }

    /// Whether `task` is in the way of one that compares with it as `rival` or higher, belongs in
    /// another lane by now, or is to be ended.
    #[inline]
    pub(super) fn is_wanted_from(
        &self,
        task: &TaskInfo,
        rival: Ordering,
        now: Option<Time>,
    ) -> bool {
        let running = task.priority();
        let top = self.scheduler.top_rival(self.lane.get(), running, now);
        top.is_none_or(|top| top.cmp(&running) >= rival)
            || self.scheduler.clock.has_reached(task.end_by())
    }

    fn run(&self, runnable: Runnable) {
        self.task.replace(Some(runnable.metadata().clone()));
        give_way::begin_poll();
        runnable.run();
        self.task.take();
    }

    fn next(&self, now: Option<Time>) -> Option<Pick<Runnable>> {
        let (mut woken, ended) = (self.woken.borrow_mut(), self.ended.take());
        let must_pick = self.must_pick.take() || ended.is_some();
        if !must_pick
            && let [only] = woken.as_slice()
            && self.has_no_rival(only, now)
        {
            return woken.pop().map(Pick::Run);
        }
        let now = now.unwrap_or_else(|| self.scheduler.clock.now());
        let (lane, pick) = self.scheduler.pick(self.id, &mut woken, ended, now)?;
        self.lane.set(lane);
        Some(pick)
    }

    /// Whether pushing `runnable` and picking would only give it back.
    fn has_no_rival(&self, runnable: &Runnable, now: Option<Time>) -> bool {
        let priority = runnable.metadata().priority();
        self.scheduler.top_rival(self.lane.get(), priority, now).is_some_and(|top| top < priority)
    }
}
