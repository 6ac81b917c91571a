//! A runtime's threads that are not workers: for blocking calls, for alert hooks, and for the
//! stages that own one. Each starts when it is first needed, and shutdown joins them all.

mod pool;
mod threads;

pub(crate) use pool::Pool;
pub(crate) use threads::Threads;

use crate::os::{self, Policy};
use std::sync::Arc;

/// With this, a busy worker keeps nine tenths of a CPU that it shares with a pool's thread.
const NICER_BY: i32 = 10;

pub(crate) struct Background {
    pub(crate) name: String,
    pub(crate) threads: Arc<Threads>,
    pub(crate) blocking: Arc<Pool>,
    /// Apart from `blocking`, whose threads may all be taken for a long time.
    pub(crate) alerts: Arc<Pool>,
    /// The workers', which other threads are ranked against. Lowest first, and none in a simulation.
    pub(crate) lane_policies: Vec<Option<Policy>>,
}

impl Background {
    /// In a simulation the pools have no threads, and [`Background::run_one`] does their work.
    pub(crate) fn new(
        name: &str,
        blocking_threads: usize,
        lane_policies: Vec<Option<Policy>>,
    ) -> Self {
        let threads = Arc::new(Threads::default());
        let nice = (os::nice().unwrap_or(0) + NICER_BY).min(19);
        let nice = match lane_policies.first() {
            Some(&Some(Policy::Fair { nice: lowest, .. })) => nice.max(lowest),
            _ => nice,
        };
        let pool = |job: &str, most_threads| {
            let most_threads = if lane_policies.is_empty() { 0 } else { most_threads };
            Arc::new(Pool::new(format!("{name}-{job}"), most_threads, nice, threads.clone()))
        };
        let (blocking, alerts) = (pool("blocking", blocking_threads), pool("alerts", 1));
        Self { name: name.to_owned(), threads, blocking, alerts, lane_policies }
    }

    /// Makes one queued call on this thread, and says whether there was one.
    pub(crate) fn run_one(&self) -> bool {
        self.alerts.run_one() || self.blocking.run_one()
    }

    /// Lets the pools' threads end once their queues are empty.
    pub(crate) fn close(&self) {
        self.blocking.close();
        self.alerts.close();
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.alerts.is_closed()
    }

    /// Gives the calling thread the pools' place below the workers.
    pub(crate) fn lower_this_thread(&self) {
        self.alerts.lower_this_thread();
    }

    pub(crate) fn has_made_blocking_calls(&self) -> bool {
        self.blocking.has_threads()
    }

    /// The names of the calls that are being made by other threads than this one.
    pub(crate) fn running(&self) -> Vec<String> {
        [self.blocking.running(), self.alerts.running()].concat()
    }
}
