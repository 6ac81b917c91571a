//! A DAG's timing and policy.

use super::DagBuilder;
use crate::analysis::Cost;
use crate::dag::OnFailure;
use crate::dag::settings::nonzero_period;
use crate::monitor::Alert;
use crate::scheduler::Priority;
use std::time::{Duration, Instant};

/// Timing and policy.
impl DagBuilder {
    /// The time between releases, which must be set. It is also the default deadline and priority.
    ///
    /// With a [`trigger`](Self::trigger) it is the least gap that you expect between two events.
    /// Events that come faster are not held back.
    ///
    /// # Panics
    ///
    /// If `period` is zero.
    #[track_caller]
    pub fn period(mut self, period: Duration) -> Self {
        self.settings.period = nonzero_period(period);
        self
    }

    /// How soon after its release a job must finish to be on time. A late job is counted, and
    /// runs to its end unless the DAG [cancels it](Self::cancel_at_deadline).
    pub fn deadline(mut self, deadline: Duration) -> Self {
        self.settings.deadline = Some(deadline);
        self
    }

    /// A priority other than the one that the period gives.
    pub fn priority(mut self, priority: Priority) -> Self {
        self.settings.priority = Some(priority);
        self
    }

    /// The priority that its settings so far give it, or `None` before it has a period.
    pub fn effective_priority(&self) -> Option<Priority> {
        let period = self.settings.period;
        (!period.is_zero()).then(|| self.settings.priority_at(period))
    }

    /// The moment that releases count from, instead of that of spawning. Use it to start in phase
    /// with something else. If it has passed, the releases that are overdue count as skipped.
    pub fn start_at(mut self, start: Instant) -> Self {
        self.settings.start_at = Some(start);
        self
    }

    /// The time from the start to the first release.
    pub fn offset(mut self, offset: Duration) -> Self {
        self.settings.offset = offset;
        self
    }

    /// The most stages that may be started and unfinished at once. There is no cap by default.
    ///
    /// A stage keeps its permit across awaits, and holds no worker while it waits for one. Stop
    /// hooks, and tasks that a stage spawns, take no permit.
    pub fn max_active(mut self, stages: usize) -> Self {
        self.settings.max_active = stages;
        self
    }

    /// The most jobs that may have begun and not ended, from 1, the default, to 1,024. More let a
    /// pipeline keep its rate when its latency is longer than its period.
    ///
    /// Each stage still does one job at a time, in order, on that job's values. So no one stage may
    /// take longer than the period. Set the [`deadline`](Self::deadline) to the latency that you
    /// accept, or every job is late.
    pub fn max_in_flight(mut self, jobs: usize) -> Self {
        self.settings.max_in_flight = jobs;
        self
    }

    /// How many releases may wait while the DAG is busy, from 1 to 1,048,576. It runs them oldest
    /// first, so it catches up after an overrun. Beyond that the oldest are skipped.
    ///
    /// The default is 1, which runs only the newest. With a [`trigger`](Self::trigger) on a
    /// [keep-last channel](crate::Handle::keep_last), it is that channel's depth, unless jobs are
    /// [cancelled at their deadline](Self::cancel_at_deadline). If a trigger merges several
    /// channels, each has a backlog of its own.
    pub fn backlog(mut self, releases: usize) -> Self {
        self.settings.backlog = Some(releases);
        self
    }

    /// Gives a job up at its deadline, for results that are of no use once they are late.
    ///
    /// Stages that are running drop it at their next await, and keep their state as it then is.
    /// Those that have not started skip it. It counts as cancelled and as a miss. A stage that does
    /// not await, or that [owns a thread](Self::thread_stage), cannot be cut short.
    pub fn cancel_at_deadline(mut self) -> Self {
        self.settings.cancels_at_deadline = true;
        self
    }

    /// Reports a [`trigger`](Self::trigger) that has given no event for `limit`, once for each
    /// silence: in the log, in the statistics and to the [alert hook](Self::on_alert). The first
    /// silence counts from the DAG's start. The DAG goes on. The end of the stream is reported too.
    pub fn watchdog(mut self, limit: Duration) -> Self {
        self.settings.watchdog = Some(limit);
        self
    }

    /// Calls `hook` for each miss, failure and silence, in order. A later call replaces the hook.
    ///
    /// It runs on a thread that the runtime's hooks share, below the workers, so it may log, block
    /// or be slow without delaying them. For the same reason it can itself be late, and is no place
    /// for an emergency stop. A late job is told at its deadline, and again when it ends.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # let runtime = redag::Runtime::builder().build()?;
    /// runtime
    ///     .dag("control")
    ///     .period(Duration::from_millis(2))
    ///     .on_alert(|alert| eprintln!("control: {alert}"))
    ///     .spawn_periodic(|_job| async {})?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn on_alert(mut self, hook: impl FnMut(Alert) + Send + 'static) -> Self {
        self.alert_hook = Some(Box::new(hook));
        self
    }

    /// Declares the most that each stage costs, unless it has a [declaration](Self::stage_cost) of its
    /// own. This is how a periodic task tells the [analysis](crate::analysis) its cost.
    pub fn cost(mut self, cost: Cost) -> Self {
        self.settings.cost = Some(cost);
        self
    }

    /// Whether the DAG goes on, as it does by default, or stops after a stage fails.
    pub fn on_failure(mut self, on_failure: OnFailure) -> Self {
        self.settings.on_failure = on_failure;
        self
    }

    /// How long a stop waits for the jobs in flight, and then for each stop hook, before it cancels
    /// them. The default is one second.
    pub fn stop_timeout(mut self, limit: Duration) -> Self {
        self.settings.stop_timeout = limit;
        self
    }
}
