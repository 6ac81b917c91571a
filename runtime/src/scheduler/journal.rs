//! What the workers have lately been kept by, so that a miss can be explained.
//!
//! Only long spells are noted, which makes its lock cheap. Those that are still going on are read
//! from each worker's post.

use super::post::Post;
use super::recorder::Recorder;
use super::shared::Synced;
use super::{LaneId, Priority, Scheduler, TaskInfo, TaskName, Time, WorkerId};
use crate::shim::{Mutex, Parker};
use std::collections::VecDeque;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

/// The shortest spell that can be blamed.
pub(super) const NOTABLE: Duration = Duration::from_micros(100);

/// Of each size: under 1 ms, under 10 ms and longer. So many short ones do not push a long one out.
const MOST_SPELLS: usize = 256;

#[derive(Clone, Debug)]
pub(crate) struct Spell {
    pub(crate) lane: LaneId,
    pub(crate) from: Time,
    pub(crate) to: Time,
    /// How much of that time it accounts for.
    pub(crate) length: Duration,
    pub(crate) kind: SpellKind,
}

impl Spell {
    pub(crate) fn overlap(&self, from: Time, to: Time) -> Duration {
        self.to.min(to).since(self.from.max(from)).min(self.length)
    }
}

/// A task has had this worker since its last await.
pub(crate) struct Stretch {
    pub(crate) worker: WorkerId,
    pub(crate) lane: LaneId,
    pub(crate) task: Arc<TaskInfo>,
    pub(crate) from: Time,
}

#[derive(Clone, Debug)]
pub(crate) enum SpellKind {
    /// A task of this priority kept its worker without awaiting.
    Held(TaskName, Priority),
    /// A worker had work, and no CPU.
    NotRun,
    /// A worker was awake.
    Busy,
}

pub(crate) struct Journal {
    /// Never until there is a DAG or a trace, so that plain tasks alone do not pay for the clock.
    timing_since: AtomicU64,
    spells: Mutex<[VecDeque<Spell>; 3]>,
    /// Of the tasks that are not stages, in nanoseconds.
    pub(super) longest_task_stretch: AtomicU64,
    pub(crate) recorder: Option<Arc<Recorder>>,
    watcher: OnceLock<Parker>,
    /// Some worker has woken since the watcher last looked.
    is_watcher_called: AtomicBool,
}

impl Journal {
    pub(crate) fn new(recorder: Option<Recorder>) -> Self {
        Self {
            timing_since: if recorder.is_some() { Time::AT_ONCE } else { Time::NEVER }.0.into(),
            spells: Mutex::new([(); 3].map(|()| VecDeque::with_capacity(MOST_SPELLS))),
            longest_task_stretch: 0.into(),
            recorder: recorder.map(Arc::new),
            watcher: OnceLock::new(),
            is_watcher_called: true.into(),
        }
    }

    #[inline]
    pub(super) fn is_timing(&self) -> bool {
        self.timing_since() != Time::NEVER
    }

    #[inline]
    pub(super) fn timing_since(&self) -> Time {
        Time(self.timing_since.load(Relaxed))
    }

    pub(crate) fn start_timing(&self, now: Time) {
        self.timing_since.fetch_min(now.0, Relaxed);
    }

    pub(super) fn task_held(&self, nanos: u64) {
        if nanos > self.longest_task_stretch.load(Relaxed) {
            self.longest_task_stretch.fetch_max(nanos, Relaxed);
        }
    }

    pub(super) fn note(&self, spell: Spell) {
        let size = spell.length.as_millis().checked_ilog10().map_or(0, |power| 1 + power.min(1));
        let spells = &mut self.spells.lock()[size as usize];
        if spells.len() == MOST_SPELLS {
            spells.pop_front();
        }
        spells.push_back(spell);
    }

    /// The calling thread is unparked when a worker wakes after [`Scheduler::is_at_rest`] said so.
    pub(crate) fn become_watcher(&self) -> &Parker {
        self.watcher.get_or_init(Parker::for_this_thread)
    }

