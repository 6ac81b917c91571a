//! How late a 1 kHz loop starts on an idle machine, beside a bare `clock_nanosleep` loop.

use comfy_table::Table;
use hdrhistogram::Histogram;
use rustix::thread::{ClockId, clock_nanosleep_absolute, set_current_timer_slack};
use rustix::time::{Timespec, clock_gettime};
use std::num::NonZeroU64;
use std::sync::mpsc;
use std::time::{Duration, Instant};

const PERIOD: Duration = Duration::from_millis(1);
const RELEASES: u32 = 500;

/// Many short turns, so that each loop meets the same noise.
const ROUNDS: usize = 20;

type Loop = fn() -> Vec<Duration>;

fn main() {
    set_current_timer_slack(Some(NonZeroU64::MIN)).unwrap();
    let loops: [(&str, Loop); 4] =
        [("clock_nanosleep", bare), ("redag", redag), ("tokio", tokio), ("async-io", smol)];
    let mut nanos = loops.map(|_| Histogram::<u64>::new(3).unwrap());
    for _ in 0..ROUNDS {
        for ((_, run), nanos) in loops.iter().zip(&mut nanos) {
            run().iter().for_each(|late| nanos.record(late.as_nanos() as u64).unwrap());
        }
    }
    let mut table = Table::new();
    table.set_header(["lateness in µs", "p50", "p99"]);
    for ((name, _), nanos) in loops.iter().zip(&nanos) {
        let at = |quantile| format!("{:.1}", nanos.value_at_quantile(quantile) as f64 / 1e3);
        table.add_row([name.to_string(), at(0.5), at(0.99)]);
    }
    println!("{table}");
}

fn bare() -> Vec<Duration> {
    let now = || Duration::try_from(clock_gettime(ClockId::Monotonic)).unwrap();
    let start = now();
    let release = |number| {
        let due = start + PERIOD * number;
        clock_nanosleep_absolute(ClockId::Monotonic, &Timespec::try_from(due).unwrap()).unwrap();
        now() - due
    };
    (1..=RELEASES).map(release).collect()
}

fn redag() -> Vec<Duration> {
    let runtime = redag::Runtime::builder().workers(2).build().unwrap();
    let (done, result) = mpsc::channel();
    let state = (Vec::with_capacity(RELEASES as usize), done);
    let dag = runtime.dag("loop").period(PERIOD).offset(PERIOD);
    dag.spawn_periodic_with(state, async |(lateness, done), job| {
        let late = job.elapsed();
        // The other loops run every release, however late.
        lateness.extend((0..=job.skipped()).map(|skipped| late + PERIOD * skipped as u32));
        if lateness.len() >= RELEASES as usize {
            done.send(std::mem::take(lateness)).unwrap();
        }
    })
    .unwrap();
    let lateness = result.recv().unwrap();
    drop(runtime);
    lateness
}

fn tokio() -> Vec<Duration> {
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    let runtime = builder.worker_threads(2).enable_time().build().unwrap();
    runtime.block_on(runtime.spawn(sleeps(|due| tokio::time::sleep_until(due.into())))).unwrap()
}

fn smol() -> Vec<Duration> {
    smol::block_on(sleeps(smol::Timer::at))
}

async fn sleeps<F: Future>(sleep_until: fn(Instant) -> F) -> Vec<Duration> {
    let (start, mut lateness) = (Instant::now(), Vec::with_capacity(RELEASES as usize));
    for number in 1..=RELEASES {
        let due = start + PERIOD * number;
        sleep_until(due).await;
        lateness.push(due.elapsed());
    }
    lateness
}
