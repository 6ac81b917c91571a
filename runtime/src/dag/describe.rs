//! Describes a runtime's DAGs to the analysis, with all that it knows the model to leave out.

use super::graph::{Graph, Vertex};
use super::settings::Settings;
use super::{DagBuilder, DagHandle, Registry, blame};
use crate::analysis::{Assumptions, Cost, DagModel, Gap, Preempting, StageModel, System};
use crate::monitor::{DagStats, Delay, StageStats, Stuck};
use crate::scheduler::{Census, Priority};
use crate::text::on_one_line;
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
        self.describe_with(&self.running(), planned, assumptions)
    }

    pub(super) fn describe_with<'a>(
        &self,
        running: &[DagHandle],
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
        for DagHandle(dag) in running {
            let mut stats = dag.counts();
            for (place, stage) in stats.stages.iter_mut().enumerate() {
                stage.longest_run = stage.longest_run.max(dag.task(place).meter.so_far()[0]);
            }
            description.add(&dag.name, &dag.settings, &dag.graph, Some(&stats));
        }
        for (_, Stuck { name, .. }) in blame::stuck(&self.scheduler) {
            description.gap(Priority::HIGHEST, true, format!("{} is stuck", on_one_line(&name)));
        }
        for DagBuilder { name, settings, graph, reminder, .. } in planned {
            reminder.clear();
            description.add(name, settings, graph, None);
            if let Some(start) = settings.start_at {
                let now = self.scheduler.clock.instant();
                description.note_start(
                    now.saturating_duration_since(start).saturating_sub(settings.offset),
                );
            }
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
        for (place, Vertex { name, predecessors, owns_thread, .. }) in
            graph.stages.iter().enumerate()
        {
            let measured = stats.map(|stats| &stats.stages[place]);
            let mut blames = stats.iter().flat_map(|stats| &stats.blames);
            let has_slept = measured.is_some_and(|stage| stage.sleeps > 0)
                || blames.any(
                    |blame| matches!(&blame.delay, Delay::Awaiting { stage } if stage == name),
                );
            let declared = graph.declared_cost(place, settings);
            let cost = self.cost_of(declared, measured);
            let times = |cost: Option<Cost>| cost.map(|cost| (cost.work, cost.stretch_or_work()));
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
            } else if has_slept {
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
        let is_known = |stats: &&StageStats| stats.runs > stats.idle_runs || declared.is_some();
        let Some(stats) = measured.filter(is_known) else { return declared };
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

    /// The last DAG's first release was due this long ago.
    fn note_start(&mut self, ago: Duration) {
        let dag = self.system.dags.last_mut().expect("it has been added");
        dag.jitter = dag.jitter.saturating_add(ago.min(dag.period));
        if ago >= dag.period {
            let reason = format!(
                "{} starts with releases that are overdue; give it a later `start_at`",
                on_one_line(&dag.name)
            );
            let priority = dag.priority;
            self.gap(priority, false, reason);
        }
    }

    fn note_tasks(&mut self, Census { top_spawned, top_ceiling, task_stretch, .. }: &Census) {
        let seen = task_stretch.saturating_sub(self.system.overhead);
        self.system.task_stretch = self.assumptions.task_stretch.map(|declared| declared.max(seen));
        if let Some(ceiling) = *top_ceiling {
            self.gap(
                ceiling,
                false,
                format!("a mutex with a ceiling of {ceiling:?} has been locked"),
            );
        }
        let Some(top) = *top_spawned else { return };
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
