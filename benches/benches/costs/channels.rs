//! Messages between plain tasks.

use crate::case::Case;
use crate::subjects::{Redag, Subject, Tokio, on_each};
use criterion::Criterion;
use futures::StreamExt;
use std::hint::black_box;

pub fn all(criterion: &mut Criterion) {
    for workers in [1, 2] {
        let case = &mut Case(criterion, "message", format!("to and fro, {workers} workers"));
        on_each!(to_and_fro(case, workers));
    }
    for (senders, capacity) in [(1, 16), (1, 4096), (64, 16)] {
        let case =
            &mut Case(criterion, "stream", format!("{senders} senders, room for {capacity}"));
        on_each!(stream(case, senders, capacity));
    }
    for depth in [1, 1024] {
        keep_last(&mut Case(criterion, "keep-last", format!("depth {depth}")), depth);
    }
}

fn to_and_fro<S: Subject>(case: &mut Case<'_>, workers: usize) {
    case.time_task(workers, async |subject: S, count| {
        let ((ask, mut questions), (answer, mut answers)) =
            (subject.channel(1), subject.channel(1));
        subject.detach(async move {
            while let Some(number) = questions.next().await {
                S::send(&answer, number).await;
            }
        });
        for number in 0..count.div_ceil(2) {
            S::send(&ask, number).await;
            black_box(answers.next().await);
        }
        count.next_multiple_of(2)
    });
}

fn stream<S: Subject>(case: &mut Case<'_>, senders: u64, capacity: usize) {
    case.time_task(2, move |subject: S, count| async move {
        let (sender, receiver) = subject.channel(capacity);
        for sender in vec![sender; senders as usize] {
            subject.detach(async move {
                for number in 0..count.div_ceil(senders) {
                    S::send(&sender, number).await;
                }
            });
        }
        receiver.count().await as u64
    });
}

/// Sends twice the depth, and then reads the half that is left. tokio's is `broadcast`.
fn keep_last(case: &mut Case<'_>, depth: usize) {
    let burst = 2 * depth as u64;
    case.time_task(2, move |Redag(runtime), count| async move {
        let (sender, mut receiver) = runtime.keep_last(depth);
        for _ in 0..count.div_ceil(burst) {
            (0..burst).for_each(|number| sender.push(number).unwrap());
            while receiver.recv().await != Some(burst - 1) {}
        }
        count.next_multiple_of(burst)
    });
    case.time_task(2, move |_: Tokio, count| async move {
        let (sender, mut receiver) = tokio::sync::broadcast::channel(depth);
        for _ in 0..count.div_ceil(burst) {
            (0..burst).for_each(|number| _ = sender.send(number).unwrap());
            while receiver.recv().await != Ok(burst - 1) {}
        }
        count.next_multiple_of(burst)
    });
}
