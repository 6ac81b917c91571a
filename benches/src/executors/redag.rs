//! A scenario on redag.

use super::Scenario;
use anyhow::Result;
use std::sync::Arc;

pub fn run(scenario: &Arc<impl Scenario>, runtime: redag::Builder) -> Result<()> {
    let runtime = runtime.workers(scenario.workers()).build()?;
    let dags = scenario.spawn_on_redag(&runtime)?;
    scenario.wait();
    let failure = dags.iter().find_map(|dag| dag.stats().last_failure);
    failure.map_or(Ok(()), |failure| Err(failure.into()))
}
