//! A workload as the peers run it: a long-lived task for each stage, and a channel for each edge.
//!
//! A DAG's first stage keeps its time, so that a release costs one wake-up. It follows redag's
//! overrun rule: it waits for the previous job, and then runs the newest release that is due.

use super::{StageTrial, Trial};
use crate::executors::{Peer, Task, Timer};
use crate::recorder::nth_release;
use smol::lock::Semaphore;
use std::sync::Arc;
use std::time::{Duration, Instant};

struct PeerStage<P: Peer> {
    period: Duration,
    trial: Arc<Trial>,
    work: StageTrial,
    yields: bool,
    keeps_time: bool,
    permits: Option<Arc<Semaphore>>,
    inputs: Vec<P::Receiver>,
    outputs: Vec<P::Sender>,
    /// Told of a release before this stage works on it.
    other_sources: Vec<P::Sender>,
}

pub fn tasks<P: Peer>(trial: &Arc<Trial>, yields: bool) -> Vec<Task> {
    let ranks = trial.ranks();
    let task = |stage: PeerStage<P>| Task {
        rank: Some(ranks[stage.work.dag]),
        future: Box::pin(stage.run()),
    };
    stages(trial, yields).into_iter().map(task).collect()
}

fn stages<P: Peer>(trial: &Arc<Trial>, yields: bool) -> Vec<PeerStage<P>> {
    let mut all = Vec::<PeerStage<P>>::new();
    for (place, dag) in trial.workload.dags.iter().enumerate() {
        let permits = dag.max_active.map(|cap| Arc::new(Semaphore::new(cap)));
        let first = all.len();
        all.extend((0..dag.stages.len()).map(|index| PeerStage {
            period: dag.period,
            trial: trial.clone(),
            work: trial.stage(place, index),
            yields,
            keeps_time: index == 0,
            permits: permits.clone(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            other_sources: Vec::new(),
        }));
        let stages = &mut all[first..];
        for (index, stage) in dag.stages.iter().enumerate().skip(1) {
            for &from in &stage.after {
                let edge = stages[index].add_input();
                stages[from].outputs.push(edge);
            }
            if stage.after.is_empty() {
                let release = stages[index].add_input();
                stages[0].other_sources.push(release);
            }
            if stage.is_sink {
                let done = stages[0].add_input();
                stages[index].outputs.push(done);
            }
        }
    }
    all
}

impl<P: Peer> PeerStage<P> {
    /// Ends when the run is over, or when a neighbour has ended.
    async fn run(mut self) -> Option<()> {
        if !self.keeps_time {
            loop {
                let job = self.receive_all().await?;
                self.work(job).await;
                send_all::<P>(&self.outputs, job)?;
            }
        }
        let shortest_period = self.trial.workload.dags[self.trial.workload.fastest()].period;
        let (mut timer, mut next) = (P::Timer::new(), 0);
        loop {
            let release = self.trial.start + nth_release(self.period, next);
            if Instant::now() < release {
                timer.sleep_until(release, || self.trial.is_over()).await;
            } else if self.inputs.is_empty() && self.period > shortest_period {
                // A lone stage that overruns would otherwise never let a faster one in.
                P::yield_now().await;
            }
            if next > 0 {
                self.receive_all().await?;
            }
            if self.trial.is_over() {
                return None;
            }
            let job =
                next.max((self.trial.start.elapsed().as_nanos() / self.period.as_nanos()) as u64);
            send_all::<P>(&self.other_sources, job)?;
            self.work(job).await;
            send_all::<P>(&self.outputs, job)?;
            next = job + 1;
        }
    }

    fn add_input(&mut self) -> P::Sender {
        let (sender, receiver) = P::channel();
        self.inputs.push(receiver);
        sender
    }

    async fn receive_all(&mut self) -> Option<u64> {
        let mut job = 0;
        for input in &mut self.inputs {
            job = P::receive(input).await?;
        }
        Some(job)
    }

    async fn work(&mut self, job: u64) {
        let _permit = match &self.permits {
            Some(permits) => Some(permits.acquire().await),
            None => None,
        };
        match self.yields {
            true => self.work.run(job, P::yield_now).await,
            false => self.work.run(job, || std::future::ready(())).await,
        }
    }
}

fn send_all<P: Peer>(senders: &[P::Sender], job: u64) -> Option<()> {
    senders.iter().try_for_each(|sender| P::send(sender, job))
}
