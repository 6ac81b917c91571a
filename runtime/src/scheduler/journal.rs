//! What the workers have lately been kept by, so that a miss can be explained.
//!
//! Only long spells are noted, which makes its lock cheap. Those that are still going on are read
//! from each worker's post.

use super::recorder::Recorder;
use super::{LaneId, Priority, Scheduler, TaskName, Time};
use crate::shim::{Mutex, Parker};
use std::collections::VecDeque;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

/// The shortest spell that can be blamed.
pub(super) const NOTABLE: Duration = Duration::from_micros(100);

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

#[derive(Clone, Debug)]
pub(crate) enum SpellKind {
    /// A task of this priority kept its worker without awaiting.
    Held(TaskName, Priority),
    /// A worker had work, and no CPU.
    NotRun,
    /// A worker was awake.
    Busy,
}

/// What a worker is doing, for other threads to read. It orders nothing.
#[derive(Debug, Default)]
#[repr(align(128))]
pub(super) struct Post {
    /// The task's key plus one, or zero between polls.
    task: AtomicUsize,
    stretch_began: AtomicU64,
    /// Zero while it sleeps.
    busy_since: AtomicU64,
}

impl Post {
    #[inline]
    pub(super) fn begin_stretch(&self, task: Option<usize>, at: Time) {
        self.stretch_began.store(at.0, Relaxed);
        self.task.store(task.map_or(0, |key| key + 1), Relaxed);
    }

    pub(super) fn set_busy_since(&self, since: Option<Time>) -> Option<Time> {
        let old = self.busy_since.swap(since.map_or(0, |since| since.0), SeqCst);
        (old != 0).then_some(Time(old))
    }
}

pub(crate) struct Journal {
    /// Off until there is a DAG or a trace, so that plain tasks alone pay nothing.
    is_timing: AtomicBool,
    spells: Mutex<VecDeque<Spell>>,
    pub(crate) recorder: Option<Arc<Recorder>>,
    watcher: OnceLock<Parker>,
    /// Some worker has woken since the watcher last looked.
    is_watcher_called: AtomicBool,
}

impl Journal {
    pub(crate) fn new(recorder: Option<Recorder>) -> Self {
        Self {
            is_timing: recorder.is_some().into(),
            spells: Mutex::new(VecDeque::with_capacity(MOST_SPELLS)),
            recorder: recorder.map(Arc::new),
            watcher: OnceLock::new(),
            is_watcher_called: true.into(),
        }
    }

    #[inline]
    pub(super) fn is_timing(&self) -> bool {
        self.is_timing.load(Relaxed)
    }

    pub(crate) fn start_timing(&self) {
        self.is_timing.store(true, Relaxed);
    }

    pub(super) fn note(&self, spell: Spell) {
        let mut spells = self.spells.lock();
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

impl Scheduler {
    /// Shows `visit` each spell that ended after `since` or is still going on, and says which.
    pub(crate) fn spells_since(&self, since: Time, now: Time, mut visit: impl FnMut(&Spell, bool)) {
        let spells = self.journal.spells.lock();
        spells.iter().filter(|spell| spell.to > since).for_each(|spell| visit(spell, false));
        drop(spells);
        self.update(|synced| {
            for seat in &synced.seats {
                let mut ongoing = |from: u64, kind| {
                    let (lane, from) = (seat.lane, Time(from));
                    visit(&Spell { lane, from, to: now, length: now.since(from), kind }, true);
                };
                let Some(post) = &seat.post else { continue };
                if let from @ 1.. = post.busy_since.load(Relaxed) {
                    ongoing(from, SpellKind::Busy);
                }
                let task =
                    post.task.load(Relaxed).checked_sub(1).and_then(|key| synced.live.get(key));
                let from = post.stretch_began.load(Relaxed);
                if let Some(task) = task.filter(|_| now.since(Time(from)) >= NOTABLE) {
                    ongoing(from, SpellKind::Held(task.name.clone(), task.priority()));
                }
            }
        });
    }

    /// Whether every worker sleeps, and none has woken since the last call. If so, the next to wake
    /// unparks the watcher.
    pub(crate) fn is_at_rest(&self) -> bool {
        let is_busy =
            |post: &Arc<Post>| post.busy_since.load(SeqCst) != 0 || post.task.load(Relaxed) != 0;
        !self.journal.is_watcher_called.swap(false, SeqCst)
            && !self.update(|synced| synced.seats.iter().flat_map(|seat| &seat.post).any(is_busy))
    }
}
