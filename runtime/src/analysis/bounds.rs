//! Finds every DAG's bound: the smaller of its serial and its parallel one.

use super::error::Flaw;
use super::model::{ENDLESS, Model, Shape, Ticks};
use super::parallel::Parallel;
use super::serial::Serial;
use super::{AnalysisError, Preempting};
use std::cell::Cell;
use std::cmp::Reverse;

/// How many more terms may be worked out. A recurrence can need one round for each release of a fast
/// DAG within a slow one's deadline.
pub(super) struct Budget(Cell<u64>);

/// The budget is spent.
pub(super) struct TooHard;

impl From<TooHard> for AnalysisError {
    fn from(_: TooHard) -> Self {
        Self { dag: None, flaw: Flaw::TooHard }
    }
}

impl Budget {
    /// A second or two.
    pub(super) const FULL: u64 = 100_000_000;

    pub(super) fn new(terms: u64) -> Self {
        Self(Cell::new(terms))
    }

    pub(super) fn spend(&self, terms: usize) -> Result<(), TooHard> {
        self.0.set(self.0.get().checked_sub(terms as u64 + 1).ok_or(TooHard)?);
        Ok(())
    }
}

/// A stretch that can keep a worker from a DAG. It is that of a plain task if it names no stage.
#[derive(Clone, Copy, Debug)]
pub(super) struct Blocker {
    pub(super) stretch: Ticks,
    pub(super) stage: Option<(usize, usize)>,
}

/// Where the time up to a bound, or up to a deadline that cannot be met, is needed.
#[derive(Debug, Default)]
pub(super) struct Parts {
    pub(super) own: Ticks,
    pub(super) interference: Vec<(usize, Ticks)>,
    pub(super) blocking: Vec<(Blocker, Ticks)>,
}

impl Parts {
    fn total(&self) -> Ticks {
        let others = self
            .interference
            .iter()
            .map(|part| part.1)
            .chain(self.blocking.iter().map(|part| part.1));
        others.fold(self.own, Ticks::saturating_add)
    }
}

/// One DAG, and what stands in its way.
pub(super) struct Subject<'a> {
    pub(super) model: &'a Model,
    pub(super) own: &'a Shape,
    /// The other DAGs of its priority or higher.
    pub(super) rivals: Vec<usize>,
    /// One for each worker at most, longest first.
    pub(super) blockers: Vec<Blocker>,
}

impl<'a> Subject<'a> {
    pub(super) fn new(model: &'a Model, dag: usize) -> Self {
        let (own, all) = (&model.dags[dag], model.dags.iter().enumerate());
        let rivals =
            all.clone().filter(|&(other, shape)| other != dag && shape.priority >= own.priority);
        let mut blockers = Vec::new();
        if model.preempting == Preempting::AtAwaits {
            for (lower, shape) in all.filter(|(_, shape)| shape.priority < own.priority) {
                let longest = shape.stretches.iter().take(shape.most_workers(model.workers));
                blockers.extend(
                    longest
                        .map(|&(stretch, stage)| Blocker { stretch, stage: Some((lower, stage)) }),
                );
            }
            let task = model.task_stretch.map(|stretch| Blocker { stretch, stage: None });
            blockers
                .extend(task.into_iter().flat_map(|task| std::iter::repeat_n(task, model.workers)));
            blockers.sort_by_key(|blocker| Reverse(blocker.stretch));
            blockers.truncate(model.workers);
        }
        Self { model, own, rivals: rivals.map(|(other, _)| other).collect(), blockers }
    }

    /// Given its rivals' bounds so far.
    fn bound(&self, bounds: &[Ticks], budget: &Budget) -> Result<Ticks, TooHard> {
        let Some(limit) = self.own.deadline.checked_sub(self.own.jitter) else {
            return Ok(ENDLESS);
        };
        let is_late = |&rival: &usize| bounds[rival] == ENDLESS;
        let leans =
            |&rival: &usize| self.own.leans_on_deadline || self.model.dags[rival].leans_on_deadline;
        if self.rivals.iter().any(|rival| is_late(rival) && leans(rival)) {
            return Ok(ENDLESS);
        }
        let serial = Serial(self).solve(limit, budget)?;
        let parallel = match Parallel::new(self, bounds) {
            Some(parallel) => parallel.solve(serial.unwrap_or(limit), budget)?,
            None => None,
        };
        Ok(parallel.or(serial).map_or(ENDLESS, |window| self.own.jitter + window))
    }

    pub(super) fn parts(&self, bound: Ticks, bounds: &[Ticks]) -> Parts {
        let window = bound.min(self.own.deadline).saturating_sub(self.own.jitter);
        let parallel = Parallel::new(self, bounds).map(|parallel| parallel.parts(window));
        parallel
            .into_iter()
            .chain([Serial(self).parts(window)])
            .min_by_key(Parts::total)
            .unwrap_or_default()
    }
}

impl Model {
    /// Each DAG's bound, or [`ENDLESS`].
    pub(super) fn bounds(&self, budget: &Budget) -> Result<Vec<Ticks>, TooHard> {
        let mut order = Vec::from_iter(0..self.dags.len());
        order.sort_by_key(|&dag| Reverse(self.dags[dag].priority));
        let mut bounds = vec![0; order.len()];
        for equals in order.chunk_by(|&a, &b| self.dags[a].priority == self.dags[b].priority) {
            let subjects = Vec::from_iter(equals.iter().map(|&dag| (dag, Subject::new(self, dag))));
            budget.spend(equals.len() * self.dags.len() * self.workers.min(8))?;
            // Equals depend on each other's bounds, which rise until they agree.
            let mut has_changed = true;
            while std::mem::take(&mut has_changed) {
                for (dag, subject) in &subjects {
                    let bound = subject.bound(&bounds, budget)?.max(bounds[*dag]);
                    has_changed |=
                        std::mem::replace(&mut bounds[*dag], bound) != bound && equals.len() > 1;
                }
            }
        }
        Ok(bounds)
    }
}
