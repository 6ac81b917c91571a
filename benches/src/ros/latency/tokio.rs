//! r2r with tokio, as in r2r's examples: a blocking thread spins, and each topic has a task.

use super::{Heard, Inbox, observe};
use crate::executors::Scenario as _;
use crate::executors::tokio::{Tokio, Wheel};
use crate::ros::case::Scenario;
use crate::ros::schedule::now;
use crate::ros::source::{CLOUDS, TICKS, Topic};
use crate::ros::{Run, WORKERS, child, nodes};
use anyhow::Result;
use futures::StreamExt;
use redag_ros::{Message, r2r};
use std::sync::Arc;

pub fn listen(run: Run, inbox: &Arc<Inbox>) -> Result<Heard> {
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    let runtime = builder.worker_threads(WORKERS).enable_all().build()?;
    let (_entered, mut node) = (runtime.enter(), nodes::plain("contender")?);
    subscribe(&mut node, TICKS, inbox.clone(), Inbox::tick)?;
    if run.case.scenario == Scenario::Clouds {
        subscribe(&mut node, CLOUDS, inbox.clone(), Inbox::cloud)?;
    }
    let schedule = child::ready()?;
    runtime.spawn_blocking(move || {
        while now() < schedule.cut_off {
            node.spin_once(nodes::SPIN_TIMEOUT);
        }
    });
    observe(run, schedule, inbox, |load| {
        for task in load.peer_tasks::<Tokio<Wheel>>(run.yields) {
            runtime.spawn(task.future);
        }
        Ok(())
    })
}

fn subscribe<T: Message>(
    node: &mut r2r::Node,
    topic: Topic,
    inbox: Arc<Inbox>,
    handle: fn(&Inbox, &T),
) -> Result<()> {
    let mut messages = node.subscribe::<T>(topic.name, topic.qos)?;
    tokio::spawn(async move {
        while let Some(message) = messages.next().await {
            handle(&inbox, &message);
        }
    });
    Ok(())
}
