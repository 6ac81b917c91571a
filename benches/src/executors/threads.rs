//! A workload with a thread for each stage. Its "awaits" block in the standard library.

use super::peer::{self, Peer, Timer};
use crate::trial::Trial;
use anyhow::{Context, Result};
use std::collections::BTreeSet;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Instant;

/// With `top_priority`, the fastest DAG runs under `SCHED_FIFO` at that, and each slower one lower.
pub fn run(trial: &Arc<Trial>, yields: bool, top_priority: Option<u8>) -> Result<()> {
    let periods: BTreeSet<_> = trial.workload.dags.iter().map(|dag| dag.period).collect();
    let (report_setup, setups) = mpsc::channel();
    let mut threads = Vec::new();
    for stage in peer::stages::<Threads>(trial, yields) {
        let faster = periods.range(..stage.period).count() as u32;
        let priority = top_priority.map(|top| u32::from(top).saturating_sub(faster).max(1));
        let report_setup = report_setup.clone();
        let run = move || {
            let setup = priority.map_or(Ok(()), crate::os::set_fifo);
            let may_run = setup.is_ok();
            report_setup.send(setup).ok().filter(|()| may_run)?;
            futures::executor::block_on(stage.run())
        };
        threads.push(thread::Builder::new().spawn(run)?);
    }
    let setup = setups.iter().take(threads.len()).collect::<Result<(), _>>();
    match setup {
        Ok(()) => trial.wait(),
        Err(_) => trial.abandon(),
    }
    threads.iter().for_each(|thread| thread.thread().unpark());
    for thread in threads {
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    }
    setup.context(
        "SCHED_FIFO was refused; allow it with an rtprio limit (`ulimit -r`) or CAP_SYS_NICE",
    )
}

struct Threads;

impl Peer for Threads {
    type Sender = mpsc::SyncSender<u64>;
    type Receiver = mpsc::Receiver<u64>;
    type Timer = Self;

    fn channel() -> (Self::Sender, Self::Receiver) {
        mpsc::sync_channel(1)
    }

    fn send(sender: &Self::Sender, job: u64) -> Option<()> {
        sender.send(job).ok()
    }

    async fn receive(receiver: &mut Self::Receiver) -> Option<u64> {
        receiver.recv().ok()
    }

    async fn yield_now() {
        thread::yield_now();
    }
}

impl Timer for Threads {
    fn new() -> Self {
        Self
    }

    async fn sleep_until(&mut self, deadline: Instant, trial: &Trial) {
        while let Some(left) = deadline.checked_duration_since(Instant::now())
            && !trial.is_over()
        {
            thread::park_timeout(left);
        }
    }
}
