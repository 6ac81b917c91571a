//! A 500 Hz loop that publishes to a reliable subscriber, which is frozen for the window's second half.

use super::case::Contender;
use super::child::{self, Role};
use super::schedule::{instant, now, sleep_until};
use super::{Run, nodes};
use crate::recorder::{DagResult, Recorder};
use crate::workload::Dag;
use anyhow::Result;
use redag::Priority;
use redag_ros::Node;
use redag_ros::r2r::QosProfile;
use redag_ros::r2r::std_msgs::msg::UInt64;
use rustix::process::Signal;
use serde::{Deserialize, Serialize};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

const TOPIC: &str = "commands";
const PERIOD: Duration = Duration::from_millis(2);

/// Only a keep-all writer waits for its subscribers.
const QOS: QosProfile = QosProfile::default().keep_all();
const QUEUED_QOS: QosProfile = QosProfile::default().keep_last(100);

/// Fast DDS blocks once 5,000 messages are unacknowledged, which then takes a second.
const MESSAGES_PER_JOB: u64 = 10;

#[derive(Serialize, Deserialize)]
pub struct Frozen {
    pub before: DagResult,
    pub during: DagResult,
    /// Messages, the warm-up's too.
    pub offered: u64,
    /// Pushed out of the queue, or refused by the middleware after it had blocked.
    pub dropped: u64,
    pub received: u64,
}

pub fn measure(run: Run) -> Result<Frozen> {
    let ([contender, subscriber], schedule) = child::start(run, [Role::Contender, Role::Partner])?;
    sleep_until(schedule.start + run.window / 2);
    subscriber.signal(Signal::STOP)?;
    sleep_until(schedule.end);
    subscriber.signal(Signal::CONT)?;
    Ok(Frozen { received: subscriber.finish()?, ..contender.finish()? })
}

/// Gives the number of messages that it received.
pub fn subscribe() -> Result<u64> {
    let mut node = nodes::plain("subscriber")?;
    let mut messages = node.subscribe::<UInt64>(TOPIC, QOS)?;
    let (schedule, mut received) = (child::ready()?, 0);
    loop {
        node.spin_once(nodes::SPIN_TIMEOUT);
        match nodes::take(&mut messages) {
            Some(_) => received += 1,
            None if now() >= schedule.cut_off => return Ok(received),
            None => {}
        }
    }
}

pub fn publish(run: Run) -> Result<Frozen> {
    let (ros, node) = nodes::on_redag(run.case.contender)?;
    // r2r logs every publish that times out, and the report counts them.
    log::set_max_level(log::LevelFilter::Off);
    let outlet = Arc::new(Outlet::new(&node, run.case.contender)?);
    let schedule = child::ready()?;
    let jobs_in = |span: Duration| span.as_nanos().div_ceil(PERIOD.as_nanos()) as u64;
    let room = jobs_in(schedule.cut_off - schedule.warm_up) as usize;
    let ends = Arc::new(Mutex::new(Vec::with_capacity(room)));

    let mut dag = node.dag(TOPIC).period(PERIOD).start_at(instant(schedule.warm_up));
    dag.source_with("publish", (outlet.clone(), ends.clone()), async move |(outlet, ends), job| {
        if job.index() < jobs_in(schedule.end - schedule.warm_up) {
            (0..MESSAGES_PER_JOB).for_each(|_| outlet.send(UInt64 { data: job.index() }));
        }
        ends.lock().unwrap().push((job.index(), now()));
    });
    let dag = dag.spawn()?;
    sleep_until(schedule.cut_off);
    dag.stop();
    // A job that is blocked may outlast the bridge's limit for a shutdown.
    ros.block_on(dag.join())?;
    drop(ros);

    let ends = ends.lock().unwrap();
    let half = |name, from: Duration| {
        let first = jobs_in(from - schedule.warm_up);
        let origin = schedule.warm_up + PERIOD * first as u32;
        let (period, deadline, cut_off) = (PERIOD, PERIOD, schedule.cut_off - origin);
        let dag = Dag {
            name: TOPIC.into(),
            period,
            deadline,
            other_deadlines: vec![],
            max_active: None,
            stages: vec![],
        };
        let mut recorder = Recorder::new(&dag, run.window / 2, cut_off);
        for &(index, end) in ends.iter().filter(|&&(index, _)| index >= first) {
            recorder.finish(index - first, end.saturating_sub(origin));
        }
        recorder.result(name, cut_off)
    };
    Ok(Frozen {
        before: half("before", schedule.start),
        during: half("during", schedule.start + run.window / 2),
        offered: outlet.offered.load(Relaxed),
        dropped: outlet.dropped(),
        received: 0,
    })
}

/// Either kind of publisher, with its counts.
struct Outlet {
    publisher: Publisher,
    offered: AtomicU64,
    refused: AtomicU64,
}

enum Publisher {
    Inline(redag_ros::Publisher<UInt64>),
    Queued(redag_ros::QueuedPublisher<UInt64>),
}

impl Outlet {
    fn new(node: &Node, contender: Contender) -> Result<Self> {
        let publisher = match contender {
            Contender::RedagInline => Publisher::Inline(node.publisher(TOPIC, QOS)?),
            _ => Publisher::Queued(node.queued_publisher(
                TOPIC,
                QUEUED_QOS,
                Priority::from_period(PERIOD),
            )?),
        };
        nodes::wait_for_subscriber(|| match &publisher {
            Publisher::Inline(publisher) => publisher.subscriber_count(),
            Publisher::Queued(publisher) => publisher.subscriber_count(),
        })?;
        Ok(Self { publisher, offered: 0.into(), refused: 0.into() })
    }

    fn send(&self, message: UInt64) {
        let sent = match &self.publisher {
            Publisher::Inline(publisher) => publisher.publish(&message),
            Publisher::Queued(publisher) => publisher.publish(message),
        };
        self.offered.fetch_add(1, Relaxed);
        self.refused.fetch_add(sent.is_err().into(), Relaxed);
    }

    fn dropped(&self) -> u64 {
        match &self.publisher {
            Publisher::Inline(_) => self.refused.load(Relaxed),
            Publisher::Queued(publisher) => self.refused.load(Relaxed) + publisher.dropped(),
        }
    }
}
