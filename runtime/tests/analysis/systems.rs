//! Systems that several tests use.

use crate::rig::*;
use redag::analysis::{Cost, DagModel, Preempting, System};
use std::time::Duration;

pub fn system(
    workers: usize,
    preempting: Preempting,
    dags: impl IntoIterator<Item = DagModel>,
) -> System {
    let mut system = System::new(workers, preempting);
    system.dags.extend(dags);
    system
}

/// `count` stages that can all run at once.
pub fn wide(name: &str, period: Duration, count: usize, cost: Cost) -> DagModel {
    let mut dag = DagModel::new(name, period);
    (0..count).for_each(|stage| _ = dag.stage(&stage.to_string(), cost, &[]));
    dag
}

pub fn single(name: &str, period: Duration, work: Duration) -> DagModel {
    wide(name, period, 1, Cost::new(work))
}

/// Eight parallel 2 ms stages every 10 ms, above a diamond of 2, 8, 8 and 2 ms every 40.
pub fn wide_above_diamond() -> System {
    let mut low = DagModel::new("low", ms(40));
    let fork = low.stage("fork", Cost::new(ms(2)), &[]);
    let sides = ["left", "right"].map(|side| low.stage(side, Cost::new(ms(8)), &[fork]));
    low.stage("join", Cost::new(ms(2)), &sides);
    system(4, Preempting::Immediately, [wide("high", ms(10), 8, Cost::new(ms(2))), low])
}

pub fn bounds(system: &System) -> Vec<Option<Duration>> {
    system.analyze().unwrap().dags.iter().map(|dag| dag.bound()).collect()
}
