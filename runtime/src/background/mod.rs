//! A runtime's threads that are not workers: for blocking calls, for alert hooks, and for the
//! stages that own one. Each starts when it is first needed, and shutdown joins them all.

mod pool;
mod threads;

pub(crate) use pool::Pool;
pub(crate) use threads::Threads;

use std::sync::Arc;

pub(crate) struct Background {
    pub(crate) threads: Arc<Threads>,
    pub(crate) blocking: Arc<Pool>,
    /// Apart from `blocking`, whose threads may all be taken for a long time.
    pub(crate) alerts: Arc<Pool>,
}

impl Background {
    /// In a simulation the pools have no threads, and [`Background::run_one`] does their work.
    pub(crate) fn new(name: &str, blocking_threads: usize, is_simulated: bool) -> Self {
        let threads = Arc::new(Threads::default());
        let pool = |job: &str, most_threads| {
            let most_threads = if is_simulated { 0 } else { most_threads };
            Arc::new(Pool::new(format!("{name}-{job}"), most_threads, threads.clone()))
        };
        Self { blocking: pool("blocking", blocking_threads), alerts: pool("alerts", 1), threads }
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

    /// The names of the calls that are being made by other threads than this one.
    pub(crate) fn running(&self) -> Vec<String> {
        [self.blocking.running(), self.alerts.running()].concat()
    }
}
