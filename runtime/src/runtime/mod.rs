//! The facade: a runtime's threads, from building to shutdown.

mod blocking;
mod builder;
mod channels;
mod error;
mod feeders;
mod handle;
mod pool;
mod preemption;
mod shutdown;

pub use blocking::spawn_blocking;
pub use builder::Builder;
pub use error::BuildError;
pub use handle::{Handle, spawn, spawn_with_priority};
pub use preemption::Preemption;
pub(crate) use shutdown::PATIENCE;
pub use shutdown::ShutdownError;

use pool::Pool;
use std::fmt;
use std::ops::Deref;
use std::time::Duration;

/// A set of workers that run tasks and DAGs in order of priority.
///
/// It dereferences to a [`Handle`], which has the methods that spawn work and wait for it.
///
/// # Shutdown
///
/// Dropping the runtime, from any thread or task, [aborts](crate::DagHandle::abort) every DAG, runs
/// the stop hooks, drops every task's future and joins every thread but the caller. Other tasks
/// keep running until the hooks are done, so a hook can rely on them.
///
/// A poll that never returns cannot be stopped, and the drop waits for it.
/// [`shutdown_timeout`](Self::shutdown_timeout) does not.
#[must_use = "dropping a runtime shuts it down"]
pub struct Runtime {
    handle: Handle,
    /// `None` once shut down.
    pool: Option<Pool>,
}

impl Runtime {
    /// Starts describing a runtime.
    pub fn builder() -> Builder {
        Builder::default()
    }

    /// A handle that can be cloned and sent elsewhere.
    pub fn handle(&self) -> &Handle {
        &self.handle
    }

    /// Shuts down gracefully, and returns within `limit`.
    ///
    /// Every DAG is [stopped](crate::DagHandle::stop), and its job in flight has up to half of
    /// `limit` to finish. The rest is as for a drop.
    ///
    /// ```
    /// # use std::time::Duration;
    /// let runtime = redag::Runtime::builder().build()?;
    /// runtime.spawn_periodic(Duration::from_millis(10), |_job| async {});
    /// runtime.shutdown_timeout(Duration::from_secs(5))?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Names the tasks and stages that have not ended in time. The workers that they need are left
    /// running, and end with the last of them.
    pub fn shutdown_timeout(mut self, limit: Duration) -> Result<(), ShutdownError> {
        self.shut_down(Some(limit))
    }

    fn shut_down(&mut self, limit: Option<Duration>) -> Result<(), ShutdownError> {
        self.pool.take().map_or(Ok(()), |pool| shutdown::shut_down(&self.handle, pool, limit))
    }
}

impl Deref for Runtime {
    type Target = Handle;

    fn deref(&self) -> &Handle {
        &self.handle
    }
}

impl Drop for Runtime {
    fn drop(&mut self) {
        let _with_no_limit_nothing_is_left = self.shut_down(None);
    }
}

impl fmt::Debug for Runtime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Runtime").finish_non_exhaustive()
    }
}
