//! Keeps the peer, which is a ROS process, from the network and from other ROS processes.

use super::Unavailable;
use std::ffi::OsStr;
use std::process::{Command, Output};

/// A link to the script that `with-ros` uses, so that this package holds it too.
const SCRIPT: &str = include_str!("../../../rclcpp/isolate");

/// The program keeps the process that this starts, and never runs unless it is isolated.
pub fn isolated(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new("bash");
    command.args(["-c", SCRIPT, "isolate"]).arg(program);
    command
}

pub fn check() -> Result<(), Unavailable> {
    let cause = match isolated("true").output() {
        Ok(output) if output.status.success() => return Ok(()),
        Ok(Output { status, stderr, .. }) => {
            let complaint = String::from_utf8_lossy(&stderr).trim().replace('\n', "; ");
            format!("{complaint} ({status})")
        }
        Err(error) => format!("cannot run bash: {error}"),
    };
    Err(Unavailable(format!("rclcpp runs only in private namespaces, which were refused: {cause}")))
}
