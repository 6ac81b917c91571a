//! The results of a run. A figure is `None` if the run gave no sample of it.

use crate::spread::Spread;
use serde::{Deserialize, Serialize};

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
