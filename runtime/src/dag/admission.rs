//! Refuses DAGs that would have no bound, or would take a running DAG's away.

use super::error::Problem;
use super::{DagBuilder, DagError, Registry};
use crate::analysis::{Analysis, AnalysisError, DagAnalysis, System};

impl Registry {
    pub(super) fn admit(&self, planned: &[DagBuilder]) -> Result<(), DagError> {
        let (Some(assumptions), Some(first)) = (self.platform.admission, planned.first()) else {
            return Ok(());
        };
        let running = self.running();
        let mut systems = [&[], planned].map(|new| self.describe_with(&running, new, assumptions));
        let mut broken = broken_by(&systems);
        // A DAG that is not covered still keeps the room that the model can see.
        if broken.as_ref().is_ok_and(Vec::is_empty) && !systems[1].gaps.is_empty() {
            systems.iter_mut().for_each(|system| system.gaps.clear());
            broken = broken_by(&systems);
        }
        let why = match broken {
            Ok(none) if none.is_empty() => return Ok(()),
            Ok(dags) => Vec::from_iter(dags.iter().map(ToString::to_string)).join("\n"),
            Err(error) => error.to_string(),
        };
        Err(DagError { dag: first.name.to_string(), problem: Problem::NotAdmitted(why) })
    }
}

/// Those with no bound `after`, except any that had none `before`, which is not the newcomers' doing.
fn broken_by([before, after]: &[System; 2]) -> Result<Vec<DagAnalysis>, AnalysisError> {
    let verdicts = after.analyze_without_remedies()?;
    if verdicts.is_schedulable() {
        return Ok(Vec::new());
    }
    let before = before.analyze_without_remedies()?.dags;
    let broken = |analysis: Analysis| {
        let mut had_none = before.iter().map(|dag| dag.bound().is_none());
        let is_broken = |dag: &DagAnalysis| had_none.next() != Some(true) && dag.bound().is_none();
        Vec::from_iter(analysis.dags.into_iter().filter(is_broken))
    };
    // Only a refusal is worth the search for remedies.
    Ok(if broken(verdicts).is_empty() { Vec::new() } else { broken(after.analyze()?) })
}
