//! Errors from building a DAG, and from its stages.

use super::settings::{LONGEST_BACKLOG, MOST_IN_FLIGHT};
use std::error::Error;

/// What a fallible stage returns when it has no output. `?` turns any error into it.
pub type StageError = Box<dyn Error + Send + Sync>;

/// The "error" with which a fallible stage says that it has nothing to pass on for this job.
///
/// Its successors skip the job, unless they take that input as
/// [optional](crate::Port::optional). The job still counts as completed.
///
/// ```
/// # use std::time::Duration;
/// # fn newest_fix() -> Option<(f64, f64)> { None }
/// # let runtime = redag::Runtime::builder().build()?;
/// let mut dag = runtime.dag("localise").period(Duration::from_millis(10));
/// let fix = dag.try_source("gps", async |_job| Ok(newest_fix().ok_or(redag::Skip)?));
/// dag.stage("fuse", fix.optional(), async |fix| println!("{fix:?}"));
/// dag.spawn()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the stage had nothing to pass on for this job")]
pub struct Skip;

/// Why a DAG was not started.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("DAG {dag:?} was not started: {problem}")]
pub struct DagError {
    pub(super) dag: String,
    pub(super) problem: Problem,
}

impl DagError {
    /// Whether [admission](crate::Builder::admission) refused it, so that it may fit later.
    pub fn is_not_admitted(&self) -> bool {
        matches!(self.problem, Problem::NotAdmitted(_))
    }

    /// Whether it came after the runtime had shut down.
    pub fn is_shut_down(&self) -> bool {
        self.problem == Problem::ShutDown
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum Problem {
    #[error("it has no stages; add one with `source` or `trigger`")]
    Empty,
    #[error("it has no period; set one with `period`")]
    NoPeriod,
    #[error("with `max_active(0)` no stage could run; pass at least 1, or leave it out for no cap")]
    ZeroMaxActive,
    #[error(
        "with a zero deadline every job would be late; pass more, or leave it out for the period"
    )]
    ZeroDeadline,
    #[error("it has no period; give `period` the least gap that you expect between its events")]
    NoGap,
    #[error("it cannot have {0} jobs in flight; pass 1 to {MOST_IN_FLIGHT} to `max_in_flight`")]
    InFlight(usize),
    #[error("it cannot have a backlog of {0}; pass 1 to {LONGEST_BACKLOG} to `backlog`")]
    Backlog(usize),
    #[error("it has two triggers; combine their streams with `redag::sync::join`")]
    SecondTrigger,
    #[error("its trigger decides when it is released; leave out `offset` and `start_at`")]
    PhaseWithTrigger,
    #[error("its watchdog has nothing to watch; add a `trigger`, or leave out `watchdog`")]
    WatchdogWithoutTrigger,
    #[error("with a zero `watchdog` its trigger would always be silent; pass more")]
    ZeroWatchdog,
    #[error("the thread for its alert hook could not be started ({0})")]
    NoAlertThread(String),
    #[error("it was not admitted. {0}")]
    NotAdmitted(String),
    #[error("two stages are named {0:?}; give each its own name")]
    DuplicateStage(String),
    #[error(
        "it was given the port of {0}, which is in another DAG; use only ports that this builder returned"
    )]
    ForeignPort(String),
    #[error("{0} has two stop hooks; merge them into one")]
    SecondStopHook(String),
    #[error(
        "{0} returns a `Result` that no stage reads, so its errors would be lost; \
         add it with `try_stage`, `try_source` or another `try_` method, which reports them"
    )]
    UnreadResult(String),
    #[error("it was built on another runtime; spawn it on that one")]
    OtherRuntime,
    #[error(
        "the runtime has shut down; keep the `Runtime` alive for as long as its handles are used"
    )]
    ShutDown,
}
