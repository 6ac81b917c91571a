//! Starting ROS and the runtime together, and ending them in the right order.

use crate::node::{Node, Seed};
use crate::replies::MOST_UNSENT;
use crate::shared::Shared;
use crate::signals::Listener;
use crate::{Error, Result, diagnostics, logger};
use futures::future::{Either, select};
use r2r::QosProfile;
use redag::time::ExternalClock;
use redag::{Builder, Handle, Priority};
use std::fmt;
use std::ops::Deref;
use std::pin::pin;
use std::sync::Arc;

/// Starts ROS from the process's `--ros-args`, builds the runtime, and makes the first node.
///
/// `name` is `name` or `/namespace/name`. If that node's `use_sim_time` is true, the runtime follows
/// `/clock`. The node publishes every DAG's timing on `/diagnostics`. Unless a logger is installed
/// already, the [`log`] crate's records go to ROS's log, through a queue that blocks no caller.
///
/// # Errors
///
/// If the arguments or the name are wrong, or the runtime cannot be built.
pub fn start(name: &str, runtime: Builder) -> Result<(Ros, Node)> {
    // Only a node knows which clock is wanted, and only a runtime can give the middleware's threads
    // their priority. So with simulated time the runtime is built twice.
    let mut built = runtime.clone().build()?;
    let seed = Seed::new(name, &built)?;
    let clock = seed.uses_sim_time()?.then(ExternalClock::new);
    if let Some(clock) = &clock {
        drop(built);
        built = runtime.clock(clock.clone()).build()?;
    }
    let (unsent, to_retry) = built.lossless(MOST_UNSENT);
    let shared = Arc::new(Shared::new(built, clock.clone(), unsent));
    let ros = Ros { listener: Listener::new(shared.clone())?, shared };
    logger::install(&ros)?;
    ros.shared.retry_replies(to_retry)?;
    let node = Node::new(ros.shared.clone(), seed)?;
    if let Some(clock) = clock {
        let qos = QosProfile::default().keep_last(1).best_effort();
        node.subscribe_to("/clock", qos, Priority::HIGHEST, clock)?;
    }
    diagnostics::start(&node)?;
    Ok((ros, node))
}

/// A process's connection to ROS, and the runtime that its nodes share. It comes from [`start`], and
/// dereferences to the runtime's [`Handle`].
///
/// # Shutdown
///
/// Ctrl-C, SIGTERM, SIGHUP, the end of [`run_until`](Self::run_until) and dropping it all do the same, within
/// a second:
///
/// 1. The DAGs stop, their stop hooks run and goals are cancelled, while every publisher and client still works.
/// 2. The other tasks are dropped, unfinished goals are aborted, and queued messages are sent.
/// 3. After a moment for the last messages to arrive, the nodes go.
///
/// If the signal comes while nobody is in `run` or `run_until`, the process then dies of it. A signal
/// that comes over a second after the first kills it at once.
#[must_use = "dropping it shuts ROS and the runtime down"]
pub struct Ros {
    shared: Arc<Shared>,
    listener: Arc<Listener>,
}

impl Ros {
    /// Makes another node on the same runtime. It lasts until shutdown.
    ///
    /// # Errors
    ///
    /// If the name is wrong, or its `use_sim_time` differs from the first node's.
    pub fn node(&self, name: &str) -> Result<Node> {
        let seed = Seed::new(name, self)?;
        if seed.uses_sim_time()? != self.shared.clock.is_some() {
            let reason = "its `use_sim_time` differs from the first node's, whose clock it shares";
            return Err(Error::create("the node", name, reason));
        }
        Node::new(self.shared.clone(), seed)
    }

    /// Waits for Ctrl-C, SIGTERM or SIGHUP, and [shuts down](Self#shutdown).
    ///
    /// # Errors
    ///
    /// Names the tasks and stages that did not end in time.
    pub fn run(self) -> Result<()> {
        self.run_until(std::future::pending::<()>()).map(drop)
    }

    /// Runs `future` on this thread and then shuts down. It gives `None` if a signal came first.
    ///
    /// # Errors
    ///
    /// As for [`run`](Self::run).
    pub fn run_until<F: IntoFuture>(self, future: F) -> Result<Option<F::Output>> {
        self.listener.leave_the_exit_to_the_caller();
        let output = self.block_on(async {
            match select(pin!(future.into_future()), pin!(self.shared.closed())).await {
                Either::Left((output, _)) => Some(output),
                Either::Right(_) => None,
            }
        });
        self.shared.shut_down().and(self.listener.outcome()).map(|()| output)
    }
}

impl Deref for Ros {
    type Target = Handle;

    fn deref(&self) -> &Handle {
        &self.shared.handle
    }
}

impl Drop for Ros {
    fn drop(&mut self) {
        if let Err(error) = self.shared.shut_down() {
            log::error!("{error}");
            logger::flush();
        }
    }
}

impl fmt::Debug for Ros {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ros").finish_non_exhaustive()
    }
}
