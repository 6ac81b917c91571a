//! Changes that would give a DAG a bound. Each is offered only once it has been analysed.

use super::bounds::{Budget, Subject, TooHard};
use super::model::{ENDLESS, MOST_WORKERS, Model, Ticks};
use super::{Analysis, Preempting, System, Verdict};
use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

/// Fixing the highest changes the picture for the rest.
const MOST_DAGS: usize = 3;

/// How many of the DAGs that delay it most are tried with a cap.
const MOST_CAPPED: usize = 4;

/// Checkpoints any closer would cost more than the model charges for them.
const SHORTEST_STRETCH: Duration = Duration::from_micros(10);

/// A change that gives a DAG a bound, and takes no other DAG's away.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Remedy {
    /// Awaiting more often in lower stages.
    Checkpoints {
        /// Those stages, as `dag/stage`.
        stages: Vec<Arc<str>>,
        /// The longest that they may go without.
        every: Duration,
    },
    /// Another [`max_active`](crate::DagBuilder::max_active).
    Cap {
        /// The DAG's name.
        dag: Arc<str>,
        /// `None` is no cap.
        max_active: Option<usize>,
    },
    /// [`Preemption::Realtime`](crate::Preemption::Realtime).
    Realtime {
        /// How many priorities its range needs.
        lanes: usize,
    },
    /// One more worker, on a CPU of its own.
    Worker,
}

impl System {
    /// Makes the change.
    pub fn apply(&mut self, remedy: &Remedy) {
        match remedy {
            Remedy::Checkpoints { stages, every } => {
                let stages = BTreeSet::from_iter(stages);
                let all = self.dags.iter_mut().flat_map(|dag| &mut dag.stages);
                for cost in
                    all.filter(|stage| stages.contains(&stage.name)).flat_map(|s| &mut s.cost)
                {
                    let added = cost.work.as_nanos() / every.as_nanos().max(1);
                    let added = u64::try_from(added).unwrap_or(u64::MAX);
                    let known = if cost.stretch.is_some() { cost.awaits } else { Some(0) };
                    (cost.stretch, cost.awaits) =
                        (Some(*every), known.map(|n| n.saturating_add(added)));
                }
            }
            Remedy::Cap { dag, max_active } => {
                let named = self.dags.iter_mut().filter(|other| other.name == *dag);
                named.for_each(|dag| dag.max_active = *max_active);
            }
            Remedy::Realtime { .. } => self.preempting = Preempting::Immediately,
            Remedy::Worker => self.workers += 1,
        }
    }
}

pub(super) fn add_to(analysis: &mut Analysis, system: &System, model: &Model, bounds: &[Ticks]) {
    let is_unbounded = |&dag: &usize| analysis.dags[dag].verdict == Verdict::Unbounded;
    let mut failing = Vec::from_iter((0..bounds.len()).filter(is_unbounded));
    failing.sort_by_key(|&dag| Reverse(system.dags[dag].priority));
    let budget = Budget::new(Budget::FULL / 4);
    for dag in failing.into_iter().take(MOST_DAGS) {
        let search = Search { system, model, bounds, dag, budget: &budget };
        let _those_found_so_far_hold = search.all(&mut analysis.dags[dag].remedies);
    }
}

struct Search<'a> {
    system: &'a System,
    model: &'a Model,
    bounds: &'a [Ticks],
    dag: usize,
    budget: &'a Budget,
}

impl Search<'_> {
    fn all(&self, found: &mut Vec<Remedy>) -> Result<(), TooHard> {
        let System { workers, preempting, dags, .. } = self.system;
        let is_cooperative = *preempting == Preempting::AtAwaits;
        let lanes = BTreeSet::from_iter(dags.iter().map(|dag| dag.priority)).len();
        let realtime = (is_cooperative && lanes <= 99).then_some(Remedy::Realtime { lanes });
        let worker = (*workers < MOST_WORKERS).then_some(Remedy::Worker);
        if is_cooperative {
            found.extend(self.first_that_works(self.checkpoints())?);
        }
        for dag in self.worth_capping() {
            found.extend(self.first_that_works(self.caps(dag))?);
        }
        for remedy in [realtime, worker] {
            found.extend(self.first_that_works(remedy.into_iter())?);
        }
        Ok(())
    }

    fn first_that_works(
        &self,
        remedies: impl Iterator<Item = Remedy>,
    ) -> Result<Option<Remedy>, TooHard> {
        for remedy in remedies {
            let mut changed = self.system.clone();
            changed.apply(&remedy);
            self.budget
                .spend(16 * changed.dags.iter().map(|dag| dag.stages.len()).sum::<usize>())?;
            let widths = self.model.dags.iter().map(|dag| dag.width);
            let bounds = Model::with_widths(&changed, widths).bounds(self.budget)?;
            let is_kept =
                |(before, after): (&Ticks, &Ticks)| *before == ENDLESS || *after < ENDLESS;
            if bounds[self.dag] < ENDLESS && self.bounds.iter().zip(&bounds).all(is_kept) {
                return Ok(Some(remedy));
            }
        }
        Ok(None)
    }

    /// Round stretches, the longest first.
    fn checkpoints(&self) -> impl Iterator<Item = Remedy> {
        let own = &self.system.dags[self.dag];
        let round =
            (0..12).rev().flat_map(|power| [5, 2, 1].map(|digit| digit * 10_u64.pow(power)));
        let stretches = round.map(Duration::from_micros).filter(|&every| every < own.deadline);
        stretches.take_while(|&every| every >= SHORTEST_STRETCH).filter_map(move |every| {
            let lower = self.system.dags.iter().filter(|dag| dag.priority < own.priority);
            let too_long = lower.flat_map(|dag| &dag.stages).filter(|stage| {
                stage.cost.is_some_and(|cost| cost.stretch_or_work().min(cost.work) > every)
            });
            let stages = Vec::from_iter(too_long.map(|stage| stage.name.clone()));
            (!stages.is_empty()).then_some(Remedy::Checkpoints { stages, every })
        })
    }

    /// The DAG itself, and those that delay it most.
    fn worth_capping(&self) -> Vec<usize> {
        let subject = Subject::new(self.model, self.dag);
        let mut rivals = subject.rivals.clone();
        let load = |&rival: &usize| {
            self.model.dags[rival].volume as f64 / self.model.dags[rival].period as f64
        };
        rivals.sort_by(|a, b| load(b).total_cmp(&load(a)));
        let mut dags =
            Vec::from_iter(subject.blockers.iter().filter_map(|blocker| Some(blocker.stage?.0)));
        dags.extend(rivals);
        let mut seen = BTreeSet::new();
        dags.retain(|&dag| seen.insert(dag));
        [self.dag].into_iter().chain(dags.into_iter().take(MOST_CAPPED)).collect()
    }

    /// The smallest change first: up for the DAG itself, and down for another.
    fn caps(&self, dag: usize) -> impl Iterator<Item = Remedy> {
        let (shape, name) = (&self.model.dags[dag], &self.system.dags[dag].name);
        let useful = shape.width.min(self.model.workers);
        let caps: Vec<_> = match dag == self.dag {
            true if shape.cap < useful => (shape.cap + 1..useful).map(Some).chain([None]).collect(),
            true => Vec::new(),
            false => (1..shape.cap.min(useful)).rev().map(Some).collect(),
        };
        caps.into_iter().map(|max_active| Remedy::Cap { dag: name.clone(), max_active })
    }
}
