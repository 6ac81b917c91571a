//! Runs pipelines in virtual time, on one thread, with the same result every time.
//!
//! A [`Simulation`] is the real scheduler with virtual workers, as many as you like. Code takes no
//! time in it, apart from what it declares with [`work()`].
//!
//! ```
//! use redag::sim;
//! use std::time::Duration;
//!
//! let ms = Duration::from_millis;
//! let mut sim = redag::Runtime::builder().workers(1).simulate()?;
//! let control = sim.spawn_periodic(ms(10), move |_job| sim::work(ms(2)));
//! sim.spawn_periodic(ms(100), move |_job| sim::work(ms(40)).checkpoint_every(ms(3)));
//!
//! sim.run_for(Duration::from_secs(60));
//! assert_eq!(control.stats().missed, 0);
//! assert_eq!(control.stats().response.unwrap().max, ms(4));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # What is simulated
//!
//! - Each worker has a whole CPU, and scheduling itself costs nothing.
//! - With several lanes, the [`workers`](crate::Builder::workers) highest of the busy workers
//!   advance, as under `SCHED_FIFO`. That needs no privileges. [`Nice`](crate::Preemption::Nice)
//!   lanes are as strict, which real ones are not.
//! - [Blocking calls](crate::Handle::spawn_blocking), [alert hooks](crate::DagBuilder::on_alert) and
//!   [stages that own a thread](crate::DagBuilder::thread_stage) run to their end in no virtual
//!   time, so they must not wait for a task.
//! - The other branches of a `join!` or `select!` are polled as a [`work()`] begins, and not, as they
//!   really would be, when it ends.
//! - Other threads, real I/O and other libraries' timers are outside it, and time does not wait for
//!   them.

mod kernel;
mod simulation;
mod work;

pub use simulation::Simulation;
pub use work::{Work, work};
