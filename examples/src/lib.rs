//! What the example programs in `src/bin` are built from.

pub mod drive;

/// Runs the programs in the README and the manual as tests. The bridge has the pages that need ROS.
#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
#[doc = include_str!("../../docs/from-tokio.md")]
#[doc = include_str!("../../docs/setup.md")]
#[doc = include_str!("../../docs/pipelines.md")]
#[doc = include_str!("../../docs/events.md")]
#[doc = include_str!("../../docs/time.md")]
#[doc = include_str!("../../docs/analysis.md")]
#[doc = include_str!("../../docs/troubleshooting.md")]
struct Manual;
