//! What a DAG's owner is told of as it happens.

use super::Failure;
use std::fmt;
use std::time::Duration;

/// Something that went wrong in a DAG, for its [hook](crate::DagBuilder::on_alert).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Alert {
    /// The oldest unfinished job has just passed its deadline. Another alert says what becomes of it.
    Overdue {
        /// The job's [index](crate::Job::index).
        job: u64,
    },
    /// A job ended after its deadline.
    Late {
        /// The job's [index](crate::Job::index).
        job: u64,
        /// How long after.
        by: Duration,
    },
    /// A job was [cancelled at its deadline](crate::DagBuilder::cancel_at_deadline).
    Cancelled {
        /// The job's [index](crate::Job::index).
        job: u64,
    },
    /// This many releases never ran, because newer ones came first.
    Skipped(u64),
    /// A stage or a stop hook panicked or returned an error.
    Failed(Failure),
    /// The trigger has given nothing for this long, which is its
    /// [watchdog's](crate::DagBuilder::watchdog) limit.
    Silent(Duration),
    /// The stream of a trigger that has a watchdog has ended, as when its driver dies. So does the DAG.
    StreamEnded,
    /// This many alerts were left out, because the hook was 1,024 behind.
    Lost(u64),
}

impl fmt::Display for Alert {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Overdue { job } => write!(f, "job {job} is past its deadline"),
            Self::StreamEnded => f.write_str("the stream of events has ended"),
            Self::Late { job, by } => write!(f, "job {job} ended {by:?} after its deadline"),
            Self::Cancelled { job } => write!(f, "job {job} was cancelled at its deadline"),
            Self::Skipped(1) => f.write_str("1 release was skipped"),
            Self::Skipped(count) => write!(f, "{count} releases were skipped"),
            Self::Failed(failure) => failure.fmt(f),
            Self::Silent(limit) => write!(f, "no event has come for {limit:?}"),
            Self::Lost(count) => write!(f, "the hook fell behind, and {count} alerts were lost"),
        }
    }
}
