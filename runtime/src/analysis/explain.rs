//! Turns the bounds into verdicts, each with the parts that it is made of.

use super::bounds::{Blocker, Budget, Subject};
use super::model::{ENDLESS, Model, Ticks};
use super::{Analysis, AnalysisError, DagAnalysis, DagModel, Demand, System, Verdict, remedies};
use std::cmp::Reverse;
use std::sync::Arc;
use std::time::Duration;

impl System {
    /// Bounds each DAG's response time, explains it, and looks for remedies where there is no bound.
    ///
    /// # Errors
    ///
    /// Beyond 1,000 DAGs, 10,000 stages in one, or 30 days for a time, and where the bounds would take
    /// more than a second or two to find.
    pub fn analyze(&self) -> Result<Analysis, AnalysisError> {
        let (model, bounds) = self.solve()?;
        let mut analysis = self.explain(&model, &bounds);
        remedies::add_to(&mut analysis, self, &model, &bounds);
        Ok(analysis)
    }

    /// Far quicker where a DAG has no bound.
    pub(crate) fn analyze_without_remedies(&self) -> Result<Analysis, AnalysisError> {
        let (model, bounds) = self.solve()?;
        Ok(self.explain(&model, &bounds))
    }

    fn solve(&self) -> Result<(Model, Vec<Ticks>), AnalysisError> {
        let model = Model::new(self)?;
        let bounds = model.bounds(&Budget::new(Budget::FULL))?;
        Ok((model, bounds))
    }

    fn explain(&self, model: &Model, bounds: &[Ticks]) -> Analysis {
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
