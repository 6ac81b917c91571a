//! One run of the system: the clock, the work and the log that every executor is given alike.

use super::graph::Node;
use super::log::Log;
use super::unit::Unit;
use crate::executors::{Peer, Scenario, Task};
use crate::os::cores_used_between;
use redag::{DagError, DagHandle, Handle};
use serde::{Deserialize, Serialize};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

/// How long the messages that are under way have to arrive after the window.
pub const DRAIN: Duration = Duration::from_millis(300);

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Settings {
    pub workers: usize,
    pub unit: Unit,
    /// For how long the timers fire.
    pub window: Duration,
    pub offsets: bool,
}

pub struct System {
    pub settings: Settings,
    /// What the timers and the stamps count from.
    pub start: Instant,
    pub log: Log,
    /// The process's CPU time in the window, as a share of the workers' time.
    pub cpu_share: OnceLock<f64>,
    abandoned: AtomicBool,
}

impl System {
    pub fn new(settings: Settings, start: Instant) -> Arc<Self> {
        let (log, cpu_share, abandoned) = Default::default();
        Arc::new(Self { settings, start, log, cpu_share, abandoned })
    }

    pub fn offset(&self, node: &Node) -> Duration {
        if self.settings.offsets { node.offset } else { Duration::ZERO }
    }

    /// In virtual time, if it is simulated.
    pub fn elapsed(&self) -> Duration {
        redag::time::now().saturating_duration_since(self.start)
    }

    pub fn is_over(&self) -> bool {
        self.elapsed() >= self.settings.window || self.abandoned.load(Relaxed)
    }
}

impl Scenario for System {
    fn workers(&self) -> usize {
        self.settings.workers
    }

    fn spawn_on_redag(self: &Arc<Self>, runtime: &Handle) -> Result<Vec<DagHandle>, DagError> {
        super::redag::spawn(self, runtime)
    }

    fn peer_tasks<P: Peer>(self: &Arc<Self>, yields: bool) -> Vec<Task> {
        super::peer::tasks::<P>(self, yields)
    }

    fn wait(&self) {
        let cores = cores_used_between(self.start, self.start + self.settings.window);
        self.cpu_share.get_or_init(|| cores / self.settings.workers as f64);
        std::thread::sleep(DRAIN);
    }

    fn abandon(&self) {
        self.abandoned.store(true, Relaxed);
    }
}
