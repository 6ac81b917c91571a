//! Giving a runtime work, from outside it or from one of its tasks.

use crate::analysis::{Assumptions, System};
use crate::dag::{DagBuilder, DagError, DagHandle, Job, Registry, StatefulFn};
use crate::monitor::{Report, Trace};
use crate::scheduler::{Priority, Scheduler, context};
use crate::task::{JoinHandle, assert_may_block, block, spawn_on};
use std::fmt;
use std::panic::Location;
use std::sync::Arc;
use std::time::Duration;

/// A way to reach a [`Runtime`](crate::Runtime) from any thread. Cloning it is cheap.
///
/// It does not keep the runtime alive. A task spawned after shutdown is cancelled at once.
#[derive(Clone)]
pub struct Handle {
    pub(crate) dags: Arc<Registry>,
}

impl Handle {
    /// The runtime of the calling task or [`block_on`](Self::block_on).
    ///
    /// # Panics
    ///
    /// Outside of those.
    #[track_caller]
    pub fn current() -> Self {
        Self::try_current().expect(
            "there is no redag runtime on this thread: call this in a task or in `block_on`, \
             or use the methods of a `Handle` that was passed here",
        )
    }

    /// Like [`current`](Self::current), but gives `None` outside a runtime.
    pub fn try_current() -> Option<Self> {
        Registry::current().map(|dags| Self { dags })
    }

    /// Runs `future` as a task. It has the priority of the task that spawns it, or
    /// [`Priority::PLAIN`] if none does.
    ///
    /// A panic fails that task alone, and is logged with the place where it was spawned.
    #[track_caller]
    pub fn spawn<F>(&self, future: F) -> JoinHandle<F::Output>
    where
        F: Future<Output: Send + 'static> + Send + 'static,
    {
        self.spawn_with_priority(context::own_priority(), future)
    }

    /// Runs `future` as a task of this priority.
    ///
    /// ```
    /// # let runtime = redag::Runtime::builder().build().unwrap();
    /// runtime.spawn_with_priority(redag::Priority::HIGHEST, async { println!("brake") });
    /// ```
    #[track_caller]
    pub fn spawn_with_priority<F>(&self, priority: Priority, future: F) -> JoinHandle<F::Output>
    where
        F: Future<Output: Send + 'static> + Send + 'static,
    {
        spawn_on(self.scheduler(), priority, future)
    }

    /// Runs `body` now and then once every `period`, at the priority that the period gives.
    ///
    /// One job runs at a time. After an overrun the newest release that is due runs at once, older
    /// ones count as skipped, and the phase is kept. For a name, a deadline, an offset or another
    /// priority, use [`DagBuilder::spawn_periodic`]. To use `?`, see [`DagBuilder::try_source`], and
    /// for calls that block, [`DagBuilder::thread_stage`].
    ///
    /// An `async move` block works on its own copy of a captured number, so `sum += 1.0` in one is
    /// lost. Keep state with [`spawn_periodic_with`](Self::spawn_periodic_with).
    ///
    /// ```
    /// # use std::time::Duration;
    /// # let runtime = redag::Runtime::builder().build().unwrap();
    /// runtime.spawn_periodic(Duration::from_millis(20), |job| async move {
    ///     println!("job {} started {:?} after its release", job.index(), job.elapsed());
    /// });
    /// ```
    ///
    /// # Panics
    ///
    /// If `period` is zero.
    #[track_caller]
    pub fn spawn_periodic<F, Fut>(&self, period: Duration, body: F) -> DagHandle
    where
        F: FnMut(Job) -> Fut + Send + 'static,
        Fut: Future<Output = ()> + Send + 'static,
    {
        self.unnamed(period).with_task(body).spawn_or_end()
    }

