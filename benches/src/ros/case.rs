//! The scenarios, and who runs in each.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Copy, PartialEq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scenario {
    /// The latency of a 1 kHz topic
    Idle,
    /// The same beside 4 MB clouds at 20 Hz
    Clouds,
    /// The same beside slower DAGs that fill 70% of the CPUs
    Load,
    /// A 500 Hz loop that publishes to a reliable subscriber, which freezes
    Frozen,
    /// The CPU use of a node that receives nothing
    Quiet,
    /// Memory under a 10x flood, and then the time from SIGTERM to exit
    Flood,
}

#[derive(Clone, Copy, PartialEq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Contender {
    Redag,
    RedagRealtime,
    /// redag with `Publisher` in place of `QueuedPublisher`.
    RedagInline,
    Tokio,
    Spin,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Case {
    pub scenario: Scenario,
    pub contender: Contender,
}

impl Scenario {
    /// Each contender, and whether it gives way at checkpoints.
    pub fn ways(self) -> impl Iterator<Item = (Case, bool)> {
        use Contender::*;
        let ways: &[_] = match self {
            Self::Idle | Self::Clouds => &[(Redag, false), (Tokio, false), (Spin, false)],
            Self::Load => &[(Redag, true), (Tokio, true), (Tokio, false), (RedagRealtime, true)],
            Self::Frozen => &[(Redag, false), (RedagInline, false)],
            Self::Quiet | Self::Flood => &[(Redag, false)],
        };
        ways.iter().map(move |&(contender, yields)| (Case { scenario: self, contender }, yields))
    }
}

pub fn name(value: impl ValueEnum) -> String {
    value.to_possible_value().expect("no variant is hidden").get_name().to_owned()
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} in {}", name(self.contender), name(self.scenario))
    }
}
