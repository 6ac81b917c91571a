//! Under `Realtime`, redag never waits without inheritance on a thread of lower OS priority
//! (rclcpp#2078, rust#112723, crossbeam#997).
//!
//! Everything runs on one CPU under `SCHED_FIFO`. A low thread uses some path of the runtime
//! without rest. A middle thread preempts it at a random point, hundreds of times, and spins until
//! a high thread and the top lane have both been through the paths that meet it. If either waits
//! for the low thread without boosting it, that never happens. So the outcome rests on order, not
//! on speed.

#![cfg(target_os = "linux")]

mod allocator;
mod paths;
mod pipelines;
mod scenario;
mod threads;

use paths::Path;
use redag::{BuildError, Handle, Preemption, Runtime};
use scenario::{Counter, Scenario, Step};
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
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
    low: Counter,
    high: Counter,
    is_over: AtomicBool,
}

fn never_inverts(set_up: impl Fn(&Handle) -> Scenario) {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock();
    for low_side in [LowSide::OutsideThread, LowSide::LowestLane] {
        let builder = Runtime::builder().cpus([last_cpu()]).preemption(Preemption::Realtime(LANES));
        let runtime = match builder.blocking_threads(1).build() {
            Err(error @ BuildError::RealtimeRefused { .. }) => {
                let message = format!("not testing priority inversion: {error}\n");
                return std::io::stderr().write_all(message.as_bytes()).unwrap();
            }
            built => built.unwrap(),
        };
        let _watchdog = Watchdog::start();
        scenario::occupy_lanes(&runtime);
        let Scenario { low, mut high, mut watched } = set_up(&runtime);
        let progress = Arc::new(Progress::default());
        watched.insert(0, ("the high thread", progress.high.clone()));
        let stall = scope(|scope| {
            start_low_side(scope, low_side, low, &runtime, &progress);
            scope.spawn(|| {
                become_fifo(HIGH);
                while !progress.is_over.load(SeqCst) {
                    high();
                    progress.high.add_one();
                    sleep(Duration::from_millis(1));
                }
            });
            scope.spawn(|| preempt_repeatedly(&watched, &progress)).join().unwrap()
        });
        if let Some(stall) = stall {
            panic!("with the {low_side:?} as the low side, {stall}");
        }
    }
}

fn start_low_side<'scope>(
    scope: &'scope std::thread::Scope<'scope, '_>,
    side: LowSide,
    mut low: Step,
    runtime: &Handle,
    progress: &Arc<Progress>,
) {
    let progress = progress.clone();
    let mut step = move || {
        low();
        progress.low.add_one();
        !progress.is_over.load(SeqCst)
    };
    match side {
        LowSide::OutsideThread => drop(scope.spawn(move || {
            become_fifo(LOW);
            while step() {}
        })),
        LowSide::LowestLane => drop(runtime.spawn_with_priority(scenario::SLOW, async move {
            while step() {
                redag::yield_now().await;
            }
        })),
    }
}

/// Returns what made no progress while the low side was preempted, if anything.
fn preempt_repeatedly(watched: &[(&'static str, Counter)], progress: &Progress) -> Option<String> {
    become_fifo(MIDDLE);
    // A thread that starts maps memory, under locks of the kernel's that do not inherit priority.
    while progress.low.get() < 10 || progress.high.get() < 10 {
        sleep(Duration::from_millis(1));
    }
    let low_before = progress.low.get();
    let stall = (0..PREEMPTIONS).find_map(|round| {
        sleep(Duration::from_micros(300 + round * 37 % 200));
        let (mut last_look, mut spun) = (Instant::now(), Duration::ZERO);
        let before = Vec::from_iter(watched.iter().map(|(_, counter)| counter.get()));
        loop {
            let mut counts = watched.iter().zip(&before);
            let ((stalled, _), _) = counts.find(|((_, now), before)| now.get() < *before + 2)?;
            // A long gap is time in which something else had the CPU, such as another program.
            spun += last_look.elapsed().min(Duration::from_millis(10));
            last_look = Instant::now();
            if spun > Duration::from_secs(3) {
                return Some(format!("{stalled} stalled\n{}", threads::describe_all()));
            }
        }
    });
    progress.is_over.store(true, SeqCst);
    assert!(progress.low.get() > low_before || stall.is_some(), "the low side never ran");
    stall
}

#[test]
fn spawning() {
    never_inverts(|runtime| Path::Spawn.scenario(runtime));
}

#[test]
fn waking() {
    never_inverts(|runtime| Path::Wake.scenario(runtime));
}

#[test]
fn timers() {
    never_inverts(|runtime| Path::Timers.scenario(runtime));
}

#[test]
fn statistics() {
    never_inverts(|runtime| Path::Statistics.scenario(runtime));
}

#[test]
fn steering_and_joining() {
    never_inverts(|runtime| Path::Steering.scenario(runtime));
}

#[test]
fn starting_and_ending_dags() {
    never_inverts(|runtime| Path::Dags.scenario(runtime));
}

#[test]
fn polled_channels() {
    never_inverts(pipelines::polled_channels);
}

#[test]
fn triggers_and_joins() {
    never_inverts(pipelines::triggers_and_joins);
}

#[test]
fn ceiling_mutex() {
    never_inverts(pipelines::ceiling_mutex);
}

#[test]
fn thread_stage() {
    never_inverts(pipelines::thread_stage);
}

#[test]
fn blocking_calls_and_alerts() {
    never_inverts(pipelines::blocking_calls_and_alerts);
}
