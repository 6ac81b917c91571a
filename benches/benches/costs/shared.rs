//! Data that tasks share: the cell beside tokio's `watch`, and the two mutexes.

use crate::case::Case;
use crate::subjects::{Redag, Subject, Tokio};
use criterion::Criterion;
use futures::StreamExt;
use futures::future::join_all;
use redag::Priority;
use std::hint::black_box;
use std::sync::Arc;

pub fn all(criterion: &mut Criterion) {
    set_and_sample(&mut Case(criterion, "cell", "set and sample".into()));
    for readers in [1, 100] {
        announce(&mut Case(criterion, "cell", format!("each of {readers} readers")), readers);
    }
    for tasks in [1, 2, 100] {
        lock(&mut Case(criterion, "mutex", format!("{tasks} tasks")), tasks);
    }
}

fn set_and_sample(case: &mut Case<'_>) {
    case.time_task(2, async |Redag(runtime), count| {
        let (cell, reader) = runtime.latest();
        for number in 0..count {
            cell.set(number);
            black_box(*reader.sample().unwrap());
        }
        count
    });
    case.time_task(2, async |_: Tokio, count| {
        let (cell, reader) = tokio::sync::watch::channel(0);
        for number in 0..count {
            cell.send_replace(number);
            black_box(*reader.borrow());
        }
        count
    });
}

/// Each reader answers each value over a channel, so that none is skipped.
fn announce(case: &mut Case<'_>, readers: u64) {
    async fn rounds<S: Subject>(
        subject: S,
        (readers, count): (u64, u64),
        add_reader: impl Fn(S::Sender<()>),
        set: impl Fn(),
    ) -> u64 {
        let (answer, mut answers) = subject.channel(readers as usize);
        (0..readers).for_each(|_| add_reader(answer.clone()));
        for _ in 0..count.div_ceil(readers) {
            set();
            for _ in 0..readers {
                answers.next().await;
            }
        }
        count.next_multiple_of(readers)
    }
    case.time_task(2, move |subject: Redag, count| async move {
        let (cell, reader) = subject.0.latest();
        let add_reader = move |answer| {
            let mut reader = reader.clone();
            redag::spawn(async move {
                while reader.recv().await.is_some() {
                    Redag::send(&answer, ()).await;
                }
            });
        };
        rounds(subject, (readers, count), add_reader, move || cell.set(())).await
    });
    case.time_task(2, move |subject: Tokio, count| async move {
        let (cell, reader) = tokio::sync::watch::channel(());
        let add_reader = move |answer| {
            let mut reader = reader.clone();
            tokio::spawn(async move {
                while reader.changed().await.is_ok() {
                    Tokio::send(&answer, ()).await;
                }
            });
        };
        rounds(subject, (readers, count), add_reader, move || cell.send_replace(())).await
    });
}

fn lock(case: &mut Case<'_>, tasks: u64) {
    case.time_task(2, move |subject: Redag, count| async move {
        let mutex = Arc::new(redag::sync::Mutex::new(Priority::HIGHEST, 0));
        let task = move |mutex: Arc<redag::sync::Mutex<u64>>| async move {
            for _ in 0..count.div_ceil(tasks) {
                mutex.lock(async |total| *total += 1).await.unwrap();
            }
        };
        join_all((0..tasks).map(|_| subject.spawn(task(mutex.clone())))).await;
        mutex.lock(async |total| *total).await.unwrap()
    });
    case.time_task(2, move |subject: Tokio, count| async move {
        let mutex = Arc::new(tokio::sync::Mutex::new(0));
        let task = move |mutex: Arc<tokio::sync::Mutex<u64>>| async move {
            for _ in 0..count.div_ceil(tasks) {
                *mutex.lock().await += 1;
            }
        };
        join_all((0..tasks).map(|_| subject.spawn(task(mutex.clone())))).await;
        *mutex.lock().await
    });
}
