//! Changes to a workload, for sweeps.

use super::{Stage, Workload};
use std::time::Duration;

impl Workload {
    /// Each stage awaits after every `stretch` of work, or never.
    pub fn set_checkpoints(&mut self, stretch: Option<Duration>) {
        self.stages_mut().for_each(|stage| stage.checkpoint = stretch);
    }

    /// Scales all work alike, so that it takes the share `load` of the workers' time.
    pub fn set_load(&mut self, load: f64) {
        let factor = load * self.workers as f64 / self.utilisation();
        self.stages_mut().for_each(|stage| stage.work = scaled(stage.work, factor));
    }

    pub fn set_other_deadlines(&mut self, factors: &[f64]) {
        for dag in &mut self.dags {
            dag.other_deadlines = factors.iter().map(|&by| scaled(dag.deadline, by)).collect();
        }
    }

    fn stages_mut(&mut self) -> impl Iterator<Item = &mut Stage> {
        self.dags.iter_mut().flat_map(|dag| &mut dag.stages)
    }
}

fn scaled(duration: Duration, factor: f64) -> Duration {
    duration.mul_f64(factor).max(Duration::from_nanos(1))
}
