//! A worker thread's loop, and the way into it for a task that is woken.

use super::context::{self, Role, Worker};
use super::hints::Hints;
use super::lingering::Burst;
use super::post::Post;
use super::queues::{Pick, Picker};
use super::{Priority, Runnable, Scheduler, TaskInfo, Time, WorkerId, give_way};
use crate::fault::shielded;
use crate::shim::Parker;
use async_task::ScheduleInfo;
use std::cmp::Ordering;
use std::rc::Rc;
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
    Linger,
    Leave,
}

struct Unparker {
    parker: Parker,
    scheduler: Weak<Scheduler>,
    post: Arc<Post>,
}

impl Wake for Unparker {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        if let Some(scheduler) = self.scheduler.upgrade() {
            self.post.alarm.call(scheduler.clock.now());
        }
        self.parker.unpark();
    }
}

/// Serves seat `id` until it is dismissed.
pub(crate) fn run_worker(scheduler: Arc<Scheduler>, id: WorkerId) {
    let (parker, post) = (Parker::for_this_thread(), Arc::<Post>::default());
    let unparker = Arc::new(Unparker { parker, scheduler: Arc::downgrade(&scheduler), post });
    let worker = Worker::new(scheduler, id, unparker.clone().into(), unparker.post.clone());
    let worker = Rc::new(worker);
    let _entered = context::enter(Role::Worker(worker.clone()));
    let (clock, mut burst) = (&worker.scheduler.clock, Burst::default());
    // With several lanes it would keep a CPU from those below. Under loom no time passes.
    let may_linger = clock.is_real() && !cfg!(loom) && !worker.scheduler.has_several_lanes();
    loop {
        match worker.step(may_linger && burst.is_on()) {
            Step::GoOn => {}
            Step::SleepUntil(deadline) => {
                let fell_asleep = worker.now();
                unparker.post.alarm.set(deadline, fell_asleep);
                clock.park_until(&unparker.parker, deadline);
                let due = unparker.post.alarm.take();
                worker.wakes(due);
                burst.was_called_after(due.since(fell_asleep));
            }
            Step::Linger => worker.wakes(burst.linger(&worker)),
            Step::Leave => return,
        }
    }
}

impl Worker {
    pub(crate) fn step(&self, would_linger: bool) -> Step {
        let now = self.time_of_pick();
        let rest = match self.next(now, would_linger) {
            Some(Pick::Run(runnable)) => {
                self.open_poll(runnable.metadata(), now);
                self.run(runnable);
                return Step::GoOn;
            }
            // One timer at a time, so that due work is never hidden from the other workers.
            Some(Pick::Fire(due, waker)) => {
                context::hand_over(due, || shielded(|| waker.wake()));
                return Step::GoOn;
            }
            Some(Pick::SleepUntil(deadline)) => Step::SleepUntil(deadline),
            Some(Pick::Linger) => Step::Linger,
            None => return Step::Leave,
        };
        now.into_iter().for_each(|now| self.falls_asleep(now));
        rest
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
            false => self.hints().next_deadline().min(task.end_by()),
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
        let top = self.top_rival(running, now);
        top.is_none_or(|top| top.cmp(&running) >= rival)
            || self.scheduler.clock.has_reached(task.end_by())
    }

    #[inline]
    pub(super) fn hints(&self) -> &Hints {
        &self.scheduler.hints[self.lane.get()]
    }

    fn run(&self, runnable: Runnable) {
        self.has_picked.set(true);
        give_way::begin_poll();
        runnable.run();
        self.handing_over.set(false);
        self.ended.set(self.task.take());
    }

    fn next(&self, now: Option<Time>, would_linger: bool) -> Option<Pick<Runnable>> {
        let (mut woken, ended) = (self.woken.borrow_mut(), self.ended.take());
        let must_pick = self.must_pick.take() || ended.is_some();
        if !must_pick
            && let [only] = woken.as_slice()
            && self.has_no_rival(only, now)
        {
            return woken.pop().map(Pick::Run);
        }
        let picker =
            Picker { worker: self.id, now: now.unwrap_or_else(|| self.now()), would_linger };
        let (lane, pick) = self.scheduler.pick(picker, &mut woken, ended)?;
        self.lane.set(lane);
        Some(pick)
    }

    /// Whether pushing `runnable` and picking would only give it back.
    fn has_no_rival(&self, runnable: &Runnable, now: Option<Time>) -> bool {
        let priority = runnable.metadata().priority();
        self.top_rival(priority, now).is_some_and(|top| top < priority)
    }

    #[inline]
    fn top_rival(&self, running: Priority, now: Option<Time>) -> Option<Priority> {
        self.scheduler.top_rival(self.lane.get(), running, || now.unwrap_or_else(|| self.now()))
    }
}
