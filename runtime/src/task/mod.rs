//! Tasks: spawning them, awaiting them, and giving way to others.

mod block_on;
mod join;
mod spawn;
mod yielding;

pub(crate) use block_on::{assert_may_block, block, drive, drive_with};
pub use join::{JoinError, JoinHandle};
pub(crate) use spawn::{spawn_on, unscheduled};
pub use yielding::{checkpoint, yield_now};
pub(crate) use yielding::{poll_checkpoint, poll_give_way, requeue};
