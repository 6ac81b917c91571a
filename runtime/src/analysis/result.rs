//! What an analysis finds.

use super::Remedy;
use std::sync::Arc;
use std::time::Duration;

/// The result of [`System::analyze`](super::System::analyze). It prints as a table, and an explanation of each DAG.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Analysis {
    /// How many workers there are.
    pub workers: usize,
    /// How many CPUs the DAGs need on average, with the overhead.
    pub utilisation: f64,
    /// One for each DAG, in the system's order.
    pub dags: Vec<DagAnalysis>,
}

/// What an [`Analysis`] says of one DAG.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct DagAnalysis {
    /// Its name.
    pub name: Arc<str>,
    /// Its deadline.
    pub deadline: Duration,
    /// How many CPUs it needs on average.
    pub utilisation: f64,
    /// Whether it meets its deadline.
    pub verdict: Verdict,
    /// Whether that rests on a cost that was measured, its own or another DAG's.
    pub is_measured: bool,
    /// What its bound is made of, or else what may be needed up to its deadline. `None` if it is not
    /// covered.
    pub demand: Option<Demand>,
    /// Changes that each give it a bound and take none away, if it has none. They are sought for the
    /// three highest such DAGs.
    pub remedies: Vec<Remedy>,
}

/// Whether a DAG meets its deadline.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// No job takes longer than this from its nominal release, which is within the deadline.
    Bounded(Duration),
    /// No such bound was found. The analysis is cautious, so it may still never miss.
    Unbounded,
    /// The model leaves out something that could delay it, for these reasons.
    NotCovered(Vec<String>),
}

/// The parts of a response time, which add up to it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Demand {
    /// Until its release is noticed.
    pub jitter: Duration,
    /// Its own stages, with the overhead, on the workers that it can count on.
    pub own: Duration,
    /// From each DAG of its priority or higher, the most first.
    pub interference: Vec<(Arc<str>, Duration)>,
    /// From each lower stage that does not give way at once, the most first.
    pub blocking: Vec<(Arc<str>, Duration)>,
}

impl Analysis {
    /// Whether every DAG has a bound.
    pub fn is_schedulable(&self) -> bool {
        self.dags.iter().all(|dag| dag.bound().is_some())
    }
}

impl DagAnalysis {
    /// Its worst-case response time, if one within its deadline was found.
    pub fn bound(&self) -> Option<Duration> {
        if let Verdict::Bounded(bound) = self.verdict { Some(bound) } else { None }
    }

    /// The time from its bound to its deadline.
    pub fn slack(&self) -> Option<Duration> {
        self.bound().map(|bound| self.deadline - bound)
    }
}
