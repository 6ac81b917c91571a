//! Pipelines: typed graphs of stages that run once for each release.
//!
//! Start one with [`Handle::dag`](crate::Handle::dag), and see [`DagBuilder`] for an example.

// Each stage is a task (`stage`) that waits for its turn, takes its inputs from its edges, runs,
// and sends its output on. Whose turn it is gets decided under one lock (`control`), from the
// calendar of releases (`releases`) and the current job's precedence and permits (`progress`).

mod builder;
mod control;
mod error;
mod failure_log;
mod handle;
mod inputs;
mod job;
mod port;
mod progress;
mod registry;
mod releases;
mod settings;
mod stage;
mod step;

pub use builder::DagBuilder;
pub use error::{DagError, Skip, StageError};
pub use handle::DagHandle;
pub use inputs::{Inputs, Optional, ThisJob};
pub use job::Job;
pub use port::{Port, StatefulPort};
pub(crate) use registry::Registry;
pub use settings::OnFailure;
pub use step::{StageFn, StatefulFn, Step};
