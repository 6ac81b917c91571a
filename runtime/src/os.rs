//! Calls to the operating system. This module holds all of the crate's `unsafe`.

use std::time::Duration;

#[cfg(all(target_os = "linux", not(loom)))]
mod linux;
#[cfg(all(target_os = "linux", not(loom)))]
mod pi_mutex;
#[cfg(any(not(target_os = "linux"), loom))]
mod portable;
#[cfg(all(target_os = "linux", not(loom)))]
mod usage;

#[cfg(any(not(target_os = "linux"), loom))]
pub(crate) use portable::*;
#[cfg(all(target_os = "linux", not(loom)))]
pub(crate) use {linux::*, pi_mutex::Mutex, pi_mutex::MutexGuard, usage::thread_usage};

/// What the calling thread has had of the CPU so far.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Usage {
    pub(crate) cpu: Duration,
    /// How often it has blocked, other than on the runtime's locks.
    pub(crate) sleeps: u64,
    pub(crate) preemptions: u64,
}

/// How the kernel schedules a thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Policy {
    /// `SCHED_OTHER`. Without a slice the kernel uses its default.
    Fair { nice: i32, slice: Option<Duration> },
    /// `SCHED_FIFO` at this priority.
    Fifo(u8),
}
