//! A worker thread's loop, and the way into it for a task that is woken.

use super::context::{self, Role, Worker};
use super::queues::Pick;
use super::{Runnable, Scheduler, TaskInfo, WorkerId, give_way};
use crate::fault::shielded;
use crate::shim::Parker;
use async_task::ScheduleInfo;
use std::rc::Rc;
use std::sync::Arc;

/// async-task's schedule function.
pub(crate) fn schedule(runnable: Runnable, info: ScheduleInfo) {
    match context::worker_of(&runnable.metadata().scheduler) {
        // A task woken during its own poll gets here on its worker, once that poll is over.
        Some(worker) if info.woken_while_running || worker.handing_over.get() => {
            worker.woken.borrow_mut().push(runnable);
        }
        Some(worker) => worker.scheduler.push(runnable),
        // A count of our own, because the task may end and be freed as soon as it is pushed.
        None => runnable.metadata().scheduler.clone().push(runnable),
    }
}

/// Serves seat `id` until it is dismissed.
pub(crate) fn run_worker(scheduler: Arc<Scheduler>, id: WorkerId) {
    let parker = Parker::for_this_thread();
    scheduler.update(|synced| synced.seats[id].parker = Some(parker.clone()));
    let worker = Rc::new(Worker::new(scheduler, id));
    let _entered = context::enter(Role::Worker(worker.clone()));
    let mut ended = None;
    while let Some(pick) = worker.next(ended.take()) {
        match pick {
            Pick::Run(runnable) => ended = worker.run(runnable),
            // One timer at a time, so that due work is never hidden from the other workers.
            Pick::Fire(waker) => context::hand_over(|| shielded(|| waker.wake())),
            Pick::SleepUntil(deadline) => worker.scheduler.clock.park_until(&parker, deadline),
        }
    }
}

impl Worker {
    /// Polls a task once, and returns it if it has ended.
    fn run(&self, runnable: Runnable) -> Option<Arc<TaskInfo>> {
        self.task.replace(Some(runnable.metadata().clone()));
        give_way::begin_poll();
        runnable.run();
        self.task.take().filter(|_| self.task_ended.take())
    }

    fn next(&self, ended: Option<Arc<TaskInfo>>) -> Option<Pick<Runnable>> {
        let mut woken = self.woken.borrow_mut();
        let must_pick = self.must_pick.take() || ended.is_some();
        if !must_pick
            && let [only] = woken.as_slice()
            && self.has_no_rival(only)
        {
            return woken.pop().map(Pick::Run);
        }
        let (lane, pick) = self.scheduler.pick(self.id, &mut woken, ended)?;
        self.lane.set(lane);
        Some(pick)
    }

    /// Whether pushing `runnable` and picking would only give it back.
    fn has_no_rival(&self, runnable: &Runnable) -> bool {
        let priority = runnable.metadata().priority();
        self.scheduler.top_rival(self.lane.get(), priority).is_some_and(|top| top < priority)
    }
}
