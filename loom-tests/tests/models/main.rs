//! One module for each promise that a race could break, and one for each primitive.

#![cfg(loom)]

mod accounting;
mod alerts;
mod blocking;
mod clocks;
mod joins;
mod keep_last;
mod latest;
mod lossless;
mod mutex;
mod no_idling;
mod order;
mod overlap;
mod overruns;
mod own_threads;
mod permits;
mod precedence;
mod preemption;
mod shutdown;
mod time;
mod triggers;
