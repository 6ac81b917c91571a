//! Subscriptions, which feed redag's own channels.

use crate::mismatch::Lookout;
use crate::reader::{Flow, Turn, take};
use crate::readers::Kind;
use crate::{Error, Message, Node, Result};
use r2r::qos::{DurabilityPolicy, HistoryPolicy};
use r2r::{NativeMsg, QosProfile, rosgraph_msgs};
use redag::sync::{KeepLastSender, Latest, LatestSender, LosslessSender, Receiver, with_arrival};
use redag::time::ExternalClock;
use redag::{DagBuilder, Port, Priority};
use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// How many messages the middleware holds beyond the depth. It does not say what it drops, so this
/// lets a burst reach the bridge, which does.
const SLACK: usize = 64;

/// While there is a backlog, taking gets this many times as long as decoding, so that messages which
/// would only be dropped are not decoded.
const TAKING_FOR_EACH_DECODE: u32 = 4;

const DEEPEST: usize = 1 << 20;

/// Where a subscription's messages go.
pub(crate) trait Destination<T>: Send + 'static {
    /// Whether counting every drop is worth a [`SLACK`], behind which a newer message can wait.
    const COUNTS_DROPS: bool = true;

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
    /// ```no_run
    /// # let (ros, node) = redag_ros::start("guard", redag::Runtime::builder())?;
    /// use redag::Priority;
    /// use redag_ros::r2r::{QosProfile, std_msgs::msg::Empty};
    ///
    /// let mut presses = node.subscribe::<Empty>("stop", QosProfile::default(), Priority::HIGHEST)?;
    /// node.spawn_with_priority(Priority::HIGHEST, async move {
    ///     while presses.recv().await.is_some() {
    ///         redag::Handle::current().running_dags().iter().for_each(|dag| dag.abort());
    ///     }
    /// });
    /// # Ok::<(), redag_ros::Error>(())
    /// ```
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
        let priority =
            dag.effective_priority().ok_or_else(|| Error::create(WHAT, topic, reason))?;
        Ok(dag.trigger(topic, self.subscribe(topic, qos, priority)?))
    }

    pub(crate) fn subscribe_to<T: Message, D: Destination<T>>(
        &self,
        topic: &str,
        mut qos: QosProfile,
        priority: Priority,
        destination: D,
    ) -> Result<()> {
        let (depth, topic) = (depth_of(topic, &qos)?, topic.to_owned());
        // With slack, a late joiner would be sent more of the history than it has asked for.
        let has_slack = D::COUNTS_DROPS && qos.durability != DurabilityPolicy::TransientLocal;
        let slack = if has_slack { SLACK } else { 0 };
        if let Some(depth) = depth {
            qos = qos.keep_last(depth + slack);
        }
        let mut lookout = Some(Lookout::new(self.name(), &topic, qos.clone()));
        self.reader(Kind::Topics, priority)?.call(move |station| {
            let stream = station.node.subscribe_native::<T>(&topic, qos);
            let mut stream = stream.map_err(|cause| Error::refused(WHAT, &topic, cause))?;
            let (held, decodes_at) = (VecDeque::new(), Instant::now());
            let mut intake = Intake { destination, depth, held, passed_over: 0, decodes_at };
            station.pumps.push(Box::new(move |node, turn| {
                let flow = intake.pump(take(&mut stream), turn);
                lookout.take_if(|_| flow == Flow::Busy);
                lookout.iter_mut().for_each(|lookout| lookout.look(node));
                (!intake.destination.is_closed()).then_some(flow)
            }));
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

/// Messages that have been taken and not decoded.
struct Intake<T: Message, D> {
    destination: D,
    depth: Option<usize>,
    held: VecDeque<(Instant, NativeMsg<T>)>,
    passed_over: usize,
    /// Until then, getting to the end of the middleware's backlog comes before decoding.
    decodes_at: Instant,
}

impl<T: Message, D: Destination<T>> Intake<T, D> {
    fn pump(
        &mut self,
        taken: Option<NativeMsg<T>>,
        Turn { taken_at, is_catching_up }: Turn,
    ) -> Flow {
        let flow = if taken.is_some() { Flow::Busy } else { Flow::Idle };
        self.held.extend(taken.map(|native| (taken_at, native)));
        if self.depth.is_some_and(|depth| self.held.len() > depth) {
            self.held.pop_front();
            self.passed_over += 1;
        }
        let is_behind = is_catching_up && flow == Flow::Busy && self.depth.is_some();
        let is_too_soon = is_behind && Instant::now() < self.decodes_at;
        if !self.held.is_empty() && !is_too_soon {
            self.deliver();
        }
        flow
    }

    fn deliver(&mut self) {
        let start = Instant::now();
        if self.passed_over > 0 {
            self.destination.note_dropped(std::mem::take(&mut self.passed_over) as u64);
        }
        while let Some((taken_at, native)) = self.held.pop_front() {
            with_arrival(taken_at, || self.destination.deliver(T::from_native(&native)));
        }
        self.decodes_at = Instant::now() + TAKING_FOR_EACH_DECODE * start.elapsed();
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
    const COUNTS_DROPS: bool = false;

    fn deliver(&self, message: T) {
        self.set(message);
    }

    fn is_closed(&self) -> bool {
        self.is_closed()
    }
}

impl Destination<rosgraph_msgs::msg::Clock> for ExternalClock {
    const COUNTS_DROPS: bool = false;

    fn deliver(&self, rosgraph_msgs::msg::Clock { clock }: rosgraph_msgs::msg::Clock) {
        self.set(Duration::new(clock.sec.try_into().unwrap_or(0), clock.nanosec));
    }

    fn is_closed(&self) -> bool {
        false
    }
}
