//! The scheduler's decisions, apart from threads, locks and the clock.

use super::hints::Outlook;
use super::injector::Injector;
use super::parking::Parking;
use super::{LaneId, LaneMap, Priority, Time, Timers, WorkerId};
use std::task::Waker;

/// What a worker must do next.
pub(super) enum Pick<T> {
    Run(T),
    /// Call the waker of this timer, which was due then, and pick again.
    Fire(Time, Waker),
    SleepUntil(Time),
    /// Stay awake, and pick again without being told to.
    Linger,
}

/// A worker that asks for work.
#[derive(Clone, Copy)]
pub(super) struct Picker {
    pub(super) worker: WorkerId,
    pub(super) now: Time,
    pub(super) would_linger: bool,
}

#[derive(Default)]
struct Lane {
    timers: Timers,
    parking: Parking,
    /// Tells a stalled lane from a busy one.
    picks: u64,
}

/// Every change marks its lane, and the caller then settles each marked lane before it unlocks.
pub(super) struct Queues<T> {
    ready: Injector<T>,
    map: LaneMap,
    lanes: Vec<Lane>,
    /// One bit for each lane, of which there are at most 100.
    marked: u128,
}

impl<T> Queues<T> {
    pub(super) fn new(map: LaneMap) -> Self {
        let lanes = std::iter::repeat_with(Lane::default).take(map.len()).collect();
        Self { ready: Injector::new(), map, lanes, marked: 0 }
    }

    pub(super) fn push(&mut self, priority: Priority, task: T) {
        self.ready.push(priority, task);
        self.lane_mut(self.map.lane_of(priority));
    }

    #[inline(always)]
    pub(super) fn pick(&mut self, lane: LaneId, picker: Picker) -> Pick<T> {
        let Picker { worker, now, would_linger } = picker;
        let top_ready = self.ready.top(self.map.span(lane));
        let Lane { timers, parking, picks } = self.lane_mut(lane);
        *picks += 1;
        parking.mark_busy(worker);
        timers.advance(now);
        // A due equal fires first as well, to take its place in that level's queue.
        if timers.top_due() >= top_ready
            && let Some((due, waker)) = timers.pop_due()
        {
            return Pick::Fire(due, waker);
        }
        if top_ready == Priority::NONE && would_linger {
            parking.add_waking(worker);
            return Pick::Linger;
        }
        if top_ready == Priority::NONE {
            return Pick::SleepUntil(parking.sleep(worker, timers.upcoming()));
        }
        Pick::Run(self.ready.pop(top_ready).expect("the top level has a task"))
    }

    pub(super) fn advance(&mut self, lane: LaneId, now: Time) {
        self.lane_mut(lane).timers.advance(now);
    }

    pub(super) fn add_task(&mut self, priority: Priority) {
        if self.map.add_task(priority) {
            self.follow_map();
        }
    }

    pub(super) fn remove_task(&mut self, priority: Priority) {
        if self.map.remove_task(priority) {
            self.follow_map();
        }
    }

    /// Queues the tasks that wait at `level` again, in order, after some changed their priority.
    pub(super) fn requeue(&mut self, level: Priority, priority_of: impl Fn(&T) -> Priority) {
        self.lane_mut(self.map.lane_of(level));
        let waiting: Vec<_> = std::iter::from_fn(|| self.ready.pop(level)).collect();
        for task in waiting {
            self.push(priority_of(&task), task);
        }
    }

    /// Gives all work to lane 0, and returns the idle workers, which the caller must unpark.
    pub(super) fn merge_lanes(&mut self) -> Vec<WorkerId> {
        self.map.merge();
        self.follow_map();
        let parked = self.lanes.iter_mut().map(|lane| std::mem::take(&mut lane.parking));
        parked.flat_map(|parking| parking.idle_workers().collect::<Vec<_>>()).collect()
    }

    pub(super) fn parking(&mut self, lane: LaneId) -> &mut Parking {
        &mut self.lane_mut(lane).parking
    }

    pub(super) fn levels(&self) -> Vec<Priority> {
        self.map.levels()
    }

    pub(super) fn lane_of(&self, priority: Priority) -> LaneId {
        self.map.lane_of(priority)
    }

    pub(super) fn picks(&self, lane: LaneId) -> u64 {
        self.lanes[lane].picks
    }

    pub(super) fn take_marked(&mut self) -> Option<LaneId> {
        let lane = self.marked.checked_ilog2()?;
        self.marked ^= 1 << lane;
        Some(lane as LaneId)
    }

    /// Wakes as many of the lane's sleepers as its ready work and its next deadline need.
    pub(super) fn rouse(&mut self, lane: LaneId, wake: impl FnMut(WorkerId)) {
        let Lane { timers, parking, .. } = &mut self.lanes[lane];
        if parking.has_sleepers() {
            let ready = self.ready.count(self.map.span(lane), parking.idle_count());
            parking.rouse(ready + timers.levels_due(), timers.now(), timers.next_deadline(), wake);
        }
    }

    #[inline(always)]
    pub(super) fn outlook(&self, lane: LaneId) -> Outlook {
        let (span, timers) = (self.map.span(lane), &self.lanes[lane].timers);
        let top = self.ready.top(span).max(timers.top_due());
        Outlook { top, next_deadline: timers.next_deadline(), span }
    }

    /// Marks the lane.
    fn lane_mut(&mut self, lane: LaneId) -> &mut Lane {
        self.marked |= 1 << lane;
        &mut self.lanes[lane]
    }

    pub(super) fn timers_at(&mut self, priority: Priority) -> &mut Timers {
        &mut self.lane_mut(self.map.lane_of(priority)).timers
    }

    /// Moves timers to the lanes that now serve their levels. Ready tasks need no moving.
    fn follow_map(&mut self) {
        for lane in 0..self.lanes.len() {
            let span = self.map.span(lane);
            while let Some((key, waker)) = self.lane_mut(lane).timers.pop_outside(span) {
                self.timers_at(key.priority).insert(key, waker);
            }
        }
    }
}
