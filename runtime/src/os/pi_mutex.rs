//! A lock whose holder inherits the OS priority of its waiters.

use rustix::io::Errno;
use rustix::thread::futex::{self, Flags};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, fence};
use std::time::{Duration, Instant};

pub(crate) type Mutex<T> = lock_api::Mutex<PiFutex, T>;
pub(crate) type MutexGuard<'a, T> = lock_api::MutexGuard<'a, PiFutex, T>;

/// The pauses before each look at a contended lock. Looking rarely leaves the holder its cache
/// line. Together they outlast a critical section on another CPU, and cost a few microseconds
/// when the holder is not running.
const PAUSES: [u32; 8] = [4, 8, 16, 32, 32, 32, 32, 32];

/// How long a thread with no priority to lend goes on trying. The kernel hands the lock straight
/// to a sleeper, so giving up sooner than one can wake would put each thread to sleep in turn.
const PATIENCE: Duration = Duration::from_micros(100);

const FREE: u32 = 0;

/// The kernel's PI futex word: [`FREE`], or the holder's thread id plus a flag for waiters.
#[derive(Debug)]
pub(crate) struct PiFutex(AtomicU32);

#[inline]
fn thread_id() -> u32 {
    thread_local!(static ID: u32 = rustix::thread::gettid().as_raw_nonzero().get() as u32);
    ID.with(|id| *id)
}

impl PiFutex {
    #[cold]
    fn lock_contended(&self) {
        let got_it = || self.0.load(Relaxed) == FREE && lock_api::RawMutex::try_lock(self);
        for pauses in PAUSES {
            (0..pauses).for_each(|_| std::hint::spin_loop());
            if got_it() {
                return;
            }
        }
        if !super::linux::is_realtime() {
            let start = Instant::now();
            while start.elapsed() < PATIENCE {
                std::thread::yield_now();
                if got_it() {
                    return;
                }
            }
        }
        loop {
            match super::usage::excused(|| futex::lock_pi(&self.0, Flags::PRIVATE, None)) {
                Ok(()) => return fence(Acquire),
                Err(Errno::INTR | Errno::AGAIN) => {}
                Err(error) => panic!("the kernel refused a priority-inheriting lock: {error}"),
            }
        }
    }
}

// SAFETY: a thread holds the lock only while the word holds its id, which is put there by a
// compare-and-swap from `FREE` or by the kernel on the previous holder's behalf. Guards are not
// `Send`, so the holder is also the thread that unlocks.
#[allow(unsafe_code)]
unsafe impl lock_api::RawMutex for PiFutex {
    const INIT: Self = Self(AtomicU32::new(FREE));

    type GuardMarker = lock_api::GuardNoSend;

    #[inline]
    fn lock(&self) {
        if !self.try_lock() {
            self.lock_contended();
        }
    }

    #[inline]
    fn try_lock(&self) -> bool {
        self.0.compare_exchange(FREE, thread_id(), Acquire, Relaxed).is_ok()
    }

    #[inline]
    unsafe fn unlock(&self) {
        if self.0.compare_exchange(thread_id(), FREE, Release, Relaxed).is_err() {
            fence(Release);
            futex::unlock_pi(&self.0, Flags::PRIVATE).expect("only the holder unlocks");
        }
    }
}
