//! One module for each promise that a race could break.

#![cfg(loom)]

mod accounting;
mod no_idling;
mod order;
mod permits;
mod precedence;
mod preemption;
mod shutdown;
mod time;
