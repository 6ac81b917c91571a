//! What a test has its low side and its high thread do, and what must go on meanwhile.

use redag::{Handle, Priority};
use std::future::pending;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::Duration;

pub const PERIOD: Duration = Duration::from_millis(1);
pub const FAST: Priority = Priority::from_period(PERIOD);
const BETWEEN: Priority = Priority::from_period(Duration::from_millis(100));
pub const SLOW: Priority = Priority::from_period(Duration::from_secs(1));

/// With a level for each lane, none moves while the test runs.
pub fn occupy_lanes(runtime: &Handle) {
    for level in [SLOW, BETWEEN, FAST] {
        runtime.spawn_with_priority(level, pending::<()>());
    }
}

pub type Step = Box<dyn FnMut() + Send>;

pub struct Scenario {
    /// Called without rest.
    pub low: Step,
    /// Called once a period.
    pub high: Step,
    /// Work of the top lane, by name.
    pub watched: Vec<(&'static str, Counter)>,
}

impl Scenario {
    pub fn new(low: impl FnMut() + Send + 'static, high: impl FnMut() + Send + 'static) -> Self {
        Self { low: Box::new(low), high: Box::new(high), watched: Vec::new() }
    }

    pub fn on_both_sides(step: impl FnMut() + Clone + Send + 'static) -> Self {
        Self::new(step.clone(), step)
    }

    pub fn watch(mut self, name: &'static str, counter: &Counter) -> Self {
        self.watched.push((name, counter.clone()));
        self
    }
}

#[derive(Clone, Default)]
pub struct Counter(Arc<AtomicU64>);

impl Counter {
    pub fn add_one(&self) {
        self.0.fetch_add(1, SeqCst);
    }

    pub fn get(&self) -> u64 {
        self.0.load(SeqCst)
    }
}
