//! Tells the peer what to run, in the order in which `rclcpp/plan.hpp` reads it.

use crate::executors::{Executor, fifo_priority};
use crate::trial::{DRAIN, Trial};
use crate::workload::{Dag, Stage};

/// The paper's MultiThreadedExecutor has this many.
const LEAST_MULTI_THREADS: usize = 4;

pub fn plan(executor: Executor, trial: &Trial) -> String {
    let workload = &trial.workload;
    let stage = |stage: &Stage| {
        let steps = trial.steps(stage).expect("rclcpp is never simulated");
        let stretch = steps.between_checkpoints.min(steps.in_slice);
        let after = list(stage.after.iter().map(usize::to_string));
        format!("{} {stretch} {} {after}", steps.total, u8::from(stage.is_sink))
    };
    let dag = |(dag, rank): (&Dag, u32)| {
        let (period, priority) = (dag.period.as_nanos(), fifo_priority(rank));
        let max_active = dag.max_active.unwrap_or(dag.stages.len());
        let threads = branches(dag).min(max_active).min(workload.workers);
        let stages = list(dag.stages.iter().map(stage));
        format!("{period} {max_active} {priority} {threads} {stages}")
    };
    let threads = match executor {
        Executor::RclcppMulti => workload.workers.max(LEAST_MULTI_THREADS),
        _ => 1,
    };
    let (parent, window, drain) = (std::process::id(), trial.window.as_nanos(), DRAIN.as_nanos());
    let dags = list(workload.dags.iter().zip(trial.ranks()).map(dag));
    format!(
        "{parent} {executor} {threads} {window} {drain} {} {dags}\n",
        u8::from(trial.is_traced())
    )
}

fn list(items: impl ExactSizeIterator<Item = String>) -> String {
    std::iter::once(items.len().to_string()).chain(items).collect::<Vec<_>>().join(" ")
}

/// No more stages than this can be ready at once: each source starts a branch, and so does each
/// edge out of a stage but the first.
fn branches(dag: &Dag) -> usize {
    let starts: usize = dag.stages.iter().map(|stage| stage.after.len().max(1)).sum();
    starts - dag.stages.iter().filter(|stage| !stage.is_sink).count()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workload::Workload;

    #[test]
    fn a_dag_has_a_branch_for_each_stage_that_can_run_beside_the_others() {
        let branches_in =
            |file| Workload::parse(file).unwrap().dags.iter().map(branches).collect::<Vec<_>>();
        assert_eq!(branches_in(include_str!("../../../workloads/control.toml")), [1, 2, 2]);
        assert_eq!(branches_in(include_str!("../../../workloads/paper-caps.toml")), [6, 5]);
    }
}
