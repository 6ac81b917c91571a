//! The executors that a scenario can run on.

mod peer;
pub mod rclcpp;
mod redag;
mod smol;
mod threads;
pub mod tokio;

pub use peer::{Peer, Task, Timer};

use ::redag::monitor::Recording;
use ::redag::{DagError, DagHandle, Handle, Preemption, Runtime};
use anyhow::{Result, bail};
use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;

pub const FIFO_PRIORITIES: RangeInclusive<u8> = 42..=49;

const FIFO_REFUSED: &str =
    "SCHED_FIFO was refused; allow it with an rtprio limit (`ulimit -r`) or CAP_SYS_NICE";

/// A peer's priority for work that has `rank` priorities above its own.
fn fifo_priority(rank: u32) -> u32 {
    u32::from(*FIFO_PRIORITIES.end()).saturating_sub(rank).max(1)
}

/// One run of something, in the form that each executor needs.
pub trait Scenario: Send + Sync {
    fn workers(&self) -> usize;
    fn spawn_on_redag(self: &Arc<Self>, runtime: &Handle) -> Result<Vec<DagHandle>, DagError>;
    /// They yield at their checkpoints if `yields`, and end by themselves once the run is over.
    fn peer_tasks<P: Peer>(self: &Arc<Self>, yields: bool) -> Vec<Task>;
    /// Sleeps until the run is over.
    fn wait(&self);
    /// Ends the run now, without results.
    fn abandon(&self);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Executor {
    /// redag in its default mode
    Redag,
    /// The same, recording a trace of its last 100,000 events
    RedagTraced,
    /// redag with `Preemption::Nice`
    RedagNice,
    /// The same without time slices, as on Linux before 6.12
    RedagNiceNoSlices,
    /// tokio's multi-threaded runtime, with its own millisecond timers
    Tokio,
    /// tokio with a timerfd for each timer, for exact releases
    TokioTimerfd,
    /// async-executor, with async-io's timers
    Smol,
    /// A thread for each stage or node
    Threads,
    /// redag with `Preemption::Realtime`
    RedagRealtime,
    /// A SCHED_FIFO thread for each stage or node, in order of priority
    ThreadsFifo,
    /// rclcpp's SingleThreadedExecutor. The rclcpp executors need a sourced ROS 2
    RclcppSingle,
    /// rclcpp's MultiThreadedExecutor, with 4 threads, or one for each worker if that is more
    RclcppMulti,
    /// rclcpp's EventsExecutor
    RclcppEvents,
    /// An rclcpp executor for each DAG, under SCHED_FIFO in order of rate
    RclcppFifo,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Mode {
    AwaitPoints,
    Nice,
    Realtime,
}

impl From<Mode> for Preemption {
    fn from(mode: Mode) -> Self {
        match mode {
            Mode::AwaitPoints => Self::AwaitPoints,
            Mode::Nice => Self::Nice,
            Mode::Realtime => Self::Realtime(FIFO_PRIORITIES),
        }
    }
}

impl From<Mode> for Executor {
    fn from(mode: Mode) -> Self {
        match mode {
            Mode::AwaitPoints => Self::Redag,
            Mode::Nice => Self::RedagNice,
            Mode::Realtime => Self::RedagRealtime,
        }
    }
}

impl Executor {
    /// Runs the scenario until it is over. Peers yield at its checkpoints if `yields`.
    pub fn run(self, scenario: &Arc<impl Scenario>, yields: bool) -> Result<()> {
        crate::os::on_confined_thread(scenario.workers(), || self.run_here(scenario, yields))
    }

    fn run_here(self, scenario: &Arc<impl Scenario>, yields: bool) -> Result<()> {
        let mode = |mode: Mode| Runtime::builder().preemption(mode.into());
        let unslice = || crate::os::use_default_slice().expect("a thread may reset its own slice");
        match self {
            Self::Redag => redag::run(scenario, mode(Mode::AwaitPoints)),
            Self::RedagTraced => {
                redag::run(scenario, Runtime::builder().trace(Recording::last(100_000)))
            }
            Self::RedagNice => redag::run(scenario, mode(Mode::Nice)),
            Self::RedagNiceNoSlices => {
                redag::run(scenario, mode(Mode::Nice).on_thread_start(unslice))
            }
            Self::RedagRealtime => redag::run(scenario, mode(Mode::Realtime)),
            Self::Tokio => tokio::run::<tokio::Wheel>(scenario, yields),
            Self::TokioTimerfd => tokio::run::<tokio::Timerfd>(scenario, yields),
            Self::Smol => smol::run(scenario, yields),
            Self::Threads => threads::run(scenario, yields, false),
            Self::ThreadsFifo => threads::run(scenario, yields, true),
            Self::RclcppSingle | Self::RclcppMulti | Self::RclcppEvents | Self::RclcppFifo => {
                bail!("{self} runs only workload files")
            }
        }
    }

    /// The mode that stands for it in a simulation, if one does.
    pub fn simulated_mode(self) -> Option<Mode> {
        Mode::value_variants().iter().copied().find(|&mode| Self::from(mode) == self)
    }

    pub fn is_peer(self) -> bool {
        matches!(
            self,
            Self::Tokio | Self::TokioTimerfd | Self::Smol | Self::Threads | Self::ThreadsFifo
        ) || self.is_rclcpp()
    }

    pub fn is_rclcpp(self) -> bool {
        matches!(
            self,
            Self::RclcppSingle | Self::RclcppMulti | Self::RclcppEvents | Self::RclcppFifo
        )
    }

    pub fn is_privileged(self) -> bool {
        matches!(self, Self::RedagRealtime | Self::ThreadsFifo | Self::RclcppFifo)
    }
}

impl fmt::Display for Executor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.to_possible_value().expect("no variant is hidden").get_name())
    }
}
