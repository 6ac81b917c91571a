//! Starting a node, on redag or on plain r2r.

use super::WORKERS;
use super::case::Contender;
use crate::executors::Mode;
use anyhow::{Result, ensure};
use redag_ros::{Node, Ros, r2r};
use std::time::{Duration, Instant};

/// As in r2r's examples.
pub const SPIN_TIMEOUT: Duration = Duration::from_millis(100);

const DISCOVERY_LIMIT: Duration = Duration::from_secs(15);

pub fn runtime(contender: Contender) -> redag::Builder {
    let is_realtime = contender == Contender::RedagRealtime;
    let mode = if is_realtime { Mode::Realtime } else { Mode::AwaitPoints };
    redag::Runtime::builder().workers(WORKERS).preemption(mode.into())
}

pub fn on_redag(contender: Contender) -> Result<(Ros, Node)> {
    Ok(redag_ros::start("contender", runtime(contender))?)
}

pub fn plain(name: &str) -> Result<r2r::Node> {
    Ok(r2r::Node::create(r2r::Context::create()?, name, "")?)
}

pub fn wait_for_subscriber(subscribers: impl Fn() -> usize) -> Result<()> {
    let start = Instant::now();
    while subscribers() == 0 {
        ensure!(start.elapsed() < DISCOVERY_LIMIT, "no subscriber came in {DISCOVERY_LIMIT:?}");
        std::thread::sleep(Duration::from_millis(5));
    }
    Ok(())
}

/// An item that the last spin has left in `stream`.
pub fn take<T>(stream: &mut (impl futures::Stream<Item = T> + Unpin)) -> Option<T> {
    futures::FutureExt::now_or_never(futures::StreamExt::next(stream))?
}
