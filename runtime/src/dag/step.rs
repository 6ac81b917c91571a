//! The bounds on the closures that stages run.
//!
//! Rust cannot yet require that an `AsyncFnMut`'s future is `Send`. So a stage is an `AsyncFn`
//! that is cloned for each job and called by value, and its mutable state is passed to it.

/// The body of a stage without state: `async |input| output`.
///
/// It is cloned for each job, so capture handles (an `Arc`, a sender, a publisher), not bulk data.
/// Changing a capture does not compile; keep what changes in a
/// [stateful stage](crate::DagBuilder::stage_with).
///
/// ```compile_fail,E0594
/// # let runtime = redag::Runtime::builder().build().unwrap();
/// let mut count = 0;
/// runtime.dag("counter").source("count", async move |_job| count += 1);
/// ```
pub trait StageFn<I, O>:
    AsyncFn(I) -> O + FnOnce(I) -> Self::Future + Clone + Send + Sync + 'static
{
    /// The future of one call.
    type Future: Future<Output = O> + Send + 'static;
}

impl<F, Fut, I, O> StageFn<I, O> for F
where
    F: AsyncFn(I) -> O + FnOnce(I) -> Fut + Clone + Send + Sync + 'static,
    Fut: Future<Output = O> + Send + 'static,
{
    type Future = Fut;
}

/// The body of a stage with state: `async |state, input| output`, where `state` is a `&mut S`.
///
/// Like a [`StageFn`] it is cloned for each job. The state is not.
pub trait StatefulFn<S, I, O>:
    AsyncFn(&mut S, I) -> O + for<'a> Step<'a, S, I, O> + Clone + Send + Sync + 'static
{
}

impl<F, S, I, O> StatefulFn<S, I, O> for F where
    F: AsyncFn(&mut S, I) -> O + for<'a> Step<'a, S, I, O> + Clone + Send + Sync + 'static
{
}

/// Names the future of a [`StatefulFn`], so that it can be required to be `Send`. Closures
/// implement it; do not implement it yourself.
pub trait Step<'a, S, I, O, Outlives = &'a S> {
    /// The future of one call, which borrows the state.
    type Future: Future<Output = O> + Send + 'a;

    #[doc(hidden)]
    fn step(self, state: &'a mut S, input: I) -> Self::Future;
}

impl<'a, F, Fut, S, I, O> Step<'a, S, I, O> for F
where
    F: FnOnce(&'a mut S, I) -> Fut,
    Fut: Future<Output = O> + Send + 'a,
{
    type Future = Fut;

    fn step(self, state: &'a mut S, input: I) -> Fut {
        self(state, input)
    }
}
