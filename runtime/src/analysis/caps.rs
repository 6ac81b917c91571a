//! Searches for the caps that leave the most slack.

use super::bounds::{Budget, TooHard};
use super::model::{ENDLESS, Model};
use super::{Analysis, AnalysisError, System};

/// Up to this many sets of caps, all are tried.
const MOST_TRIED: usize = 20_000;

/// The result of [`System::best_caps`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Caps {
    /// For each DAG in the system's order. `None` is no cap.
    pub max_active: Vec<Option<usize>>,
    /// The system's analysis with those.
    pub analysis: Analysis,
    /// Whether every set was tried. Otherwise this is the best that a local search found.
    pub is_exhaustive: bool,
}

/// Greater is better.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
struct Score {
    bounded: usize,
    least_slack: f64,
    total_slack: f64,
    workers_allowed: usize,
}

impl System {
    /// Finds each DAG's [`max_active`](crate::DagBuilder::max_active), in place of the one that it has.
    ///
    /// The best set bounds the most DAGs, then has the greatest least slack as a share of the deadline,
    /// then the greatest total of that, and then caps least.
    ///
    /// # Errors
    ///
    /// As for [`analyze`](Self::analyze).
    pub fn best_caps(&self) -> Result<Caps, AnalysisError> {
        let model = Model::new(self)?;
        // A cap of this much or more limits nothing.
        let tops = Vec::from_iter(model.dags.iter().map(|dag| match dag.can_overlap {
            true => (dag.stages as usize).min(model.workers),
            false => dag.width.min(model.workers),
        }));
        let own = Vec::from_iter(model.dags.iter().zip(&tops).map(|(dag, &top)| dag.cap.min(top)));
        let mut search = Search { model, tops, budget: Budget::new(Budget::FULL), best: None };
        search.consider(&own)?;

        let sets = search.tops.iter().try_fold(1_usize, |sets, &top| sets.checked_mul(top));
        let is_exhaustive = match sets.filter(|&sets| sets <= MOST_TRIED) {
            Some(sets) => search.try_all(sets).is_ok(),
            None => {
                let _the_best_so_far_stands = search.climb_from_each_start(own);
                false
            }
        };
        let caps = search.best.iter().flat_map(|(_, caps)| caps).zip(&search.tops);
        let max_active = Vec::from_iter(caps.map(|(&cap, &top)| (cap < top).then_some(cap)));
        let mut capped = self.clone();
        capped.dags.iter_mut().zip(&max_active).for_each(|(dag, &cap)| dag.max_active = cap);
        Ok(Caps { max_active, analysis: capped.analyze()?, is_exhaustive })
    }
}

struct Search {
    model: Model,
    tops: Vec<usize>,
    budget: Budget,
    best: Option<(Score, Vec<usize>)>,
}

impl Search {
    fn consider(&mut self, caps: &[usize]) -> Result<Score, TooHard> {
        for ((dag, &cap), &top) in self.model.dags.iter_mut().zip(caps).zip(&self.tops) {
            dag.cap = if cap < top { cap } else { usize::MAX };
        }
        let bounds = self.model.bounds(&self.budget)?;
        let bounded = self.model.dags.iter().zip(bounds).filter(|&(_, bound)| bound < ENDLESS);
        let slacks =
            Vec::from_iter(bounded.map(|(dag, bound)| 1.0 - bound as f64 / dag.deadline as f64));
        let score = Score {
            bounded: slacks.len(),
            least_slack: slacks.iter().copied().fold(1.0, f64::min),
            total_slack: slacks.iter().sum(),
            workers_allowed: caps.iter().sum(),
        };
        if self.best.as_ref().is_none_or(|(best, _)| score > *best) {
            self.best = Some((score, caps.to_vec()));
        }
        Ok(score)
    }

    fn try_all(&mut self, sets: usize) -> Result<(), TooHard> {
        for mut set in 0..sets {
            let digit = |&top: &usize| {
                let cap = top - set % top;
                set /= top;
                cap
            };
            self.consider(&Vec::from_iter(self.tops.iter().map(digit)))?;
        }
        Ok(())
    }

    /// From its own caps, and from each symmetric set.
    fn climb_from_each_start(&mut self, own: Vec<usize>) -> Result<(), TooHard> {
        let highest = self.tops.iter().copied().max().unwrap_or(1);
        let symmetric = (1..=highest)
            .rev()
            .map(|cap| Vec::from_iter(self.tops.iter().map(|&top| top.min(cap))));
        let starts = Vec::from_iter([own].into_iter().chain(symmetric));
        starts.iter().try_for_each(|start| self.consider(start).map(drop))?;
        starts.into_iter().try_for_each(|start| self.climb(start))
    }

    /// Changes one cap at a time, or else two, for as long as that gains anything.
    fn climb(&mut self, mut caps: Vec<usize>) -> Result<(), TooHard> {
        let mut score = self.consider(&caps)?;
        let choices = |(dag, &top): (usize, &usize)| (1..=top).map(move |cap| (dag, cap));
        let moves = Vec::from_iter(self.tops.iter().enumerate().flat_map(choices));
        let singles = moves.iter().map(|&one| [one, one]);
        let pairs = moves
            .iter()
            .flat_map(|&a| moves.iter().filter(move |b| b.0 > a.0).map(move |&b| [a, b]));
        loop {
            let before = score;
            for changes in singles.clone().chain(pairs.clone()) {
                let is_pair = changes[0] != changes[1];
                if is_pair && score > before {
                    break;
                }
                if changes.iter().all(|&(dag, cap)| caps[dag] != cap) {
                    let mut tried = caps.clone();
                    changes.into_iter().for_each(|(dag, cap)| tried[dag] = cap);
                    let new = self.consider(&tried)?;
                    if new > score {
                        (score, caps) = (new, tried);
                    }
                }
            }
            if score == before {
                return Ok(());
            }
        }
    }
}
