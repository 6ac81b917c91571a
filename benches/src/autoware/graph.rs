//! The graph of the Autoware reference system, from <https://github.com/ros-realtime/reference-system>.

use Kind::{Command, Cyclic, Fusion, Lane, Sensor, Transform};
use Rank::{HotPath, Planner, Rest, Settings};
use std::time::Duration;

/// The 24 nodes, each after those that it reads. The cluster detector has a row for each lane.
#[rustfmt::skip]
pub const GRAPH: &[Node] = &[
    node("FrontLidarDriver",         HotPath,  Sensor(ms(100))),
    node("RearLidarDriver",          HotPath,  Sensor(ms(100))),
    node("PointCloudMap",            Rest,     Sensor(ms(120))),
    node("Visualizer",               Rest,     Sensor(ms(60))),
    node("Lanelet2Map",              Rest,     Sensor(ms(100))),
    node("EuclideanClusterSettings", Settings, Sensor(ms(25))).offset(ms(5)),
    node("PointsTransformerFront",   HotPath,  Transform("FrontLidarDriver")),
    node("PointsTransformerRear",    HotPath,  Transform("RearLidarDriver")),
    node("PointCloudFusion",         HotPath,  Fusion(["PointsTransformerFront", "PointsTransformerRear"])),
    node("RayGroundFilter",          HotPath,  Transform("PointCloudFusion")),
    node("EuclideanClusterDetector", HotPath,  Lane("RayGroundFilter")),
    node("EuclideanIntersection",    Settings, Lane("EuclideanClusterSettings")),
    node("ObjectCollisionEstimator", HotPath,  Transform("EuclideanClusterDetector")),
    node("VoxelGridDownsampler",     Rest,     Transform("PointCloudFusion")),
    node("PointCloudMapLoader",      Rest,     Transform("PointCloudMap")),
    node("NDTLocalizer",             Rest,     Fusion(["VoxelGridDownsampler", "PointCloudMapLoader"])),
    node("Lanelet2GlobalPlanner",    Rest,     Fusion(["Visualizer", "NDTLocalizer"])),
    node("Lanelet2MapLoader",        Rest,     Fusion(["Lanelet2Map", "Lanelet2GlobalPlanner"])),
    node("ParkingPlanner",           Rest,     Transform("Lanelet2MapLoader")),
    node("LanePlanner",              Rest,     Transform("Lanelet2MapLoader")),
    node("BehaviorPlanner",          Planner,  Cyclic(ms(100), &[
        "ObjectCollisionEstimator", "NDTLocalizer", "Lanelet2GlobalPlanner",
        "Lanelet2MapLoader", "ParkingPlanner", "LanePlanner",
    ])).offset(ms(50)),
    node("MPCController",            Rest,     Transform("BehaviorPlanner")),
    node("VehicleInterface",         Rest,     Fusion(["MPCController", "BehaviorPlanner"])),
    node("VehicleDBWSystem",         Rest,     Command("VehicleInterface")),
    node("IntersectionOutput",       Rest,     Command("EuclideanIntersection")),
];

// Where the indicators are taken.
pub const LIDARS: [&str; 2] = ["FrontLidarDriver", "RearLidarDriver"];
pub const ESTIMATOR: &str = "ObjectCollisionEstimator";
pub const PLANNER: &str = "BehaviorPlanner";
pub const VEHICLE: &str = "VehicleDBWSystem";

/// A topic has the name of the node that publishes it.
pub type Topic = &'static str;

pub struct Node {
    pub name: Topic,
    pub rank: Rank,
    pub kind: Kind,
    /// Of its timer. The reference system has none.
    pub offset: Duration,
}

/// Highest first.
#[derive(Clone, Copy, PartialEq)]
pub enum Rank {
    Planner,
    HotPath,
    Settings,
    Rest,
}

/// When a node fires. All but sensors and commands then do one unit of work.
pub enum Kind {
    /// On a timer.
    Sensor(Duration),
    /// On each message.
    Transform(Topic),
    /// On each message, but never while the other lane runs.
    Lane(Topic),
    /// When both inputs have something new, with the newest of each.
    Fusion([Topic; 2]),
    /// On a timer, with the newest message of each input that has a new one.
    Cyclic(Duration, &'static [Topic]),
    /// On each message. It publishes nothing.
    Command(Topic),
}

impl Node {
    pub fn named(name: &str) -> &'static Self {
        GRAPH.iter().find(|node| node.name == name).expect("every topic has a publisher")
    }

    pub fn inputs(&self) -> &[Topic] {
        match &self.kind {
            Sensor(_) => &[],
            Transform(input) | Lane(input) | Command(input) => std::slice::from_ref(input),
            Fusion(inputs) => inputs,
            Cyclic(_, inputs) => inputs,
        }
    }

    /// How many messages each of its subscriptions keeps.
    pub fn depth(&self) -> usize {
        if matches!(self.kind, Command(_)) { 10 } else { 1 }
    }

    /// That of its timer, or of its slowest input.
    pub fn period(&self) -> Duration {
        match self.kind {
            Sensor(period) | Cyclic(period, _) => period,
            _ => self
                .inputs()
                .iter()
                .map(|input| Self::named(input).period())
                .max()
                .unwrap_or_default(),
        }
    }

    pub fn has_timer(&self) -> bool {
        matches!(self.kind, Sensor(_) | Cyclic(..))
    }

    pub fn works(&self) -> bool {
        !matches!(self.kind, Sensor(_) | Command(_))
    }

    const fn offset(self, offset: Duration) -> Self {
        Self { offset, ..self }
    }
}

/// The units of work that the system asks for in a second.
pub fn units_per_second() -> f64 {
    GRAPH.iter().filter(|node| node.works()).map(|node| node.period().as_secs_f64().recip()).sum()
}

const fn node(name: Topic, rank: Rank, kind: Kind) -> Node {
    Node { name, rank, kind, offset: Duration::ZERO }
}

pub const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}
