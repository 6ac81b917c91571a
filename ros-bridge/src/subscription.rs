//! Subscriptions, which feed redag's own channels.

use crate::reader::{Flow, Pump, Turn, take};
use crate::{Error, Message, Node, Result};
use futures::Stream;
use r2r::qos::{DurabilityPolicy, HistoryPolicy};
use r2r::{NativeMsg, QosProfile, rosgraph_msgs};
use redag::sync::{KeepLastSender, Latest, LatestSender, LosslessSender, Receiver, with_arrival};
use redag::time::ExternalClock;
use redag::{DagBuilder, Port, Priority};
use std::collections::VecDeque;
use std::time::Duration;

/// How many messages the middleware holds beyond the depth. It does not say what it drops, so this
/// lets a burst reach the bridge, which does.
const SLACK: usize = 64;

const DEEPEST: usize = 1 << 20;

/// Where a subscription's messages go.
pub(crate) trait Destination<T>: Send + 'static {
    fn deliver(&self, message: T);
    fn is_closed(&self) -> bool;
    fn note_dropped(&self, _count: u64) {}
}

impl Node {
    /// Subscribes to `topic`. The receiver has `recv().await`, is a `Stream`, and counts its drops.
    /// Dropping it unsubscribes.
    ///
    /// Messages are taken and decoded at `priority`, which should be that of the task that reads
    /// them. With keep-last QoS it holds the newest `depth`. With keep-all it holds every message,
    /// without bound.
    ///
    /// # Errors
    ///
    /// If ROS refuses the name or the QoS, or has shut down.
    pub fn subscribe<T: Message>(
        &self,
        topic: &str,
        qos: QosProfile,
        priority: Priority,
    ) -> Result<Receiver<T>> {
        match depth_of(topic, &qos)? {
            Some(depth) => {
                let (sender, receiver) = self.keep_last(depth);
                self.subscribe_to(topic, qos, priority, sender).map(|()| receiver)
            }
            None => {
                let (sender, receiver) = self.lossless(SLACK);
                self.subscribe_to(topic, qos, priority, sender).map(|()| receiver)
            }
        }
    }

    /// Subscribes to `topic` for its newest message alone, which stages sample with its age. Dropping
    /// the last clone unsubscribes.
    ///
    /// # Errors
    ///
    /// As for [`subscribe`](Self::subscribe).
    pub fn subscribe_latest<T: Message>(
        &self,
        topic: &str,
        qos: QosProfile,
        priority: Priority,
    ) -> Result<Latest<T>> {
        let (sender, latest) = self.latest();
        self.subscribe_to(topic, qos.keep_last(1), priority, sender).map(|()| latest)
    }

    /// Has each message on `topic` release `dag`, whose period and priority must be set by now. This
    /// is [`subscribe`](Self::subscribe) at the DAG's priority, and [`DagBuilder::trigger`].
    ///
    /// # Errors
    ///
    /// As for `subscribe`, or if the DAG has no period.
    pub fn trigger<T: Message>(
        &self,
        dag: &mut DagBuilder,
        topic: &str,
        qos: QosProfile,
    ) -> Result<Port<T>> {
        let reason = "its DAG has no period; give `period` the least gap between two messages";
        let priority = dag.get_priority().ok_or_else(|| Error::create(WHAT, topic, reason))?;
        Ok(dag.trigger(topic, self.subscribe(topic, qos, priority)?))
    }

    pub(crate) fn subscribe_to<T: Message>(
        &self,
        topic: &str,
        mut qos: QosProfile,
        priority: Priority,
        destination: impl Destination<T>,
    ) -> Result<()> {
        let (depth, topic) = (depth_of(topic, &qos)?, topic.to_owned());
        // With slack, a late joiner would be sent more of the history than it has asked for.
        let slack = if qos.durability == DurabilityPolicy::TransientLocal { 0 } else { SLACK };
        if let Some(depth) = depth {
            qos = qos.keep_last(depth + slack);
        }
        self.reader(priority)?.call(move |station| {
            let stream = station.node.subscribe_native::<T>(&topic, qos);
            let stream = stream.map_err(|cause| Error::refused(WHAT, &topic, cause))?;
            station.pumps.push(pump(stream, depth, destination));
            Ok(())
        })
    }
}

const WHAT: &str = "the subscription to";

/// `None` for keep-all.
pub(crate) fn depth_of(topic: &str, qos: &QosProfile) -> Result<Option<usize>> {
    match (&qos.history, qos.depth) {
        (HistoryPolicy::KeepAll, _) => Ok(None),
        (_, ..=DEEPEST) => Ok(Some(qos.depth.max(1))),
        _ => {
            Err(Error::create("the queue for", topic, format_args!("its depth is over {DEEPEST}")))
        }
    }
}

/// While the middleware has a backlog, this gets to its end first, and decodes only what is kept.
fn pump<T: Message>(
    mut stream: impl Stream<Item = NativeMsg<T>> + Unpin + 'static,
    depth: Option<usize>,
    destination: impl Destination<T>,
) -> Pump {
    let (mut held, mut passed_over) = (VecDeque::new(), 0);
    Box::new(move |_, Turn { taken_at, is_catching_up }| {
        let Some(native) = take(&mut stream) else {
            deliver(&mut held, &mut passed_over, &destination);
            return (!destination.is_closed()).then_some(Flow::Idle);
        };
        held.push_back((taken_at, native));
        if depth.is_some_and(|depth| held.len() > depth) {
            held.pop_front();
            passed_over += 1;
        }
        if !is_catching_up || depth.is_none() || held.len() + passed_over >= SLACK {
            deliver(&mut held, &mut passed_over, &destination);
        }
        (!destination.is_closed()).then_some(Flow::Busy)
    })
}

fn deliver<T: Message>(
    held: &mut VecDeque<(std::time::Instant, NativeMsg<T>)>,
    passed_over: &mut usize,
    destination: &impl Destination<T>,
) {
    if *passed_over > 0 {
        destination.note_dropped(std::mem::take(passed_over) as u64);
    }
    while let Some((taken_at, native)) = held.pop_front() {
        with_arrival(taken_at, || destination.deliver(T::from_native(&native)));
    }
}

impl<T: Message> Destination<T> for KeepLastSender<T> {
    fn deliver(&self, message: T) {
        let _the_pump_then_ends = self.push(message);
    }

    fn is_closed(&self) -> bool {
        self.is_closed()
    }

    fn note_dropped(&self, count: u64) {
        self.note_dropped(count);
    }
}

impl<T: Message> Destination<T> for LosslessSender<T> {
    fn deliver(&self, message: T) {
        let _the_pump_then_ends = self.force_send(message);
    }

    fn is_closed(&self) -> bool {
        self.is_closed()
    }
}

impl<T: Message> Destination<T> for LatestSender<T> {
    fn deliver(&self, message: T) {
        self.set(message);
    }

    fn is_closed(&self) -> bool {
        self.is_closed()
    }

    fn note_dropped(&self, count: u64) {
        self.note_dropped(count);
    }
}

impl Destination<rosgraph_msgs::msg::Clock> for ExternalClock {
    fn deliver(&self, rosgraph_msgs::msg::Clock { clock }: rosgraph_msgs::msg::Clock) {
        self.set(Duration::new(clock.sec.try_into().unwrap_or(0), clock.nanosec));
    }

    fn is_closed(&self) -> bool {
        false
    }
}
