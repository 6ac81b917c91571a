//! What the calling thread has had of the CPU, and why it gave it up.

#![allow(unsafe_code)]

use super::Usage;
use std::cell::Cell;
use std::time::Duration;

thread_local! {
    /// `None` until the thread first asks for its usage, so that others do not pay for the count.
    static EXCUSED_SLEEPS: Cell<Option<u64>> = const { Cell::new(None) };
}

/// Through libc, since rustix looks the clock up in the vDSO, which crashes under Valgrind.
pub(crate) fn thread_usage() -> Option<Usage> {
    // SAFETY: the struct holds only integers, for which zero is valid.
    let mut cpu: libc::timespec = unsafe { std::mem::zeroed() };
    // SAFETY: it is valid for writes, and outlives the call.
    let is_known = unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &raw mut cpu) } == 0;
    let switches = switches().filter(|_| is_known)?;
    let excused = EXCUSED_SLEEPS.get().unwrap_or(0);
    EXCUSED_SLEEPS.set(Some(excused));
    Some(Usage {
        cpu: Duration::new(cpu.tv_sec as u64, cpu.tv_nsec as u32),
        sleeps: switches.ru_nvcsw as u64 - excused,
        preemptions: switches.ru_nivcsw as u64,
    })
}

/// Keeps a wait of the runtime's own out of [`Usage::sleeps`], where it would pass for a blocking call
/// of the task's, and so would all the time until the OS runs the thread again.
pub(super) fn excused<T>(wait: impl FnOnce() -> T) -> T {
    let Some(excused) = EXCUSED_SLEEPS.get() else { return wait() };
    let (before, result, after) = (switches(), wait(), switches());
    let sleeps = before.zip(after).map_or(0, |(before, after)| after.ru_nvcsw - before.ru_nvcsw);
    EXCUSED_SLEEPS.set(Some(excused + sleeps as u64));
    result
}

fn switches() -> Option<libc::rusage> {
    // SAFETY: the struct holds only integers, for which zero is valid.
    let mut usage: libc::rusage = unsafe { std::mem::zeroed() };
    // SAFETY: it is valid for writes, and outlives the call.
    (unsafe { libc::getrusage(libc::RUSAGE_THREAD, &raw mut usage) } == 0).then_some(usage)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::os::Mutex;

    #[test]
    fn waiting_for_the_runtimes_lock_is_not_a_blocking_call() {
        let counts = || (switches().unwrap().ru_nvcsw, thread_usage().unwrap().sleeps);
        let waits_and_is_excused = |_| {
            let lock = Mutex::new(());
            let held = lock.lock();
            std::thread::scope(|scope| {
                let waiter = scope.spawn(|| (counts(), drop(lock.lock()), counts()));
                std::thread::sleep(Duration::from_millis(10));
                drop(held);
                let (before, (), after) = waiter.join().unwrap();
                after.0 > before.0 && after.1 == before.1
            })
        };
        // On a busy machine it may come too late to wait.
        assert!((0..500).any(waits_and_is_excused));
    }
}
