//! What the example programs in `src/bin` are built from.

pub mod drive;

/// Runs the programs in the README and the manual as tests.
#[cfg(doctest)]
#[doc = concat!(include_str!("../../README.md"), include_str!("../../docs/pipelines.md"))]
struct Manual;
