//! Why a runtime could not be built.

use super::builder::MOST_WORKERS;
use std::io;
use std::ops::RangeInclusive;

/// Why [`Builder::build`](crate::Builder::build) gave no runtime. No thread is left behind.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BuildError {
    /// The number of workers is zero or too large.
    #[error(
        "a runtime cannot have {0} workers; pass 1 to {MOST_WORKERS} to `workers`, \
         or leave it out for one on each CPU"
    )]
    Workers(usize),

    /// The number of threads for blocking calls is zero or too large.
    #[error("a runtime cannot have {0} blocking threads; pass 1 to {MOST_WORKERS}")]
    BlockingThreads(usize),

    /// The number of events for a trace is zero or too large.
    #[error("a trace cannot keep {0} events; pass 1 to {most}", most = crate::monitor::Recording::MOST_EVENTS)]
    Trace(usize),

    /// The list of CPUs is empty.
    #[error("`cpus` was given no CPU; list at least one, or leave it out to use any")]
    NoCpus,

    /// A CPU does not exist, is offline, or is outside the process's cpuset.
    #[error("CPU {cpu} is not available; pass `cpus` only CPUs that are, such as {allowed:?}")]
    CpuUnavailable {
        /// The CPU that was asked for.
        cpu: usize,
        /// The CPUs that the caller may run on.
        allowed: Vec<usize>,
    },

    /// The OS did not confine a worker to its CPUs.
    #[error(
        "workers could not be confined to their CPUs ({0}); leave out `cpus`, and use `Preemption::AwaitPoints`"
    )]
    Affinity(io::Error),

    /// The range of `SCHED_FIFO` priorities is empty or not within 1 to 99.
    #[error(
        "`Realtime({0:?})` is no range of SCHED_FIFO priorities; pass one within 1..=99, such as 42..=49"
    )]
    RealtimeRange(RangeInclusive<u8>),

    /// The OS refused `SCHED_FIFO`.
    #[error(
        "SCHED_FIFO was refused ({cause}); allow it with an rtprio limit of at least {highest} \
         (`ulimit -r`, /etc/security/limits.conf) or with CAP_SYS_NICE, \
         or use `Preemption::AwaitPoints`, which needs no privileges"
    )]
    RealtimeRefused {
        /// The highest priority that was asked for.
        highest: u8,
        /// What the OS said.
        cause: io::Error,
    },

    /// The OS refused a nice value.
    #[error("`Preemption::Nice` was refused ({0}); use `Preemption::AwaitPoints`")]
    NiceRefused(io::Error),

    /// The caller's nice value leaves too few above it to tell the lanes apart.
    #[error(
        "at nice value {0} there is no room for the lanes of `Preemption::Nice`; \
         start the process less nice, or use `Preemption::AwaitPoints`"
    )]
    AlreadyTooNice(i32),

    /// The OS refused to lock the process's memory.
    #[error(
        "memory could not be locked ({0}); raise the memlock limit (`ulimit -l`), \
         grant CAP_IPC_LOCK, or leave out `lock_memory`"
    )]
    LockMemory(io::Error),

    /// The OS refused a thread.
    #[error(
        "a worker could not be started ({0}); ask for fewer `workers` or a smaller `stack_size`"
    )]
    Thread(io::Error),

    /// The [`on_thread_start`](crate::Builder::on_thread_start) hook panicked with this message.
    #[error("`on_thread_start` panicked: {0}")]
    StartHook(String),
}
