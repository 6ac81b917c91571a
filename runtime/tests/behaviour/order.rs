//! The highest priority goes first, and no worker idles beside work.

use crate::rig::*;
use futures::channel::oneshot;
use redag::Priority;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Barrier, mpsc};
use std::task::Poll;
use std::time::Duration;

#[test]
fn the_highest_priority_goes_first_and_equals_in_order_of_arrival() {
    let rig = Rig::new(1);
    let hold = rig.hold_worker();
    rig.spawn(rig.log.entry("plain"));
    for (priority, name) in [
        (rate(100), "slow 1"),
        (rate(1), "fast 1"),
        (Priority::from_period(Duration::MAX), "slowest"),
        (rate(100), "slow 2"),
        (Priority::HIGHEST, "urgent"),
        (rate(1), "fast 2"),
        (rate(100), "slow 3"),
    ] {
        rig.spawn_with_priority(priority, rig.log.entry(name));
    }
    drop(hold);
    rig.settle();
    let expected = ["urgent", "fast 1", "fast 2", "slow 1", "slow 2", "slow 3", "slowest", "plain"];
    assert_eq!(rig.log.take(), expected);
}

#[test]
fn a_long_queue_of_equals_keeps_its_order() {
    let rig = Rig::new(1);
    let hold = rig.hold_worker();
    (0..1000).for_each(|task| drop(rig.spawn(rig.log.entry(task))));
    drop(hold);
    rig.settle();
    assert_eq!(rig.log.take(), Vec::from_iter((0..1000).map(|task| task.to_string())));
}

#[test]
fn periods_one_nanosecond_apart_are_strictly_ordered() {
    let rig = Rig::new(1);
    let hold = rig.hold_worker();
    for extra in (0..300).map(|step| step * 7 % 300) {
        let log = rig.log.clone();
        rig.spawn_periodic(HOUR + Duration::from_nanos(extra), move |_| log.entry(extra));
    }
    drop(hold);
    rig.settle();
    assert_eq!(rig.log.take(), Vec::from_iter((0..300).map(|extra| extra.to_string())));
}

#[test]
fn a_task_inherits_the_priority_of_the_task_or_stage_that_spawns_it() {
    let rig = Rig::new(1);
    let hold = rig.hold_worker();
    let (log, handle) = (rig.log.clone(), rig.runtime.handle().clone());
    rig.spawn_periodic(ms(10), move |_| {
        handle.spawn(log.entry("child of 10"));
        async {}
    });
    let child = rig.log.entry("child of 30");
    rig.spawn_with_priority(rate(30), async { drop(redag::spawn(child)) });
    for period in [20, 40] {
        rig.spawn_with_priority(rate(period), rig.log.entry(period));
    }
    drop(hold);
    rig.settle();
    assert_eq!(rig.log.take(), ["child of 10", "20", "child of 30", "40"]);
}

/// rclcpp#2535
#[test]
fn a_release_that_is_due_goes_before_lower_work_that_is_ready() {
    let rig = Rig::new(1);
    let log = rig.log.clone();
    rig.spawn_periodic(ms(10), move |_| log.entry("release"));
    for _ in 0..1000 {
        let hold = rig.hold_worker();
        rig.log.take();
        rig.clock.advance(ms(10));
        (0..5).for_each(|_| drop(rig.spawn_with_priority(rate(50), rig.log.entry("message"))));
        drop(hold);
        rig.settle();
        assert_eq!(rig.log.take()[..2], ["release", "message"]);
    }
}

/// rclcpp#3213
#[test]
fn a_million_wakes_queue_a_task_once() {
    let rig = Rig::new(1);
    let (polls, (send_waker, wakers)) = (Arc::new(AtomicUsize::new(0)), mpsc::channel());
    let counted = polls.clone();
    rig.spawn(std::future::poll_fn(move |cx| {
        counted.fetch_add(1, SeqCst);
        send_waker.send(cx.waker().clone()).unwrap();
        Poll::<()>::Pending
    }));
    let (waker, hold) = (wakers.recv().unwrap(), rig.hold_worker());
    (0..1_000_000).for_each(|_| waker.wake_by_ref());
    drop(hold);
    rig.settle();
    rig.settle();
    assert_eq!(polls.load(SeqCst), 2);
}

/// tokio#4941
#[test]
fn a_task_woken_by_one_that_keeps_its_worker_runs_on_another() {
    let rig = Rig::new(2);
    for _ in 0..200 {
        let ((wake, woken), (ran, has_run)) = (oneshot::channel(), mpsc::channel());
        rig.spawn(async move { ran.send(woken.await).unwrap() });
        let waker = rig.spawn(async move {
            wake.send(7).unwrap();
            has_run.recv().unwrap()
        });
        assert_eq!(rig.block_on(waker).unwrap(), Ok(7));
    }
}

#[test]
fn a_fan_out_uses_every_worker() {
    let rig = Rig::new(4);
    let mut dag = rig.dag("wide").period(ms(10));
    let source = dag.source("source", async |_| ());
    let all_at_once = Arc::new(Barrier::new(4));
    for branch in ["a", "b", "c", "d"] {
        let all_at_once = all_at_once.clone();
        dag.stage(branch, &source, async move |_| all_at_once.wait().is_leader());
    }
    let dag = dag.spawn().unwrap();
    for job in 1..=50 {
        wait_until(|| dag.stats().completed == job);
        rig.clock.advance(ms(10));
    }
    assert_eq!(rig.stop(&dag).skipped, 0);
}

#[test]
fn a_worker_that_leaves_to_run_a_job_leaves_the_next_release_watched() {
    for _ in 0..100 {
        let rig = Rig::new(2);
        let (log, clock) = (rig.log.clone(), rig.clock.clone());
        let first = rig.dag("first").period(HOUR).offset(ms(1)).spawn_periodic(move |_| {
            clock.advance(ms(1));
            log.wait_for("second");
            async {}
        });
        let log = rig.log.clone();
        rig.dag("second")
            .period(HOUR)
            .offset(ms(2))
            .spawn_periodic(move |_| log.entry("second"))
            .unwrap();
        rig.settle();
        rig.clock.advance(ms(1));
        rig.log.wait_for("second");
        assert_eq!(rig.stop(&first.unwrap()).completed, 1);
    }
}

#[test]
fn a_chain_stays_on_one_worker() {
    let rig = Rig::new(2);
    let mut dag = rig.dag("chain").period(ms(10));
    let worker = || std::thread::current().id();
    let mut port = dag.source("0", async move |_| vec![worker()]);
    for stage in 1..20 {
        port = dag
            .stage(&stage.to_string(), &port, async move |seen| [&seen[..], &[worker()]].concat());
    }
    let log = rig.log.clone();
    dag.stage("sink", &port, async move |seen| log.push(seen.iter().all(|&id| id == seen[0])));
    let dag = dag.spawn().unwrap();
    for jobs in 1..=200 {
        wait_until(|| dag.stats().completed == jobs);
        rig.clock.advance(ms(10));
    }
    // The first job can meet a stage that the other worker is still starting.
    assert_eq!(rig.log.take()[100..200], ["true"; 100]);
}
