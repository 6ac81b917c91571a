//! The channel between a stage and one successor.

use concurrent_queue::ConcurrentQueue;
use std::sync::{Arc, OnceLock};

/// Carries one entry for each job: the value, or `None` if the stage had nothing to pass on.
///
/// The DAG wakes the successor only after the send, and starts no job before the one that last used
/// its slot is over. So the two ends never meet in a slot, where one could spin on the other.
#[derive(Debug)]
pub(crate) struct Edge<T>(OnceLock<ConcurrentQueue<Option<Arc<T>>>>);

impl<T> Edge<T> {
    pub(crate) fn new() -> Self {
        Self(OnceLock::new())
    }

    /// Makes room, once the DAG's settings are final.
    pub(crate) fn open(&self, jobs: usize) {
        // A queue with one slot is another algorithm, with twice the atomic operations.
        self.0.get_or_init(|| ConcurrentQueue::bounded(jobs.max(2)));
    }

    pub(crate) fn send(&self, value: Option<Arc<T>>) {
        assert!(self.queue().push(value).is_ok(), "an edge has room for every job in flight");
    }

    pub(crate) fn receive(&self) -> Option<Arc<T>> {
        self.queue().pop().expect("a stage runs after its predecessors")
    }

    fn queue(&self) -> &ConcurrentQueue<Option<Arc<T>>> {
        self.0.get().expect("an edge is opened before its DAG starts")
    }
}
