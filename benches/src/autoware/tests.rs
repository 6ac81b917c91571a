//! The firing rules, exactly, in virtual time.

use super::graph::{GRAPH, ms, units_per_second};
use super::indicators::Indicators;
use super::system::{DRAIN, Settings, System};
use super::unit::Unit;
use crate::executors::{Mode, Scenario};
use std::time::Duration;

const MODES: [Mode; 2] = [Mode::AwaitPoints, Mode::Realtime];

/// Six seconds, which is a whole number of every period.
fn simulate(mode: Mode, workers: usize, nominal: Duration, offsets: bool) -> Indicators {
    let builder = redag::Runtime::builder().workers(workers).preemption(mode.into());
    let mut sim = builder.simulate().unwrap();
    let unit = Unit { nominal, limit: 0, divisions_in_stretch: 0 };
    let system = System::new(Settings { workers, unit, window: ms(6000), offsets }, sim.now());
    let dags = system.spawn_on_redag(&sim).unwrap();
    sim.run_for(system.settings.window + DRAIN);
    assert!(dags.iter().all(|dag| dag.stats().last_failure.is_none()));
    system.log.indicators(0.0, 0)
}

/// The least and the most, in ms.
fn latency(run: &Indicators) -> (f64, f64) {
    run.hot_path.latency_ms.map(|latency| (latency.min, latency.max)).unwrap()
}

fn runs_and_drops(run: &Indicators, name: &str) -> (u32, u32) {
    run.nodes.iter().find(|node| node.name == name).map(|node| (node.runs, node.drops)).unwrap()
}

#[test]
fn the_graph_has_24_nodes_in_order_and_190_units_a_second() {
    assert_eq!(GRAPH.len(), 24 + 1);
    for (place, node) in GRAPH.iter().enumerate() {
        let is_earlier = |input| GRAPH[..place].iter().any(|node| node.name == input);
        assert!(node.inputs().iter().copied().all(is_earlier), "{}", node.name);
    }
    assert!((units_per_second() - 190.0).abs() < 1e-9);
}

#[test]
fn at_80_percent_the_hot_path_takes_4_units_and_the_planner_is_punctual() {
    for mode in MODES {
        let run = simulate(mode, 2, Duration::from_micros(8400), true);
        assert_eq!(latency(&run), (33.6, 33.6));
        assert_eq!(run.hot_path.latency_ms.unwrap().samples, 60 - 9);
        assert_eq!((run.hot_path.drops, run.hot_path.lost), (0, 0));
        assert_eq!(run.planner.max_deviation_us, Some(0.0));
    }
}

#[test]
fn each_node_fires_by_its_rule() {
    for mode in MODES {
        let run = simulate(mode, 2, Duration::from_micros(8400), true);
        for node in GRAPH {
            // A fusion keeps the pace of its slower input, and drops the surplus of the faster.
            // What is still in its slot at the end has left no gap.
            let expected = match node.name {
                "EuclideanClusterSettings" | "EuclideanIntersection" | "IntersectionOutput" => {
                    (240, 0)
                }
                "Visualizer" => (100, 0),
                "PointCloudMap" | "PointCloudMapLoader" | "ParkingPlanner" | "LanePlanner" => {
                    (50, 0)
                }
                "NDTLocalizer" | "Lanelet2MapLoader" => (50, 9),
                "Lanelet2GlobalPlanner" => (50, 49),
                _ => (60, 0),
            };
            assert_eq!(runs_and_drops(&run, node.name), expected, "{} in {mode:?}", node.name);
        }
    }
}

#[test]
fn the_lanes_exclude_each_other_even_with_workers_to_spare() {
    // Lane 2 works from 30 to 41 ms, so lane 1 starts then and not at 33.
    assert_eq!(latency(&simulate(Mode::AwaitPoints, 16, ms(11), true)), (52.0, 52.0));
}

#[test]
fn without_offsets_the_planner_goes_before_the_lidars() {
    let run = simulate(Mode::Realtime, 2, ms(4), false);
    assert_eq!(latency(&run), (20.0, 20.0));
    assert_eq!(run.planner.max_deviation_us, Some(0.0));
}

#[test]
fn a_hot_path_that_cannot_keep_up_reports_its_drops() {
    let run = simulate(Mode::AwaitPoints, 16, ms(70), true);
    assert!(run.hot_path.drops > 0 && run.hot_path.lost > 0, "{:?}", run.hot_path);
}
