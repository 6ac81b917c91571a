//! A workload on the executors of the real rclcpp.

mod installation;

use installation::Installation;
use std::fmt;

/// Why this machine cannot run rclcpp's executors.
#[derive(Clone, Debug)]
pub struct Unavailable(String);

impl fmt::Display for Unavailable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Unavailable {}

pub fn unavailable() -> Unavailable {
    let no_peer = || Unavailable("this build has no peer for rclcpp".to_owned());
    Installation::sourced().err().unwrap_or_else(no_peer)
}
