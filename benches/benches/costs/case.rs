//! Naming a case, and timing it.

use crate::subjects::Subject;
use criterion::{BenchmarkId, Criterion};
use std::time::{Duration, Instant};

/// Names a case as `operation/runtime/size`.
pub struct Case<'a>(pub &'a mut Criterion, pub &'a str, pub String);

impl Case<'_> {
    /// `prepare` runs only if the case is selected, and makes what times a number of operations.
    pub fn time<F: FnMut(u64) -> Duration>(&mut self, runtime: &str, prepare: impl Fn() -> F) {
        let (Self(criterion, operation, size), mut prepared) = (self, None);
        let mut group = criterion.benchmark_group(*operation);
        group.sampling_mode(criterion::SamplingMode::Flat);
        group.bench_function(BenchmarkId::new(runtime, size), |bencher| {
            bencher.iter_custom(prepared.get_or_insert_with(&prepare));
        });
    }

    /// Times the task that `operations` makes. It must do at least the number that it is given, and
    /// return how many it did.
    pub fn time_task<S: Subject, F: Future<Output = u64> + Send + 'static>(
        &mut self,
        workers: usize,
        operations: impl Fn(S, u64) -> F,
    ) {
        self.time_after(workers, |_| (), |subject, count| timed(count, operations(subject, count)));
    }

    /// Starts a runtime and calls `set_up`, once. Then each `task` times its own operations there.
    pub fn time_after<S: Subject, F: Future<Output = Duration> + Send + 'static>(
        &mut self,
        workers: usize,
        set_up: impl Fn(&S),
        task: impl Fn(S, u64) -> F,
    ) {
        self.time(S::NAME, || {
            let (started, task) = (S::start(workers), &task);
            set_up(&started.0);
            move |count| {
                let (subject, _runtime) = &started;
                subject.run(task(subject.clone(), count))
            }
        });
    }
}

/// How long `count` operations take, going by those that `operations` says it did.
pub async fn timed(count: u64, operations: impl Future<Output = u64>) -> Duration {
    let start = Instant::now();
    let done = operations.await;
    start.elapsed().mul_f64(count as f64 / done as f64)
}
