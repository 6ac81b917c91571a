//! One step along a chain: a DAG's edge, or a channel between two of a peer's tasks.

use crate::case::Case;
use crate::subjects::{HOUR, Redag, Smol, Subject, Tokio};
use criterion::Criterion;
use futures::StreamExt;
use std::time::{Duration, Instant};

pub fn all(criterion: &mut Criterion) {
    for (workers, edges) in [(1, 10), (2, 10), (2, 1000)] {
        let case = &mut Case(criterion, "edge", format!("{edges} in a chain, {workers} workers"));
        time(case, workers, edges, dag);
        time(case, workers, edges, tasks::<Tokio>);
        time(case, workers, edges, tasks::<Smol>);
    }
}

/// A chain takes a request, and answers with how long that took from its first stage to its last.
type Chain<S> = fn(&S, u64, <S as Subject>::Sender<Duration>) -> <S as Subject>::Sender<()>;

fn time<S: Subject>(case: &mut Case<'_>, workers: usize, edges: u64, chain: Chain<S>) {
    case.time(S::NAME, || {
        move |count| {
            let (subject, _runtime) = S::start(workers);
            let (answer, mut answers) = subject.channel(1);
            let request = chain(&subject, edges, answer);
            subject.run(async move {
                let (jobs, mut total) = (count.div_ceil(edges), Duration::ZERO);
                for job in 0..=jobs {
                    S::send(&request, ()).await;
                    // The first job meets cold tasks.
                    total += answers.next().await.unwrap() * u32::from(job > 0);
                }
                total.mul_f64(count as f64 / (jobs * edges) as f64)
            })
        }
    });
}

fn dag(
    Redag(runtime): &Redag,
    edges: u64,
    answer: redag::sync::LosslessSender<Duration>,
) -> redag::sync::LosslessSender<()> {
    let (request, requests) = runtime.lossless(1);
    let mut dag = runtime.dag("chain").period(HOUR);
    let requested = dag.trigger("request", requests);
    let mut began = dag.stage("first", &requested, async |_| Instant::now());
    for stage in 1..edges {
        began = dag.stage(&stage.to_string(), &began, async |began| *began);
    }
    dag.stage_with("last", answer, &began, async |answer, began| {
        answer.send(began.elapsed()).await.unwrap();
    });
    dag.spawn().unwrap();
    request
}

fn tasks<S: Subject>(subject: &S, edges: u64, answer: S::Sender<Duration>) -> S::Sender<()> {
    let mut next = stage(subject, answer, |began: Instant| began.elapsed());
    for _ in 1..edges {
        next = stage(subject, next, |began| began);
    }
    stage(subject, next, |()| Instant::now())
}

fn stage<S: Subject, I: Send + 'static, O: Send + 'static>(
    subject: &S,
    output: S::Sender<O>,
    body: impl Fn(I) -> O + Send + 'static,
) -> S::Sender<I> {
    let (sender, mut inputs) = subject.channel(1);
    subject.detach(async move {
        while let Some(input) = inputs.next().await {
            S::send(&output, body(input)).await;
        }
    });
    sender
}
