//! A workload on the executors of the real rclcpp, in a C++ program of our own: the peer.
//!
//! The peer is given a [`plan`], runs it, and then gives a [`report`] of when each job ended.

mod build;
mod installation;
mod isolation;
mod plan;
mod report;

use super::{Executor, FIFO_REFUSED, fifo_priority};
use crate::os;
use crate::trial::Trial;
use anyhow::{Context, Result, ensure};
use installation::Installation;
use std::io::{BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, Stdio};

/// Why this machine cannot run rclcpp's executors.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unavailable(String);

pub struct Rclcpp {
    peer: Result<PathBuf, Unavailable>,
}

impl Rclcpp {
    /// Builds the peer if it can run here. Fails only if rclcpp is there and that does not work.
    pub fn prepare() -> Result<Self> {
        let peer = match Installation::sourced().and_then(|ros| isolation::check().map(|()| ros)) {
            Ok(ros) => Ok(build::cached(&ros).context("cannot build the peer for rclcpp")?),
            Err(unavailable) => Err(unavailable),
        };
        if peer.is_ok() && cfg!(debug_assertions) {
            eprintln!("warning: only the peer's work loop is optimised; compare with --release");
        }
        Ok(Self { peer })
    }

    /// Runs the trial until it is over, or fails with [`Unavailable`].
    pub fn run(&self, executor: Executor, trial: &Trial) -> Result<()> {
        let peer = self.peer.clone()?;
        // The peer dies with the thread that starts it, so that thread also waits for it.
        os::on_confined_thread(trial.workload.workers, || {
            let mut command = isolation::isolated(peer);
            command.stdin(Stdio::piped()).stdout(Stdio::piped());
            // In a user namespace, no capability lets the peer raise its priority. So it starts at
            // the top, where the middleware's threads belong, and its executors step down.
            if executor.is_privileged() {
                os::set_fifo(fifo_priority(0)).context(FIFO_REFUSED)?;
            }
            let mut child = command.spawn()?;
            let exchanged = exchange(&mut child, executor, trial);
            let status = child.wait()?;
            let ending = || format!("its process ended with {status}");
            exchanged.with_context(ending)?;
            ensure!(status.success(), ending());
            Ok(())
        })
    }
}

/// Closes both pipes, whatever happens, so that the peer cannot be left waiting on one.
fn exchange(child: &mut Child, executor: Executor, trial: &Trial) -> Result<()> {
    let (mut input, output) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
    // Only the peer was to be real-time.
    if executor.is_privileged() {
        os::use_default_slice()?;
    }
    input.write_all(plan::plan(executor, trial).as_bytes())?;
    report::replay(BufReader::new(output), trial)
}
