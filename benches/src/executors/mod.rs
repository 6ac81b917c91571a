//! The executors that a workload can run on.

mod peer;
mod redag;
mod smol;
mod threads;
mod tokio;

use crate::trial::Trial;
use ::redag::{Preemption, Runtime};
use anyhow::Result;
use clap::ValueEnum;
use serde::Serialize;
use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;

const FIFO_PRIORITIES: RangeInclusive<u8> = 42..=49;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Executor {
    /// redag in its default mode
    Redag,
    /// redag with `Preemption::Nice`
    RedagNice,
    /// The same without time slices, as on Linux before 6.12
    RedagNiceNoSlices,
    /// tokio's multi-threaded runtime, with its own millisecond timers
    Tokio,
    /// tokio with a timerfd for each DAG, for exact releases
    TokioTimerfd,
    /// async-executor, with async-io's timers
    Smol,
    /// A thread for each stage
    Threads,
    /// redag with `Preemption::Realtime`
    RedagRealtime,
    /// A SCHED_FIFO thread for each stage, in rate order
    ThreadsFifo,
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

impl Executor {
    /// Runs the trial until it is over. Peers yield at its checkpoints if `yields`.
    pub fn run(self, trial: &Arc<Trial>, yields: bool) -> Result<()> {
        let mode = |mode: Mode| Runtime::builder().preemption(mode.into());
        let unslice = || crate::os::use_default_slice().expect("a thread may reset its own slice");
        match self {
            Self::Redag => redag::run(trial, mode(Mode::AwaitPoints)),
            Self::RedagNice => redag::run(trial, mode(Mode::Nice)),
            Self::RedagNiceNoSlices => redag::run(trial, mode(Mode::Nice).on_thread_start(unslice)),
            Self::RedagRealtime => redag::run(trial, mode(Mode::Realtime)),
            Self::Tokio => tokio::run::<tokio::Wheel>(trial, yields),
            Self::TokioTimerfd => tokio::run::<tokio::Timerfd>(trial, yields),
            Self::Smol => smol::run(trial, yields),
            Self::Threads => threads::run(trial, yields, None),
            Self::ThreadsFifo => threads::run(trial, yields, Some(*FIFO_PRIORITIES.end())),
        }
    }

    pub fn is_peer(self) -> bool {
        !matches!(
            self,
            Self::Redag | Self::RedagNice | Self::RedagNiceNoSlices | Self::RedagRealtime
        )
    }

    pub fn is_privileged(self) -> bool {
        matches!(self, Self::RedagRealtime | Self::ThreadsFifo)
    }
}

impl fmt::Display for Executor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.to_possible_value().expect("no variant is hidden").get_name())
    }
}
