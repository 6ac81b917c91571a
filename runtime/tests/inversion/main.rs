//! Under `Realtime`, redag never waits without inheritance on a thread of lower OS priority
//! (rclcpp#2078, rust#112723, crossbeam#997).
//!
//! Everything runs on one CPU under `SCHED_FIFO`. A low thread uses some path of the runtime
//! without rest. A middle thread preempts it at a random point, hundreds of times, and spins until
//! a high thread and the top lane have both been through every path. If either waits for the low
//! thread without boosting it, that never happens. So the outcome rests on order, not on speed.

#![cfg(target_os = "linux")]

mod allocator;
mod paths;
mod threads;

use paths::{Path, Shared};
use redag::{BuildError, Preemption, Runtime};
use std::io::Write;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread::{scope, sleep};
use std::time::{Duration, Instant};
use threads::{Watchdog, become_fifo, last_cpu};

const PREEMPTIONS: u64 = 300;

/// Two levels are above the slow one, so the slow level is in the lane below the middle thread
/// and the fast level in the lane above it.
const LOW: u8 = 10;
const MIDDLE: u8 = 21;
const LANES: std::ops::RangeInclusive<u8> = 20..=22;
const HIGH: u8 = 30;

#[derive(Clone, Copy, Debug)]
enum LowSide {
    OutsideThread,
    LowestLane,
}

#[derive(Default)]
struct Progress {
    low: AtomicU64,
    high: AtomicU64,
    is_over: AtomicBool,
}

fn never_inverts(path: Path) {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock();
    for low_side in [LowSide::OutsideThread, LowSide::LowestLane] {
        let builder = Runtime::builder().cpus([last_cpu()]).preemption(Preemption::Realtime(LANES));
        let runtime = match builder.build() {
            Err(error @ BuildError::RealtimeRefused { .. }) => {
                let message = format!("not testing priority inversion: {error}\n");
                return std::io::stderr().write_all(message.as_bytes()).unwrap();
            }
            built => built.unwrap(),
        };
        let _watchdog = Watchdog::start();
        let (shared, progress) = (Shared::start(&runtime), Arc::new(Progress::default()));
        let stall = scope(|scope| {
            start_low_side(scope, low_side, path, &shared, &progress);
            scope.spawn(|| {
                become_fifo(HIGH);
                while !progress.is_over.load(SeqCst) {
                    shared.use_every_path();
                    progress.high.fetch_add(1, SeqCst);
                    sleep(Duration::from_millis(1));
                }
            });
            scope.spawn(|| preempt_repeatedly(&shared, &progress)).join().unwrap()
        });
        assert_eq!(stall, None, "with {path:?} in use by the {low_side:?}");
        assert!(progress.low.load(SeqCst) > 0, "the low side never ran");
    }
}

fn start_low_side<'scope>(
    scope: &'scope std::thread::Scope<'scope, '_>,
    side: LowSide,
    path: Path,
    shared: &Arc<Shared>,
    progress: &Arc<Progress>,
) {
    let (own, progress) = (shared.clone(), progress.clone());
    let step = move || {
        own.use_path(path);
        progress.low.fetch_add(1, SeqCst);
        !progress.is_over.load(SeqCst)
    };
    match side {
        LowSide::OutsideThread => drop(scope.spawn(move || {
            become_fifo(LOW);
            while step() {}
        })),
        LowSide::LowestLane => drop(shared.runtime.spawn_with_priority(paths::SLOW, async move {
            while step() {
                redag::yield_now().await;
            }
        })),
    }
}

/// Returns what made no progress while the low side was preempted, if anything.
fn preempt_repeatedly(shared: &Shared, progress: &Progress) -> Option<&'static str> {
    become_fifo(MIDDLE);
    let counters = [
        ("the high thread", &progress.high),
        ("the DAG", &shared.jobs),
        ("the task", &shared.naps),
    ];
    let stall = (0..PREEMPTIONS).find_map(|round| {
        sleep(Duration::from_micros(300 + round * 37 % 200));
        let (start, before) = (Instant::now(), counters.map(|(_, counter)| counter.load(SeqCst)));
        loop {
            let mut counts = counters.iter().zip(before);
            let ((stalled, _), _) =
                counts.find(|((_, counter), before)| counter.load(SeqCst) < before + 2)?;
            if start.elapsed() > Duration::from_secs(3) {
                return Some(*stalled);
            }
        }
    });
    progress.is_over.store(true, SeqCst);
    stall
}

#[test]
fn spawning() {
    never_inverts(Path::Spawn);
}

#[test]
fn waking() {
    never_inverts(Path::Wake);
}

#[test]
fn timers() {
    never_inverts(Path::Timers);
}

#[test]
fn statistics() {
    never_inverts(Path::Statistics);
}

#[test]
fn steering_and_joining() {
    never_inverts(Path::Steering);
}

#[test]
fn starting_and_ending_dags() {
    never_inverts(Path::Dags);
}
