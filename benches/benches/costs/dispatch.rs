//! How the cost of switching tasks grows with the number of levels and timers.

use crate::case::{Case, timed};
use crate::subjects::{HOUR, Redag};
use criterion::Criterion;
use futures::future::join_all;
use redag::Priority;
use std::time::Duration;

pub fn all(criterion: &mut Criterion) {
    for (levels, timers) in [(3, 3), (1000, 3), (3, 10_000), (1000, 10_000)] {
        let size = format!("{levels} levels, {timers} timers");
        let set_timers = |Redag(runtime): &Redag| {
            for timer in 0..timers {
                runtime.spawn_with_priority(level(timer % levels), redag::time::sleep(HOUR));
            }
        };
        let case = &mut Case(criterion, "dispatch, two on top", size.clone());
        case.time_after(1, set_timers, |subject, count| two_on_top(subject, levels, count));
        let case = &mut Case(criterion, "dispatch, each level", size);
        case.time_after(1, set_timers, |subject, count| each_level(subject, levels, count));
    }
}

fn level(rank: u32) -> Priority {
    Priority::from_period(Duration::from_micros(100) * (rank + 1))
}

/// Two tasks take turns, while every level below them has a task that is ready.
async fn two_on_top(Redag(runtime): Redag, levels: u32, count: u64) -> Duration {
    let on_top = runtime.clone().spawn_with_priority(level(0), async move {
        (1..levels).for_each(|rank| _ = runtime.spawn_with_priority(level(rank), async {}));
        let turns = move || async move {
            for _ in 0..count.div_ceil(2) {
                redag::yield_now().await;
            }
        };
        timed(count, async {
            futures::future::join(runtime.spawn(turns()), turns()).await.0.unwrap();
            count.next_multiple_of(2)
        })
        .await
    });
    on_top.await.unwrap()
}

/// One task on each level waits for a cell. All become ready at once, and then each runs.
async fn each_level(Redag(runtime): Redag, levels: u32, count: u64) -> Duration {
    let (cell, reader) = runtime.latest();
    let readers = (0..levels).map(|rank| {
        let mut reader = reader.clone();
        runtime
            .spawn_with_priority(level(rank), async move { while reader.recv().await.is_some() {} })
    });
    let readers = join_all(readers.collect::<Vec<_>>());
    redag::checkpoint().await;
    let took = timed(count, async {
        for _ in 0..count.div_ceil(levels.into()) {
            cell.set(());
            redag::checkpoint().await;
        }
        count.next_multiple_of(levels.into())
    })
    .await;
    drop(cell);
    readers.await;
    took
}
