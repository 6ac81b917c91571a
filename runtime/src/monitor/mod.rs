//! Counts what became of each release and where each stage's time went, in constant memory. It only
//! receives: nothing here steers the scheduler.

mod alert;
mod diagnosis;
mod distribution;
mod failure;
#[cfg(feature = "serde")]
mod json;
mod ledger;
mod report;
mod stage_stats;
mod stats;
mod trace;

pub use alert::Alert;
pub(crate) use alert::{Hook, Outbox};
pub use diagnosis::{Blame, Delay, Stuck};
pub(crate) use diagnosis::{Diagnosis, Rough};
pub(crate) use distribution::Distributions;
pub use failure::{Activity, Cause, Failure};
pub(crate) use ledger::{Ending, Ledger, Release};
pub use report::Report;
pub(crate) use report::{on_one_line, table};
pub(crate) use stage_stats::Run;
pub use stage_stats::StageStats;
pub use stats::{DagStats, Percentiles};
pub use trace::{Recording, Slice, Trace, TracedJob, TracedSkip};
