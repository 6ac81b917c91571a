//! What became of each release, and where each stage's time went.
//!
//! The monitor is always on, and takes constant memory. It only receives: nothing here steers the
//! scheduler.
//!
//! | For | Call | Which gives |
//! |---|---|---|
//! | every DAG's timing, and the causes of its misses | [`Handle::report`](crate::Handle::report) | a [`Report`] |
//! | one DAG's | [`DagHandle::stats`](crate::DagHandle::stats) | [`DagStats`] |
//! | trouble as it happens | [`DagBuilder::on_alert`](crate::DagBuilder::on_alert) | an [`Alert`] each time |
//! | a timeline | [`Builder::trace`](crate::Builder::trace), then [`Handle::take_trace`](crate::Handle::take_trace) | a [`Trace`] |

mod alert;
mod counting;
mod diagnosis;
mod distribution;
mod failure;
#[cfg(feature = "serde")]
mod json;
mod ledger;
mod outbox;
#[cfg(feature = "serde")]
mod perfetto;
mod report;
mod stage_stats;
mod stats;
mod trace;

pub use alert::Alert;
pub(crate) use counting::{Ending, Release};
pub(crate) use diagnosis::Diagnosis;
pub use diagnosis::{Blame, Delay, Stuck};
pub(crate) use distribution::Distributions;
pub use failure::{Activity, Cause, Failure};
pub(crate) use ledger::Ledger;
pub(crate) use outbox::{Hook, Outbox};
pub use report::Report;
pub(crate) use stage_stats::Run;
pub use stage_stats::StageStats;
pub use stats::{DagStats, Percentiles};
pub use trace::{Recording, Slice, Trace, TracedJob, TracedSkip};
