//! The one place that chooses between real primitives and loom's.
//!
//! Whatever two threads use to coordinate comes from here, so that `--cfg loom` model-checks the
//! same source that users run.

#[cfg(loom)]
mod modelled;
#[cfg(loom)]
mod modelled_task;
#[cfg(not(loom))]
mod real;

#[cfg(not(loom))]
pub(crate) use real::*;
#[cfg(loom)]
pub(crate) use {modelled::*, modelled_task::*};
