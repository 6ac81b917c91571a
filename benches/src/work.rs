//! CPU work as a counted loop. A loop that watched the clock would finish while it was preempted.

use crate::os::thread_cpu_time;
use serde::{Deserialize, Serialize};
use std::hint::black_box;
use std::time::Duration;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Speed {
    steps_per_second: f64,
}

impl Speed {
    pub fn calibrate() -> Self {
        const STEPS: u64 = 2_000_000;
        Self { steps_per_second: STEPS as f64 / median_cpu_time(|| spin(STEPS)).as_secs_f64() }
    }

    pub fn steps_in(self, work: Duration) -> u64 {
        ((work.as_secs_f64() * self.steps_per_second).round() as u64).max(1)
    }
}

pub fn median_cpu_time(work: impl Fn()) -> Duration {
    let mut samples: [Duration; 31] = std::array::from_fn(|_| {
        let start = thread_cpu_time();
        work();
        thread_cpu_time() - start
    });
    samples.sort();
    samples[samples.len() / 2]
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
