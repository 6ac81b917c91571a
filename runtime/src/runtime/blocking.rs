//! Calls that block, as tasks.

use super::Handle;
use crate::fault;
use crate::scheduler::context;
use crate::sync::keep_last;
use crate::task::{JoinHandle, drive};
use std::panic::Location;
use std::sync::Arc;

impl Handle {
    /// Makes a call that blocks, such as reading a file, on a thread that is not a worker.
    ///
    /// The pool has at most [`blocking_threads`](crate::Builder::blocking_threads). Calls beyond
    /// that wait, and go in the order of their callers' priorities. On Linux its threads are nicer than
    /// the workers, and do not preempt them as they wake. Work
    /// that has a deadline belongs in a [`thread_stage`](crate::DagBuilder::thread_stage).
    ///
    /// A call that has begun cannot be stopped, and one that is [aborted](JoinHandle::abort)
    /// while it waits is not made. Shutdown waits for all the others.
    ///
    /// ```
    /// # let runtime = redag::Runtime::builder().build()?;
    /// let folder = runtime.spawn_blocking(|| std::fs::read_dir(".").map(Iterator::count));
    /// assert!(runtime.block_on(folder)?? > 0);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[track_caller]
    pub fn spawn_blocking<R: Send + 'static>(
        &self,
        call: impl FnOnce() -> R + Send + 'static,
    ) -> JoinHandle<R> {
        let (reply, mut replies) = keep_last(self.scheduler().clone(), 1);
        let task = self.spawn(async move {
            match replies.recv().await {
                Some(result) => fault::resume(result),
                // The call was not made because of an abort, which is about to drop this task.
                None => std::future::pending().await,
            }
        });

        let name = Arc::new(format!("blocking call spawned at {}", Location::caller()));
        let (handle, info, refusal) = (self.clone(), task.info().clone(), reply.clone());
        let body = move || {
            if !info.is_withdrawn() {
                let _entered = handle.enter();
                // Driven, so that it reads the runtime's clock.
                let _unclaimed =
                    reply.push(drive(handle.scheduler(), async { fault::catch(call) }));
            }
        };
        let submitted = self.dags.background.blocking.submit(context::priority(), name, body);
        if let Err((error, _call)) = submitted {
            let _unclaimed = refusal.push(Err(format!("it got no thread: {error}").into()));
        }
        task
    }
}

/// [`Handle::spawn_blocking`] on the [current](Handle::current) runtime. It panics outside one.
#[track_caller]
pub fn spawn_blocking<R: Send + 'static>(
    call: impl FnOnce() -> R + Send + 'static,
) -> JoinHandle<R> {
    Handle::current().spawn_blocking(call)
}
