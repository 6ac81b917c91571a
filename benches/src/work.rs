//! CPU work as a counted loop. A loop that watched the clock would finish while it was preempted.

use rustix::time::{ClockId, clock_gettime};
use std::hint::black_box;
use std::time::Duration;

#[derive(Clone, Copy, Debug)]
pub struct Speed {
    steps_per_second: f64,
}

impl Speed {
    /// Times the loop by this thread's CPU time, which leaves out whatever preempts it.
    pub fn calibrate() -> Self {
        const STEPS: u64 = 2_000_000;
        let cpu_time =
            || Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).unwrap_or_default();
        let mut samples: [Duration; 31] = std::array::from_fn(|_| {
            let start = cpu_time();
            spin(STEPS);
            cpu_time() - start
        });
        samples.sort();
        Self { steps_per_second: STEPS as f64 / samples[samples.len() / 2].as_secs_f64() }
    }

    pub fn steps_in(self, work: Duration) -> u64 {
        ((work.as_secs_f64() * self.steps_per_second).round() as u64).max(1)
    }
}

/// Each step needs the result of the last, so the speed barely depends on the other core.
#[inline(never)]
pub fn spin(steps: u64) {
    let mut value = black_box(steps);
    for _ in 0..steps {
        value = (value ^ (value >> 29)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }
    black_box(value);
}
