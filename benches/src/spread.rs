//! The statistics of a set of durations.

use serde::{Deserialize, Serialize};
use std::time::Duration;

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
