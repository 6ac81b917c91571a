//! A robot with three pipelines: control at 1 kHz, perception at 50 Hz and mapping at 10 Hz.
//!
//! Mapping computes for tens of control periods at a stretch, and control still starts on time.
//! The sensors are made up, and the arithmetic stands in for real algorithms.

use redag::{DagBuilder, Handle, ThisJob};
use std::time::Duration;

const RUN_FOR: Duration = Duration::from_secs(3);

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let runtime = redag::Runtime::builder().build()?;
    let dags =
        runtime.spawn_together([control(&runtime), perception(&runtime), mapping(&runtime)])?;
    println!("Running three pipelines for {RUN_FOR:?}...\n");
    runtime.block_on(redag::time::sleep(RUN_FOR));
    runtime.shutdown_timeout(Duration::from_secs(5))?;
    println!("{}", dags.iter().map(|dag| dag.stats()).collect::<redag::Report>());
    Ok(())
}

fn control(runtime: &Handle) -> DagBuilder {
    let mut dag = runtime.dag("control").period(Duration::from_millis(1));
    let rate = dag.source("gyro", async |job| (job.index() as f64 / 200.0).sin());
    let tilt = dag.stage_with("estimate", 0.0, (&rate, ThisJob), async |tilt, (rate, job)| {
        *tilt += *rate * job.since_previous().as_secs_f64();
        *tilt
    });
    dag.stage("balance", (&tilt, &rate), async |(tilt, rate)| -40.0 * *tilt - 2.0 * *rate);
    dag
}

fn perception(runtime: &Handle) -> DagBuilder {
    let mut dag = runtime.dag("perception").period(Duration::from_millis(20));
    let scan = dag.source("scan", async |job| lidar_scan(job.index()));
    let ground = dag.stage("ground", &scan, async |scan| best_fit(&scan, 40).await);
    let obstacle = dag.stage("cluster", &scan, async |scan| best_fit(&scan, 60).await);
    dag.stage_with("track", 0.0, (&ground, &obstacle), async |track, (ground, obstacle)| {
        *track += 0.2 * (*obstacle - *ground - *track);
    });
    dag
}

fn mapping(runtime: &Handle) -> DagBuilder {
    // The cap keeps its two long stages from taking two workers at once.
    let mut dag = runtime.dag("mapping").period(Duration::from_millis(100)).max_active(1);
    let keyframe = dag.source("keyframe", async |job| lidar_scan(job.index()));
    let matched = dag.stage("match", &keyframe, async |scan| best_fit(&scan, 600).await);
    let refined = dag.stage("optimise", &keyframe, async |scan| best_fit(&scan, 900).await);
    dag.stage_with("merge", 0.0, (&matched, &refined), async |heading, (matched, refined)| {
        *heading = (*heading + *matched + *refined) / 3.0;
    });
    dag
}

fn lidar_scan(frame: u64) -> Vec<f64> {
    (0..2048).map(|beam| 5.0 + ((beam + frame) as f64 / 100.0).sin()).collect()
}

/// Tries `candidates` angles against the scan, and lets more urgent work in after each.
async fn best_fit(scan: &[f64], candidates: u32) -> f64 {
    let mut best = (f64::INFINITY, 0.0);
    for angle in (0..candidates).map(|step| f64::from(step) / f64::from(candidates)) {
        let error = scan.iter().map(|range| (range + angle).sin().abs()).sum();
        if error < best.0 {
            best = (error, angle);
        }
        redag::checkpoint().await;
    }
    std::hint::black_box(best.1)
}
