//! A process that keeps one CPU busy, until its time is up or its parent is gone.

use anyhow::{Context, Result, ensure};
use std::io;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

/// The hidden command that calls [`serve`].
pub const COMMAND: &str = "busy";

#[derive(Debug)]
pub struct Busy(Child);

impl Busy {
    /// Calls `measure` beside one that shares the CPUs of that many `workers`.
    pub fn beside<T>(
        workers: usize,
        longest: Duration,
        measure: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let mut command = crate::os::this_program();
        command.args([COMMAND, &workers.to_string(), &longest.as_secs().to_string()]);
        command.stdin(Stdio::piped()).stdout(Stdio::null());
        let mut busy = Self(command.spawn().context("cannot start the busy process")?);
        let results = measure()?;
        ensure!(busy.0.try_wait()?.is_none(), "the busy process ended before the runs did");
        Ok(results)
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        let _ = self.0.wait();
    }
}

/// Its input is a pipe from its parent, which closes however the parent ends.
pub fn serve(cpus: usize, longest: Duration) -> Result<String> {
    crate::os::confine(cpus)?;
    let start = Instant::now();
    let reader = std::thread::spawn(|| io::copy(&mut io::stdin(), &mut io::sink()));
    while !reader.is_finished() && start.elapsed() < longest {
        crate::work::spin(1_000_000);
    }
    Ok(String::new())
}
