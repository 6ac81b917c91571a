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

pub(crate) fn set_policy(policy: Policy) -> io::Result<()> {
    set_attributes(CALLER, &attributes_of(policy))
}

fn attributes_of(policy: Policy) -> libc::sched_attr {
    let (policy, nice, priority, slice) = match policy {
        Policy::Fair { nice, slice } => (libc::SCHED_OTHER, nice, 0, slice.unwrap_or_default()),
        Policy::Fifo(priority) => (libc::SCHED_FIFO, 0, priority, Default::default()),
    };
    libc::sched_attr {
        size: size_of::<libc::sched_attr>() as u32,
        sched_policy: policy as u32,
        sched_flags: 0,
        sched_nice: nice,
        sched_priority: priority.into(),
        // Kernels before 6.12 ignore this for fair threads.
        sched_runtime: slice.as_nanos() as u64,
        sched_deadline: 0,
        sched_period: 0,
    }
}

/// Moves the calling thread to `cpus` and to `SCHED_BATCH`, which preempts nobody as it wakes, at
/// `nice` or its own nice value if that is higher.
///
/// `SCHED_IDLE` would be too low: such a thread can be starved for seconds with a lock in hand that a
/// worker needs, and only real-time waiters lend their priority.
pub(crate) fn go_below(nice: i32, cpus: Option<&[usize]>) -> io::Result<()> {
    let moved = cpus.map_or(Ok(None), confine_to);
    let fair = attributes_of(Policy::Fair { nice: nice.max(self::nice()?), slice: None });
    set_attributes(CALLER, &libc::sched_attr { sched_policy: libc::SCHED_BATCH as u32, ..fair })?;
    moved.map(drop)
}

/// A thread, as the kernel knows it. The number is reused once the thread has ended.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ThreadId(libc::pid_t);

const CALLER: ThreadId = ThreadId(0);

impl ThreadId {
    pub(crate) fn of_caller() -> Self {
        Self(rustix::thread::gettid().as_raw_nonzero().get())
    }
}

/// Gives `thread` the calling thread's policy.
pub(crate) fn share_policy_with(thread: ThreadId) -> io::Result<()> {
    set_attributes(thread, &own_attributes().ok_or_else(io::Error::last_os_error)?)
}

#[allow(unsafe_code)]
fn set_attributes(ThreadId(thread): ThreadId, attributes: &libc::sched_attr) -> io::Result<()> {
    let attributes = std::ptr::from_ref(attributes);
    // SAFETY: `attributes` outlives the call and states its own true size. No flags are defined.
    match unsafe { libc::syscall(libc::SYS_sched_setattr, thread, attributes, 0) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

#[allow(unsafe_code)]
fn own_attributes() -> Option<libc::sched_attr> {
    let mut attributes = attributes_of(Policy::Fifo(0));
    let size = attributes.size;
    // SAFETY: the kernel writes at most `size` bytes, which is what `attributes` has.
    let status = unsafe { libc::syscall(libc::SYS_sched_getattr, 0, &raw mut attributes, size, 0) };
    (status == 0).then_some(attributes)
}

/// Whether the calling thread may have a priority that it can lend.
pub(crate) fn is_realtime() -> bool {
    let fair = [libc::SCHED_OTHER, libc::SCHED_BATCH, libc::SCHED_IDLE];
    own_attributes().is_none_or(|own| !fair.contains(&(own.sched_policy as i32)))
}

/// Puts the calling thread above `SCHED_FIFO` at `priority`, or level with it if no more is
/// allowed, until the result is dropped.
pub(crate) fn outrank(priority: u8) -> impl Sized {
    struct Restore(libc::sched_attr);
    impl Drop for Restore {
        fn drop(&mut self) {
            let _going_back_down_is_allowed = set_attributes(CALLER, &self.0);
        }
    }
    let own = own_attributes().filter(|own| own.sched_priority <= priority.into())?;
    let raised =
        [priority + 1, priority].into_iter().any(|to| set_policy(Policy::Fifo(to)).is_ok());
    raised.then(|| Restore(own))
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
