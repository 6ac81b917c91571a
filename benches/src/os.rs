//! Clocks, child processes, and the calling thread's settings, which the threads it starts inherit.

use anyhow::{Result, anyhow, ensure};
use rustix::process::{Pid, Signal, getppid, set_parent_process_death_signal};
use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity, set_current_timer_slack};
use rustix::time::{ClockId, clock_gettime};
use std::io;
use std::num::NonZeroU64;
use std::process::Command;
use std::time::{Duration, Instant};

/// It leaves out whatever preempts the thread.
pub fn thread_cpu_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}

/// Sleeps until `end`, and gives how many cores this process kept busy from `start` on.
pub fn cores_used_between(start: Instant, end: Instant) -> f64 {
    let [before, after] = [start, end].map(|moment| {
        sleep_until(moment);
        let cpu: Duration = clock_gettime(ClockId::ProcessCPUTime).try_into().unwrap_or_default();
        (cpu, Instant::now())
    });
    (after.0 - before.0).div_duration_f64(after.1 - before.1)
}

pub fn sleep_until(moment: Instant) {
    std::thread::sleep(moment.saturating_duration_since(Instant::now()));
}

/// How many CPUs this process may use.
pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// This program again. Unlike its path, the link outlasts a rebuild.
pub fn this_program() -> Command {
    Command::new("/proc/self/exe")
}

/// Has this process killed when the thread of process `parent` that started it ends.
pub fn die_with(parent: i32) -> Result<()> {
    // No other signal ends a frozen process.
    set_parent_process_death_signal(Some(Signal::KILL))?;
    ensure!(getppid() == Pid::from_raw(parent), "its parent has gone");
    Ok(())
}

/// Confines the thread to the first `cpus` that it may use, and makes its timers exact.
pub fn confine(cpus: usize) -> io::Result<()> {
    let (allowed, mut chosen) = (sched_getaffinity(None)?, CpuSet::new());
    (0..CpuSet::MAX_CPU)
        .filter(|&cpu| allowed.is_set(cpu))
        .take(cpus)
        .for_each(|cpu| chosen.set(cpu));
    sched_setaffinity(None, &chosen)?;
    Ok(set_current_timer_slack(Some(NonZeroU64::MIN))?)
}

/// Calls `run` on a new thread that is [`confine`]d, as is every thread and process that it starts.
pub fn on_confined_thread(cpus: usize, run: impl FnOnce() -> Result<()> + Send) -> Result<()> {
    let confined = || {
        confine(cpus)?;
        run()
    };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().spawn_scoped(scope, confined)?;
        thread.join().map_err(|_| anyhow!("it panicked"))?
    })
}

pub fn set_fifo(priority: u32) -> io::Result<()> {
    set_scheduler(libc::SCHED_FIFO, priority, 0)
}

/// Keeps the nice value and gives up a custom time slice, as kernels before 6.12 have none.
pub fn use_default_slice() -> io::Result<()> {
    set_scheduler(libc::SCHED_OTHER, 0, rustix::process::getpriority_process(None)?)
}

#[allow(unsafe_code)]
fn set_scheduler(policy: i32, sched_priority: u32, sched_nice: i32) -> io::Result<()> {
    // SAFETY: the struct holds only integers, for which zero is valid.
    let mut attributes: libc::sched_attr = unsafe { std::mem::zeroed() };
    attributes.size = size_of_val(&attributes) as u32;
    attributes.sched_policy = policy as u32;
    attributes.sched_priority = sched_priority;
    attributes.sched_nice = sched_nice;
    // SAFETY: `attributes` outlives the call and states its own size. Thread 0 is the caller.
    let status = unsafe { libc::syscall(libc::SYS_sched_setattr, 0, &raw const attributes, 0) };
    if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}
