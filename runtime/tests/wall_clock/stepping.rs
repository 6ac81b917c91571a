//! Replaces the C library's `clock_gettime`, so that this process alone sees the wall time step.

#![allow(unsafe_code)]

use std::sync::atomic::{AtomicI64, Ordering::SeqCst};
use std::sync::mpsc;
use std::time::{Duration, Instant, SystemTime};

static STEP_SECONDS: AtomicI64 = AtomicI64::new(0);

/// # Safety
///
/// `time` must be valid for writes.
#[unsafe(no_mangle)]
unsafe extern "C" fn clock_gettime(clock: libc::clockid_t, time: *mut libc::timespec) -> i32 {
    // SAFETY: the caller vouches for `time`, which the kernel fills in before it is changed.
    unsafe {
        let status = libc::syscall(libc::SYS_clock_gettime, clock, time);
        if status == 0 && clock == libc::CLOCK_REALTIME {
            (*time).tv_sec += STEP_SECONDS.load(SeqCst);
        }
        status as i32
    }
}

/// Steps the wall time back and forth, and checks that a DAG on `runtime` keeps its phase.
pub fn check(runtime: &redag::Handle) {
    const PERIOD: Duration = Duration::from_millis(20);
    const HOUR: i64 = 3600;
    let ((released, jobs), start, today) = (mpsc::channel(), Instant::now(), SystemTime::now());
    let dag = runtime.dag("steady").period(PERIOD).start_at(start);
    dag.spawn_periodic_with(released, async |released, job| _ = released.send(job)).unwrap();

    for step in [-HOUR, HOUR, 0] {
        STEP_SECONDS.store(step, SeqCst);
        assert_eq!(today.elapsed().is_err(), step < 0, "the step was not seen");
        for _ in 0..5 {
            let job = jobs.recv_timeout(Duration::from_secs(60)).expect("the timer fell silent");
            assert_eq!(job.release(), start + PERIOD * job.index() as u32);
            assert!(job.release() <= Instant::now());
        }
    }
}
