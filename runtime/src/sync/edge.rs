//! The channel between a stage and one successor.

use concurrent_queue::ConcurrentQueue;
use std::sync::Arc;

/// Carries one entry for each job: the value, or `None` if the stage had nothing to pass on.
///
/// The DAG wakes the successor only after the send, and starts no job before the last is over.
/// So the two ends never meet in the queue, where one could spin on the other.
#[derive(Debug)]
pub(crate) struct Edge<T>(ConcurrentQueue<Option<Arc<T>>>);

impl<T> Edge<T> {
    pub(crate) fn new() -> Self {
        Self(ConcurrentQueue::bounded(1))
    }

    pub(crate) fn send(&self, value: Option<Arc<T>>) {
        assert!(self.0.push(value).is_ok(), "an edge has room for every job in flight");
    }

    pub(crate) fn receive(&self) -> Option<Arc<T>> {
        self.0.pop().expect("a stage runs after its predecessors")
    }
}
