//! A scenario on async-executor, with every worker also driving async-io.

use super::{Peer, Scenario, Timer};
use anyhow::Result;
use smol::channel;
use std::sync::Arc;
use std::thread;
use std::time::Instant;

pub fn run(scenario: &Arc<impl Scenario>, yields: bool) -> Result<()> {
    let executor = smol::Executor::new();
    let tasks = scenario.peer_tasks::<Smol>(yields).into_iter();
    let tasks: Vec<_> = tasks.map(|task| executor.spawn(task.future)).collect();
    let (keep_running, stop) = channel::bounded::<()>(1);
    thread::scope(|scope| {
        let _until_this_returns = keep_running;
        for _ in 0..scenario.workers() {
            thread::Builder::new()
                .spawn_scoped(scope, || smol::block_on(executor.run(stop.recv())))?;
        }
        scenario.wait();
        // This passes on a stage's panic.
        tasks
            .into_iter()
            .filter(|task| task.is_finished())
            .for_each(|task| _ = smol::block_on(task));
        Ok(())
    })
}

struct Smol;

impl Peer for Smol {
    type Sender = channel::Sender<u64>;
    type Receiver = channel::Receiver<u64>;
    type Timer = Self;

    fn channel() -> (Self::Sender, Self::Receiver) {
        channel::bounded(1)
    }

    fn send(sender: &Self::Sender, job: u64) -> Option<()> {
        sender.try_send(job).ok()
    }

    async fn receive(receiver: &mut Self::Receiver) -> Option<u64> {
        receiver.recv().await.ok()
    }

    async fn yield_now() {
        smol::future::yield_now().await;
    }
}

impl Timer for Smol {
    fn new() -> Self {
        Self
    }

    async fn sleep_until(&mut self, deadline: Instant, _: impl Fn() -> bool + Send) {
        smol::Timer::at(deadline).await;
    }
}
