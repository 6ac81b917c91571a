//! The system on redag: a DAG for each node, and a keep-last channel for each subscription.

use super::callback::Callback;
use super::graph::{GRAPH, Kind, Rank, Topic, ms};
use super::message::Message;
use super::system::System;
use futures::StreamExt;
use redag::sync::{KeepLastSender, Mutex, join};
use redag::{DagError, DagHandle, Handle, Port, Priority, checkpoint};
use std::collections::HashMap;
use std::sync::Arc;

pub fn spawn(system: &Arc<System>, runtime: &Handle) -> Result<Vec<DagHandle>, DagError> {
    let mut topics: HashMap<Topic, Vec<KeepLastSender<Arc<Message>>>> = HashMap::new();
    // Either lane holds it at the hot path's priority, so nothing lower can delay the other.
    let detector = Arc::new(Mutex::new(priority(Rank::HotPath), ()));

    // From the vehicle back to the sensors, so that each node's readers have subscribed.
    let dags = GRAPH.iter().rev().map(|node| {
        let readers = topics.remove(node.name).unwrap_or_default();
        let mut subscribe = |topic| {
            let (sender, messages) = runtime.keep_last(node.depth());
            topics.entry(topic).or_default().push(sender);
            messages
        };

        let mut dag = runtime.dag(node.name).period(node.period()).priority(priority(node.rank));
        if node.has_timer() {
            dag = dag.start_at(system.start).offset(system.offset(node));
        }

        let inputs = match node.kind {
            Kind::Sensor(_) => dag.source("timer", async |_job| Vec::new()),
            Kind::Transform(topic) | Kind::Lane(topic) | Kind::Command(topic) => {
                dag.trigger("message", subscribe(topic).map(|message| vec![message]))
            }
            Kind::Fusion(topics) => {
                dag.trigger("pair", join::all(Vec::from(topics.map(subscribe))))
            }
            Kind::Cyclic(_, topics) => {
                let slots: Vec<_> = topics.iter().copied().map(subscribe).collect();
                Port::clone(&dag.source_with("timer", slots, async |slots, _job| {
                    slots.iter_mut().filter_map(|slot| slot.try_recv().ok()).collect()
                }))
            }
        };

        let (callback, detector) = (Callback::new(system, node), detector.clone());
        dag.try_stage_with("callback", callback, &inputs, async move |callback, inputs| {
            let work = callback.run(&inputs, checkpoint);
            let output = match node.kind {
                Kind::Lane(_) => detector.lock(async |()| work.await).await?,
                _ => work.await,
            };
            if let Some(message) = output {
                // A send fails only at shutdown.
                readers.iter().for_each(|reader| _ = reader.push(message.clone()));
            }
            Ok(())
        });
        dag
    });
    runtime.spawn_together(dags)
}

/// By rate alone, the 25 ms settings and the 60 ms visualizer would go before the lidars.
fn priority(rank: Rank) -> Priority {
    match rank {
        Rank::Planner => Priority::from_period(ms(1)),
        Rank::HotPath => Priority::from_period(ms(2)),
        Rank::Settings => Priority::from_period(ms(3)),
        Rank::Rest => Priority::PLAIN,
    }
}
