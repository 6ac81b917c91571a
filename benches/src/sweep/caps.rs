//! Whether giving two DAGs different caps beats giving them the same.

use super::Figure::{CombinedMissedPercent, FastestP99Us};
use super::{Change, Setting, Sweep};
use crate::executors::Executor;
use serde::Serialize;

/// The changes are in the combined miss rate, from symmetric caps to asymmetric ones.
#[derive(Debug, Serialize)]
pub struct Asymmetry {
    pub executor: Executor,
    pub best_symmetric: Setting,
    pub best_asymmetric: Setting,
    pub best: Change,
    pub mean: Change,
}

pub fn asymmetry(sweep: &Sweep) -> Vec<Asymmetry> {
    let of = |executor| {
        let (best_symmetric, least_symmetric, mean_symmetric) = summary(sweep, executor, true)?;
        let (best_asymmetric, least, mean) = summary(sweep, executor, false)?;
        let (best, mean) = (Change::new(least_symmetric, least), Change::new(mean_symmetric, mean));
        Some(Asymmetry { executor, best_symmetric, best_asymmetric, best, mean })
    };
    sweep.executors().filter_map(of).collect()
}

/// The best caps, their miss rate, and the mean miss rate. The fastest DAG's p99 breaks ties.
fn summary(sweep: &Sweep, executor: Executor, is_symmetric: bool) -> Option<(Setting, f64, f64)> {
    let cells = sweep.points.iter().filter_map(|point| {
        let Setting::Caps([first, second]) = point.setting else { return None };
        let missed = point.figure(executor, CombinedMissedPercent)?;
        let p99 = point.figure(executor, FastestP99Us)?;
        ((first == second) == is_symmetric).then_some((point.setting, missed, p99))
    });
    let cells = Vec::from_iter(cells);
    let best = cells.iter().min_by(|a, b| a.1.total_cmp(&b.1).then(a.2.total_cmp(&b.2)))?;
    Some((best.0, best.1, cells.iter().map(|cell| cell.1).sum::<f64>() / cells.len() as f64))
}
