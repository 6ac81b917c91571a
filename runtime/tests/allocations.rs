//! Allocations in steady state. This is the only test here, since it counts the whole process's.

use redag::Runtime;
use redag::sim::{Simulation, work};
use std::time::Duration;

#[global_allocator]
static ALLOCATOR: &stats_alloc::StatsAlloc<std::alloc::System> = &stats_alloc::INSTRUMENTED_SYSTEM;

const US: Duration = Duration::from_micros(1);

/// Two rates that fork and join, a third whose jobs overlap, and a trigger and a cell between them.
fn spawn_pipelines(sim: &Simulation) {
    let ((events, received), (cell, newest)) = (sim.keep_last(4), sim.latest());
    for (name, period) in [("fast", 1000 * US), ("slow", 3000 * US)] {
        let mut dag = sim.dag(name).period(period);
        let scan = dag.source("scan", async |job| [job.index(); 16]);
        let [left, middle, right] = ["left", "middle", "right"].map(|name| {
            dag.stage(name, &scan, async |scan| {
                work(20 * US).await;
                scan[0]
            })
        });
        let outputs = (events.clone(), cell.clone(), None);
        dag.stage_with("fuse", outputs, (&left, &middle, &right), async |state, (left, ..)| {
            let (events, cell, previous) = state;
            events.push(*left).unwrap();
            cell.set(*left);
            *previous = Some(left);
        });
        dag.spawn().unwrap();
    }

    let mut dag = sim.dag("overlapping").period(500 * US).deadline(5000 * US).max_in_flight(4);
    let first = dag.source("first", async |_| work(300 * US).await);
    dag.stage("second", &first, async |_| work(300 * US).await);
    dag.spawn().unwrap();

    let mut dag = sim.dag("triggered").period(2000 * US);
    let event = dag.trigger("event", received);
    dag.stage("use", (&event, &newest), async |(event, newest)| *event + *newest.unwrap());
    dag.spawn().unwrap();
}

#[test]
fn fewer_than_one_in_fifty_stage_runs_allocates() {
    let mut sim = Runtime::builder().workers(2).simulate().unwrap();
    spawn_pipelines(&sim);
    sim.run_for(100_000 * US);
    sim.reset_report();

    let region = stats_alloc::Region::new(ALLOCATOR);
    sim.run_for(3_000_000 * US);
    let allocations = (region.change().allocations + region.change().reallocations) as u64;
    let dags = sim.report().dags;
    let runs: u64 = dags.iter().flat_map(|dag| &dag.stages).map(|stage| stage.runs).sum();
    println!("{allocations} allocations in {runs} stage runs");
    assert!(runs > 35_000 && allocations < runs / 50);
}