    pub(crate) fn wake_watcher(&self) {
        self.watcher.get().into_iter().for_each(Parker::unpark);
    }

    pub(super) fn call_watcher(&self) {
        if !self.is_watcher_called.load(SeqCst) && !self.is_watcher_called.swap(true, SeqCst) {
            self.wake_watcher();
        }
    }
}

impl Synced {
    fn stretches(&self, timing_since: Time) -> impl Iterator<Item = Stretch> {
        self.seats.iter().enumerate().filter_map(move |(worker, seat)| {
            let (key, began) = seat.post.as_ref()?.stretch()?;
            let from = began.max(timing_since);
            Some(Stretch { worker, lane: seat.lane, task: self.live.get(key)?.clone(), from })
        })
    }
}

impl Scheduler {
    /// Shows `visit` each spell that ended after `since` or is still going on.
    pub(crate) fn spells_since(&self, since: Time, now: Time, mut visit: impl FnMut(&Spell)) {
        let spells = self.journal.spells.lock();
        let recent =
            spells.iter().map(|ring| ring.iter().rev().take_while(|spell| spell.to > since));
        recent.flatten().for_each(&mut visit);
        drop(spells);
        let ongoing =
            |lane, from, kind| Spell { lane, from, to: now, length: now.since(from), kind };
        let timing_since = self.journal.timing_since();
        self.update(|synced| {
            for seat in &synced.seats {
                let Some(post) = &seat.post else { continue };
                let due = post.alarm.get();
                // A poll that began before timing did shows only as a stretch.
                let in_poll = || post.stretch().map(|(_, began)| began.max(timing_since));
                match post.busy_since().or_else(in_poll) {
                    // Another worker has had to do its work.
                    None if now.since(due) >= NOTABLE && self.clock.is_real() => {
                        visit(&ongoing(seat.lane, due, SpellKind::NotRun));
                    }
                    None => {}
                    Some(from) => visit(&ongoing(seat.lane, from, SpellKind::Busy)),
                }
            }
            for Stretch { lane, task, from, .. } in synced.stretches(timing_since) {
                if now.since(from) >= NOTABLE {
                    visit(&ongoing(
                        lane,
                        from,
                        SpellKind::Held(task.name.clone(), task.priority()),
                    ));
                }
            }
        });
    }

    /// Those that are going on.
    pub(crate) fn stretches(&self) -> Vec<Stretch> {
        self.update(|synced| synced.stretches(self.journal.timing_since()).collect())
    }

    /// About how long `stretch` has had a CPU for, going by how busy the higher lanes have lately been.
    pub(crate) fn time_in(&self, stretch: &Stretch, now: Time) -> Duration {
        let spells = self.journal.spells.lock();
        let full = spells.iter().filter(|ring| ring.len() == MOST_SPELLS);
        let known_from = full.map(|ring| ring[0].to).fold(stretch.from, Time::max);
        drop(spells);
        let mut above = Duration::ZERO;
        self.spells_since(known_from, now, |spell| {
            if matches!(spell.kind, SpellKind::Busy) && spell.lane > stretch.lane {
                above += spell.overlap(known_from, now);
            }
        });
        let capacity = now.since(known_from).as_secs_f64() * self.workers_in(stretch.lane) as f64;
        now.since(stretch.from).mul_f64((1.0 - above.as_secs_f64() / capacity).max(0.0))
    }

    /// Whether every worker sleeps, and none has woken since the last call. If so, the next to wake
    /// unparks the watcher.
    pub(crate) fn is_at_rest(&self) -> bool {
        let is_busy = |post: &Arc<Post>| post.busy_since().is_some() || post.stretch().is_some();
        !self.journal.is_watcher_called.swap(false, SeqCst)
            && !self.update(|synced| synced.seats.iter().flat_map(|seat| &seat.post).any(is_busy))
    }
}
