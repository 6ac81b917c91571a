//! A DAG's settings.

use crate::scheduler::Priority;
use std::time::{Duration, Instant};

/// What a DAG does after one of its stages panics or returns an error.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum OnFailure {
    /// Goes on with the next release. Each stage keeps its state as the failure left it.
    #[default]
    Continue,
    /// Ends at once, as by [`DagHandle::abort`](crate::DagHandle::abort), so that no slow stage
    /// delays the stop hooks. [`join`](crate::DagHandle::join) returns the failure.
    Stop,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Settings {
    /// Zero until it is set.
    pub(super) period: Duration,
    pub(super) deadline: Option<Duration>,
    pub(super) priority: Option<Priority>,
    pub(super) start_at: Option<Instant>,
    pub(super) offset: Duration,
    pub(super) max_active: usize,
    pub(super) on_failure: OnFailure,
    pub(super) stop_timeout: Duration,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            period: Duration::ZERO,
            deadline: None,
            priority: None,
            start_at: None,
            offset: Duration::ZERO,
            max_active: usize::MAX,
            on_failure: OnFailure::default(),
            stop_timeout: Duration::from_secs(1),
        }
    }
}

impl Settings {
    pub(super) fn priority_at(&self, period: Duration) -> Priority {
        self.priority.unwrap_or(Priority::from_period(period))
    }
}

#[track_caller]
pub(super) fn nonzero_period(period: Duration) -> Duration {
    assert!(
        !period.is_zero(),
        "a period must be longer than zero; for work that never rests, spawn a task that loops"
    );
    period
}
