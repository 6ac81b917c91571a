//! Adding stages to a DAG.

use super::DagBuilder;
use crate::analysis::Cost;
use crate::dag::error::Problem;
use crate::dag::stage::Body;
use crate::dag::trigger::Trigger;
use crate::dag::{
    Inputs, Job, Port, StageError, StageFn, StatefulFn, StatefulPort, ThisJob, own_thread,
};
use futures::{FutureExt, Stream};

/// Stages.
impl DagBuilder {
    /// Has each item of `events` release the DAG, instead of its period, and gives the item to the
    /// stages that take this port. The DAG ends after the last item.
    ///
    /// The [`period`](Self::period) still gives its priority and deadline. Response time counts
    /// from an item's arrival. The stream is read at the DAG's priority, also while a job runs; the
    /// newest items wait in the [`backlog`](Self::backlog), and older ones count as skipped.
    ///
    /// | If items come from | Arrival is | And |
    /// |---|---|---|
    /// | a [keep-last channel](crate::Handle::keep_last) or a [cell](crate::Handle::latest) | when it was sent | what they drop counts as skipped too |
    /// | a [lossless channel](crate::Handle::lossless) | when it was sent | nothing is skipped: the senders wait, also during a pause |
    /// | any other stream | when it woke the DAG, having been empty | |
    ///
    /// That holds through adapters such as `map`, `filter` and `select`, and through
    /// [`join::any`](crate::sync::join::any). After an adapter that waits, an item arrives when the
    /// wait ends.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # let runtime = redag::Runtime::builder().build()?;
    /// let (lidar, scans) = runtime.keep_last::<Vec<f32>>(1);
    /// let mut dag = runtime.dag("obstacles").period(Duration::from_millis(100));
    /// let scan = dag.trigger("scan", scans);
    /// dag.stage("nearest", &scan, async |scan| println!("{:?}", scan.iter().copied().reduce(f32::min)));
    /// let obstacles = dag.spawn()?;
    ///
    /// lidar.push(vec![4.0, 2.5])?;
    /// drop(lidar);
    /// runtime.block_on(obstacles.join())?;
    /// assert_eq!(obstacles.stats().completed, 1);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn trigger<S>(&mut self, name: &str, events: S) -> Port<S::Item>
    where
        S: Stream<Item: Send + Sync> + Send + 'static,
    {
        if self.settings.trigger.replace(self.stages.len()).is_some() {
            self.note(Problem::SecondTrigger);
        }
        self.plan(name, ThisJob, |seat, _, outputs| Trigger::run(seat, outputs, events).boxed())
    }

    /// Adds a [stage](Self::stage) that starts at each release. To use `?` in it, see
    /// [`try_source`](Self::try_source).
    pub fn source<O>(&mut self, name: &str, body: impl StageFn<Job, O>) -> Port<O>
    where
        O: Send + Sync + 'static,
    {
        self.stage(name, ThisJob, body)
    }

    /// Adds a [source](Self::source) that keeps `state` between jobs. To use `?` in it, see
    /// [`try_source_with`](Self::try_source_with).
    pub fn source_with<S: Send + 'static, O: Send + Sync + 'static>(
        &mut self,
        name: &str,
        state: S,
        body: impl StatefulFn<S, Job, O>,
    ) -> StatefulPort<O, S> {
        self.stage_with(name, state, ThisJob, body)
    }

