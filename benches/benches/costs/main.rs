//! What each of redag's operations costs, beside tokio's and async-executor's.

mod case;
mod channels;
mod dispatch;
mod edges;
mod joins;
mod life_cycle;
mod shared;
mod subjects;
mod tasks;
mod timers;

use criterion::{Criterion, criterion_group, criterion_main};
use std::time::Duration;

criterion_group! {
    name = costs;
    config = Criterion::default()
        .sample_size(20)
        .nresamples(2000)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1));
    targets = edges::all, tasks::all, channels::all, dispatch::all, shared::all, joins::all,
        timers::all, life_cycle::all
}
criterion_main!(costs);
