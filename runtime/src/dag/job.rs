//! One release of a DAG, as its stages see it.

use std::time::{Duration, Instant};

/// One release of a DAG or periodic task.
///
/// Sources receive it as their argument. Any other stage gets it by listing
/// [`ThisJob`](crate::ThisJob) among its inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Job {
    pub(super) index: u64,
    pub(super) release: Instant,
    pub(super) origin: Instant,
    pub(super) deadline: Instant,
    pub(super) since_previous: Duration,
    pub(super) skipped: u64,
    pub(super) follows_clock_jump: bool,
}

impl Job {
    /// The release's number, from 0. Skipped and paused releases use up their numbers.
    pub fn index(&self) -> u64 {
        self.index
    }

    /// When the job was due to start, or its event arrived. It may have started later.
    pub fn release(&self) -> Instant {
        self.release
    }

    /// When its data entered the system: the [origin](crate::sync#origin) of the message that
    /// triggered it, or else its release.
    pub fn origin(&self) -> Instant {
        self.origin
    }

    /// The time since the [origin](Job::origin). In a chain's last stage, that is its end-to-end
    /// latency.
    pub fn since_origin(&self) -> Duration {
        crate::time::now().saturating_duration_since(self.origin)
    }

    /// When the job should have finished.
    pub fn deadline(&self) -> Instant {
        self.deadline
    }

    /// The time since the [release](Job::release), by [`time::now`](crate::time::now).
    pub fn elapsed(&self) -> Duration {
        crate::time::now().saturating_duration_since(self.release)
    }

    /// The time from the previous job's release to this one's: a controller's `dt`.
    ///
    /// It spans skipped releases and pauses. For the first job it is the period. It is never zero,
    /// but can be as little as 1 ns for events that arrive together.
    pub fn since_previous(&self) -> Duration {
        self.since_previous
    }

    /// How many releases were skipped since the previous job.
    pub fn skipped(&self) -> u64 {
        self.skipped
    }

    /// Whether an [`ExternalClock`](crate::time::ExternalClock) has jumped back since the previous
    /// job, as when a bag loops. State that was built on the old timeline may need a reset.
    pub fn follows_clock_jump(&self) -> bool {
        self.follows_clock_jump
    }
}
