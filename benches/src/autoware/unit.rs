//! The unit of work, W: counting primes by trial division.

use crate::work::median_cpu_time;
use serde::{Deserialize, Serialize};
use std::hint::black_box;
use std::time::Duration;

/// The work between two checkpoints is this, and the rest of the number under test.
const STRETCH: Duration = Duration::from_micros(20);

/// The reference system's own limit.
const REFERENCE_LIMIT: u32 = 4096;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Unit {
    /// What it is meant to take, and does take in a simulation.
    pub nominal: Duration,
    /// It counts the primes from 2 to this.
    pub limit: u32,
    pub divisions_in_stretch: u64,
}

impl Unit {
    /// Finds the limit that takes `nominal` while `workers` CPUs count, as they may share a core.
    pub fn calibrate(nominal: Duration, workers: usize) -> std::io::Result<Self> {
        let refine = |Self { limit, .. }| {
            let count =
                || (2..=black_box(limit)).map(|number| trial_division(number).1).sum::<u64>();
            let time = median_cpu_time(|| _ = black_box(count()));
            let per_second = count() as f64 / time.as_secs_f64();
            let divisions_in = |span: Duration| (per_second * span.as_secs_f64()) as u64;
            let limit = limit_for(divisions_in(nominal));
            Self { nominal, limit, divisions_in_stretch: divisions_in(STRETCH) }
        };
        // Twice, since the cost of a division depends on its operands.
        let calibrate = || {
            crate::os::confine(workers)?;
            Ok(refine(refine(Self { nominal, limit: REFERENCE_LIMIT, divisions_in_stretch: 0 })))
        };
        let cpus = workers.min(crate::os::cores());
        std::thread::scope(|scope| {
            let threads: Vec<_> = (0..cpus).map(|_| scope.spawn(calibrate)).collect();
            threads.into_iter().next().expect("there is a CPU").join().expect("it only counts")
        })
    }

    /// Returns the number of primes, and awaits `checkpoint` between its stretches.
    pub async fn run<F: Future<Output = ()>>(self, checkpoint: impl Fn() -> F) -> u64 {
        redag::sim::work(self.nominal).checkpoint_every(STRETCH).await;
        let (mut primes, mut since_checkpoint) = (0, 0);
        for number in 2..=self.limit {
            if since_checkpoint >= self.divisions_in_stretch {
                since_checkpoint = 0;
                checkpoint().await;
            }
            let (is_prime, divisions) = trial_division(number);
            primes += u64::from(is_prime);
            since_checkpoint += divisions;
        }
        primes
    }
}

/// Whether `number` is prime, and how many divisions showed it. Every executor runs this one copy.
#[inline(never)]
fn trial_division(number: u32) -> (bool, u64) {
    match (2..number).find(|&divisor| number.is_multiple_of(divisor)) {
        Some(divisor) => (false, u64::from(divisor - 1)),
        None => (true, u64::from(number - 2)),
    }
}

/// The least limit that takes this many divisions.
fn limit_for(divisions: u64) -> u32 {
    let (mut limit, mut done) = (2, 0);
    while done < divisions {
        limit += 1;
        done += trial_division(limit).1;
    }
    limit
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::cell::Cell;

    #[test]
    fn the_reference_limit_takes_the_reference_work() {
        assert_eq!(limit_for(1_082_172), REFERENCE_LIMIT);
        let unit = Unit { nominal: STRETCH, limit: REFERENCE_LIMIT, divisions_in_stretch: 100_000 };
        let checkpoints = Cell::new(0);
        let primes = futures::executor::block_on(unit.run(async || checkpoints.update(|n| n + 1)));
        assert_eq!((primes, checkpoints.get()), (564, 10));
    }
}
