//! What a user tells the analysis.

use std::time::Duration;

/// The most that one run of a stage costs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use = "a cost counts only once it is given to a DAG"]
#[non_exhaustive]
pub struct Cost {
    /// Its CPU time.
    pub work: Duration,
    /// Its longest stretch between two awaits, or `None` if it never awaits.
    pub stretch: Option<Duration>,
    /// How many await points it passes, if that is known.
    pub awaits: Option<u64>,
}

impl Cost {
    /// A stage that computes for at most `work`, and never awaits.
    pub const fn new(work: Duration) -> Self {
        Self { work, stretch: None, awaits: None }
    }

    /// It awaits, as with [`checkpoint`](crate::checkpoint), after at most each `stretch` of its work.
    /// None of those awaits may wait for anything but a worker.
    pub const fn longest_stretch(self, stretch: Duration) -> Self {
        Self { stretch: Some(stretch), ..self }
    }

    /// It passes at most this many await points. That limits the [overhead](Assumptions::overhead)
    /// that it can be charged, which is otherwise once for each stage above it that may start.
    pub const fn most_awaits(self, awaits: u64) -> Self {
        Self { awaits: Some(awaits), ..self }
    }

    /// A stage that never awaits is one stretch.
    pub(crate) fn stretch_or_work(self) -> Duration {
        self.stretch.unwrap_or(self.work)
    }
}

/// What an analysis takes for granted about the machine, and about what has not been declared.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use = "assumptions count only once they are given to a runtime"]
pub struct Assumptions {
    pub(crate) overhead: Duration,
    pub(crate) jitter: Duration,
    pub(crate) task_stretch: Option<Duration>,
    pub(crate) margin: Option<f64>,
}

impl Default for Assumptions {
    /// An overhead of 20 µs and a jitter of 100 µs, which allow for waking a worker on a quiet machine.
    fn default() -> Self {
        Self::ideal().overhead(Duration::from_micros(20)).jitter(Duration::from_micros(100))
    }
}

impl Assumptions {
    /// No overhead and no jitter, as in a [simulation](crate::sim).
    pub const fn ideal() -> Self {
        Self { overhead: Duration::ZERO, jitter: Duration::ZERO, task_stretch: None, margin: None }
    }

    /// The most that it costs to start or resume a stage.
    pub const fn overhead(self, overhead: Duration) -> Self {
        Self { overhead, ..self }
    }

    /// The most by which a release is noticed late.
    pub const fn jitter(self, jitter: Duration) -> Self {
        Self { jitter, ..self }
    }

    /// The longest that any task other than a stage goes without awaiting. With preemption at await
    /// points, a runtime that has such tasks is not covered without it.
    pub const fn task_stretch(self, stretch: Duration) -> Self {
        Self { task_stretch: Some(stretch), ..self }
    }

    /// Gives a stage that has declared no cost the most that has been measured of it, times `margin`.
    ///
    /// A measurement is no worst case, so the analysis says which bounds rest on one.
    ///
    /// # Panics
    ///
    /// If `margin` is not from 1 to 100.
    #[track_caller]
    pub fn measured(self, margin: f64) -> Self {
        assert!((1.0..=100.0).contains(&margin), "a margin is a factor from 1 to 100, such as 1.2");
        Self { margin: Some(margin), ..self }
    }
}
