//! `SCHED_FIFO` threads on one CPU.

use procfs::process::{Process, Stat, Task};
use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

pub fn last_cpu() -> usize {
    let allowed = sched_getaffinity(None).unwrap();
    (0..CpuSet::MAX_CPU).rfind(|&cpu| allowed.is_set(cpu)).unwrap()
}

#[allow(unsafe_code)]
pub fn become_fifo(priority: u8) {
    // SAFETY: the struct holds only integers, for which zero is valid.
    let mut parameters: libc::sched_param = unsafe { std::mem::zeroed() };
    parameters.sched_priority = priority.into();
    // SAFETY: the thread is the caller, and `parameters` outlives the call.
    let status =
        unsafe { libc::pthread_setschedparam(libc::pthread_self(), libc::SCHED_FIFO, &parameters) };
    assert_eq!(status, 0);
    // Only now, or it could be starved there before it has its priority.
    let mut cpus = CpuSet::new();
    cpus.set(last_cpu());
    sched_setaffinity(None, &cpus).unwrap();
}

/// Each thread's priority and state, and where in the kernel it waits.
pub fn describe_all() -> String {
    let describe = |task: Task| {
        let Stat { comm, rt_priority, state, .. } = task.stat().ok()?;
        let place = std::fs::read_to_string(format!("/proc/self/task/{}/wchan", task.tid)).ok()?;
        Some(format!("{comm} at priority {}: {state} {place}\n", rt_priority?))
    };
    Process::myself().unwrap().tasks().unwrap().flatten().filter_map(describe).collect()
}

/// Ends the process if a thread spins for good. It outranks every other thread of the test.
pub struct Watchdog {
    _until_dropped: mpsc::Sender<()>,
}

impl Watchdog {
    pub fn start() -> Self {
        let ((_until_dropped, ended), (is_ready, ready)) = (mpsc::channel(), mpsc::channel());
        std::thread::spawn(move || {
            become_fifo(super::HIGH + 1);
            is_ready.send(()).unwrap();
            if ended.recv_timeout(Duration::from_secs(60)) == Err(RecvTimeoutError::Timeout) {
                std::process::abort();
            }
        });
        ready.recv().unwrap();
        Self { _until_dropped }
    }
}
