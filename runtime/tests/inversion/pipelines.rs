//! The paths by which pipelines and threads of different priority exchange data and work.

use crate::scenario::{Counter, FAST, PERIOD, SLOW, Scenario};
use futures::Stream;
use redag::sync::{Mutex, TrySendError, join};
use redag::{Handle, Priority};
use std::future::pending;
use std::sync::Arc;
use std::time::Duration;

/// Each side sends on both channels of each kind, and receives from its own. Nobody awaits them, so
/// no wake decides where the low side is preempted.
pub fn polled_channels(runtime: &Handle) -> Scenario {
    let keep_last = [(); 2].map(|()| runtime.keep_last(2));
    let lossless = [(); 2].map(|()| runtime.lossless(2));
    let (cell, reader) = runtime.latest();
    let keep_last_senders = keep_last.each_ref().map(|(sender, _)| sender.clone());
    let lossless_senders = lossless.each_ref().map(|(sender, _)| sender.clone());
    let send = move || {
        // One side ends before the other, and its channels then refuse.
        keep_last_senders.iter().for_each(|sender| _ = sender.push(()));
        lossless_senders.iter().for_each(|sender| _ = sender.try_send(()));
        cell.set(());
    };
    let mut sides = keep_last.into_iter().zip(lossless).map(|((_, mut newest), (_, mut all))| {
        let (send, reader) = (send.clone(), reader.clone());
        move || {
            send();
            assert_eq!((newest.try_recv(), all.try_recv()), (Ok(()), Ok(())));
            assert!(reader.sample().is_some());
        }
    });
    Scenario::new(sides.next().unwrap(), sides.next().unwrap())
}

/// Counts the jobs of a DAG in the top lane.
fn triggered_by(
    runtime: &Handle,
    events: impl Stream<Item: Send + Sync> + Send + 'static,
) -> Counter {
    let (mut dag, jobs) = (runtime.dag("triggered").period(PERIOD), Counter::default());
    let event = dag.trigger("event", events);
    dag.stage_with("count", jobs.clone(), &event, async |jobs, _| jobs.add_one());
    dag.spawn().unwrap();
    jobs
}

pub fn triggers_and_joins(runtime: &Handle) -> Scenario {
    let ((direct, events), (commands, queued)) = (runtime.keep_last(1), runtime.lossless(1));
    let ((left, lefts), (right, rights)) = (runtime.keep_last(1), runtime.latest());
    let feed = move || {
        direct.push(()).unwrap();
        assert!(matches!(commands.try_send(()), Ok(()) | Err(TrySendError::Full(()))));
        left.push(()).unwrap();
        right.set(());
    };
    Scenario::on_both_sides(feed)
        .watch("the keep-last trigger", &triggered_by(runtime, events))
        .watch("the lossless trigger", &triggered_by(runtime, queued))
        .watch("the join", &triggered_by(runtime, join::all((lefts, rights))))
}

/// Only a task can lock it, so each side keeps one at work.
pub fn ceiling_mutex(runtime: &Handle) -> Scenario {
    let mutex = Arc::new(Mutex::new(FAST, ()));
    let lock_at = |priority: Priority, locks: Counter| {
        let (runtime, mutex) = (runtime.clone(), mutex.clone());
        let mut task = runtime.spawn_with_priority(priority, async {});
        move || {
            if task.is_finished() {
                let (mutex, locks) = (mutex.clone(), locks.clone());
                task = runtime.spawn_with_priority(priority, async move {
                    mutex.lock(async |()| redag::yield_now().await).await.unwrap();
                    locks.add_one();
                });
            }
        }
    };
    let locks = Counter::default();
    Scenario::new(lock_at(SLOW, Counter::default()), lock_at(FAST, locks.clone()))
        .watch("the fast locker", &locks)
}

pub fn thread_stage(runtime: &Handle) -> Scenario {
    let ((sender, events), (done, mut first_done)) = (runtime.keep_last(1), runtime.keep_last(1));
    let (mut dag, jobs) = (runtime.dag("threaded").period(PERIOD), Counter::default());
    let event = dag.trigger("event", events);
    let reply = dag.thread_stage("own", || (), &event, move |(), _| _ = done.push(()));
    dag.stage_with("count", jobs.clone(), &reply, async |jobs, _| jobs.add_one());
    dag.spawn().unwrap();
    // A thread takes the C library's locks as it starts, so that must be over.
    sender.push(()).unwrap();
    first_done.blocking_recv().unwrap();
    Scenario::on_both_sides(move || sender.push(()).unwrap()).watch("the thread stage", &jobs)
}

/// The threads that make the calls are below everything, so only handing work to them is watched.
pub fn blocking_calls_and_alerts(runtime: &Handle) -> Scenario {
    let ((told, mut alerts), jobs) = (runtime.keep_last(1), Counter::default());
    let late = runtime.dag("late").period(PERIOD).deadline(Duration::from_nanos(1));
    late.on_alert(move |_| _ = told.push(()))
        .spawn_periodic_with(jobs.clone(), async |jobs, _| {
            redag::spawn_blocking(|| ());
            jobs.add_one();
        })
        .unwrap();
    // Whoever reads its statistics finds releases to skip, and posts the alert for them.
    let stuck = runtime.dag("stuck").period(Duration::from_micros(1)).priority(FAST);
    let stuck = stuck.on_alert(drop).spawn_periodic(|_| pending()).unwrap();
    // As for a thread stage, both threads must have started.
    alerts.blocking_recv().unwrap();
    runtime.block_on(runtime.spawn_blocking(|| ())).unwrap();

    let runtime = runtime.clone();
    let hand_over = move || {
        runtime.spawn_blocking(|| ());
        assert!(stuck.stats().skipped > 0);
    };
    Scenario::on_both_sides(hand_over).watch("the late DAG", &jobs)
}
