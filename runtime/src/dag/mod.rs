//! Pipelines: typed graphs of stages that run once for each release.
//!
//! Start one with [`Handle::dag`](crate::Handle::dag), and see [`DagBuilder`] for an example.

// Each stage is a task (`stage`) that waits for its turn, takes its inputs from its edges, runs,
// and sends its output on. Whose turn it is gets decided under one lock (`control`), from the
// releases that wait (`releases`, fed by a `calendar` or a `trigger`) and the precedence and
// permits of the jobs in flight (`progress`).

mod admission;
mod arrivals;
mod backlog;
mod blame;
mod builder;
mod calendar;
mod control;
mod describe;
mod error;
mod graph;
mod handle;
mod inputs;
mod job;
mod outputs;
mod own_thread;
mod path;
mod port;
mod progress;
mod registry;
mod releases;
mod seat;
mod settings;
mod stage;
mod step;
mod trigger;
mod trouble_log;
mod watcher;

pub use builder::DagBuilder;
pub(crate) use describe::{Lanes, Platform};
pub use error::{DagError, Skip, StageError};
pub use handle::DagHandle;
pub use inputs::{Inputs, Optional, ThisJob};
pub use job::Job;
pub(crate) use own_thread::excuse_this_thread;
pub use port::{Port, StatefulPort};
pub(crate) use registry::Registry;
pub use settings::OnFailure;
pub use step::{StageFn, StatefulFn, Step};
pub(crate) use watcher::Watcher;
