//! Starts and stops DAGs under overload for a long time, and checks that nothing leaks and that
//! every release is accounted for.

use crate::work::{Speed, spin};
use anyhow::{Result, ensure};
use indicatif::ProgressBar;
use procfs::process::Process;
use redag::{DagHandle, Preemption, Runtime, Skip};
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

const OVERLOAD: f64 = 3.0;
const DAGS: usize = 12;
const STAGES: u32 = 4;

/// A wave replaces this many DAGs, one at a time, and then ends them all. The slowest are starved
/// until then, stop hooks included.
const REPLACEMENTS: usize = 20;
const REPLACE_EVERY: Duration = Duration::from_millis(10);

/// The allocator may keep this much more after the first quarter of the run.
const MOST_GROWTH_KB: u64 = 1024;

#[derive(Debug, Default)]
pub struct Summary {
    dags: u64,
    released: u64,
    completed: u64,
    skipped: u64,
    cancelled: u64,
    /// The most seen at the end of a wave, in the first quarter and in the whole run.
    warm: Usage,
    peak: Usage,
}

#[derive(Clone, Copy, Debug, Default)]
struct Usage {
    resident_kb: u64,
    threads: u64,
}

/// What a DAG's own stages count, to hold against its statistics.
#[derive(Default)]
struct Witness {
    jobs: AtomicU64,
    hooks: AtomicU64,
}

struct Soaked {
    dag: DagHandle,
    witness: Arc<Witness>,
    start: Instant,
    /// From when and until when the call that stopped it ran.
    stopped: Option<[Instant; 2]>,
}

impl Soaked {
    fn end(&mut self, how: fn(&DagHandle)) {
        let before = Instant::now();
        how(&self.dag);
        self.stopped.get_or_insert([before, Instant::now()]);
    }
}

pub fn soak(preemption: Preemption, span: Duration) -> Result<Summary> {
    let workers = crate::os::cores();
    let runtime = Runtime::builder().workers(workers).preemption(preemption).build()?;
    let (speed, mut random) = (Speed::calibrate(), fastrand::Rng::with_seed(1));
    let (start, progress) = (Instant::now(), ProgressBar::new(span.as_secs()));
    let mut summary = Summary::default();
    while summary.dags == 0 || start.elapsed() < span {
        let is_warming_up = summary.dags == 0 || start.elapsed() < span / 4;
        let mut spawn = || {
            let period = Duration::from_micros(random.u64(1000..20_000));
            let work = period.mul_f64(OVERLOAD * workers as f64 / DAGS as f64) / STAGES;
            fork_join(&runtime, period, speed.steps_in(work), start + span)
        };
        let mut wave = (0..DAGS).map(|_| spawn()).collect::<Result<Vec<_>>>()?;
        for oldest in 0..REPLACEMENTS {
            std::thread::sleep(REPLACE_EVERY);
            wave[oldest].end(if oldest % 2 == 0 { DagHandle::stop } else { DagHandle::abort });
            wave.push(spawn()?);
        }
        wave.iter_mut().for_each(|soaked| soaked.end(DagHandle::stop));
        for soaked in wave {
            runtime.block_on(soaked.dag.join())?;
            summary.add(&soaked)?;
        }
        let status = Process::myself()?.status()?;
        summary.peak.resident_kb = summary.peak.resident_kb.max(status.vmrss.unwrap_or_default());
        summary.peak.threads = summary.peak.threads.max(status.threads);
        if is_warming_up {
            summary.warm = summary.peak;
        }
        progress.set_position(start.elapsed().as_secs());
    }
    progress.finish_and_clear();
    runtime.shutdown_timeout(Duration::from_secs(10))?;
    let Summary { warm, peak, .. } = summary;
    ensure!(peak.resident_kb <= warm.resident_kb + MOST_GROWTH_KB, "memory grew:\n{summary}");
    ensure!(peak.threads == warm.threads, "the number of threads grew:\n{summary}");
    ensure!(summary.completed > 0 && summary.skipped > 0, "there was no overload:\n{summary}");
    Ok(summary)
}

/// Its stages do no work after `end`, so that the run ends even under `SCHED_FIFO`.
fn fork_join(runtime: &Runtime, period: Duration, steps: u64, end: Instant) -> Result<Soaked> {
    let work = async move || {
        for _ in (0..8).take_while(|_| Instant::now() < end) {
            spin(steps / 8);
            redag::checkpoint().await;
        }
    };
    let (witness, start) = (Arc::new(Witness::default()), Instant::now());
    let mut dag = runtime.dag("soak").period(period).start_at(start).max_active(2);
    let scan = dag.source("scan", async move |job| {
        work().await;
        vec![job.index(); 512]
    });
    let left = dag.stage("left", &scan, async move |_| {
        redag::spawn(async move { work().await }).await.is_ok()
    });
    let right = dag.try_stage("right", &scan, async move |scan| {
        redag::time::timeout(Duration::from_secs(3600), work()).await?;
        if scan[0] % 3 == 0 { Err(Skip.into()) } else { Ok(()) }
    });
    let join = dag.stage_with(
        "join",
        witness.clone(),
        (&left, right.optional()),
        async move |witness, _| {
            work().await;
            witness.jobs.fetch_add(1, Relaxed);
        },
    );
    dag.on_stop(&join, async |witness| {
        witness.hooks.fetch_add(1, Relaxed);
    });
    Ok(Soaked { dag: dag.spawn()?, witness, start, stopped: None })
}

impl Summary {
    fn add(&mut self, Soaked { dag, witness, start, stopped }: &Soaked) -> Result<()> {
        let (stats, jobs) = (dag.stats(), witness.jobs.load(Relaxed));
        let ended = stats.completed + stats.skipped + stats.cancelled;
        ensure!(stats.released == ended, "a release is unaccounted for: {stats:?}");
        let due_by =
            |moment: Instant| 1 + ((moment - *start).as_nanos() / stats.period.as_nanos()) as u64;
        let [least, most] = stopped.expect("every DAG is stopped").map(due_by);
        ensure!((least..=most).contains(&stats.released), "{least} releases were due: {stats:?}");
        // A job can be cancelled between the last line of its last stage and that stage's end.
        let possible = stats.completed..=stats.completed + stats.cancelled.min(1);
        ensure!(possible.contains(&jobs), "{jobs} jobs ran to their end: {stats:?}");
        ensure!(witness.hooks.load(Relaxed) == 1, "a stop hook did not run exactly once");
        ensure!(Arc::strong_count(witness) == 1, "a stage's state outlived its DAG");
        self.dags += 1;
        self.released += stats.released;
        self.completed += stats.completed;
        self.skipped += stats.skipped;
        self.cancelled += stats.cancelled;
        Ok(())
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { dags, released, completed, skipped, cancelled, warm, peak } = self;
        write!(
            f,
            "{dags} DAGs: {released} released = {completed} completed + {skipped} skipped + {cancelled} cancelled\n\
             peak in the first quarter: {} KB resident, {} threads\n\
             peak in the whole run:     {} KB resident, {} threads",
            warm.resident_kb, warm.threads, peak.resident_kb, peak.threads
        )
    }
}
