//! A node that is sent ten times what it can handle: its memory, and how soon SIGTERM ends it.

use super::child::{self, Role};
use super::schedule::{now, sleep_until};
use super::source::FLOOD;
use super::{Run, nodes};
use crate::work::spin;
use anyhow::{Context, Result};
use procfs::process::Process;
use redag_ros::r2r::sensor_msgs::msg::PointCloud2;
use rustix::process::Signal;
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const OVERLOAD: u32 = 10;

/// Memory is read at the start of the window, and after each of this many parts of it.
const PARTS: u32 = 10;

#[derive(Serialize, Deserialize)]
pub struct Flood {
    pub sent: usize,
    pub handled: usize,
    pub resident_kb: Vec<u64>,
    /// From the first reading to the last.
    pub growth_kb: i64,
    pub exit_ms: f64,
}

pub fn measure(run: Run) -> Result<Flood> {
    let ([contender, source], schedule) = child::start(run, [Role::Contender, Role::Partner])?;
    let process = Process::new(contender.pid().as_raw_pid())?;
    let resident = |part| {
        sleep_until(schedule.start + run.window * part / PARTS);
        process.status()?.vmrss.context("the node ended early")
    };
    let resident_kb = (0..=PARTS).map(resident).collect::<Result<Vec<_>>>()?;
    let growth_kb = resident_kb[PARTS as usize] as i64 - resident_kb[0] as i64;
    let signalled = now();
    contender.signal(Signal::TERM)?;
    let handled = contender.finish()?;
    let exit_ms = 1e3 * (now() - signalled).as_secs_f64();
    Ok(Flood { sent: source.finish()?, handled, resident_kb, growth_kb, exit_ms })
}

/// Runs until SIGTERM, and gives the number of messages that it handled in the window.
pub fn endure(run: Run) -> Result<usize> {
    let (ros, node) = nodes::on_redag(run.case.contender)?;
    let work = FLOOD.period * OVERLOAD;
    let mut dag = node.dag(FLOOD.name).period(work);
    let message = node.trigger::<PointCloud2>(&mut dag, FLOOD.name, FLOOD.qos)?;
    let (schedule, handled) = (child::ready()?, Arc::new(AtomicUsize::new(0)));
    dag.stage_with("work", handled.clone(), &message, async move |handled, _| {
        handled.fetch_add((schedule.start..schedule.end).contains(&now()).into(), Relaxed);
        spin(run.speed.steps_in(work));
    });
    dag.spawn()?;
    ros.run()?;
    Ok(handled.load(Relaxed))
}
