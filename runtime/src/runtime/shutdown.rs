//! Shutting a runtime down.
//!
//! 1. Refuse new DAGs. With a time limit, stop the running ones and wait for their jobs.
//! 2. Abort them, and wait for their stop hooks, which may still need the other tasks. Hooks that
//!    are slow to end get the highest priority, in case those tasks starve them.
//! 3. Refuse new tasks, abort the other tasks, and wait for their futures to be dropped.
//! 4. Dismiss the workers, and join them and the threads that make blocking calls and run hooks.
//!
//! Steps 1 and 2 give up after the DAGs' stop timeout, since a stage may be blocked on a task that
//! only step 3 drops. A lane whose workers are all stuck gets one more, so that a stuck poll keeps
//! no hook from running and no other future from being dropped. From step 2 on, a stuck worker also
//! loses `SCHED_FIFO`, under which it would keep its CPU from that new worker and from lower lanes.

use super::Handle;
use super::pool::Pool;
use crate::DagHandle;
use crate::dag::excuse_this_thread;
use crate::scheduler::{LaneStatus, Remaining, Scheduler, TaskInfo, WorkerId, context};
use crate::shim::{Parker, real_time};
use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// How long work may wait on a lane that makes no progress before it gets another worker.
pub(crate) const PATIENCE: Duration = Duration::from_millis(50);

/// What had not ended when [`shutdown_timeout`](crate::Runtime::shutdown_timeout) gave up.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ShutdownError {
    /// The tasks and stages that were holding a worker, and blocking calls that had not returned.
    pub stuck: Vec<String>,
    /// Those that were waiting for a worker, for their own thread, or in a stop hook.
    pub waiting: Vec<String>,
}

impl fmt::Display for ShutdownError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const NAMED: usize = 10;
        f.write_str("shutdown ran out of time")?;
        for (state, names) in
            [("stuck without awaiting", &self.stuck), ("unfinished", &self.waiting)]
        {
            let (named, others) = names.split_at(names.len().min(NAMED));
            if !named.is_empty() {
                write!(f, "; {state}: {}", named.join(", "))?;
            }
            if !others.is_empty() {
                write!(f, " and {} more", others.len())?;
            }
        }
        Ok(())
    }
}

impl std::error::Error for ShutdownError {}

pub(super) fn shut_down(
    handle: &Handle,
    pool: Pool,
    limit: Option<Duration>,
) -> Result<(), ShutdownError> {
    // A stuck worker may have preempted this thread, or a worker that holds a lock that it needs.
    let _until_this_returns = pool.outrank();
    let scheduler = handle.scheduler();
    excuse_this_thread(scheduler);
    let own_worker = context::worker_of(scheduler);
    let own_seat = own_worker.as_ref().map(|worker| worker.id);
    let patience = limit.map_or(PATIENCE, |limit| (limit / 16).clamp(PATIENCE / 50, PATIENCE));
    let mut waiter = Waiter {
        scheduler,
        caller: own_worker.as_ref().and_then(|worker| worker.task.borrow().clone()),
        parker: Parker::for_this_thread(),
        began: real_time(),
        patience,
        next_look: Duration::ZERO,
        picks_seen: vec![None; pool.lanes()],
        own_seat,
        has_aborted: false,
        pool,
    };
    if let Some(worker) = &own_worker {
        // If this fails, the lane is found stalled and it is tried again.
        let _ = waiter.pool.add_worker(worker.lane.get());
    }

    let (dags, stop_timeout) = handle.dags.close();
    dags.iter().for_each(if limit.is_some() { DagHandle::stop } else { DagHandle::abort });
    // Only now, or it could release another job.
    scheduler.clock.run_freely();
    if let Some(limit) = limit {
        waiter.wait(stop_timeout.min(limit / 2), |left| left.stages == 0);
        dags.iter().for_each(DagHandle::abort);
    }
    let limit = limit.unwrap_or(Duration::MAX);
    waiter.has_aborted = true;
    let wait_for_hooks = |waiter: &mut Waiter<'_>, span: Duration| {
        let until = waiter.elapsed().saturating_add(span).min(limit - limit / 4);
        waiter.wait(until, |left| left.stages == 0);
    };
    wait_for_hooks(&mut waiter, patience);
    dags.iter().filter(|dag| !dag.is_finished()).for_each(DagHandle::hurry);
    wait_for_hooks(&mut waiter, stop_timeout);
    scheduler.cancel_tasks();
    waiter.wait(limit, |left| left.tasks == 0);

    let unfinished = scheduler.close(own_seat, waiter.caller.as_deref());
    let background = &handle.dags.background;
    background.close();
    scheduler.journal.wake_watcher();
    if unfinished.is_empty() {
        let left = (limit < Duration::MAX).then(|| limit.saturating_sub(waiter.elapsed()));
        if waiter.pool.join(own_seat, left) {
            return Ok(());
        }
        let mut stuck = background.running();
        stuck.extend(stuck.is_empty().then(|| "a worker thread, as it exited".to_owned()));
        return Err(ShutdownError { stuck, waiting: Vec::new() });
    }
    // No thread is joined: even a dismissed one may be starved by one that is stuck.
    let (mut stuck, mut waiting) = (background.running(), Vec::new());
    for task in unfinished {
        if task.is_polling() { &mut stuck } else { &mut waiting }.push(task.name.to_string());
    }
    Err(ShutdownError { stuck, waiting })
}

struct Waiter<'a> {
    scheduler: &'a Scheduler,
    pool: Pool,
    /// The task that is shutting its own runtime down.
    caller: Option<Arc<TaskInfo>>,
    parker: Parker,
    began: Instant,
    patience: Duration,
    next_look: Duration,
    /// Each lane's count of picks at the last look.
    picks_seen: Vec<Option<u64>>,
    own_seat: Option<WorkerId>,
    has_aborted: bool,
}

impl Waiter<'_> {
    fn elapsed(&self) -> Duration {
        real_time() - self.began
    }

    /// Waits until `is_done`, or until shutdown has taken `limit`.
    fn wait(&mut self, limit: Duration, is_done: impl Fn(Remaining) -> bool) {
        while !is_done(self.scheduler.watch_remaining(self.caller.as_deref(), &self.parker)) {
            let now = self.elapsed();
            // Before the limit, since a stuck worker can make this thread very late.
            if now >= self.next_look {
                self.relieve_stalled_lanes();
                self.next_look = now + self.patience;
            }
            if now >= limit {
                return;
            }
            self.parker.park(Some(self.next_look.min(limit) - now));
        }
    }

    fn relieve_stalled_lanes(&mut self) {
        for (lane, picks_seen) in self.picks_seen.iter_mut().enumerate() {
            let LaneStatus { picks, idle, has_work } = self.scheduler.lane_status(lane);
            if picks_seen.replace(picks) != Some(picks) {
                continue;
            }
            if self.has_aborted {
                self.pool.demote(lane, |worker| {
                    !idle.contains(&worker) && Some(worker) != self.own_seat
                });
            }
            if has_work && idle.is_empty() {
                let _tried_again_at_the_next_look = self.pool.add_worker(lane);
            }
        }
    }
}
