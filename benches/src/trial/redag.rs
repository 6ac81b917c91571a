//! A workload on redag, real or simulated, through its public interface.

use super::Trial;
use redag::dag::Inputs;
use redag::{DagBuilder, DagError, DagHandle, Handle, Port, ThisJob};
use std::sync::Arc;

pub fn spawn(trial: &Arc<Trial>, runtime: &Handle) -> Result<Vec<DagHandle>, DagError> {
    let dags = trial.workload.dags.iter().enumerate().map(|(place, dag)| {
        let mut builder = runtime
            .dag(&dag.name)
            .period(dag.period)
            .deadline(dag.deadline)
            .max_active(dag.max_active.unwrap_or(usize::MAX))
            .start_at(trial.start);
        let mut ports: Vec<Port<u64>> = Vec::new();
        for (index, stage) in dag.stages.iter().enumerate() {
            let adder = Adder { builder: &mut builder, trial, dag: place, stage: index };
            let port = match stage.after[..] {
                [] => adder.add(ThisJob, |job| job.index()),
                [only] => adder.add(&ports[only], |index| *index),
                _ => adder
                    .add(stage.after.iter().map(|&from| &ports[from]).collect::<Vec<_>>(), |all| {
                        *all[0]
                    }),
            };
            ports.push(port);
        }
        builder
    });
    runtime.spawn_together(dags)
}

struct Adder<'a> {
    builder: &'a mut DagBuilder,
    trial: &'a Arc<Trial>,
    dag: usize,
    stage: usize,
}

impl Adder<'_> {
    /// Each stage passes the job's index on, as the peers' stages do.
    fn add<I: Inputs>(self, inputs: I, index_of: fn(I::Value) -> u64) -> Port<u64> {
        let stage = self.trial.stage(self.dag, self.stage);
        let name = &self.trial.workload.dags[self.dag].stages[self.stage].name;
        let port = self.builder.stage_with(name, stage, inputs, async move |stage, input| {
            let index = index_of(input);
            stage.run(index, redag::checkpoint).await;
            index
        });
        Port::clone(&port)
    }
}
