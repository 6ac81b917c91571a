//! Spawning, joining and giving way.

use crate::case::Case;
use crate::subjects::{HOUR, Redag, Subject, on_each};
use criterion::Criterion;
use std::hint::black_box;

pub fn all(criterion: &mut Criterion) {
    for (workers, batch) in [(1, 1), (2, 1), (1, 1000), (2, 1000)] {
        let size = format!("{batch} at a time, {workers} workers");
        let case = &mut Case(criterion, "spawn and join", size);
        on_each!(spawn_and_join(case, workers, batch));
    }
    for workers in [1, 2] {
        let size = format!("a timer pending, {workers} workers");
        Case(criterion, "checkpoint", size.clone()).time_task(workers, async |_: Redag, count| {
            for _ in 0..count {
                redag::checkpoint().await;
            }
            count
        });
        let case = &mut Case(criterion, "yield_now", size);
        on_each!(yield_now(case, workers));
    }
    for batch in [1, 100] {
        let case = &mut Case(criterion, "spawn_blocking", format!("{batch} at a time"));
        on_each!(unblock(case, batch));
    }
}

fn spawn_and_join<S: Subject>(case: &mut Case<'_>, workers: usize, batch: u64) {
    case.time_task(workers, move |subject: S, count| async move {
        let mut tasks = Vec::new();
        for _ in 0..count.div_ceil(batch) {
            tasks.extend((0..batch).map(|number| subject.spawn(async move { number })));
            for task in tasks.drain(..) {
                black_box(task.await);
            }
        }
        count.next_multiple_of(batch)
    });
}

fn yield_now<S: Subject>(case: &mut Case<'_>, workers: usize) {
    case.time_task(workers, async |_: S, count| {
        let mut timer = std::pin::pin!(S::sleep(HOUR));
        assert!(futures::poll!(&mut timer).is_pending());
        for _ in 0..count {
            S::yield_now().await;
        }
        count
    });
}

fn unblock<S: Subject>(case: &mut Case<'_>, batch: u64) {
    case.time_task(2, move |subject: S, count| async move {
        let mut calls = Vec::new();
        for _ in 0..count.div_ceil(batch) {
            calls.extend((0..batch).map(|_| subject.unblock(|| ())));
            for call in calls.drain(..) {
                call.await;
            }
        }
        count.next_multiple_of(batch)
    });
}
