//! The figures by which a sweep compares executors. For each, lower is better.

use crate::html::text;
use crate::recorder::DagResult;
use crate::workload::Workload;
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Figure {
    /// The mean of the DAGs' miss rates.
    CombinedMissedPercent,
    FastestMissedPercent,
    FastestP50Us,
    FastestP99Us,
    SlowestMissedPercent,
    SlowestP50Us,
    SlowestP99Us,
}

use Figure::*;

impl Figure {
    pub const ALL: [Self; 7] = [
        CombinedMissedPercent,
        FastestMissedPercent,
        FastestP50Us,
        FastestP99Us,
        SlowestMissedPercent,
        SlowestP50Us,
        SlowestP99Us,
    ];

    pub fn of(self, dags: &[DagResult], workload: &Workload) -> f64 {
        let (fastest, slowest) = (&dags[workload.fastest()], &dags[workload.slowest()]);
        match self {
            CombinedMissedPercent => {
                dags.iter().map(DagResult::missed_percent).sum::<f64>() / dags.len() as f64
            }
            FastestMissedPercent => fastest.missed_percent(),
            FastestP50Us => fastest.response_us.p50,
            FastestP99Us => fastest.response_us.p99,
            SlowestMissedPercent => slowest.missed_percent(),
            SlowestP50Us => slowest.response_us.p50,
            SlowestP99Us => slowest.response_us.p99,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            CombinedMissedPercent => "combined missed",
            FastestMissedPercent => "fastest missed",
            FastestP50Us => "fastest p50",
            FastestP99Us => "fastest p99",
            SlowestMissedPercent => "slowest missed",
            SlowestP50Us => "slowest p50",
            SlowestP99Us => "slowest p99",
        }
    }

    /// For a table, in which all times have one unit.
    pub fn cell(self, value: f64) -> String {
        if self.is_time() { format!("{:.2} ms", value / 1e3) } else { format!("{value:.2}%") }
    }

    /// For an axis.
    pub fn tick(self, value: f64) -> String {
        if self.is_time() { text::time(value * 1e3) } else { format!("{}%", value as f32) }
    }

    pub fn is_time(self) -> bool {
        !matches!(self, CombinedMissedPercent | FastestMissedPercent | SlowestMissedPercent)
    }
}