    /// Like [`spawn_periodic`](Self::spawn_periodic), with `state` that is kept between jobs. To
    /// use `?`, make it a DAG with one [`try_source_with`](DagBuilder::try_source_with).
    ///
    /// ```
    /// # use std::time::Duration;
    /// # let runtime = redag::Runtime::builder().build().unwrap();
    /// runtime.spawn_periodic_with(Duration::from_millis(2), 0.0, async |distance, job| {
    ///     *distance += 0.5 * job.since_previous().as_secs_f64();
    /// });
    /// ```
    ///
    /// # Panics
    ///
    /// If `period` is zero.
    #[track_caller]
    pub fn spawn_periodic_with<S: Send + 'static>(
        &self,
        period: Duration,
        state: S,
        body: impl StatefulFn<S, Job, ()>,
    ) -> DagHandle {
        self.unnamed(period).with_stateful_task(state, body).spawn_or_end()
    }

    /// Starts describing a DAG, or a periodic task with settings.
    pub fn dag(&self, name: &str) -> DagBuilder {
        DagBuilder::new(self.dags.clone(), name)
    }

    /// Starts several DAGs from the same moment, so that their offsets fix their phases. The
    /// handles come in the same order.
    ///
    /// # Errors
    ///
    /// As for [`DagBuilder::spawn`], and then none is started.
    pub fn spawn_together(
        &self,
        dags: impl IntoIterator<Item = DagBuilder>,
    ) -> Result<Vec<DagHandle>, DagError> {
        self.dags.spawn_together(dags.into_iter().collect())
    }

    /// Runs `future` on the calling thread until it finishes, while the workers run the tasks.
    ///
    /// # Panics
    ///
    /// On a worker, where it could wait for ever for a task that needs that worker.
    #[track_caller]
    pub fn block_on<F: IntoFuture>(&self, future: F) -> F::Output {
        assert_may_block("block_on");
        let _entered = self.enter();
        block(self.scheduler(), future.into_future())
    }

    /// The DAGs and periodic tasks that have not ended, in the order in which they were spawned.
    pub fn running_dags(&self) -> Vec<DagHandle> {
        self.dags.running()
    }

    /// The statistics of every DAG and periodic task that runs, and of the last 64 to end, in the
    /// order in which they were spawned.
    pub fn report(&self) -> Report {
        self.dags.report()
    }

    /// Starts every DAG's statistics again, as after a warm-up, and forgets what has ended.
    pub fn reset_report(&self) {
        self.dags.reset();
    }

    /// Takes what has been [recorded](crate::Builder::trace), and records afresh. Without a recording
    /// it gives `None`.
    pub fn take_trace(&self) -> Option<Trace> {
        Trace::take_from(self.scheduler())
    }

    /// The DAGs that run and the `planned` ones, as the [analysis](crate::analysis) sees them.
    ///
    /// A stage costs what it has declared or what has been measured of it, whichever is more. What
    /// the runtime knows of and the analysis does not cover is noted, so that no bound ignores it.
    pub fn describe<'a>(
        &self,
        planned: impl IntoIterator<Item = &'a DagBuilder>,
        assumptions: Assumptions,
    ) -> System {
        self.dags.describe(planned, assumptions)
    }

    pub(crate) fn scheduler(&self) -> &Arc<Scheduler> {
        &self.dags.scheduler
    }

    /// Makes this the current handle for as long as the result is held.
    pub(crate) fn enter(&self) -> impl Sized + use<> {
        self.dags.enter()
    }

    #[track_caller]
    fn unnamed(&self, period: Duration) -> DagBuilder {
        let caller = Location::caller();
        self.dag(&format!("{}:{}", caller.file(), caller.line())).period(period)
    }
}

impl fmt::Debug for Handle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Handle").finish_non_exhaustive()
    }
}

/// [`Handle::spawn`] on the [current](Handle::current) runtime. It panics outside one.
#[track_caller]
pub fn spawn<F>(future: F) -> JoinHandle<F::Output>
where
    F: Future<Output: Send + 'static> + Send + 'static,
{
    Handle::current().spawn(future)
}

/// [`Handle::spawn_with_priority`] on the [current](Handle::current) runtime. It panics outside one.
#[track_caller]
pub fn spawn_with_priority<F>(priority: Priority, future: F) -> JoinHandle<F::Output>
where
    F: Future<Output: Send + 'static> + Send + 'static,
{
    Handle::current().spawn_with_priority(priority, future)
}
