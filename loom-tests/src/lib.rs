//! What the models in `tests/` share. They drive redag's public interface, on its own source built
//! with `--cfg loom`. Without that flag this crate is empty.

#![cfg(loom)]

mod checker;
mod probes;

pub use checker::{Model, Rig};
pub use probes::{Gate, Log, Signal, Tracker};

use redag::{DagHandle, DagStats, Priority};
use std::time::Duration;

pub const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

pub const fn rate(period_ms: u64) -> Priority {
    Priority::from_period(ms(period_ms))
}

/// The statistics of `dag`, which must count each release once.
pub fn balanced(dag: &DagHandle) -> DagStats {
    let stats = dag.stats();
    let DagStats { released, completed, skipped, failed, cancelled, in_flight, .. } = stats;
    assert_eq!(released, completed + skipped + failed + cancelled + in_flight, "{stats:?}");
    stats
}
