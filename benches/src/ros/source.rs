//! The r2r process that publishes to a contender, and is the same for all of them.

use super::case::{Case, Contender, Scenario};
use super::schedule::{now, sleep_until};
use super::{child, nodes};
use crate::executors::FIFO_PRIORITIES;
use crate::recorder::nth_release;
use crate::spread::Spread;
use anyhow::Result;
use redag_ros::r2r::sensor_msgs::msg::PointCloud2;
use redag_ros::r2r::std_msgs::msg::UInt64;
use redag_ros::r2r::{self, NativeMsg, Publisher, QosProfile, WrappedTypesupport};
use serde::{Deserialize, Serialize};
use std::time::Duration;

pub struct Topic {
    pub name: &'static str,
    pub period: Duration,
    pub qos: QosProfile,
}

/// Each holds the time at which it was published, in nanoseconds.
pub const TICKS: Topic =
    Topic { name: "ticks", period: Duration::from_millis(1), qos: QosProfile::default() };

pub const CLOUDS: Topic =
    Topic { name: "clouds", period: Duration::from_millis(50), qos: QosProfile::default() };
pub const CLOUD_BYTES: usize = 4_000_000;

pub const FLOOD: Topic =
    Topic { name: "flood", period: Duration::from_micros(100), qos: QosProfile::default() };
const FLOOD_BYTES: usize = 4096;

/// The flood goes on after the window, for as long as the contender may take to exit.
const FLOOD_AFTERMATH: Duration = Duration::from_secs(1);

/// When each message of the window was published.
#[derive(Serialize, Deserialize)]
pub struct Sent {
    pub ticks: Vec<Duration>,
    pub clouds: Vec<Duration>,
    /// How long after they were due the ticks were stamped.
    pub late_p99_us: f64,
}

pub fn ticks(case: Case) -> Result<Sent> {
    if case.contender == Contender::RedagRealtime {
        // Below the load, it would publish only when a CPU is free.
        crate::os::set_fifo((*FIFO_PRIORITIES.end()).into())?;
    }
    let with_clouds = case.scenario == Scenario::Clouds;
    let mut node = nodes::plain("source")?;
    let ticks = connect(&mut node, TICKS)?;
    let clouds = with_clouds.then(|| connect::<PointCloud2>(&mut node, CLOUDS)).transpose()?;
    let schedule = child::ready()?;
    let (from, until) = (schedule.warm_up, schedule.end);
    let send_clouds = move |clouds: Publisher<_>| {
        // Converted once, so that the source takes as little of the CPUs as it can.
        let mut cloud = NativeMsg::from(&cloud(CLOUD_BYTES));
        repeat(CLOUDS.period, from, until, |stamp| {
            cloud.header.stamp.sec = stamp.as_secs() as i32;
            cloud.header.stamp.nanosec = stamp.subsec_nanos();
            clouds.publish_native(&mut cloud)
        })
    };
    let clouds = std::thread::Builder::new().spawn(move || clouds.map(send_clouds))?;
    let send_tick = |stamp: Duration| ticks.publish(&UInt64 { data: stamp.as_nanos() as u64 });
    let ticks = repeat(TICKS.period, from, until, send_tick);
    let clouds = clouds.join().expect("publishing does not panic").transpose()?;
    // A subscriber discards what it has not taken once the publisher goes.
    child::wait_for_dismissal()?;
    let measured = |mut stamps: Vec<_>| {
        stamps.retain(|&stamp| stamp >= schedule.start);
        stamps
    };
    let ticks = ticks?;
    let late = ticks.iter().zip(0..).map(|(&stamp, n)| stamp - from - nth_release(TICKS.period, n));
    let late_p99_us = Spread::of(&late.collect::<Vec<_>>(), 1e-3).map_or(0.0, |late| late.p99);
    Ok(Sent { ticks: measured(ticks), clouds: measured(clouds.unwrap_or_default()), late_p99_us })
}

/// Gives the number of messages that it sent in the window.
pub fn flood() -> Result<usize> {
    let mut node = nodes::plain("source")?;
    let (flood, mut message) = (connect(&mut node, FLOOD)?, NativeMsg::from(&cloud(FLOOD_BYTES)));
    let schedule = child::ready()?;
    let send = |_| flood.publish_native(&mut message);
    let stamps = repeat(FLOOD.period, schedule.warm_up, schedule.end + FLOOD_AFTERMATH, send)?;
    Ok(stamps.iter().filter(|&stamp| (schedule.start..schedule.end).contains(stamp)).count())
}

fn cloud(bytes: usize) -> PointCloud2 {
    PointCloud2 { data: vec![1; bytes], ..PointCloud2::default() }
}

fn connect<T: WrappedTypesupport + 'static>(
    node: &mut r2r::Node,
    topic: Topic,
) -> Result<Publisher<T>> {
    let publisher = node.create_publisher(topic.name, topic.qos)?;
    nodes::wait_for_subscriber(|| publisher.get_inter_process_subscription_count().unwrap_or(0))?;
    Ok(publisher)
}

/// Calls `send` with the time once in each period, and gives those times. After a delay it catches
/// up, since skipping would leave out the moments when the machine is busiest.
fn repeat(
    period: Duration,
    from: Duration,
    until: Duration,
    mut send: impl FnMut(Duration) -> r2r::Result<()>,
) -> Result<Vec<Duration>> {
    let (mut due, mut stamps) = (from, Vec::new());
    loop {
        sleep_until(due);
        let stamp = now();
        if stamp >= until {
            return Ok(stamps);
        }
        send(stamp)?;
        stamps.push(stamp);
        due += period;
    }
}
