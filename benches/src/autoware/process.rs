//! Gives each run a process of its own, so that its memory use is not that of earlier runs.

use super::indicators::Indicators;
use super::system::{Settings, System};
use crate::executors::Executor;
use crate::os;
use crate::output::json;
use crate::rounds::is_refusal;
use anyhow::{Result, ensure};
use procfs::process::Process;
use std::io;
use std::process::Stdio;
use std::time::{Duration, Instant};

/// The hidden command that calls [`serve`].
pub const COMMAND: &str = "autoware-run";

/// Time for any executor to start its threads and tasks.
const SETUP: Duration = Duration::from_millis(200);

type Request = (Executor, bool, Settings);

/// An error is the reason why the machine does not allow the executor.
type Reply = Result<Indicators, String>;

pub fn run(request: Request) -> Result<Indicators> {
    let request = json(&(std::process::id(), request));
    let output = os::this_program().args([COMMAND, &request]).stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "its process ended with {}", output.status);
    let reply: Reply = serde_json::from_slice(&output.stdout)?;
    Ok(reply.map_err(|reason| io::Error::new(io::ErrorKind::PermissionDenied, reason))?)
}

pub fn serve(request: &str) -> Result<String> {
    let (parent, (executor, yields, settings)): (i32, Request) = serde_json::from_str(request)?;
    os::die_with(parent)?;
    let system = System::new(settings, Instant::now() + SETUP);
    let reply: Reply = match executor.run(&system, yields) {
        Ok(()) => {
            let memory_kb = Process::myself()?.status()?.vmhwm.unwrap_or_default();
            let cpu_share = system.cpu_share.get().expect("the executor waited for the run");
            Ok(system.log.indicators(100.0 * cpu_share, memory_kb))
        }
        Err(error) if is_refusal(&error) => Err(format!("{error:#}")),
        Err(error) => return Err(error),
    };
    Ok(json(&reply))
}
