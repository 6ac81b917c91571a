//! Counts what became of each release, in constant memory. It only receives: nothing here steers
//! the scheduler.

mod alert;
mod failure;
mod ledger;
mod report;
mod stats;

pub use alert::Alert;
pub(crate) use alert::{Hook, Outbox};
pub use failure::{Activity, Cause, Failure};
pub(crate) use ledger::{Ending, Ledger, Release, Responses};
pub use report::Report;
pub use stats::{DagStats, ResponseTimes, ThreadStageStats};
