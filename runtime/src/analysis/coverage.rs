//! Which DAGs the model can speak for.

use super::{DagModel, Gap, Preempting, System};
use crate::text::on_one_line;

impl System {
    /// The gaps that it was given, and one for each DAG with a stage of unknown cost.
    pub(super) fn all_gaps(&self) -> Vec<Gap> {
        let unknown = |dag: &DagModel| {
            let name = on_one_line(&dag.stages.iter().find(|stage| stage.cost.is_none())?.name);
            let reason =
                format!("the cost of {name} is not known; declare it, or use a measured one");
            Some(Gap { from: dag.priority, may_block: true, reason })
        };
        self.gaps.iter().cloned().chain(self.dags.iter().filter_map(unknown)).collect()
    }
}

impl Gap {
    pub(super) fn uncovers(&self, dag: &DagModel, preempting: Preempting) -> bool {
        dag.priority <= self.from || self.may_block && preempting == Preempting::AtAwaits
    }
}
