//! What the workers and DAGs did, event by event.

use crate::scheduler::{LaneId, Mark, Record, Recorder, Time};
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

/// How a runtime [records a trace](crate::Builder::trace).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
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
    /// Each time that a task or stage had a worker, in the order in which they ended.
    pub slices: Vec<Slice>,
    /// The jobs that began, in that order.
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
    pub(crate) fn take_from(recorder: &Recorder, workers: Vec<LaneId>) -> Self {
        let (records, is_frozen) = recorder.take();
        let (mut trace, mut open) =
            (Self { workers, is_frozen, ..Self::default() }, BTreeMap::new());
        let time = |time: Time| time.since(recorder.start);
        for record in records {
            match record {
                Record::Poll { worker, task, from, to } => {
                    trace.slices.push(Slice {
                        worker,
                        name: task.label(),
                        start: time(from),
                        end: time(to),
                    });
                }
                Record::Dag { id: dag_id, name: dag, at, mark } => match mark {
                    Mark::Began { job: index, deadline } => {
                        open.insert((dag_id, index), trace.jobs.len());
                        let (release, deadline) = (time(at), time(deadline));
                        let (end, is_miss) = (None, false);
                        trace.jobs.push(TracedJob {
                            dag,
                            dag_id,
                            index,
                            release,
                            deadline,
                            end,
                            is_miss,
                        });
                    }
                    Mark::Ended { job, is_miss } => {
                        if let Some(place) = open.remove(&(dag_id, job)) {
                            (trace.jobs[place].end, trace.jobs[place].is_miss) =
                                (Some(time(at)), is_miss);
                        }
                    }
                    Mark::Skipped(count) => {
                        trace.skips.push(TracedSkip { dag, dag_id, at: time(at), count })
                    }
                },
            }
        }
        trace
    }
}
