//! Collects samples during a run, and turns them into the reference system's indicators.

use super::graph::{ESTIMATOR, GRAPH, LIDARS, Node, PLANNER, Rank, Topic};
use super::indicators::{HotPath, Indicators, NodeCounts, Planner};
use super::message::{Message, Record};
use crate::spread::Spread;
use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Duration;

/// The reference system discards this many of the vehicle's callbacks.
const WARM_UP: u32 = 9;

/// Each lock has one user until the run is over, so no node waits for another.
pub struct Log {
    nodes: HashMap<Topic, Mutex<NodeLog>>,
    vehicle: Mutex<VehicleLog>,
}

#[derive(Default)]
struct NodeLog {
    runs: u32,
    drops: u32,
    unit_times: Vec<Duration>,
}

#[derive(Default)]
struct VehicleLog {
    latencies: Vec<Duration>,
    drops: u32,
    planner_periods: Vec<Duration>,
    last_plan: Option<Record>,
}

impl Default for Log {
    fn default() -> Self {
        let nodes = GRAPH.iter().map(|node| (node.name, Mutex::default())).collect();
        Self { nodes, vehicle: Mutex::default() }
    }
}

impl Log {
    pub fn ran(&self, record: &Record, unit_time: Option<Duration>) {
        let mut node = self.nodes[record.node].lock().unwrap();
        node.runs += 1;
        node.drops += record.drops;
        node.unit_times.extend(unit_time);
    }

    pub fn reached_vehicle(&self, vehicle: &Record, message: &Message) {
        if vehicle.sequence < WARM_UP {
            return;
        }
        let mut log = self.vehicle.lock().unwrap();
        let stamp = |node| message.record_of(node).map(|record| record.stamp);
        if let (Some(scan), Some(estimate)) =
            (stamp(LIDARS[0]).max(stamp(LIDARS[1])), stamp(ESTIMATOR))
        {
            log.latencies.extend(estimate.checked_sub(scan));
        }
        let is_hot = |record: &&Record| Node::named(record.node).rank == Rank::HotPath;
        log.drops +=
            message.history().iter().filter(is_hot).map(|record| record.drops).sum::<u32>();
        let plan = *message.record_of(PLANNER).expect("every command comes from a plan");
        if let Some(last) = log.last_plan.replace(plan) {
            log.planner_periods.push((plan.stamp - last.stamp) / (plan.sequence - last.sequence));
        }
    }

    pub fn indicators(&self, cpu_percent: f64, memory_kb: u64) -> Indicators {
        let node = |name| self.nodes[name].lock().unwrap();
        let unit_times: Vec<_> =
            GRAPH.iter().flat_map(|n| node(n.name).unit_times.clone()).collect();
        let unit_ms = Spread::of(&unit_times, 1.0).map(|times| times.p50);
        let counts = |&Node { name, .. }| {
            let NodeLog { runs, drops, .. } = *node(name);
            NodeCounts { name: name.to_owned(), runs, drops }
        };
        let vehicle = self.vehicle.lock().unwrap();
        let hot_path = HotPath {
            latency_ms: Spread::of(&vehicle.latencies, 1.0),
            latency_units: unit_ms.and_then(|unit| Spread::of(&vehicle.latencies, unit)),
            drops: vehicle.drops,
            lost: node(LIDARS[0]).runs - node(ESTIMATOR).runs,
        };
        let period_ms = Spread::of(&vehicle.planner_periods, 1.0);
        let deviation = |period: &Duration| period.abs_diff(Node::named(PLANNER).period());
        let max_deviation = vehicle.planner_periods.iter().map(deviation).max();
        let planner = Planner {
            period_ms,
            jitter_us: period_ms.filter(|all| all.samples > 1).map(|all| 1e3 * all.sigma),
            max_deviation_us: max_deviation.map(|most| most.as_nanos() as f64 / 1e3),
        };
        let nodes = GRAPH.iter().map(counts).collect();
        Indicators { unit_ms, hot_path, planner, cpu_percent, memory_kb, nodes }
    }
}
