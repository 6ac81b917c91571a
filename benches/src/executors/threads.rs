//! A scenario with a thread for each task. Its "awaits" block in the standard library.

use super::{FIFO_REFUSED, Peer, Scenario, Task, Timer, fifo_priority};
use anyhow::{Context, Result};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Instant;

/// If `is_fifo`, each task that has a rank runs under `SCHED_FIFO`.
pub fn run(scenario: &Arc<impl Scenario>, yields: bool, is_fifo: bool) -> Result<()> {
    let (report_setup, setups) = mpsc::channel();
    let mut threads = Vec::new();
    for Task { rank, future } in scenario.peer_tasks::<Threads>(yields) {
        let priority = rank.filter(|_| is_fifo).map(fifo_priority);
        let report_setup = report_setup.clone();
        let run = move || {
            let setup = priority.map_or(Ok(()), crate::os::set_fifo);
            let may_run = setup.is_ok();
            report_setup.send(setup).ok().filter(|()| may_run)?;
            futures::executor::block_on(future)
        };
        threads.push(thread::Builder::new().spawn(run)?);
    }
    let setup = setups.iter().take(threads.len()).collect::<Result<(), _>>();
    match setup {
        Ok(()) => scenario.wait(),
        Err(_) => scenario.abandon(),
    }
    threads.iter().for_each(|thread| thread.thread().unpark());
    for thread in threads {
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    }
    setup.context(FIFO_REFUSED)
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

    async fn sleep_until(&mut self, deadline: Instant, is_over: impl Fn() -> bool + Send) {
        while let Some(left) = deadline.checked_duration_since(Instant::now())
            && !is_over()
        {
            thread::park_timeout(left);
        }
    }
}
