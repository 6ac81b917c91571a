//! Steering a DAG that has been spawned.

use super::control::Control;
use super::settings::nonzero_period;
use crate::monitor::{DagStats, Failure};
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

/// A DAG or periodic task that has been spawned.
///
/// Its methods work from any thread or task, the DAG's own stages included, and only
/// [`join`](Self::join) waits. Dropping the handle leaves the DAG running.
#[derive(Clone)]
pub struct DagHandle(pub(super) Arc<Control>);

impl DagHandle {
    /// The name that the DAG was built with.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Ends the DAG after the jobs in flight, and then runs its stop hooks.
    ///
    /// No job starts after this call. One that has not finished within the
    /// [`stop_timeout`](crate::DagBuilder::stop_timeout) is cancelled.
    pub fn stop(&self) {
        self.0.stop();
    }

    /// Ends the DAG now: each stage drops the job in flight at its next await, and then runs its
    /// stop hook.
    pub fn abort(&self) {
        self.0.abort();
    }

    /// Waits until the DAG has ended, its stop hooks have run and its stages' state is dropped.
    /// It does not itself stop the DAG, and never returns to one of the DAG's own stages.
    ///
    /// # Errors
    ///
    /// The failure that [stopped](crate::OnFailure::Stop) the DAG, or else that of a stop hook.
    pub async fn join(&self) -> Result<(), Failure> {
        self.0.ended.wait().await;
        self.0.fatal_failure().map_or(Ok(()), Err)
    }

    /// Whether [`join`](Self::join) would return at once.
    pub fn is_finished(&self) -> bool {
        self.0.ended.is_open()
    }

    /// Starts no more jobs until [`resume`](Self::resume). The job in flight finishes and the
    /// stages keep their state. Releases during the pause are not counted, so they are no misses.
    ///
    /// Stop hooks do not run: an actuator keeps its last command.
    pub fn pause(&self) {
        self.0.pause();
    }

    /// Ends a pause. The next job is the next release of the old phase.
    pub fn resume(&self) {
        self.0.resume();
    }

    /// Changes the period, and with it the deadline and priority unless they were set. The stages
    /// keep their state.
    ///
    /// The next release comes one new period after the last, or at once if that moment has passed.
    ///
    /// # Panics
    ///
    /// If `period` is zero.
    #[track_caller]
    pub fn set_period(&self, period: Duration) {
        self.0.set_period(nonzero_period(period));
    }

    /// The DAG's statistics so far. They stay readable after it has ended.
    pub fn stats(&self) -> DagStats {
        self.0.stats()
    }

    /// Starts its statistics again, as after a warm-up. Jobs in flight count in the new ones.
    pub fn reset_stats(&self) {
        self.0.reset_stats();
    }

    /// Its graph, in Graphviz's DOT language.
    pub fn to_dot(&self) -> String {
        self.0.graph.to_dot(&self.0.name, self.0.settings.trigger)
    }

    pub(crate) fn hurry(&self) {
        self.0.hurry();
    }
}

impl fmt::Debug for DagHandle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("DagHandle").field(&self.name()).finish()
    }
}
