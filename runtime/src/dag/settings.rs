//! A DAG's settings.

use super::error::Problem;
use super::progress::StageId;
use crate::analysis::Cost;
use crate::scheduler::Priority;
use std::time::{Duration, Instant};

pub(super) const MOST_IN_FLIGHT: usize = 1024;
pub(super) const LONGEST_BACKLOG: usize = 1 << 20;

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
    pub(super) max_in_flight: usize,
    pub(super) backlog: Option<usize>,
    pub(super) cancels_at_deadline: bool,
    pub(super) trigger: Option<StageId>,
    pub(super) watchdog: Option<Duration>,
    pub(super) cost: Option<Cost>,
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
            max_in_flight: 1,
            backlog: None,
            cancels_at_deadline: false,
            trigger: None,
            watchdog: None,
            cost: None,
            on_failure: OnFailure::default(),
            stop_timeout: Duration::from_secs(1),
        }
    }
}

impl Settings {
    pub(super) fn problem(&self) -> Option<Problem> {
        let Self { max_in_flight, backlog, .. } = *self;
        let (is_triggered, backlog) = (self.trigger.is_some(), backlog.unwrap_or(1));
        let has_phase = self.start_at.is_some() || !self.offset.is_zero();
        let mistakes = [
            (self.period.is_zero() && is_triggered, Problem::NoGap),
            (self.period.is_zero(), Problem::NoPeriod),
            (self.deadline == Some(Duration::ZERO), Problem::ZeroDeadline),
            (self.max_active == 0, Problem::ZeroMaxActive),
            (!(1..=MOST_IN_FLIGHT).contains(&max_in_flight), Problem::InFlight(max_in_flight)),
            (!(1..=LONGEST_BACKLOG).contains(&backlog), Problem::Backlog(backlog)),
            (has_phase && is_triggered, Problem::PhaseWithTrigger),
            (self.watchdog.is_some() && !is_triggered, Problem::WatchdogWithoutTrigger),
            (self.watchdog == Some(Duration::ZERO), Problem::ZeroWatchdog),
        ];
        mistakes.into_iter().find_map(|(made, problem)| made.then_some(problem))
    }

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
