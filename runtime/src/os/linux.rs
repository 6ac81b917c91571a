//! Thread policy, CPU affinity and memory locking on Linux.

use super::Policy;
use rustix::mm::{MlockAllFlags, mlockall};
use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity, set_current_timer_slack};
use std::io;
use std::num::NonZeroU64;
use std::os::unix::thread::JoinHandleExt;
use std::thread::JoinHandle;

/// The calling thread's nice value.
pub(crate) fn nice() -> io::Result<i32> {
    Ok(rustix::process::getpriority_process(None)?)
}

#[allow(unsafe_code)]
pub(crate) fn set_policy(policy: Policy) -> io::Result<()> {
    let (policy, nice, priority, slice) = match policy {
        Policy::Fair { nice, slice } => (libc::SCHED_OTHER, nice, 0, slice.unwrap_or_default()),
        Policy::Fifo(priority) => (libc::SCHED_FIFO, 0, priority, Default::default()),
    };
    let attributes = libc::sched_attr {
        size: size_of::<libc::sched_attr>() as u32,
        sched_policy: policy as u32,
        sched_flags: 0,
        sched_nice: nice,
        sched_priority: priority.into(),
        // Kernels before 6.12 ignore this for fair threads.
        sched_runtime: slice.as_nanos() as u64,
        sched_deadline: 0,
        sched_period: 0,
    };
    // SAFETY: `attributes` outlives the call and states its own true size. Thread 0 is the
    // caller, and no flags are defined.
    match unsafe { libc::syscall(libc::SYS_sched_setattr, 0, &raw const attributes, 0) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

#[allow(unsafe_code)]
pub(super) fn is_realtime() -> bool {
    // SAFETY: the call takes no pointer. Thread 0 is the caller.
    let policy = unsafe { libc::syscall(libc::SYS_sched_getscheduler, 0) } as i32;
    !matches!(policy, libc::SCHED_OTHER | libc::SCHED_BATCH | libc::SCHED_IDLE)
}

/// Makes another thread a normal one. That is never refused, except for a thread that has ended.
#[allow(unsafe_code)]
pub(crate) fn leave_realtime(thread: &JoinHandle<()>) {
    // SAFETY: the struct holds only integers, and `SCHED_OTHER` wants them zero.
    let parameters: libc::sched_param = unsafe { std::mem::zeroed() };
    // SAFETY: the handle keeps the thread's id valid, and `parameters` outlives the call.
    unsafe {
        libc::pthread_setschedparam(thread.as_pthread_t() as _, libc::SCHED_OTHER, &parameters)
    };
}

/// The CPUs that the calling thread may run on, in rising order.
pub(crate) fn allowed_cpus() -> io::Result<Vec<usize>> {
    let set = sched_getaffinity(None)?;
    Ok((0..CpuSet::MAX_CPU).filter(|&cpu| set.is_set(cpu)).collect())
}

/// Confines the calling thread to `cpus`, and returns one that the kernel does not offer, if any.
pub(crate) fn confine_to(cpus: &[usize]) -> io::Result<Option<usize>> {
    let mut set = CpuSet::new();
    for &cpu in cpus.iter().filter(|&&cpu| cpu < CpuSet::MAX_CPU) {
        set.set(cpu);
    }
    // Asking is the only test: an isolated CPU is outside the inherited set, yet can be had.
    let granted = match sched_setaffinity(None, &set) {
        Ok(()) => allowed_cpus()?,
        Err(rustix::io::Errno::INVAL) => Vec::new(),
        Err(error) => return Err(error.into()),
    };
    Ok(cpus.iter().copied().find(|cpu| !granted.contains(cpu)))
}

/// Stops the kernel from delaying this thread's timeouts, by 50 µs unless told otherwise.
pub(crate) fn remove_timer_slack() -> io::Result<()> {
    Ok(set_current_timer_slack(Some(NonZeroU64::MIN))?)
}

pub(crate) fn lock_memory() -> io::Result<()> {
    Ok(mlockall(MlockAllFlags::CURRENT | MlockAllFlags::FUTURE)?)
}
