//! What a stage can take as its inputs, and how they are wired.

use super::error::Problem;
use super::progress::StageId;
use super::{Job, Port, StatefulPort};
use crate::sync::{Edge, Latest, Sample};
use std::sync::Arc;

/// What a stage waits for, and what it then receives.
///
/// | Inputs | The stage receives | If the predecessor gave nothing |
/// |---|---|---|
/// | `&port` | `Arc<T>` | the stage skips this job |
/// | [`port.optional()`](Port::optional) | `Option<Arc<T>>` | it receives `None` |
/// | [`ThisJob`] | [`Job`] | |
/// | [`&latest`](Latest) | `Option<`[`Sample<T>`]`>`, taken as it starts | it does not wait for one |
/// | a tuple of up to 12 inputs | a tuple | as for each |
/// | a `Vec` of inputs | a `Vec` | as for each |
#[diagnostic::on_unimplemented(
    note = "inputs are `&port`, `port.optional()`, `&latest` or `ThisJob`, or a tuple or `Vec` of them"
)]
pub trait Inputs {
    /// What the stage receives for each job.
    type Value: Send + 'static;

    /// Takes a type that cannot be named, which also seals the trait.
    #[doc(hidden)]
    fn connect(self, wiring: &mut Wiring<'_>) -> Reader<Self::Value>;
}

/// Empties a stage's edges of one job's entries. `None` means that a required one had no value.
pub(super) type Reader<V> = Box<dyn FnMut(&Job) -> Option<V> + Send>;

/// The inputs of the stage that is being added.
#[derive(Debug)]
pub struct Wiring<'a> {
    pub(super) dag: &'a Arc<str>,
    pub(super) predecessors: Vec<StageId>,
    pub(super) problem: Option<Problem>,
}

impl<T> Port<T> {
    pub(super) fn check_is_in(&self, dag: &Arc<str>) -> Result<(), Problem> {
        match Arc::ptr_eq(&self.dag, dag) {
            true => Ok(()),
            false => Err(Problem::ForeignPort(self.name.to_string())),
        }
    }
}

/// The input that gives a stage its [`Job`].
///
/// ```
/// # use std::time::Duration;
/// # let runtime = redag::Runtime::builder().build()?;
/// let mut dag = runtime.dag("odometry").period(Duration::from_millis(2));
/// let speed = dag.source("speed", async |_job| 0.5);
/// dag.stage_with("integrate", 0.0, (&speed, redag::ThisJob), async |distance, (speed, job)| {
///     *distance += *speed * job.since_previous().as_secs_f64();
/// });
/// dag.spawn()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct ThisJob;

impl Inputs for ThisJob {
    type Value = Job;

    fn connect(self, _: &mut Wiring<'_>) -> Reader<Job> {
        Box::new(|job| Some(*job))
    }
}

impl<T: Send + Sync + 'static> Inputs for &Latest<T> {
    type Value = Option<Sample<T>>;

    fn connect(self, _: &mut Wiring<'_>) -> Reader<Self::Value> {
        let latest = self.clone();
        Box::new(move |_| Some(latest.sample()))
    }
}

/// An input that may be absent, from [`Port::optional`].
#[derive(Debug)]
pub struct Optional<'a, T>(pub(super) &'a Port<T>);

impl<T: Send + Sync + 'static> Inputs for Optional<'_, T> {
    type Value = Option<Arc<T>>;

    fn connect(self, wiring: &mut Wiring<'_>) -> Reader<Self::Value> {
        let mut read = self.0.connect(wiring);
        Box::new(move |job| Some(read(job)))
    }
}

impl<T: Send + Sync + 'static> Inputs for &Port<T> {
    type Value = Arc<T>;

    fn connect(self, wiring: &mut Wiring<'_>) -> Reader<Arc<T>> {
        let edge = Arc::new(Edge::new());
        match self.check_is_in(wiring.dag) {
            Ok(()) => {
                wiring.predecessors.push(self.stage);
                self.edges.lock().push(edge.clone());
            }
            Err(problem) => wiring.problem = Some(problem),
        }
        Box::new(move |_| edge.receive())
    }
}

impl<T: Send + Sync + 'static, S> Inputs for &StatefulPort<T, S> {
    type Value = Arc<T>;

    fn connect(self, wiring: &mut Wiring<'_>) -> Reader<Arc<T>> {
        self.port.connect(wiring)
    }
}

impl<I: Inputs> Inputs for Vec<I> {
    type Value = Vec<I::Value>;

    fn connect(self, wiring: &mut Wiring<'_>) -> Reader<Self::Value> {
        let mut readers: Vec<_> = self.into_iter().map(|input| input.connect(wiring)).collect();
        Box::new(move |job| {
            let mut values = Vec::with_capacity(readers.len());
            values.extend(readers.iter_mut().filter_map(|read| read(job)));
            (values.len() == readers.len()).then_some(values)
        })
    }
}

macro_rules! tuple_inputs {
    () => {};
    ($First:ident $first:ident $($Input:ident $input:ident)*) => {
        impl<$First: Inputs, $($Input: Inputs),*> Inputs for ($First, $($Input,)*) {
            type Value = ($First::Value, $($Input::Value,)*);

            fn connect(self, wiring: &mut Wiring<'_>) -> Reader<Self::Value> {
                let ($first, $($input,)*) = self;
                let mut $first = $first.connect(wiring);
                $(let mut $input = $input.connect(wiring);)*
                Box::new(move |job| {
                    // Every edge is read before any is judged, or it would keep this job's value.
                    let ($first, $($input,)*) = ($first(job), $($input(job),)*);
                    Some(($first?, $($input?,)*))
                })
            }
        }
        tuple_inputs!($($Input $input)*);
    };
}

tuple_inputs!(A a B b C c D d E e F f G g H h I i J j K k L l);
