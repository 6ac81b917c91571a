//! The edges that leave a stage, and the allocations in which its values travel.

use super::Port;
use crate::sync::Edge;
use std::collections::VecDeque;
use std::sync::Arc;

pub(super) struct Outputs<T> {
    edges: Vec<Arc<Edge<T>>>,
    /// Earlier values, oldest first, whose allocations are used again once their readers are done.
    sent: VecDeque<Arc<T>>,
    /// One for each job in flight, and one for a reader that keeps the previous value.
    most_sent: usize,
}

impl<T> Outputs<T> {
    /// Takes the edges of `port`, once its DAG is complete.
    pub(super) fn open(port: &Port<T>, jobs: usize) -> Self {
        let edges = std::mem::take(&mut *port.edges.lock());
        edges.iter().for_each(|edge| edge.open(jobs));
        Self { edges, sent: VecDeque::new(), most_sent: jobs + 1 }
    }

    /// Makes `value` ready to be sent, or drops it if no stage reads it.
    pub(super) fn pack(&mut self, value: T) -> Option<Arc<T>> {
        if self.edges.is_empty() {
            return None;
        }
        // Keeping it would put its destructor off, which may be what returns a buffer to a driver.
        if std::mem::needs_drop::<T>() {
            return Some(Arc::new(value));
        }
        if let Some(unused) = self.sent.front_mut().and_then(Arc::get_mut) {
            *unused = value;
            self.sent.rotate_left(1);
        } else {
            if self.sent.len() == self.most_sent {
                self.sent.pop_front();
            }
            self.sent.push_back(Arc::new(value));
        }
        self.sent.back().cloned()
    }

    pub(super) fn send(&self, value: Option<Arc<T>>) {
        if let Some((last, others)) = self.edges.split_last() {
            others.iter().for_each(|edge| edge.send(value.clone()));
            last.send(value);
        }
    }
}
