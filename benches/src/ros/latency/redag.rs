//! redag: a DAG for each topic.

use super::{Heard, Inbox, observe};
use crate::executors::Scenario as _;
use crate::ros::case::Scenario;
use crate::ros::source::{CLOUDS, TICKS, Topic};
use crate::ros::{Run, child, nodes};
use anyhow::Result;
use redag_ros::{Message, Node};
use std::sync::Arc;

pub fn listen(run: Run, inbox: &Arc<Inbox>) -> Result<Heard> {
    let (_ros, node) = nodes::on_redag(run.case.contender)?;
    subscribe(&node, TICKS, inbox.clone(), Inbox::tick)?;
    if run.case.scenario == Scenario::Clouds {
        subscribe(&node, CLOUDS, inbox.clone(), Inbox::cloud)?;
    }
    observe(run, child::ready()?, inbox, |load| Ok(load.spawn_on_redag(&node).map(drop)?))
}

fn subscribe<T: Message>(
    node: &Node,
    Topic { name, period, qos }: Topic,
    inbox: Arc<Inbox>,
    handle: fn(&Inbox, &T),
) -> Result<()> {
    // Like the peers, it then handles a burst whole, and not only its newest message.
    let mut dag = node.dag(name).period(period).backlog(qos.depth);
    let message = node.trigger::<T>(&mut dag, name, qos)?;
    dag.stage("handle", &message, async move |message| handle(&inbox, &message));
    Ok(dag.spawn().map(drop)?)
}
