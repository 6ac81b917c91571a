//! The results of a run. A figure is `None` if the run gave no sample of it.

use serde::{Deserialize, Serialize};
use std::time::Duration;

#[derive(Debug, Serialize, Deserialize)]
pub struct Indicators {
    /// W: the median CPU time of the units that were timed in this run.
    pub unit_ms: Option<f64>,
    pub hot_path: HotPath,
    pub planner: Planner,
    /// Of the workers' time.
    pub cpu_percent: f64,
    /// The peak resident size of the process.
    pub memory_kb: u64,
    pub nodes: Vec<NodeCounts>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct HotPath {
    /// From the later lidar's stamp to the start of the collision estimator.
    pub latency_ms: Option<Spread>,
    pub latency_units: Option<Spread>,
    /// Those in the hot path's records, in the messages that reached the vehicle.
    pub drops: u32,
    /// The front lidar's runs less the estimator's, which also counts drops that the vehicle missed.
    pub lost: u32,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Planner {
    pub period_ms: Option<Spread>,
    /// The standard deviation of the period.
    pub jitter_us: Option<f64>,
    /// From the nominal period.
    pub max_deviation_us: Option<f64>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct NodeCounts {
    pub name: String,
    pub runs: u32,
    pub drops: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spread {
    pub samples: usize,
    pub min: f64,
    pub p50: f64,
    pub p99: f64,
    pub max: f64,
    pub mean: f64,
    pub sigma: f64,
}

impl Spread {
    /// In multiples of `unit_ms`. It takes every sample, since a histogram's buckets at 100 ms would
    /// be wider than the jitter.
    pub fn of(spans: &[Duration], unit_ms: f64) -> Option<Self> {
        let scaled = |span: &Duration| span.as_nanos() as f64 / 1e6 / unit_ms;
        let mut values: Vec<_> = spans.iter().map(scaled).collect();
        values.sort_by(f64::total_cmp);
        let (samples, min, max) = (values.len(), *values.first()?, *values.last()?);
        let at = |percent: usize| values[(samples * percent).div_ceil(100) - 1];
        let mean = values.iter().sum::<f64>() / samples as f64;
        let variance =
            values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / samples as f64;
        Some(Self { samples, min, p50: at(50), p99: at(99), max, mean, sigma: variance.sqrt() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spread_is_in_the_unit_given() {
        let spans = [18, 4, 8, 8, 8, 10, 10, 14].map(Duration::from_millis);
        let expected =
            Spread { samples: 8, min: 2.0, p50: 4.0, p99: 9.0, max: 9.0, mean: 5.0, sigma: 2.0 };
        assert_eq!(Spread::of(&spans, 2.0), Some(expected));
        assert_eq!(Spread::of(&[], 1.0), None);
    }
}
