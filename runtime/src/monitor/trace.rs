//! What the workers and DAGs did, event by event.

use crate::scheduler::{Mark, Record, Scheduler, Stretch, Time};
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

/// How a runtime [records a trace](crate::Builder::trace).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use = "nothing is recorded until this is given to `Builder::trace`"]
pub struct Recording {
    pub(crate) events: usize,
    pub(crate) freezes_on_miss: bool,
}

impl Recording {
    pub(crate) const MOST_EVENTS: usize = 1 << 24;

    /// Keeps the last `events`, from 1 to 16,777,216, in 64 bytes each. A poll is one event, and a job
    /// is two more.
    pub fn last(events: usize) -> Self {
        Self { events, freezes_on_miss: false }
    }

    /// Stops recording when a job ends that was late, failed or followed skipped releases, so that the
    /// trace shows what led to it.
    pub fn freeze_on_miss(self) -> Self {
        Self { freezes_on_miss: true, ..self }
    }
}

/// A runtime's recent events, from [`Handle::take_trace`](crate::Handle::take_trace). Times count
/// from the runtime's start.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Trace {
    /// Each worker's lane, of which 0 is the lowest.
    pub workers: Vec<usize>,
    /// Each time that a task or stage had a worker, in the order in which they ended. One that
    /// still has it comes last, from its latest await.
    pub slices: Vec<Slice>,
    /// The jobs that began or ended, in the order of their releases.
    pub jobs: Vec<TracedJob>,
    /// The releases that were skipped.
    pub skips: Vec<TracedSkip>,
    /// Whether recording had stopped at a miss.
    pub is_frozen: bool,
}

/// One poll in a [`Trace`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Slice {
    /// A place in [`Trace::workers`].
    pub worker: usize,
    /// `dag/stage`, or where the task was spawned.
    pub name: Arc<str>,
    /// When it got the worker.
    pub start: Duration,
    /// When it gave it up.
    pub end: Duration,
}

/// One job in a [`Trace`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TracedJob {
    /// Its DAG's name.
    pub dag: Arc<str>,
    /// Its DAG's [id](crate::DagStats::id).
    pub dag_id: u64,
    /// Its [index](crate::Job::index).
    pub index: u64,
    /// When it was due.
    pub release: Duration,
    /// When it should have ended.
    pub deadline: Duration,
    /// When it did, unless it was still running.
    pub end: Option<Duration>,
    /// Whether it ended late, failed, or followed releases that were skipped.
    pub is_miss: bool,
}

/// Releases in a [`Trace`] that never ran.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TracedSkip {
    /// Their DAG's name.
    pub dag: Arc<str>,
    /// Their DAG's [id](crate::DagStats::id).
    pub dag_id: u64,
    /// When the release came that replaced the last of them.
    pub at: Duration,
    /// How many.
    pub count: u64,
}

impl Trace {
    pub(crate) fn take_from(scheduler: &Scheduler) -> Option<Self> {
        let recorder = scheduler.journal.recorder.as_ref()?;
        let ((records, frozen_at), now) = (recorder.take(scheduler), scheduler.clock.now());
        let open =
            scheduler.stretches().into_iter().filter(|open| open.from < frozen_at.unwrap_or(now));
        let open = open.map(|Stretch { worker, task, from, .. }| Record::Poll {
            worker,
            task: task.name.clone(),
            from,
            to: now,
        });

        let (mut slices, mut jobs, mut skips) = (Vec::new(), BTreeMap::new(), Vec::new());
        let time = |time: Time| time.since(recorder.start);
        for record in records.into_iter().chain(open) {
            let (dag_id, dag, at, mark) = match record {
                Record::Dag { id, name, at, mark } => (id, name, time(at), mark),
                Record::Poll { worker, task, from, to } => {
                    slices.push(Slice {
                        worker,
                        name: task.label(),
                        start: time(from),
                        end: time(to),
                    });
                    continue;
                }
            };
            let (index, release, deadline, end, is_miss) = match mark {
                Mark::Began { job, deadline } => (job, at, time(deadline), None, false),
                Mark::Ended { job, release, deadline, is_miss } => {
                    (job, time(release), time(deadline), Some(at), is_miss)
                }
                Mark::Skipped(count) => {
                    skips.push(TracedSkip { dag, dag_id, at, count });
                    continue;
                }
            };
            let job = TracedJob { dag, dag_id, index, release, deadline, end, is_miss };
            jobs.insert((release, dag_id, index), job);
        }
        slices.sort_by_key(|slice| slice.end);
        let (workers, jobs) = (scheduler.workers(), jobs.into_values().collect());
        Some(Self { workers, slices, jobs, skips, is_frozen: frozen_at.is_some() })
    }
}
