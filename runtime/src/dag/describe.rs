//! Describes a runtime's DAGs to the analysis, with all that it knows the model to leave out.

use super::error::Problem;
use super::graph::{Graph, Vertex};
use super::settings::Settings;
use super::{DagBuilder, DagError, Registry};
use crate::analysis::{Assumptions, Cost, DagModel, Gap, Preempting, StageModel, System};
use crate::monitor::{DagStats, StageStats, on_one_line};
use crate::scheduler::{Census, Priority};
use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

/// What a runtime was built with.
pub(crate) struct Platform {
    pub(crate) workers: usize,
    /// `None` in a simulation.
    pub(crate) cpus: Option<usize>,
    pub(crate) lanes: Lanes,
    pub(crate) admission: Option<Assumptions>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Lanes {
    One,
    Nice,
    /// With this many real-time lanes.
    Realtime(usize),
}

struct Description {
    system: System,
    assumptions: Assumptions,
}

impl Registry {
    pub(crate) fn describe<'a>(
        &self,
        planned: impl IntoIterator<Item = &'a DagBuilder>,
        assumptions: Assumptions,
    ) -> System {
        let is_realtime = matches!(self.platform.lanes, Lanes::Realtime(_));
        let preempting = if is_realtime { Preempting::Immediately } else { Preempting::AtAwaits };
        let system = System {
            overhead: assumptions.overhead,
            ..System::new(self.platform.workers, preempting)
        };
        let mut description = Description { system, assumptions };
        for dag in self.running() {
            description.add(&dag.0.name, &dag.0.settings, &dag.0.graph, Some(&dag.0.counts()));
        }
        for DagBuilder { name, settings, graph, .. } in planned {
            description.add(name, settings, graph, None);
        }
        let census = self.scheduler.census();
        description.note_tasks(&census);
        description.note_platform(
            &self.platform,
            &census,
            self.background.has_made_blocking_calls(),
        );
        description.system
    }

    /// Refuses `planned` if the runtime has admission, and one of them would have no bound or would take
    /// a running DAG's away.
    pub(super) fn admit(&self, planned: &[DagBuilder]) -> Result<(), DagError> {
        let (Some(assumptions), Some(first)) = (self.platform.admission, planned.first()) else {
            return Ok(());
        };
        let refusal = |why: String| DagError {
            dag: first.name.to_string(),
            problem: Problem::NotAdmitted(why),
        };
        let mut system = self.describe(planned, assumptions);
        let after = system.analyse().map_err(|error| refusal(error.to_string()))?;
        if after.is_schedulable() {
            return Ok(());
        }
        // Measured costs may have taken a bound away already, which is not the newcomers' doing.
        let running = system.dags.len() - planned.len();
        system = self.describe([], assumptions);
        let before = system.analyse().map_err(|error| refusal(error.to_string()))?;
        let had_none = |place: usize, name| {
            let known = before.dags.get(place).filter(|dag| place < running && dag.name == name);
            known.is_some_and(|dag| dag.bound().is_none())
        };
        let unbounded = after.dags.iter().enumerate().filter(|(_, dag)| dag.bound().is_none());
        let broken = unbounded.filter(|&(place, dag)| !had_none(place, dag.name.clone()));
        match Vec::from_iter(broken.map(|(_, dag)| dag.to_string())) {
            none if none.is_empty() => Ok(()),
            explanations => Err(refusal(explanations.join("\n"))),
        }
    }
}

impl Description {
    fn add(
        &mut self,
        name: &Arc<str>,
        settings: &Settings,
        graph: &Graph,
        stats: Option<&DagStats>,
    ) {
        let period = stats.map_or(settings.period, |stats| stats.period);
        let priority = settings.priority_at(period);
        let mut dag = DagModel {
            deadline: settings.deadline.unwrap_or(period),
            priority,
            jitter: self
                .assumptions
                .jitter
                .saturating_add(stats.map_or(Duration::ZERO, |s| s.arrival_jitter)),
            max_active: Some(settings.max_active).filter(|&cap| cap < usize::MAX),
            can_overlap: settings.max_in_flight > 1 || settings.trigger.is_some(),
            ..DagModel::new(name, period)
        };
        for (place, Vertex { name, predecessors, cost, owns_thread }) in
            graph.stages.iter().enumerate()
        {
            let measured = stats.map(|stats| &stats.stages[place]).filter(|stage| stage.runs > 0);
            // A trigger only hands an event on, unless it is known to do more.
            let usual = if settings.trigger == Some(place) {
                Some(Cost::new(Duration::ZERO))
            } else {
                settings.cost
            };
            let declared = cost.or(usual);
            let cost = self.cost_of(declared, measured);
            let times = |cost: Option<Cost>| {
                cost.map(|cost| (cost.work, cost.stretch.unwrap_or(cost.work)))
            };
            let is_measured = times(cost) != times(declared);
            dag.stages.push(StageModel {
                name: name.clone(),
                cost,
                is_measured,
                after: predecessors.clone(),
            });

            let stage = on_one_line(name);
            if *owns_thread {
                self.gap(
                    priority,
                    true,
                    format!("{stage} runs on a thread of its own, which is no worker"),
                );
            } else if measured.is_some_and(|stage| stage.sleeps > 0) {
                self.gap(
                    priority,
                    false,
                    format!("{stage} has awaited a timer, a channel, a lock or I/O"),
                );
            }
        }
        self.system.dags.push(dag);
    }

