//! What an analysis finds.

use super::bounds::{Blocker, Budget, Subject};
use super::model::{ENDLESS, MOST_DAGS, MOST_STAGES, MOST_WORKERS, Model, Ticks};
use super::{DagModel, Remedy, System, remedies};
use std::cmp::Reverse;
use std::sync::Arc;
use std::time::Duration;

/// The result of [`System::analyze`]. It prints as a table, and an explanation of each DAG.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Analysis {
    /// How many workers there are.
    pub workers: usize,
    /// How many CPUs the DAGs need on average, with the overhead.
    pub utilisation: f64,
    /// One for each DAG, in the system's order.
    pub dags: Vec<DagAnalysis>,
}

/// What an [`Analysis`] says of one DAG.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct DagAnalysis {
    /// Its name.
    pub name: Arc<str>,
    /// Its deadline.
    pub deadline: Duration,
    /// How many CPUs it needs on average.
    pub utilisation: f64,
    /// Whether it meets its deadline.
    pub verdict: Verdict,
    /// Whether that rests on a cost that was measured, its own or another DAG's.
    pub is_measured: bool,
    /// What its bound is made of, or else what may be needed up to its deadline. `None` if it is not
    /// covered.
    pub demand: Option<Demand>,
    /// Changes that each give it a bound and take none away, if it has none. They are sought for the
    /// three highest such DAGs.
    pub remedies: Vec<Remedy>,
}

/// Whether a DAG meets its deadline.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// No job takes longer than this from its nominal release, which is within the deadline.
    Bounded(Duration),
    /// No such bound was found. The analysis is cautious, so it may still never miss.
    Unbounded,
    /// The model leaves out something that could delay it, for these reasons.
    NotCovered(Vec<String>),
}

/// The parts of a response time, which add up to it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Demand {
    /// Until its release is noticed.
    pub jitter: Duration,
    /// Its own stages, with the overhead, on the workers that it can count on.
    pub own: Duration,
    /// From each DAG of its priority or higher, the most first.
    pub interference: Vec<(Arc<str>, Duration)>,
    /// From each lower stage that does not give way at once, the most first.
    pub blocking: Vec<(Arc<str>, Duration)>,
}

impl Analysis {
    /// Whether every DAG has a bound.
    pub fn is_schedulable(&self) -> bool {
        self.dags.iter().all(|dag| dag.bound().is_some())
    }
}

impl DagAnalysis {
    /// Its worst-case response time, if one within its deadline was found.
    pub fn bound(&self) -> Option<Duration> {
        if let Verdict::Bounded(bound) = self.verdict { Some(bound) } else { None }
    }

    /// The time from its bound to its deadline.
    pub fn slack(&self) -> Option<Duration> {
        self.bound().map(|bound| self.deadline - bound)
    }
}

/// Why a [`System`] was not analysed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{} cannot be analysed: {flaw}", .dag.as_ref().map_or("the system".into(), |dag| format!("DAG {dag:?}")))]
pub struct AnalysisError {
    pub(super) dag: Option<Arc<str>>,
    pub(super) flaw: Flaw,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum Flaw {
    #[error("it must have 1 to {MOST_WORKERS} workers")]
    Workers,
    #[error("it has more than {MOST_DAGS} DAGs")]
    Dags,
    #[error("it must have 1 to {MOST_STAGES} stages")]
    Stages,
    #[error("its period, deadline and cap must be above zero")]
    Zero,
    #[error("it has a period, a cost or another time of more than 30 days")]
    TooLong,
    #[error("a stage comes before one of its predecessors")]
    Order,
    #[error(
        "its bounds take too long to find, as when the load is very close to the limit or periods \
         are very far apart; shorten the longest deadline, or lighten the load"
    )]
    TooHard,
}

impl System {
    /// Bounds each DAG's response time, explains it, and looks for remedies where there is no bound.
    ///
    /// # Errors
    ///
    /// Beyond 1,000 DAGs, 10,000 stages in one, or 30 days for a time, and where the bounds would take
    /// more than a second or two to find.
    pub fn analyze(&self) -> Result<Analysis, AnalysisError> {
        let model = Model::new(self)?;
        let bounds = model.bounds(&Budget::new(Budget::FULL))?;
        let mut analysis = self.explain(&model, &bounds);
        remedies::add_to(&mut analysis, self, &model, &bounds);
        Ok(analysis)
    }

    pub(super) fn explain(&self, model: &Model, bounds: &[Ticks]) -> Analysis {
        let gaps = self.all_gaps();
        let is_measured = |dag: &DagModel| dag.stages.iter().any(|stage| stage.is_measured);
        let measured = Vec::from_iter(self.dags.iter().map(is_measured));
        let explain_dag = |(place, dag): (usize, &DagModel)| {
            let gaps = gaps.iter().filter(|gap| gap.uncovers(dag, self.preempting));
            let mut reasons = Vec::from_iter(gaps.map(|gap| gap.reason.clone()));
            if bounds[place] == ENDLESS && dag.deadline > dag.period {
                reasons.push(
                    "its jobs may outlast its period, and the model has one at a time".into(),
                );
            }
            let verdict = match bounds[place] {
                _ if !reasons.is_empty() => Verdict::NotCovered(reasons),
                ENDLESS => Verdict::Unbounded,
                bound => Verdict::Bounded(model.duration(bound)),
            };
            let subject = Subject::new(model, place);
            let blockers = subject.blockers.iter().filter_map(|blocker| Some(blocker.stage?.0));
            let mut involved = subject.rivals.iter().copied().chain(blockers).chain([place]);
            let is_covered = !matches!(verdict, Verdict::NotCovered(_));
            DagAnalysis {
                name: dag.name.clone(),
                deadline: dag.deadline,
                utilisation: subject.own.volume as f64 / subject.own.period as f64,
                is_measured: involved.any(|dag| measured[dag]),
                demand: is_covered.then(|| self.demand(&subject, bounds[place], bounds)),
                verdict,
                remedies: Vec::new(),
            }
        };
        let dags = Vec::from_iter(self.dags.iter().enumerate().map(explain_dag));
        Analysis {
            workers: self.workers,
            utilisation: dags.iter().map(|dag| dag.utilisation).sum(),
            dags,
        }
    }

    fn demand(&self, subject: &Subject<'_>, bound: Ticks, bounds: &[Ticks]) -> Demand {
        let (model, parts) = (subject.model, subject.parts(bound, bounds));
        let named = |parts: &mut dyn Iterator<Item = (Arc<str>, Ticks)>| {
            let mut named: Vec<(Arc<str>, Duration)> = Vec::new();
            for (name, ticks) in parts.filter(|&(_, ticks)| ticks > 0) {
                match named.last_mut().filter(|(last, _)| *last == name) {
                    Some((_, time)) => *time = time.saturating_add(model.duration(ticks)),
                    None => named.push((name, model.duration(ticks))),
                }
            }
            named.sort_by_key(|&(_, time)| Reverse(time));
            named
        };
        let blocker = |Blocker { stage, .. }| match stage {
            Some((dag, stage)) => self.dags[dag].stages[stage].name.clone(),
            None => Arc::from("plain tasks"),
        };
        Demand {
            jitter: model.duration(subject.own.jitter),
            own: model.duration(parts.own),
            interference: named(
                &mut parts.interference.iter().map(|&(dag, t)| (self.dags[dag].name.clone(), t)),
            ),
            blocking: named(&mut parts.blocking.iter().map(|&(by, t)| (blocker(by), t))),
        }
    }
}
