//! A system in whole ticks, with what the bounds need to know of each graph.

use super::error::Flaw;
use super::width::width;
use super::{AnalysisError, Cost, DagModel, Preempting, System};
use crate::scheduler::Priority;
use std::time::Duration;

/// With the limits below, no sum of products comes near its end.
pub(super) type Ticks = u128;

/// More than any deadline, and safe to multiply by any count of workers.
pub(super) const ENDLESS: Ticks = 1 << 100;

pub(super) const LONGEST: Duration = Duration::from_secs(30 * 24 * 3600);
pub(super) const MOST_DAGS: usize = 1000;
pub(super) const MOST_STAGES: usize = 10_000;
pub(super) const MOST_WORKERS: usize = 1024;

#[derive(Clone, Debug)]
pub(super) struct Model {
    pub(super) workers: usize,
    pub(super) preempting: Preempting,
    pub(super) overhead: Ticks,
    pub(super) task_stretch: Option<Ticks>,
    pub(super) dags: Vec<Shape>,
    /// In nanoseconds. It is a microsecond if every time is a whole number of those.
    pub(super) tick: Ticks,
}

#[derive(Clone, Debug)]
pub(super) struct Shape {
    pub(super) period: Ticks,
    /// At most the period.
    pub(super) deadline: Ticks,
    pub(super) jitter: Ticks,
    pub(super) priority: Priority,
    pub(super) cap: usize,
    pub(super) can_overlap: bool,
    pub(super) stages: Ticks,
    /// All of its work, and that of its longest path, with the overhead that each stage pays itself.
    pub(super) volume: Ticks,
    pub(super) length: Ticks,
    /// Up to two more than the workers, so that it also serves for one more of those.
    pub(super) width: usize,
    pub(super) forks: Ticks,
    pub(super) can_await: bool,
    /// Its longest stretches with their stages, one for each, longest first.
    pub(super) stretches: Vec<(Ticks, usize)>,
    /// How many stages above it can start during one of its jobs.
    pub(super) starts_above: Ticks,
    /// Its overhead was limited by `starts_above`, and so holds only while it meets its deadline.
    pub(super) leans_on_deadline: bool,
}

impl Shape {
    /// The most workers that it can hold, even when it is late.
    pub(super) fn most_workers(&self, workers: usize) -> usize {
        match self.can_overlap {
            // A trigger needs no permit.
            true => self.cap.saturating_add(1).min(self.stages as usize).min(workers),
            false => self.cap.min(self.width).min(workers),
        }
    }

    /// How often one of its jobs can come to want one more worker, after its release.
    pub(super) fn forks_on(&self, workers: usize) -> Ticks {
        if self.most_workers(workers) == 1 { 0 } else { self.forks }
    }
}

impl Model {
    pub(super) fn new(system: &System) -> Result<Self, AnalysisError> {
        check(system)?;
        let widths = system.dags.iter().map(|dag| width(&dag.stages, system.workers + 2));
        Ok(Self::with_widths(system, widths))
    }

    /// For a variation of a system that has been checked.
    pub(super) fn with_widths(system: &System, widths: impl Iterator<Item = usize>) -> Self {
        let costs = system.dags.iter().flat_map(|dag| &dag.stages).filter_map(|stage| stage.cost);
        let times = costs.flat_map(|cost| [cost.work, cost.stretch.unwrap_or_default()]);
        let timing = system
            .dags
            .iter()
            .flat_map(|dag| [dag.period, dag.deadline.min(dag.period), dag.jitter]);
        let mut all = times.chain(timing).chain(system.task_stretch).chain([system.overhead]);
        let tick = if all.all(|time| time.subsec_nanos() % 1000 == 0) { 1000 } else { 1 };

        let ticks = |time: Duration| time.as_nanos() / tick;
        let mut model = Self {
            workers: system.workers,
            preempting: system.preempting,
            overhead: ticks(system.overhead),
            task_stretch: system.task_stretch.map(|stretch| ticks(stretch + system.overhead)),
            dags: Vec::new(),
            tick,
        };
        let shapes =
            system.dags.iter().zip(widths).map(|(dag, width)| model.shape(system, dag, width));
        model.dags = shapes.collect();
        model
    }

    pub(super) fn duration(&self, ticks: Ticks) -> Duration {
        Duration::from_nanos_u128(ticks.saturating_mul(self.tick).min(Duration::MAX.as_nanos()))
    }

