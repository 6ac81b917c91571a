//! The scheduler that all threads share: its decisions behind one lock.

use super::closing::Closing;
use super::hints::{Hints, Outlook};
use super::journal::Journal;
use super::live::LiveTasks;
use super::post::Post;
use super::queues::{Pick, Picker, Queues};
use super::{
    Clock, LaneId, LaneMap, Priority, Runnable, TaskInfo, Time, TimerKey, WorkerId, context,
};
use crate::shim::Mutex;
use smallvec::SmallVec;
use std::ops::RangeBounds;
use std::sync::Arc;
use std::task::Waker;

pub(crate) struct Scheduler {
    pub(crate) clock: Clock,
    /// Its workers are virtual, and run only while their simulation does.
    pub(crate) is_simulated: bool,
    pub(crate) journal: Journal,
    pub(super) hints: Box<[Hints]>,
    synced: Mutex<Synced>,
}

pub(super) struct Synced {
    pub(super) queues: Queues<Runnable>,
    pub(super) live: LiveTasks,
    /// By [`WorkerId`].
    pub(super) seats: Vec<Seat>,
    pub(super) closing: Closing,
    /// The highest ceiling of a mutex that has been locked.
    pub(super) top_ceiling: Option<Priority>,
    /// What each lane's hints hold.
    published: Vec<Outlook>,
}

/// A worker thread, as the scheduler sees it.
pub(super) struct Seat {
    pub(super) lane: LaneId,
    /// Ends its sleep. `None` until the thread has started.
    pub(super) unparker: Option<Waker>,
    pub(super) post: Option<Arc<Post>>,
    pub(super) dismissed: bool,
}

impl Synced {
    fn push(&mut self, runnable: Runnable) {
        runnable.metadata().set_queued(true);
        self.queues.push(runnable.metadata().priority(), runnable);
    }

    #[inline(always)]
    fn pick(&mut self, lane: LaneId, picker: Picker) -> Pick<Runnable> {
        let pick = self.queues.pick(lane, picker);
        if let Pick::Run(runnable) = &pick {
            runnable.metadata().set_queued(false);
        }
        pick
    }
}

impl Scheduler {
    pub(crate) fn new(clock: Clock, lanes: LaneMap, journal: Journal, is_simulated: bool) -> Self {
        let lane_ids = 0..lanes.len();
        let queues = Queues::new(lanes);
        let published: Vec<_> = lane_ids.map(|lane| queues.outlook(lane)).collect();
        let hints = published.iter().copied().map(Hints::new).collect();
        let (live, seats, closing, top_ceiling) = Default::default();
        let synced = Mutex::new(Synced { queues, live, seats, closing, top_ceiling, published });
        Self { clock, is_simulated, journal, hints, synced }
    }

    #[inline]
    pub(crate) fn has_several_lanes(&self) -> bool {
        self.hints.len() > 1
    }

    pub(crate) fn lane_of(&self, priority: Priority) -> LaneId {
        if self.has_several_lanes() { self.synced.lock().queues.lane_of(priority) } else { 0 }
    }

    /// Each worker's lane.
    pub(crate) fn workers(&self) -> Vec<LaneId> {
        self.synced.lock().seats.iter().map(|seat| seat.lane).collect()
    }

    pub(crate) fn workers_in(&self, lane: LaneId) -> usize {
        self.synced.lock().seats.iter().filter(|seat| seat.lane == lane).count()
    }

    /// Makes a seat for a thread that is about to start in `lane`.
    pub(crate) fn add_worker(&self, lane: LaneId) -> WorkerId {
        self.update(|synced| {
            let worker = synced.seats.len();
            synced.seats.push(Seat { lane, unparker: None, post: None, dismissed: false });
            synced.queues.parking(lane).add_waking(worker);
            worker
        })
    }

    /// Gives up the seat of a thread that could not be started.
    pub(crate) fn remove_worker(&self, worker: WorkerId) {
        self.update(|synced| synced.queues.parking(synced.seats[worker].lane).mark_busy(worker));
    }

    /// Queues new tasks in one step. If shutdown has begun they are cancelled on this thread.
    pub(crate) fn admit(&self, runnables: impl IntoIterator<Item = Runnable>) {
        let mut runnables = runnables.into_iter();
        self.update(|synced| {
            if !synced.closing.refuses_tasks() {
                for runnable in runnables.by_ref() {
                    synced.live.insert(&runnable);
                    synced.queues.add_task(runnable.metadata().own_priority());
                    synced.push(runnable);
                }
            }
        });
        for refused in runnables {
            refused.metadata().abort();
            refused.run();
        }
    }

