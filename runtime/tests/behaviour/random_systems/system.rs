//! Runs a plan, and records what its stages see and do.

use super::plan::{self, Command, Ending, HORIZON};
use crate::rig::*;
use redag::time::{ExternalClock, sleep_until};
use redag::{
    DagBuilder, DagHandle, DagStats, Job, OnFailure, Port, Priority, Skip, StageError, ThisJob,
};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

#[derive(Clone, Debug)]
pub enum Event {
    /// `inputs` are the job indices that came along the required and then the optional edges.
    Start {
        stage: usize,
        job: Job,
        at: Instant,
        inputs: Vec<Option<u64>>,
    },
    End {
        stage: usize,
        ending: Ending,
    },
    Hook {
        stage: usize,
    },
    /// With one worker, the stage ran on although a faster DAG had work.
    Overtook,
}

#[derive(Debug)]
pub struct Record {
    pub start: Instant,
    pub events: Vec<Event>,
    pub stats: DagStats,
}

type Events = Arc<Mutex<Vec<Event>>>;

#[derive(Clone)]
struct Probe {
    stage: usize,
    plan: plan::Stage,
    events: Events,
    clock: ExternalClock,
    faster_dags: Arc<OnceLock<Vec<DagHandle>>>,
}

pub fn run(plan: &plan::System) -> Vec<Record> {
    let rig = Rig::new(plan.workers);
    let shared =
        Vec::from_iter(plan.dags.iter().map(|_| (Events::default(), Arc::new(OnceLock::new()))));
    let builders = plan
        .dags
        .iter()
        .zip(&shared)
        .map(|(dag, (events, faster))| build(&rig, dag, events, faster));
    let dags = {
        let _hold = rig.hold_worker();
        let dags = rig.spawn_together(builders).unwrap();
        for ((own, dag), (_, faster_dags)) in plan.dags.iter().zip(&dags).zip(&shared) {
            let all = plan.dags.iter().zip(&dags);
            let faster = all.filter(|(other, _)| plan.workers == 1 && other.period < own.period);
            faster_dags.set(faster.map(|(_, dag)| dag.clone()).collect()).unwrap();
            for &(at, command) in own.commands.iter().chain(&[(HORIZON, Command::Stop)]) {
                rig.spawn_with_priority(
                    Priority::HIGHEST,
                    give(dag.clone(), rig.start + ms(at), command),
                );
            }
        }
        dags
    };
    // Stages move the clock as they work, and this moves it while there is no work.
    let (clock, watched) = (rig.clock.clone(), dags.clone());
    let idle_time = rig.spawn(async move {
        while !watched.iter().all(DagHandle::is_finished) {
            if watched.iter().all(|dag| balanced(dag).in_flight == 0) {
                clock.advance(ms(1));
            }
            redag::yield_now().await;
        }
    });
    rig.block_on(idle_time).unwrap();
    let record = |(dag, (events, _)): (&DagHandle, &(Events, _))| Record {
        start: rig.start,
        events: events.lock().unwrap().clone(),
        stats: balanced(dag),
    };
    dags.iter().zip(&shared).map(record).collect()
}

async fn give(dag: DagHandle, at: Instant, command: Command) {
    sleep_until(at).await;
    match command {
        Command::Pause => dag.pause(),
        Command::Resume => dag.resume(),
        Command::Stop => dag.stop(),
        Command::Abort => dag.abort(),
    }
}

fn build(
    rig: &Rig,
    plan: &plan::Dag,
    events: &Events,
    faster_dags: &Arc<OnceLock<Vec<DagHandle>>>,
) -> DagBuilder {
    let on_failure = if plan.stops_on_failure { OnFailure::Stop } else { OnFailure::Continue };
    let dag =
        rig.dag("random").period(ms(plan.period)).offset(ms(plan.offset)).on_failure(on_failure);
    let mut dag = dag.max_active(plan.max_active).stop_timeout(Duration::MAX);
    let mut ports: Vec<Port<u64>> = Vec::new();
    for (stage, plan) in plan.stages.iter().enumerate() {
        let required = Vec::from_iter(plan.required.iter().map(|&from| &ports[from]));
        let optional = Vec::from_iter(plan.optional.iter().map(|&from| ports[from].optional()));
        let (events, clock, faster_dags) = (events.clone(), rig.clock.clone(), faster_dags.clone());
        let probe = Probe { stage, plan: plan.clone(), events, clock, faster_dags };
        let inputs = (required, optional, ThisJob);
        let port = dag.try_stage_with(
            &stage.to_string(),
            probe,
            inputs,
            async |probe, (required, optional, job)| {
                let inputs = required.into_iter().map(Some).chain(optional);
                let inputs = Vec::from_iter(inputs.map(|value| value.as_deref().copied()));
                probe.run(job, inputs).await
            },
        );
        dag.on_stop(&port, async |probe| probe.log(Event::Hook { stage: probe.stage }));
        ports.push(Port::clone(&port));
    }
    dag
}

/// Logs the end of a run, however it comes.
struct Run<'a>(&'a Probe, Ending);

impl Drop for Run<'_> {
    fn drop(&mut self) {
        self.0.log(Event::End { stage: self.0.stage, ending: self.1 });
    }
}

impl Probe {
    async fn run(&self, job: Job, inputs: Vec<Option<u64>>) -> Result<u64, StageError> {
        self.log(Event::Start { stage: self.stage, job, at: self.clock.now(), inputs });
        let mut run = Run(self, Ending::Cancelled);
        self.look_for_faster_work();
        for &yields in &self.plan.stretches {
            self.clock.advance(us(100));
            if yields {
                redag::yield_now().await
            } else {
                redag::checkpoint().await
            }
            self.look_for_faster_work();
        }
        run.1 = self.plan.endings[job.index() as usize % self.plan.endings.len()];
        match run.1 {
            Ending::Skip => Err(Skip.into()),
            Ending::Error => Err("planned".into()),
            // Without the panic hook, whose backtraces are slow.
            Ending::Panic => std::panic::resume_unwind(Box::new("planned")),
            _ => Ok(job.index()),
        }
    }

    fn look_for_faster_work(&self) {
        if self.faster_dags.wait().iter().any(|dag| dag.stats().in_flight > 0) {
            self.log(Event::Overtook);
        }
    }

    fn log(&self, event: Event) {
        self.events.lock().unwrap().push(event);
    }
}
