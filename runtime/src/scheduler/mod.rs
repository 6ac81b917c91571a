//! Decides which task runs next, and on which worker.
//!
//! The decisions ([`queues`], over [`injector`], [`timers`], [`lanes`] and [`parking`]) are plain
//! data with no threads and no clock. [`shared`] puts them behind one priority-inheriting lock,
//! and [`worker`] is the loop that each thread runs.
//!
//! Two rules hold everywhere. No waker is called and no future is dropped under the lock. The lock
//! of a DAG or of a waker may be held while this one is taken, and never the other way round.

mod census;
mod clock;
mod closing;
pub(crate) mod context;
mod external_clock;
pub(crate) mod give_way;
mod hints;
mod injector;
mod journal;
mod lanes;
mod lingering;
mod live;
mod lost_cpu;
mod meter;
mod parking;
mod post;
mod priority;
mod queues;
mod quick_clock;
mod ranking;
mod recorder;
mod shared;
mod stopwatch;
mod task_info;
mod timers;
mod waker;
mod worker;

pub(crate) use census::Census;
pub(crate) use clock::{Clock, Time};
pub(crate) use closing::{LaneStatus, Remaining};
pub use external_clock::ExternalClock;
pub(crate) use journal::{Journal, SpellKind, Stretch};
pub(crate) use lanes::{Fill, LaneId, LaneMap};
pub(crate) use meter::Reading;
pub(crate) use parking::WorkerId;
pub use priority::Priority;
pub(crate) use ranking::{Raised, ReservedLevel};
pub(crate) use recorder::{Mark, Record, Recorder};
pub(crate) use shared::Scheduler;
pub(crate) use task_info::{Runnable, StageName, TaskInfo, TaskName};
pub(crate) use timers::{TimerKey, Timers};
pub(crate) use worker::{Step, run_worker, schedule};