    /// No declaration is believed against a measurement.
    fn cost_of(&self, declared: Option<Cost>, measured: Option<&StageStats>) -> Option<Cost> {
        let Some(stats) = measured else { return declared };
        let margin = if declared.is_some() { 1.0 } else { self.assumptions.margin? };
        let [work, stretch] =
            [stats.longest_run, stats.longest_stretch].map(|time| time.mul_f64(margin));
        let awaits = (stats.most_awaits as f64 * margin).ceil() as u64;
        let Some(declared) = declared else {
            return Some(Cost {
                work,
                stretch: (awaits > 0).then_some(stretch),
                awaits: Some(awaits),
            });
        };
        // A measurement includes the overhead, which the model adds itself.
        let at_least = |declared: Duration, seen: Duration| {
            declared.max(seen.saturating_sub(self.system.overhead))
        };
        let work = at_least(declared.work, work);
        let stretch =
            declared.stretch.or((awaits > 0).then_some(work)).map(|own| at_least(own, stretch));
        let most_awaits = if declared.stretch.is_some() { declared.awaits } else { Some(0) };
        Some(Cost { work, stretch, awaits: most_awaits.map(|most| most.max(awaits)) })
    }

    fn note_tasks(&mut self, Census { top_spawned, top_ceiling, .. }: &Census) {
        if let Some(ceiling) = *top_ceiling {
            self.gap(
                ceiling,
                false,
                format!("a mutex with a ceiling of {ceiling:?} has been locked"),
            );
        }
        let Some(top) = *top_spawned else { return };
        self.system.task_stretch = self.assumptions.task_stretch;
        self.gap(
            top,
            false,
            format!("tasks have been spawned at up to {top:?}, and their cost is not known"),
        );
        if self.system.task_stretch.is_none() && self.system.preempting == Preempting::AtAwaits {
            let reason = "spawned tasks can keep a worker; give `Assumptions::task_stretch` their longest stretch";
            self.gap(Priority::HIGHEST, true, reason.to_owned());
        }
    }

    fn note_platform(
        &mut self,
        platform: &Platform,
        census: &Census,
        has_made_blocking_calls: bool,
    ) {
        let Platform { workers, cpus, lanes, .. } = *platform;
        if let Some(cpus) = cpus.filter(|&cpus| workers > cpus) {
            self.gap(
                Priority::HIGHEST,
                true,
                format!("{workers} workers share {cpus} CPUs; use at most {cpus}"),
            );
        }
        if has_made_blocking_calls {
            self.gap(
                Priority::PLAIN,
                true,
                "the threads of `spawn_blocking` share the workers' CPUs".to_owned(),
            );
        }
        match lanes {
            Lanes::One => {}
            Lanes::Nice => {
                let reason = "`Preemption::Nice` is a best effort; use `AwaitPoints` or `Realtime`";
                self.gap(Priority::HIGHEST, true, reason.to_owned());
            }
            Lanes::Realtime(lanes) => {
                let own = self.system.dags.iter().map(|dag| dag.priority);
                let mut levels = BTreeSet::from_iter(own.chain(census.levels.iter().copied()));
                levels.remove(&Priority::PLAIN);
                if let Some(&shared) =
                    levels.iter().rev().nth(lanes - 1).filter(|_| levels.len() > lanes)
                {
                    let reason = format!(
                        "{} priorities share {lanes} lanes; widen the range of `Realtime`",
                        levels.len()
                    );
                    self.gap(shared, false, reason);
                }
            }
        }
    }

    fn gap(&mut self, from: Priority, may_block: bool, reason: String) {
        self.system.gaps.push(Gap { from, may_block, reason });
    }
}
