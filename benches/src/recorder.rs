//! Times the jobs of one DAG, in the same way for every executor.

use crate::workload::Dag;
use hdrhistogram::Histogram;
use serde::{Deserialize, Serialize};
use std::time::Duration;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DagResult {
    pub name: String,
    pub released: u64,
    /// Late, skipped, or unfinished when the run was cut off.
    pub missed: u64,
    /// What `missed` would be under each of [`Dag::other_deadlines`].
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub missed_other_deadlines: Vec<u64>,
    pub skipped: u64,
    pub response_us: Response,
}

impl DagResult {
    pub fn missed_percent(&self) -> f64 {
        100.0 * self.missed as f64 / self.released as f64
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Response {
    pub p50: f64,
    pub p99: f64,
    pub max: f64,
}

/// All times count from the start of the run.
#[derive(Debug)]
pub struct Recorder {
    period: Duration,
    deadline: Duration,
    /// The releases that fall in the measured window.
    releases: u64,
    recorded: u64,
    missed: u64,
    /// Each with its own count of misses.
    other_deadlines: Vec<(Duration, u64)>,
    skipped: u64,
    nanos: Histogram<u64>,
    max: Duration,
}

impl Recorder {
    pub fn new(dag: &Dag, window: Duration, cut_off: Duration) -> Self {
        Self {
            period: dag.period,
            deadline: dag.deadline,
            releases: window.as_nanos().div_ceil(dag.period.as_nanos()) as u64,
            recorded: 0,
            missed: 0,
            other_deadlines: dag.other_deadlines.iter().map(|&deadline| (deadline, 0)).collect(),
            skipped: 0,
            nanos: Histogram::new_with_max(cut_off.as_nanos() as u64, 3).expect("valid bounds"),
            max: Duration::ZERO,
        }
    }

    /// Records the end of job `index`. Releases that were skipped for it are misses, and their
    /// responses run to the same end.
    pub fn finish(&mut self, index: u64, end: Duration) {
        while self.recorded < self.releases && self.recorded <= index {
            let response = end.saturating_sub(nth_release(self.period, self.recorded));
            let skipped = self.recorded < index;
            self.skipped += u64::from(skipped);
            let misses = |deadline| u64::from(skipped || response > deadline);
            self.missed += misses(self.deadline);
            for (deadline, missed) in &mut self.other_deadlines {
                *missed += misses(*deadline);
            }
            self.nanos.saturating_record(response.as_nanos() as u64);
            self.max = self.max.max(response);
            self.recorded += 1;
        }
    }

    /// The oldest release in the window that no job has answered.
    pub fn waiting(&self) -> Option<u64> {
        (!self.is_complete()).then_some(self.recorded)
    }

    /// How many responses took each number of nanoseconds, to three digits.
    pub fn responses(&self) -> impl Iterator<Item = (u64, u64)> {
        let max = self.max.as_nanos() as u64;
        let buckets = self.nanos.iter_recorded();
        buckets.map(move |bucket| (bucket.value_iterated_to().min(max), bucket.count_at_value()))
    }

    pub fn is_complete(&self) -> bool {
        self.recorded == self.releases
    }

    /// Releases that no job has answered by `cut_off` count as skipped until then.
    pub fn result(&mut self, name: &str, cut_off: Duration) -> DagResult {
        self.finish(u64::MAX, cut_off);
        let max = self.max.as_nanos() as f64 / 1e3;
        let at = |quantile| max.min(self.nanos.value_at_quantile(quantile) as f64 / 1e3);
        DagResult {
            name: name.to_owned(),
            released: self.releases,
            missed: self.missed,
            missed_other_deadlines: self.other_deadlines.iter().map(|other| other.1).collect(),
            skipped: self.skipped,
            response_us: Response { p50: at(0.5), p99: at(0.99), max },
        }
    }
}

pub fn nth_release(period: Duration, index: u64) -> Duration {
    Duration::from_nanos(period.as_nanos() as u64 * index)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Five releases, at 0, 10, 20, 30 and 40 ms.
    fn result_of(ends: &[(u64, u64)]) -> DagResult {
        let ms = Duration::from_millis;
        let dag = Dag {
            name: "a".into(),
            period: ms(10),
            deadline: ms(8),
            other_deadlines: vec![ms(40)],
            max_active: None,
            stages: vec![],
        };
        let mut recorder = Recorder::new(&dag, ms(45), ms(100));
        ends.iter().for_each(|&(index, end)| recorder.finish(index, ms(end)));
        recorder.result("a", ms(100))
    }

    #[test]
    fn a_skipped_release_is_a_miss_that_lasts_until_the_next_job_ends() {
        let result = result_of(&[(0, 31), (3, 45), (4, 48), (5, 99)]);
        assert_eq!((result.released, result.skipped, result.missed), (5, 2, 4));
        assert_eq!(result.missed_other_deadlines, [2]);
        assert_eq!(result.response_us.max, 35_000.0);
        assert!((25_000.0..25_025.0).contains(&result.response_us.p50));
    }

    #[test]
    fn a_release_that_is_never_answered_is_a_miss_until_the_cut_off() {
        let result = result_of(&[(0, 1), (1, 11)]);
        assert_eq!((result.released, result.missed), (5, 3));
        assert_eq!(result.response_us.max, 80_000.0);
    }
}
