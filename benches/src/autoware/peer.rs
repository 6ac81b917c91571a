//! The system as the peers run it: a long-lived task for each node, and a broadcast channel for
//! each topic. tokio's channels and mutex work on any executor, and on a thread they park it.

use super::callback::Callback;
use super::graph::{GRAPH, Kind, Node, Rank};
use super::message::Message;
use super::system::System;
use crate::executors::{Peer, Task, Timer};
use crate::recorder::nth_release;
use std::collections::HashMap;
use std::sync::Arc;
use tokio::sync::Mutex;
use tokio::sync::broadcast::error::{RecvError, TryRecvError};
use tokio::sync::broadcast::{Receiver, Sender};

struct PeerNode {
    system: Arc<System>,
    node: &'static Node,
    yields: bool,
    inputs: Vec<Receiver<Arc<Message>>>,
    output: Sender<Arc<Message>>,
    detector: Arc<Mutex<()>>,
}

pub fn tasks<P: Peer>(system: &Arc<System>, yields: bool) -> Vec<Task> {
    let topic = |node: &Node| {
        let readers = GRAPH.iter().filter(|reader| reader.inputs().contains(&node.name));
        (node.name, Sender::new(readers.map(Node::depth).max().unwrap_or(1)))
    };
    let topics: HashMap<_, _> = GRAPH.iter().map(topic).collect();
    let detector = Arc::new(Mutex::new(()));
    let task = |node: &'static Node| {
        let inputs = node.inputs().iter().map(|input| topics[input].subscribe()).collect();
        let (system, output, detector) =
            (system.clone(), topics[node.name].clone(), detector.clone());
        Task {
            rank: (node.rank != Rank::Rest).then_some(node.rank as u32),
            future: Box::pin(
                PeerNode { system, node, yields, inputs, output, detector }.run::<P>(),
            ),
        }
    };
    GRAPH.iter().map(task).collect()
}

impl PeerNode {
    /// Ends with the window if it has a timer, and otherwise when one of its inputs has ended.
    async fn run<P: Peer>(mut self) -> Option<()> {
        let mut callback = Callback::new(&self.system, self.node);
        if !self.node.has_timer() {
            loop {
                let messages = self.receive_all().await?;
                self.fire::<P>(&mut callback, &messages).await;
            }
        }
        let (first, period) =
            (self.system.start + self.system.offset(self.node), self.node.period());
        let (mut timer, mut next) = (P::Timer::new(), 0);
        while !self.system.is_over() {
            timer.sleep_until(first + nth_release(period, next), || self.system.is_over()).await;
            // After an overrun it fires once and keeps its phase, as redag's and ROS's timers do.
            next = 1 + next.max((first.elapsed().as_nanos() / period.as_nanos()) as u64);
            let messages: Vec<_> = self.inputs.iter_mut().filter_map(try_receive).collect();
            self.fire::<P>(&mut callback, &messages).await;
        }
        None
    }

    async fn receive_all(&mut self) -> Option<Vec<Arc<Message>>> {
        let mut messages = Vec::new();
        for input in &mut self.inputs {
            messages.push(receive(input).await?);
        }
        // A fusion's first slot may have been overwritten while it waited for the second.
        if let Kind::Fusion(_) = self.node.kind
            && let Some(newer) = try_receive(&mut self.inputs[0])
        {
            messages[0] = newer;
        }
        Some(messages)
    }

    async fn fire<P: Peer>(&self, callback: &mut Callback, messages: &[Arc<Message>]) {
        let _lane = match self.node.kind {
            Kind::Lane(_) => Some(self.detector.lock().await),
            _ => None,
        };
        let output = match self.yields {
            true => callback.run(messages, P::yield_now).await,
            false => callback.run(messages, || std::future::ready(())).await,
        };
        let _its_readers_may_have_ended = output.map(|message| self.output.send(message));
    }
}

async fn receive(input: &mut Receiver<Arc<Message>>) -> Option<Arc<Message>> {
    loop {
        match input.recv().await {
            Err(RecvError::Lagged(_)) => {}
            received => return received.ok(),
        }
    }
}

fn try_receive(input: &mut Receiver<Arc<Message>>) -> Option<Arc<Message>> {
    loop {
        match input.try_recv() {
            Err(TryRecvError::Lagged(_)) => {}
            received => return received.ok(),
        }
    }
}
