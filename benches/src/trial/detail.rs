//! What a run keeps beyond the table's figures.

use super::trace::Timeline;
use std::collections::BTreeMap;

#[derive(Debug, Default)]
pub struct Detail {
    /// For each DAG, how many responses took each number of nanoseconds.
    pub responses: Vec<BTreeMap<u64, u64>>,
    /// Only if the run was traced.
    pub timeline: Option<Timeline>,
}

impl Detail {
    /// Pools the responses of two rounds, and keeps the worse of their worst jobs.
    pub fn merge(&mut self, other: Self) {
        for (ours, theirs) in self.responses.iter_mut().zip(other.responses) {
            for (nanos, count) in theirs {
                *ours.entry(nanos).or_default() += count;
            }
        }
        let lateness = |timeline: &Option<Timeline>| Some(timeline.as_ref()?.job.lateness());
        if lateness(&other.timeline) > lateness(&self.timeline) {
            self.timeline = other.timeline;
        }
    }
}
