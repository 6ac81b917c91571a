//! Misses deadlines on purpose, prints the runtime's diagnosis, applies its remedy and meets them.
//!
//! It leaves a trace of the first miss in `why_late.json`. With `--simulate` it runs in virtual time.

use redag::monitor::{Recording, Trace};
use redag::{Handle, Report, Runtime};
use std::time::{Duration, Instant};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const RUN_FOR: Duration = Duration::from_millis(999);
const STEP: Duration = Duration::from_micros(100);

#[derive(Clone, Copy)]
struct Plan {
    is_simulated: bool,
    has_checkpoints: bool,
}

fn main() -> Result<()> {
    let is_simulated = std::env::args().any(|argument| argument == "--simulate");
    let (report, trace) = run(Plan { is_simulated, has_checkpoints: false })?;
    println!("{report:#}\n");
    trace.write_json(std::fs::File::create("why_late.json")?)?;

    let (report, _) = run(Plan { is_simulated, has_checkpoints: true })?;
    let control = &report.dags[0];
    println!("With checkpoints, control missed {} of {}.", control.missed, control.released);
    Ok(())
}

fn run(plan: Plan) -> Result<(Report, Trace)> {
    let builder = Runtime::builder().workers(1).trace(Recording::last(10_000).freeze_on_miss());
    let results =
        |runtime: &Handle| Ok((runtime.report(), runtime.take_trace().ok_or("no trace")?));
    if plan.is_simulated {
        let mut sim = builder.simulate()?;
        spawn_pipelines(&sim, plan)?;
        sim.run_for(RUN_FOR);
        results(&sim)
    } else {
        let runtime = builder.build()?;
        spawn_pipelines(&runtime, plan)?;
        runtime.block_on(redag::time::sleep(RUN_FOR));
        results(&runtime)
    }
}

fn spawn_pipelines(runtime: &Handle, plan: Plan) -> Result<()> {
    let mut control = runtime.dag("control").period(Duration::from_millis(2));
    control.source("step", async move |_| compute_one_step(plan).await);

    let mut mapping = runtime.dag("mapping").period(Duration::from_millis(100));
    let scan = mapping.source("scan", async move |_| compute_one_step(plan).await);
    mapping.stage("optimise", &scan, async move |_| {
        for _ in 0..300 {
            compute_one_step(plan).await;
            if plan.has_checkpoints {
                redag::checkpoint().await;
            }
        }
    });
    runtime.spawn_together([control, mapping])?;
    Ok(())
}

/// Keeps the worker, as a real algorithm would.
async fn compute_one_step(plan: Plan) {
    if plan.is_simulated {
        return redag::sim::work(STEP).await;
    }
    let start = Instant::now();
    while start.elapsed() < STEP {}
}
