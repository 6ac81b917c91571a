//! The processes of a run, and the lines of JSON that they exchange with their parent.
//!
//! A child says when it is ready, is given the schedule, and ends by printing its result.

use super::case::Scenario;
use super::schedule::Schedule;
use super::{Run, WORKERS, flood, frozen, latency, quiet, require_isolation, source};
use crate::os;
use crate::output::json;
use anyhow::{Context, Result, bail, ensure};
use rustix::process::{Pid, Signal, getpid, kill_process};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{ChildStdout, Stdio};
use std::time::Duration;

/// The hidden command that calls [`serve`].
pub const COMMAND: &str = "ros-run";

/// A child that outlasts its window by this much is stuck, and kills itself.
const GRACE: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Role {
    /// The node that is measured.
    Contender,
    /// The plain r2r node at the other end of its topics.
    Partner,
}

/// Dropping it ends the process.
pub struct Child {
    role: Role,
    process: std::process::Child,
    lines: Lines<BufReader<ChildStdout>>,
}

/// Starts a process for each role, and then the run, once all are ready.
pub fn start<const N: usize>(run: Run, roles: [Role; N]) -> Result<([Child; N], Schedule)> {
    let children = roles.into_iter().map(|role| Child::spawn(run, role));
    let mut children = children.collect::<Result<Vec<_>>>()?;
    children.iter_mut().try_for_each(Child::read::<()>).context("the run never began")?;
    let schedule = Schedule::from_now(run.window);
    for child in &children {
        writeln!(child.process.stdin.as_ref().expect("it is piped"), "{}", json(&schedule))?;
    }
    Ok((children.try_into().ok().expect("one for each role"), schedule))
}

impl Child {
    fn spawn(run: Run, role: Role) -> Result<Self> {
        let mut command = os::this_program();
        command.args([COMMAND, &json(&(std::process::id(), run, role))]);
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let lines = BufReader::new(process.stdout.take().expect("it is piped")).lines();
        Ok(Self { role, process, lines })
    }

    pub fn pid(&self) -> Pid {
        Pid::from_child(&self.process)
    }

    pub fn signal(&self, signal: Signal) -> Result<()> {
        Ok(kill_process(self.pid(), signal)?)
    }

    /// Dismisses it, and waits for its result and its exit.
    pub fn finish<T: DeserializeOwned>(mut self) -> Result<T> {
        drop(self.process.stdin.take());
        let (result, status) = (self.read()?, self.process.wait()?);
        ensure!(status.success(), "the {:?} process ended with {status}", self.role);
        Ok(result)
    }

    fn read<T: DeserializeOwned>(&mut self) -> Result<T> {
        for line in &mut self.lines {
            let line = line?;
            match serde_json::from_str(&line) {
                Ok(value) => return Ok(value),
                // The middleware logs to standard output.
                Err(_) => eprintln!("{line}"),
            }
        }
        bail!("the {:?} process ended early, with {}", self.role, self.process.wait()?)
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        let _it_may_have_ended = self.process.kill().and_then(|()| self.process.wait());
    }
}

pub fn serve(request: &str) -> Result<String> {
    require_isolation()?;
    let (parent, run, role): (i32, Run, Role) = serde_json::from_str(request)?;
    os::die_with(parent)?;
    std::thread::Builder::new().spawn(move || {
        std::thread::sleep(run.window + GRACE);
        kill_process(getpid(), Signal::KILL)
    })?;
    os::confine(WORKERS)?;
    Ok(match (role, run.case.scenario) {
        (Role::Contender, Scenario::Frozen) => json(&frozen::publish(run)?),
        (Role::Contender, Scenario::Quiet) => json(&quiet::idle()?),
        (Role::Contender, Scenario::Flood) => json(&flood::endure(run)?),
        (Role::Contender, _) => json(&latency::listen(run)?),
        (Role::Partner, Scenario::Frozen) => json(&frozen::subscribe()?),
        (Role::Partner, Scenario::Flood) => json(&source::flood()?),
        (Role::Partner, _) => json(&source::ticks(run.case)?),
    })
}

/// Tells the parent that this child is ready, and waits for the others.
pub fn ready() -> Result<Schedule> {
    writeln!(std::io::stdout(), "{}", json(&()))?;
    let line = std::io::stdin().lines().next().context("its parent has gone")?;
    Ok(serde_json::from_str(&line?)?)
}

/// Waits for [`Child::finish`], so that two nodes do not leave their shared memory at once.
pub fn wait_for_dismissal() -> Result<()> {
    std::io::stdin().read_line(&mut String::new())?;
    Ok(())
}
