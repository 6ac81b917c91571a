//! A priority-aware async runtime for robots.
//!
//! A robot runs several pipelines at once, each a DAG of stages with its own period. redag keeps
//! all ready stages in one queue ordered by rate, and makes a slow stage give way at its await
//! points, so that mapping does not make the control loop late. It trades fairness for that: under
//! overload the slowest pipeline starves. It has no I/O reactor of its own.
//!
//! ```
//! use std::time::Duration;
//!
//! let runtime = redag::Runtime::builder().workers(2).build()?;
//!
//! // A 500 Hz loop with state. The shortest period has the highest priority.
//! runtime.spawn_periodic_with(Duration::from_millis(2), 0.0, async |distance, job| {
//!     *distance += 0.5 * job.since_previous().as_secs_f64();
//! });
//!
//! // A 10 Hz pipeline, which lets that loop in at each checkpoint.
//! let mut dag = runtime.dag("mapping").period(Duration::from_millis(100));
//! let scan = dag.source("scan", async |_job| vec![1.5_f32; 100_000]);
//! dag.stage_with("integrate", 0.0, &scan, async |total, scan| {
//!     for chunk in scan.chunks(10_000) {
//!         *total += chunk.iter().sum::<f32>();
//!         redag::checkpoint().await;
//!     }
//! });
//! dag.spawn()?;
//!
//! runtime.block_on(redag::time::sleep(Duration::from_millis(250)));
//! println!("{}", runtime.report());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | To | See |
//! |---|---|
//! | set up workers, and choose how they preempt | [`Builder`], [`Preemption`] |
//! | run tasks and periodic loops | [`Handle`], [`Priority`], [`checkpoint`], [`time`] |
//! | build and steer a pipeline | [`DagBuilder`], [`DagHandle`] |
//! | release one by events, and pass data between several | [`DagBuilder::trigger`], [`sync`] |
//! | call code that blocks or is not `Send` | [`DagBuilder::thread_stage`], [`Handle::spawn_blocking`] |
//! | read its timing | [`Report`], [`DagBuilder::on_alert`], [`monitor`] |
//! | bound its response times | [`analysis`] |
//! | test it in virtual time | [`sim`] |
//!
//! Panics, stage errors and warnings go to the [`log`] crate, or to standard error if no logger is
//! installed.

#![warn(missing_docs)]

pub mod analysis;
mod background;
pub mod dag;
mod fault;
pub mod monitor;
mod os;
mod runtime;
mod scheduler;
mod shim;
pub mod sim;
pub mod sync;
mod task;
mod text;
pub mod time;

#[doc(inline)]
pub use dag::{
    DagBuilder, DagError, DagHandle, Job, OnFailure, Port, Skip, StageError, StatefulPort, ThisJob,
};
#[doc(inline)]
pub use monitor::{Alert, DagStats, Failure, Report};
pub use runtime::{
    BuildError, Builder, Handle, Preemption, Runtime, ShutdownError, spawn, spawn_blocking,
    spawn_with_priority,
};
pub use scheduler::Priority;
pub use task::{JoinError, JoinHandle, checkpoint, yield_now};
