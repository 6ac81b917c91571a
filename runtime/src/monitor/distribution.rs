//! Distributions of times, in constant memory.

use super::Percentiles;
use hdrhistogram::Histogram;
use std::time::Duration;

const LONGEST_RESOLVED: Duration = Duration::from_secs(3600);

#[derive(Debug)]
pub(super) struct Distribution {
    nanos: Histogram<u64>,
    max: Duration,
}

impl Distribution {
    fn new(digits: u8) -> Self {
        let nanos = Histogram::new_with_max(LONGEST_RESOLVED.as_nanos() as u64, digits);
        Self { nanos: nanos.expect("the bounds are valid"), max: Duration::ZERO }
    }

    pub(super) fn record(&mut self, time: Duration) {
        self.nanos.saturating_record(time.min(LONGEST_RESOLVED).as_nanos() as u64);
        self.max = self.max.max(time);
    }

    fn add(&mut self, other: &Self) {
        self.nanos.add(&other.nanos).expect("both have the same bounds");
        self.max = self.max.max(other.max);
    }

    pub(super) fn summary(&self) -> Option<Percentiles> {
        let at = |quantile| match Duration::from_nanos(self.nanos.value_at_quantile(quantile)) {
            resolved if resolved < LONGEST_RESOLVED => resolved.min(self.max),
            _ => self.max,
        };
        let times = || Percentiles { p50: at(0.5), p99: at(0.99), p999: at(0.999), max: self.max };
        (!self.nanos.is_empty()).then(times)
    }
}

/// Those of one DAG, in 46 KB.
#[derive(Debug)]
pub(crate) struct Distributions {
    pub(super) response: Distribution,
    pub(super) jitter: Distribution,
    pub(super) lateness: Distribution,
}

impl Distributions {
    pub(crate) fn new() -> Self {
        let [response, jitter, lateness] = [2, 1, 1].map(Distribution::new);
        Self { response, jitter, lateness }
    }

    pub(crate) fn add(&mut self, other: &Self) {
        self.response.add(&other.response);
        self.jitter.add(&other.jitter);
        self.lateness.add(&other.lateness);
    }

    pub(crate) fn fill_in(&self, stats: &mut super::DagStats) {
        stats.response = self.response.summary();
        stats.release_jitter = self.jitter.summary();
        stats.lateness = self.lateness.summary();
    }
}
