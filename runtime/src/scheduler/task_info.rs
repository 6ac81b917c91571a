//! What the scheduler knows of each task.

use super::meter::Meter;
use super::{Priority, Scheduler, Time, give_way};
use crate::shim::Mutex;
use crate::shim::atomic::AtomicU64;
use crate::shim::atomic::Ordering::{Acquire, Relaxed, Release};
use std::fmt;
use std::panic::Location;
use std::sync::{Arc, atomic as plain};
use std::time::Duration;

pub(crate) type Runnable = crate::shim::Runnable<Arc<TaskInfo>>;

#[derive(Clone, Debug)]
pub(crate) enum TaskName {
    SpawnedAt(&'static Location<'static>),
    /// A stage ends when its DAG does, after its stop hook, so shutdown never aborts one.
    Stage(Arc<StageName>),
}

#[derive(Debug)]
pub(crate) struct StageName {
    pub(crate) dag: Arc<str>,
    /// As `dag/stage`.
    pub(crate) full: Arc<str>,
    /// Zero if it has no declared cost.
    pub(crate) declared_stretch: Duration,
}

impl TaskName {
    pub(crate) fn label(&self) -> Arc<str> {
        match self {
            Self::SpawnedAt(_) => self.to_string().into(),
            Self::Stage(name) => name.full.clone(),
        }
    }

    pub(crate) fn declared_stretch(&self) -> Duration {
        if let Self::Stage(name) = self { name.declared_stretch } else { Duration::ZERO }
    }

    pub(crate) fn dag(&self) -> Option<Arc<str>> {
        if let Self::Stage(name) = self { Some(name.dag.clone()) } else { None }
    }
}

impl fmt::Display for TaskName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::SpawnedAt(location) => write!(f, "task spawned at {location}"),
            Self::Stage(name) => write!(f, "stage {}", name.full),
        }
    }
}

/// A task's metadata.
pub(crate) struct TaskInfo {
    pub(crate) scheduler: Arc<Scheduler>,
    pub(crate) name: TaskName,
    pub(crate) meter: Meter,
    /// What it runs at, which a ceiling can raise. Written under the scheduler's lock.
    priority: AtomicU64,
    /// Likewise.
    own_priority: plain::AtomicU64,
    /// From then on its await points give way, so that even a loop of checkpoints can be ended.
    end_by: AtomicU64,
    /// The same for a stage's current job. Only the task itself writes it.
    job_ends_by: plain::AtomicU64,
    /// Held for each wake, if there are several lanes.
    pub(super) waking: Mutex<()>,
    /// Orders nothing, and serves only to name what is stuck.
    polling: plain::AtomicBool,
    /// Its place in the list of live tasks, used under the scheduler's lock alone.
    key: plain::AtomicUsize,
    /// It is in the ready queue. Used under the scheduler's lock alone.
    queued: plain::AtomicBool,
    /// Shutdown has raised it above everything. Written under the scheduler's lock.
    hurried: plain::AtomicBool,
    /// Its handle has aborted it, rather than shutdown. Ordered by `end_by`.
    withdrawn: plain::AtomicBool,
    /// Its handle was last polled with a redag task's own waker. It orders nothing.
    joined_by_task: plain::AtomicBool,
}

impl TaskInfo {
    pub(crate) fn new(scheduler: Arc<Scheduler>, name: TaskName, priority: Priority) -> Self {
        Self {
            scheduler,
            name,
            meter: Meter::default(),
            priority: AtomicU64::new(priority.0),
            own_priority: priority.0.into(),
            end_by: AtomicU64::new(Time::NEVER.0),
            job_ends_by: Time::NEVER.0.into(),
            waking: Mutex::new(()),
            polling: false.into(),
            key: 0.into(),
            queued: false.into(),
            hurried: false.into(),
            withdrawn: false.into(),
            joined_by_task: false.into(),
        }
    }

    #[inline]
    pub(crate) fn priority(&self) -> Priority {
        Priority(self.priority.load(Relaxed))
    }

    pub(super) fn set_priority(&self, priority: Priority) {
        self.priority.store(priority.0, Relaxed);
    }

    pub(crate) fn own_priority(&self) -> Priority {
        Priority(self.own_priority.load(Relaxed))
    }

    pub(super) fn set_own_priority(&self, priority: Priority) {
        self.own_priority.store(priority.0, Relaxed);
    }

    pub(super) fn key(&self) -> usize {
        self.key.load(Relaxed)
    }

    pub(super) fn set_key(&self, key: usize) {
        self.key.store(key, Relaxed);
    }

    pub(super) fn set_queued(&self, queued: bool) {
        self.queued.store(queued, Relaxed);
    }

    pub(crate) fn is_queued(&self) -> bool {
        self.queued.load(Relaxed)
    }

    /// Makes the task's next poll drop its future or, in a stage, its job. The caller then wakes it.
    pub(crate) fn abort(&self) {
        self.set_end_by(Time::AT_ONCE);
    }

    pub(crate) fn withdraw(&self) {
        self.withdrawn.store(true, Relaxed);
        self.abort();
    }

    pub(crate) fn is_withdrawn(&self) -> bool {
        self.is_aborted() && self.withdrawn.load(Relaxed)
    }

    #[inline]
    pub(crate) fn set_joined_by_task(&self, is_task: bool) {
        self.joined_by_task.store(is_task, Relaxed);
    }

    #[inline]
    pub(super) fn is_joined_by_task(&self) -> bool {
        self.joined_by_task.load(Relaxed)
    }

    pub(super) fn set_hurried(&self) {
        self.hurried.store(true, Relaxed);
    }

    /// For a new task, which a hurried stop hook may be waiting for.
    pub(crate) fn inherit_hurry(&self, parent: &Self) {
        if parent.is_hurried() && Arc::ptr_eq(&self.scheduler, &parent.scheduler) {
            self.set_hurried();
            self.set_priority(Priority::HIGHEST);
        }
    }

    pub(crate) fn is_hurried(&self) -> bool {
        self.hurried.load(Relaxed)
    }

    #[inline]
    pub(crate) fn is_aborted(&self) -> bool {
        self.end_by.load(Acquire) == Time::AT_ONCE.0 && !give_way::is_computing()
    }

    pub(crate) fn set_end_by(&self, time: Time) {
        self.end_by.store(time.0, Release);
    }

    #[inline]
    pub(crate) fn set_job_ends_by(&self, time: Time) {
        self.job_ends_by.store(time.0, Relaxed);
    }

    #[inline]
    pub(super) fn end_by(&self) -> Time {
        Time(self.end_by.load(Acquire).min(self.job_ends_by.load(Relaxed)))
    }

    #[inline]
    pub(crate) fn set_polling(&self, polling: bool) {
        self.polling.store(polling, Relaxed);
    }

    pub(crate) fn is_polling(&self) -> bool {
        self.polling.load(Relaxed)
    }

    #[inline]
    pub(crate) fn is_stage(&self) -> bool {
        matches!(self.name, TaskName::Stage(_))
    }
}
