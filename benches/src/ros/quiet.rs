//! The CPU use of a node that has entities, and receives nothing.

use super::case::Contender;
use super::child::{self, Role};
use super::{Run, nodes};
use anyhow::Result;
use redag::Priority;
use redag_ros::r2r::QosProfile;
use redag_ros::r2r::std_msgs::msg::UInt64;
use redag_ros::r2r::std_srvs::srv::Trigger;
use serde::{Deserialize, Serialize};
use std::time::Duration;

#[derive(Serialize, Deserialize)]
pub struct Quiet {
    /// Of one core, with the middleware's threads.
    pub cpu_percent: f64,
}

pub fn measure(run: Run) -> Result<Quiet> {
    let ([contender], _) = child::start(run, [Role::Contender])?;
    contender.finish()
}

pub fn idle() -> Result<Quiet> {
    let (_ros, node) = nodes::on_redag(Contender::Redag)?;
    let periods = [1, 10, 100].map(Duration::from_millis);
    for (topic, period) in ["fast", "medium", "slow"].into_iter().zip(periods) {
        let mut dag = node.dag(topic).period(period);
        let message = node.trigger::<UInt64>(&mut dag, topic, QosProfile::default())?;
        dag.stage("ignore", &message, async |_| {});
        dag.spawn()?;
    }
    let priority = Priority::from_period(periods[1]);
    node.serve::<Trigger::Service>("ping", priority, async |_| Trigger::Response::default())?;
    let _client = node.client::<Trigger::Service>("ping", priority)?;
    Ok(Quiet { cpu_percent: child::ready()?.watch_cpu() })
}
