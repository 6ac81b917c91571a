//! Logs the cause of each DAG's misses when it first happens, and whatever is stuck.
//!
//! It has a thread of its own, since the workers may be what is stuck. That sleeps for as long as
//! they all do.

use super::{Registry, blame};
use crate::fault;
use crate::monitor::{Delay, Report};
use crate::scheduler::{Time, WorkerId};
use log::Level;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

const INTERVAL: Duration = Duration::from_millis(500);

/// What is left waits for the next look.
const MOST_LINES: usize = 10;

/// For each DAG.
const MOST_CAUSES: usize = 16;

/// What has been logged.
#[derive(Default)]
pub(crate) struct Watcher {
    causes: HashMap<u64, Vec<Delay>>,
    stuck_since: Vec<(WorkerId, Time)>,
}

impl Watcher {
    /// Returns once the runtime's background threads are told to end.
    pub(super) fn serve(registry: &Arc<Registry>) {
        let (scheduler, mut watcher) = (&registry.scheduler, Self::default());
        let parker = scheduler.journal.become_watcher();
        registry.background.lower_this_thread();
        let mut next_look = Some(crate::shim::real_time() + INTERVAL);
        while !registry.background.is_closed() {
            let now = crate::shim::real_time();
            match next_look {
                Some(at) if at > now => parker.park(Some(at - now)),
                Some(_) => {
                    let is_done = watcher.look(registry);
                    next_look =
                        Some(now + INTERVAL).filter(|_| !(scheduler.is_at_rest() && is_done));
                }
                None => {
                    let stalls = registry.running().into_iter().filter_map(|dag| dag.0.stalls_at());
                    parker.park(stalls.min().map(|at| at.since(scheduler.clock.now())));
                    next_look = Some(crate::shim::real_time() + INTERVAL);
                }
            }
        }
        watcher.look(registry);
    }

    /// Says whether it has logged all that it found.
    pub(crate) fn look(&mut self, registry: &Registry) -> bool {
        let (dags, mut lines) = (registry.counts(), Vec::new());
        let mut causes = HashMap::new();
        for dag in
            dags.iter().filter(|dag| !dag.blames.is_empty() || self.causes.contains_key(&dag.id))
        {
            let mut logged = self.causes.get(&dag.id).cloned().unwrap_or_default();
            for found in Report::diagnoses_of(dag, &dags) {
                let is_new = !logged.contains(&found.blame.delay) && logged.len() < MOST_CAUSES;
                if is_new && lines.len() < MOST_LINES {
                    logged.push(found.blame.delay.clone());
                    lines.push(found.to_string());
                }
            }
            causes.insert(dag.id, logged);
        }
        self.causes = causes;
        lines.iter().for_each(|line| fault::report(Level::Warn, line));

        let stuck = blame::stuck(&registry.scheduler);
        let new = stuck.iter().filter(|(since, _)| !self.stuck_since.contains(since));
        new.for_each(|(_, stuck)| fault::report(Level::Error, stuck));
        self.stuck_since = stuck.into_iter().map(|(since, _)| since).collect();
        lines.len() < MOST_LINES
    }
}
