//! Starting a runtime, reading its statistics, and shutting it down.

use crate::case::Case;
use crate::subjects::{HOUR, Redag, Subject, on_each};
use criterion::Criterion;
use futures::StreamExt;
use std::hint::black_box;
use std::time::{Duration, Instant};

pub fn all(criterion: &mut Criterion) {
    let case = &mut Case(criterion, "start, run a task and stop", "2 workers".into());
    on_each!(start_and_stop(case));
    let case = &mut Case(criterion, "shutdown", "10000 sleeping tasks".into());
    on_each!(shut_down(case, 10_000));
    for (dags, stages) in [(3, 5), (100, 100)] {
        let size = format!("{dags} DAGs of {stages} stages");
        Case(criterion, "report", size.clone()).time(Redag::NAME, || {
            let started = Redag::start(2);
            spawn_dags(&started.0, dags, stages);
            move |count| {
                let (Redag(runtime), _runtime) = &started;
                repeat(count, || runtime.report())
            }
        });
        Case(criterion, "start and stop DAGs", size).time(Redag::NAME, || {
            |count| {
                repeat(count, || {
                    let (subject, _runtime) = Redag::start(2);
                    spawn_dags(&subject, dags, stages);
                })
            }
        });
    }
}

fn repeat<T>(count: u64, operation: impl Fn() -> T) -> Duration {
    let start = Instant::now();
    (0..count).for_each(|_| drop(black_box(operation())));
    start.elapsed()
}

/// Returns once each has run a job.
fn spawn_dags(subject: &Redag, dags: usize, stages: usize) {
    for name in 0..dags {
        let mut dag = subject.0.dag(&name.to_string()).period(HOUR);
        let mut last = dag.source("0", async |_| ());
        for name in 1..stages {
            last = dag.stage(&name.to_string(), &last, async |_| ());
        }
        dag.spawn().unwrap();
    }
    subject.run(async {});
}

fn start_and_stop<S: Subject>(case: &mut Case<'_>) {
    case.time(S::NAME, || {
        |count| {
            repeat(count, || {
                let (subject, _runtime) = S::start(2);
                subject.run(async {});
            })
        }
    });
}

fn shut_down<S: Subject>(case: &mut Case<'_>, tasks: usize) {
    let once = move |_| {
        let (subject, runtime) = S::start(2);
        let (asleep, sleepers) = subject.channel(tasks);
        for asleep in vec![asleep; tasks] {
            subject.detach(async move {
                S::send(&asleep, ()).await;
                S::sleep(HOUR).await;
            });
        }
        subject.run(sleepers.take(tasks).count());
        let start = Instant::now();
        drop((runtime, subject));
        start.elapsed()
    };
    case.time(S::NAME, || move |count| (0..count).map(once).sum());
}
