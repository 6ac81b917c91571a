//! Tasks: spawning them, awaiting them, and giving way to others.

mod join;
mod spawn;
mod yielding;

pub use join::{JoinError, JoinHandle};
pub(crate) use spawn::{spawn_on, unscheduled};
pub use yielding::{checkpoint, yield_now};
pub(crate) use yielding::{poll_checkpoint, poll_give_way};
