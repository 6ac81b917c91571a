//! Why a DAG has missed deadlines, in words.

use super::DagStats;
use crate::text::{Rough, on_one_line};
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

/// Some of a DAG's misses, and what they are put down to.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Blame {
    /// How many late or skipped releases.
    pub misses: u64,
    /// What delayed them most.
    #[cfg_attr(feature = "serde", serde(flatten))]
    pub delay: Delay,
    /// The longest that it did.
    #[cfg_attr(
        feature = "serde",
        serde(rename = "worst_us", serialize_with = "super::json::micros")
    )]
    pub worst: Duration,
}

/// What kept a job from ending in time.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize),
    serde(tag = "delay", rename_all = "snake_case")
)]
#[non_exhaustive]
pub enum Delay {
    /// Work of lower priority held a worker without awaiting.
    Blocked {
        /// `dag/stage`, or where the task was spawned.
        by: Arc<str>,
        /// That stage's DAG, where there are several workers for a cap to keep it from.
        dag: Option<Arc<str>>,
    },
    /// The workers were busy with work of its own priority or higher.
    Overload,
    /// The OS did not run workers that had work, or a thread with an internal lock that they needed.
    WorkersNotRun,
    /// Its stages waited for permits.
    Cap,
    /// Its own stages computed for too long.
    OwnWork {
        /// The one that took longest.
        stage: Arc<str>,
    },
    /// One of its stages awaited something for too long, or still does.
    Awaiting {
        /// That stage.
        stage: Arc<str>,
    },
}

/// A task or stage that has had a worker for over a second without awaiting, and still has it.
///
/// A stage with a declared [`Cost`](crate::analysis::Cost) must also have taken twice that.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Stuck {
    /// `dag/stage`, or where the task was spawned.
    pub name: Arc<str>,
    /// For how long so far.
    #[cfg_attr(
        feature = "serde",
        serde(rename = "held_us", serialize_with = "super::json::micros")
    )]
    pub held: Duration,
}

impl fmt::Display for Stuck {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, held) = (on_one_line(&self.name), Rough(self.held));
        write!(f, "{name} is stuck: it has held a worker for {held} without awaiting. ")?;
        f.write_str("Look for an endless loop, or move a blocking call to a thread_stage.")
    }
}

/// One DAG's diagnosis, with the DAGs that it shares the workers with.
pub(crate) struct Diagnosis<'a> {
    pub(crate) dag: &'a DagStats,
    pub(crate) blame: &'a Blame,
    pub(crate) others: &'a [DagStats],
}

impl fmt::Display for Diagnosis<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { dag, blame: Blame { misses, delay, worst }, .. } = self;
        let (name, worst) = (on_one_line(&dag.name), Rough(*worst));
        write!(f, "{name} missed {misses} of {}: ", dag.released)?;
        match delay {
            Delay::Blocked { by, dag } => {
                let cap = dag.as_ref().map(|dag| format!(" cap {},", on_one_line(dag)));
                let (by, cap) = (on_one_line(by), cap.unwrap_or_default());
                write!(f, "{by} held a worker for up to {worst} without awaiting. ")?;
                write!(f, "Call checkpoint() there,{cap} or use Preemption::Realtime.")
            }
            Delay::Overload => {
                write!(
                    f,
                    "overload. It waited up to {worst} for workers that were busy with work of "
                )?;
                write!(
                    f,
                    "its priority or higher{}. Add a worker, or lighten the load.",
                    self.rivals()
                )
            }
            Delay::WorkersNotRun => {
                write!(f, "the OS did not run the workers for up to {worst}. ")?;
                f.write_str("Keep other programs off their CPUs, or use Preemption::Realtime.")
            }
            Delay::Cap => {
                write!(f, "its stages waited up to {worst} for permits. Raise its max_active.")
            }
            Delay::OwnWork { stage } => {
                write!(
                    f,
                    "its own stages took up to {worst}, of which {} took most. ",
                    on_one_line(stage)
                )?;
                f.write_str("Shorten or split that, move a blocking call to a thread_stage, or lengthen the period.")
            }
            Delay::Awaiting { stage } => {
                write!(f, "{} awaited something for up to {worst}. ", on_one_line(stage))?;
                f.write_str("Give that a timeout, or sample its result instead of waiting for it.")
            }
        }
    }
}

impl Diagnosis<'_> {
    /// The three DAGs at or above its priority that use most CPU time.
    fn rivals(&self) -> String {
        let is_rival =
            |other: &&DagStats| other.priority >= self.dag.priority && other.utilisation > 0.005;
        let mut rivals = Vec::from_iter(self.others.iter().filter(is_rival));
        rivals.sort_by(|a, b| b.utilisation.total_cmp(&a.utilisation));
        let share = |dag: &&DagStats| format!("{} {:.2}", on_one_line(&dag.name), dag.utilisation);
        match Vec::from_iter(rivals.iter().take(3).map(share)).join(", ") {
            none if none.is_empty() => none,
            shares => format!(" (CPUs used: {shares})"),
        }
    }
}