    pub(super) fn push(&self, runnable: Runnable) {
        self.update(|synced| synced.push(runnable));
    }

    /// Wakes `task`, unless it has ended.
    pub(crate) fn wake(&self, task: &Arc<TaskInfo>) {
        let waker = self.synced.lock().live.waker_of(task);
        waker.into_iter().for_each(|waker| task.waker(waker).wake());
    }

    /// Has a worker that serves `priority` call `waker` at `deadline`, in place of timer `old`.
    pub(crate) fn set_timer(
        &self,
        old: Option<TimerKey>,
        priority: Priority,
        deadline: Time,
        waker: Waker,
    ) -> TimerKey {
        let about_to_pick = context::promise_to_pick(self);
        let (key, _old_waker) = self.update_sparing(about_to_pick, |synced| {
            let old_waker = old.and_then(|old| synced.queues.timers_at(old.priority).remove(old));
            (synced.queues.timers_at(priority).add(priority, deadline, waker), old_waker)
        });
        key
    }

    pub(crate) fn cancel_timer(&self, key: TimerKey) {
        let _waker = self.update(|synced| synced.queues.timers_at(key.priority).remove(key));
    }

    /// The highest priority that is ready or due in `lane`, or `None` if that lane no longer
    /// serves `running`.
    #[inline]
    pub(super) fn top_rival(
        &self,
        lane: LaneId,
        running: Priority,
        now: impl FnOnce() -> Time,
    ) -> Option<Priority> {
        let outlook = self.hints[lane].read();
        if !outlook.span.contains(&running) {
            return None;
        }
        if outlook.next_deadline != Time::NEVER {
            let now = now();
            if outlook.next_deadline <= now {
                return Some(self.top_after_advancing(lane, now));
            }
        }
        Some(outlook.top)
    }

    #[cold]
    fn top_after_advancing(&self, lane: LaneId, now: Time) -> Priority {
        self.update(|synced| {
            synced.queues.advance(lane, now);
            synced.queues.outlook(lane).top
        })
    }

    /// Takes in what a worker's last poll left behind, and tells it what to do next, with the lane
    /// that it serves. `None` ends the worker.
    #[inline(always)]
    pub(super) fn pick(
        &self,
        mut picker: Picker,
        woken: &mut Vec<Runnable>,
        ended: Option<Arc<TaskInfo>>,
    ) -> Option<(LaneId, Pick<Runnable>)> {
        let mut _removed = None;
        self.update(|synced| {
            woken.drain(..).for_each(|runnable| synced.push(runnable));
            if let Some(task) = &ended {
                synced.queues.remove_task(task.own_priority());
                _removed = Some(synced.live.remove(task));
                synced.after_task_ended();
            }
            // An external clock may have leapt since the worker looked, and before a task was queued.
            if !self.clock.is_real() {
                picker.now = self.clock.now();
            }
            let Seat { lane, dismissed, .. } = synced.seats[picker.worker];
            (!dismissed).then(|| (lane, synced.pick(lane, picker)))
        })
    }

    /// Applies `change` under the lock, then wakes the workers and publishes the hints that it
    /// calls for.
    pub(super) fn update<R>(&self, change: impl FnOnce(&mut Synced) -> R) -> R {
        self.update_sparing(None, change)
    }

    /// Wakes nobody in lane `spared`, where the caller is about to pick and so will see to it.
    fn update_sparing<R>(
        &self,
        spared: Option<LaneId>,
        change: impl FnOnce(&mut Synced) -> R,
    ) -> R {
        let mut synced = self.synced.lock();
        let result = change(&mut synced);
        let mut to_unpark = SmallVec::new();
        self.settle(&mut synced, spared, &mut to_unpark);
        drop(synced);
        to_unpark.iter().for_each(Waker::wake_by_ref);
        result
    }

    fn settle(
        &self,
        Synced { queues, seats, published, .. }: &mut Synced,
        spared: Option<LaneId>,
        to_unpark: &mut SmallVec<[Waker; 4]>,
    ) {
        while let Some(lane) = queues.take_marked() {
            let outlook = queues.outlook(lane);
            self.hints[lane].publish(std::mem::replace(&mut published[lane], outlook), outlook);
            if spared == Some(lane) {
                continue;
            }
            queues.rouse(lane, |worker| {
                let unparker = seats[worker].unparker.as_ref().expect("a sleeper has started");
                // Others now count on this wake-up. A caller of lower OS priority could be
                // preempted before delivering it, unless it holds the lock that boosts it.
                if lane > context::lane_in(self).unwrap_or(0) {
                    unparker.wake_by_ref();
                } else {
                    to_unpark.push(unparker.clone());
                }
            });
        }
    }
}