    fn ticks(&self, time: Duration) -> Ticks {
        time.as_nanos() / self.tick
    }

    fn shape(&self, system: &System, dag: &DagModel, width: usize) -> Shape {
        let deadline_of = |dag: &DagModel| self.ticks(dag.deadline.min(dag.period));
        let above = system.dags.iter().filter(|other| other.priority > dag.priority);
        let starts_above = above.map(|other| {
            let jobs = (deadline_of(dag) + deadline_of(other)).div_ceil(self.ticks(other.period));
            jobs * other.stages.len() as Ticks
        });
        let mut shape = Shape {
            period: self.ticks(dag.period),
            deadline: deadline_of(dag),
            jitter: self.ticks(dag.jitter),
            priority: dag.priority,
            cap: dag.max_active.unwrap_or(usize::MAX),
            can_overlap: dag.can_overlap,
            stages: dag.stages.len() as Ticks,
            volume: 0,
            length: 0,
            width,
            forks: 0,
            can_await: false,
            stretches: Vec::new(),
            starts_above: starts_above.sum(),
            leans_on_deadline: false,
        };

        let (mut ends, mut successors) = (Vec::<Ticks>::new(), vec![0; dag.stages.len()]);
        for (place, stage) in dag.stages.iter().enumerate() {
            let cost = stage.cost.unwrap_or(Cost::new(Duration::ZERO));
            let work = self.ticks(cost.work).max(1);
            let polls = self.polls(cost, &mut shape);
            let charged =
                (work + self.overhead.saturating_mul(polls).min(ENDLESS >> 20)).min(ENDLESS >> 20);
            ends.push(charged + stage.after.iter().map(|&before| ends[before]).max().unwrap_or(0));
            stage.after.iter().for_each(|&before| successors[before] += 1);
            shape.volume += charged;
            shape.can_await |= cost.stretch.is_some();
            let stretch = cost.stretch.map_or(work, |stretch| self.ticks(stretch).clamp(1, work));
            shape.stretches.push((stretch + self.overhead, place));
        }
        shape.length = ends.into_iter().max().unwrap_or(0);
        shape.forks = successors.into_iter().filter(|&count| count >= 2).count() as Ticks;
        shape.stretches.sort_by_key(|&(stretch, place)| (std::cmp::Reverse(stretch), place));
        shape.stretches.truncate(self.workers + 1);
        shape
    }

    /// How often a stage is started or resumed at its own expense.
    fn polls(&self, cost: Cost, shape: &mut Shape) -> Ticks {
        match (self.preempting, cost.stretch, cost.awaits) {
            (Preempting::Immediately, ..) | (_, None, _) => 1,
            (_, _, Some(awaits)) => 1 + Ticks::from(awaits),
            (_, _, None) => {
                shape.leans_on_deadline |= self.overhead > 0;
                1 + shape.starts_above
            }
        }
    }
}

fn check(system: &System) -> Result<(), AnalysisError> {
    let too_long = |time: Duration| time > LONGEST;
    let flaws = [
        (!(1..=MOST_WORKERS).contains(&system.workers), Flaw::Workers),
        (system.dags.len() > MOST_DAGS, Flaw::Dags),
        (too_long(system.overhead) || system.task_stretch.is_some_and(too_long), Flaw::TooLong),
    ];
    first_of(flaws).map_err(|flaw| AnalysisError { dag: None, flaw })?;
    for dag in &system.dags {
        let costs = || dag.stages.iter().filter_map(|stage| stage.cost);
        let mut stages = dag.stages.iter().enumerate();
        let flaws = [
            (!(1..=MOST_STAGES).contains(&dag.stages.len()), Flaw::Stages),
            (
                dag.period.is_zero() || dag.deadline.is_zero() || dag.max_active == Some(0),
                Flaw::Zero,
            ),
            (too_long(dag.period) || too_long(dag.jitter), Flaw::TooLong),
            (costs().any(|cost| too_long(cost.work)), Flaw::TooLong),
            (
                stages.any(|(place, stage)| stage.after.iter().any(|&before| before >= place)),
                Flaw::Order,
            ),
        ];
        first_of(flaws).map_err(|flaw| AnalysisError { dag: Some(dag.name.clone()), flaw })?;
    }
    Ok(())
}

fn first_of<const N: usize>(flaws: [(bool, Flaw); N]) -> Result<(), Flaw> {
    flaws.into_iter().find(|&(is_there, _)| is_there).map_or(Ok(()), |(_, flaw)| Err(flaw))
}
