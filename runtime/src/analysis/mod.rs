//! Will it meet its deadlines? Worst-case response times, with their reasons and remedies.
//!
//! Stages [declare](crate::DagBuilder::stage_cost) their [`Cost`], or a running system supplies measured
//! ones. [`Handle::describe`](crate::Handle::describe) turns the DAGs into a [`System`], which is plain
//! data and can also be written by hand.
//!
//! ```
//! use redag::analysis::{Assumptions, Cost};
//! use std::time::Duration;
//!
//! let ms = Duration::from_millis;
//! let runtime = redag::Runtime::builder().workers(1).build()?;
//! let mut control = runtime.dag("control").period(ms(10)).cost(Cost::new(ms(2)));
//! control.source("step", async |_job| ());
//! let mut mapping = runtime.dag("mapping").period(ms(100));
//! let optimise = mapping.source("optimise", async |_job| ());
//! mapping.stage_cost(&optimise, Cost::new(ms(30)));
//!
//! let analysis = runtime.describe([&control, &mapping], Assumptions::ideal()).analyze()?;
//! assert_eq!(analysis.dags[0].bound(), None);
//! assert!(analysis.to_string().contains("a checkpoint every 5 ms in mapping/optimise"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A bound holds as long as the costs and the [`Assumptions`] do, and each worker has a CPU of its own.

// `system` is checked and turned into whole ticks (`model`, with each graph's `width`). Each DAG gets
// the smaller of a `serial` and a `parallel` bound (`bounds`), which `explain` takes apart.
// `remedies` and `caps` try variations.

mod bounds;
mod caps;
mod cost;
mod coverage;
mod error;
mod explain;
mod model;
mod parallel;
mod remedies;
mod result;
mod serial;
mod system;
mod text;
mod width;

pub use caps::Caps;
pub use cost::{Assumptions, Cost};
pub use error::AnalysisError;
pub use remedies::Remedy;
pub use result::{Analysis, DagAnalysis, Demand, Verdict};
pub use system::{DagModel, Gap, Preempting, StageModel, System};