    /// Adds a [source](Self::source) that can fail or [`Skip`](crate::Skip) a job.
    pub fn try_source<O: Send + Sync + 'static>(
        &mut self,
        name: &str,
        body: impl StageFn<Job, Result<O, StageError>>,
    ) -> Port<O> {
        self.try_stage(name, ThisJob, body)
    }

    /// Adds a [fallible source](Self::try_source) that keeps `state` between jobs.
    pub fn try_source_with<S: Send + 'static, O: Send + Sync + 'static>(
        &mut self,
        name: &str,
        state: S,
        body: impl StatefulFn<S, Job, Result<O, StageError>>,
    ) -> StatefulPort<O, S> {
        self.try_stage_with(name, state, ThisJob, body)
    }

    /// Adds a stage that runs after its `inputs`, on their values for the same job.
    ///
    /// `body` is an async closure, `async |input| value`, or `async move` if it captures anything.
    /// Whatever it returns is its value, a `Result` or an `Option` too.
    ///
    /// | If it needs to | Use |
    /// |---|---|
    /// | use `?`, or have an error reported | [`try_stage`](Self::try_stage) |
    /// | change something from job to job | [`stage_with`](Self::stage_with) |
    /// | block, or keep something that is not `Send` | [`thread_stage`](Self::thread_stage) |
    /// | compute for long | [`checkpoint`](crate::checkpoint) in its loops |
    pub fn stage<I: Inputs, O: Send + Sync + 'static>(
        &mut self,
        name: &str,
        inputs: I,
        body: impl StageFn<I::Value, O>,
    ) -> Port<O> {
        self.add(name, (), inputs, Body { call: stateless(body), judge: Ok }).port
    }

    /// Adds a [stage](Self::stage) that keeps `state` between jobs, and gets it as `&mut`. To use
    /// `?` in it, see [`try_stage_with`](Self::try_stage_with).
    pub fn stage_with<S: Send + 'static, I: Inputs, O: Send + Sync + 'static>(
        &mut self,
        name: &str,
        state: S,
        inputs: I,
        body: impl StatefulFn<S, I::Value, O>,
    ) -> StatefulPort<O, S> {
        self.add(name, state, inputs, Body { call: body, judge: Ok })
    }

    /// Adds a [stage](Self::stage) that can use `?`.
    ///
    /// An error fails the job and is reported with the stage's name, except for
    /// [`Skip`](crate::Skip), which only means that there is nothing to pass on. Either way its
    /// successors skip the job, unless they take this input as [optional](Port::optional).
    pub fn try_stage<I: Inputs, O: Send + Sync + 'static>(
        &mut self,
        name: &str,
        inputs: I,
        body: impl StageFn<I::Value, Result<O, StageError>>,
    ) -> Port<O> {
        self.add(name, (), inputs, Body { call: stateless(body), judge: |result| result }).port
    }

    /// Adds a [fallible stage](Self::try_stage) that keeps `state` between jobs.
    pub fn try_stage_with<S: Send + 'static, I: Inputs, O: Send + Sync + 'static>(
        &mut self,
        name: &str,
        state: S,
        inputs: I,
        body: impl StatefulFn<S, I::Value, Result<O, StageError>>,
    ) -> StatefulPort<O, S> {
        self.add(name, state, inputs, Body { call: body, judge: |result| result })
    }

    /// Adds a stage with a thread of its own, for state that is not `Send` or calls that block, such
    /// as those of a GPU or a C++ library.
    ///
    /// `build` makes the state on that thread as the DAG starts, and the first job waits for it.
    /// `body` runs there for each job, holding a permit but no worker. The state is dropped there
    /// when the DAG ends, so its destructor is its stop hook. A call cannot be cut short: a stop,
    /// an abort and the runtime's drop wait for it.
    ///
    /// The thread has the OS priority and the CPUs of the DAG's lane. In the default mode that is
    /// every worker's priority, so it suits a thread that mostly waits.
    ///
    /// ```
    /// # use std::{rc::Rc, time::Duration};
    /// # let runtime = redag::Runtime::builder().build()?;
    /// let mut dag = runtime.dag("vision").period(Duration::from_millis(33));
    /// let image = dag.source("camera", async |_job| vec![7_u8; 640]);
    /// let load_weights = || Rc::new([0.5_f32; 640]);
    /// let score = dag.thread_stage("infer", load_weights, &image, |weights, image| {
    ///     image.iter().zip(weights.iter()).map(|(&x, w)| f32::from(x) * w).sum::<f32>()
    /// });
    /// dag.stage("act", &score, async |score| println!("{score}"));
    /// dag.spawn()?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn thread_stage<S: 'static, I: Inputs, O: Send + Sync + 'static>(
        &mut self,
        name: &str,
        build: impl FnOnce() -> S + Send + 'static,
        inputs: I,
        mut body: impl FnMut(&mut S, I::Value) -> O + Send + 'static,
    ) -> Port<O> {
        self.try_thread_stage(
            name,
            || Ok(build()),
            inputs,
            move |state, input| Ok(body(state, input)),
        )
    }

    /// Adds a [stage with a thread of its own](Self::thread_stage) that can use `?`.
    ///
    /// An error from `body` is treated as in [`try_stage`](Self::try_stage). One from `build` ends
    /// the DAG, as a panic there does, and [`join`](crate::DagHandle::join) returns it.
    pub fn try_thread_stage<S: 'static, I: Inputs, O: Send + Sync + 'static>(
        &mut self,
        name: &str,
        build: impl FnOnce() -> Result<S, StageError> + Send + 'static,
        inputs: I,
        body: impl FnMut(&mut S, I::Value) -> Result<O, StageError> + Send + 'static,
    ) -> Port<O> {
        let port = self.plan(name, (inputs, ThisJob), |seat, read, outputs| {
            own_thread::run(seat, (read, outputs), build, body).boxed()
        });
        self.graph.stages[port.stage].owns_thread = true;
        port
    }

    /// Declares the most that a stage costs, for the [analysis](crate::analysis).
    pub fn stage_cost<T>(&mut self, stage: &Port<T>, cost: Cost) {
        match stage.check_is_in(&self.name) {
            Ok(()) => self.graph.stages[stage.stage].cost = Some(cost),
            Err(problem) => self.note(problem),
        }
    }

    /// Gives a stage a hook that receives its state once the DAG has started and then ends, whether
    /// by a stop, an abort, a failure or the runtime's shutdown.
    ///
    /// The hook runs once, at the DAG's priority, as soon as the last job has finished or been
    /// cancelled, even if another stage is stuck. It is cancelled after the
    /// [`stop_timeout`](Self::stop_timeout), and shutdown raises its priority if it is slow to end.
    /// Nothing runs it if the process is killed, or exits without dropping the runtime.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # struct Motor;
    /// # impl Motor { fn set(&mut self, _: f64) {} }
    /// # let runtime = redag::Runtime::builder().build()?;
    /// let mut dag = runtime.dag("drive").period(Duration::from_millis(2));
    /// let motor = dag.source_with("motor", Motor, async |motor, _job| motor.set(0.4));
    /// dag.on_stop(&motor, async |mut motor| motor.set(0.0));
    /// dag.spawn()?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn on_stop<T, S, Fut>(
        &mut self,
        stage: &StatefulPort<T, S>,
        hook: impl FnOnce(S) -> Fut + Send + 'static,
    ) where
        Fut: Future<Output = ()> + Send + 'static,
    {
        if let Err(problem) = stage.check_is_in(&self.name) {
            return self.note(problem);
        }
        let earlier = stage.hook.lock().replace(Box::new(|state| Box::pin(hook(state))));
        if earlier.is_some() {
            self.note(Problem::SecondStopHook(stage.name.to_string()));
        }
    }
}

/// A body without state, as one whose state is `()`.
fn stateless<I, Fut>(
    body: impl FnOnce(I) -> Fut + Clone,
) -> impl FnOnce(&mut (), I) -> Fut + Clone {
    move |(), input| body(input)
}
