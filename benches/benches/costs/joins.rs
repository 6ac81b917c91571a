//! Joins, for each message. tokio has none, so it gets what its users would write.

use crate::case::Case;
use crate::subjects::{Redag, Subject, Tokio};
use criterion::Criterion;
use futures::stream::{self, Stream, StreamExt};
use redag::sync::join;
use std::hint::black_box;
use std::time::Duration;

pub fn all(criterion: &mut Criterion) {
    for width in [2, 200] {
        let size = format!("{width} inputs");
        let case = &mut Case(criterion, "join::all", size.clone());
        case.time_task(2, move |subject: Redag, count| async move {
            let (senders, inputs) = (0..width).map(|_| subject.channel(1)).unzip();
            feed::<Redag>(senders, join::all::<Vec<_>>(inputs), 1, count).await
        });
        case.time_task(2, move |subject: Tokio, count| async move {
            let (senders, inputs): (_, Vec<_>) = (0..width).map(|_| subject.channel(1)).unzip();
            let one_of_each = stream::unfold(inputs, async |mut inputs| {
                let mut item = Vec::with_capacity(inputs.len());
                for input in &mut inputs {
                    item.push(input.next().await?);
                }
                Some((item, inputs))
            });
            feed::<Tokio>(senders, one_of_each, 1, count).await
        });

        let case = &mut Case(criterion, "join::any", size.clone());
        case.time_task(2, move |subject: Redag, count| async move {
            let (senders, inputs) = (0..width).map(|_| subject.channel(1)).unzip();
            feed::<Redag>(senders, join::any::<Vec<_>>(inputs), width, count).await
        });
        case.time_task(2, move |subject: Tokio, count| async move {
            let (senders, inputs): (_, Vec<_>) = (0..width).map(|_| subject.channel(1)).unzip();
            let numbered =
                inputs.into_iter().zip(0..).map(|(input, at)| input.map(move |v| (at, v)));
            let mut newest = vec![None; width];
            let newest_of_each =
                stream::select_all(numbered).map(move |(at, value): (usize, _)| {
                    newest[at] = Some(value);
                    (at, newest.clone())
                });
            feed::<Tokio>(senders, newest_of_each, width, count).await
        });

        Case(criterion, "join::by_stamp", size).time_task(
            2,
            move |subject: Redag, count| async move {
                let stamp = |number| (Duration::from_millis(number), number);
                let channels = (0..width).map(|_| subject.channel(1));
                let (senders, inputs) =
                    channels.map(|(sender, input)| (sender, input.map(stamp))).unzip();
                feed::<Redag>(
                    senders,
                    join::by_stamp::<Vec<_>>(Duration::ZERO, 4, inputs),
                    1,
                    count,
                )
                .await
            },
        );
    }
}

/// Sends on each input, and then reads that many `items`, again and again.
async fn feed<S: Subject>(
    senders: Vec<S::Sender<u64>>,
    joined: impl Stream,
    items: usize,
    count: u64,
) -> u64 {
    let (mut joined, width) = (std::pin::pin!(joined), senders.len() as u64);
    for number in 0..count.div_ceil(width) {
        for sender in &senders {
            S::send(sender, number).await;
        }
        for _ in 0..items {
            black_box(joined.next().await);
        }
    }
    count.next_multiple_of(width)
}
