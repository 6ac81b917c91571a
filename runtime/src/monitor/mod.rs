//! Counts what became of each release, in constant memory. It only receives: nothing here steers
//! the scheduler.

mod failure;
mod ledger;
mod report;
mod stats;

pub use failure::{Cause, Failure};
pub(crate) use ledger::{Ending, Ledger, Responses};
pub use report::Report;
pub use stats::{DagStats, ResponseTimes};
