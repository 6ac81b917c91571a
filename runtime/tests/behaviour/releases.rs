//! When jobs are released, and what an overrun does to that.

use crate::rig::*;
use redag::{DagHandle, Job};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

/// A periodic task whose job `n` takes `cost(n)`. It sends each job, and when that began.
fn costing(
    rig: &Rig,
    period: Duration,
    cost: impl Fn(u64) -> Duration + Send + 'static,
) -> (DagHandle, Receiver<(Job, Duration)>) {
    let (clock, start, (send, jobs)) = (rig.clock.clone(), rig.start, mpsc::channel());
    let mut runs = 0..;
    let dag = rig.spawn_periodic(period, move |job| {
        send.send((job, clock.now() - start)).unwrap();
        clock.advance(cost(runs.next().unwrap()));
        async {}
    });
    rig.settle();
    (dag, jobs)
}

/// rcl#289
#[test]
fn late_wake_ups_do_not_move_later_releases() {
    let rig = Rig::new(1);
    let (dag, jobs) = costing(&rig, ms(1), |_| Duration::ZERO);
    rig.advance(us(200));
    rig.advance_in_steps(ms(1), 9_999);
    let releases = jobs.try_iter().map(|(job, _)| (job.index(), job.release() - rig.start));
    assert!(releases.eq((0..10_000).map(|index| (index, ms(index)))));
    assert_eq!(balanced(&dag).response.unwrap().max, us(200));
}

/// tokio#3721
#[test]
fn after_a_stall_only_the_newest_release_runs() {
    let rig = Rig::new(1);
    let (dag, jobs) = costing(&rig, ms(10), |_| Duration::ZERO);
    rig.advance_in_steps(ms(10), 10);
    assert_eq!(jobs.try_iter().count(), 11);
    rig.advance(ms(105));
    rig.advance(ms(5));
    let seen = jobs
        .try_iter()
        .map(|(job, began)| (job.index(), began, job.skipped(), job.since_previous()));
    assert_eq!(Vec::from_iter(seen), [(20, ms(205), 9, ms(100)), (21, ms(210), 0, ms(10))]);
    let stats = balanced(&dag);
    assert_eq!((stats.released, stats.skipped, stats.missed), (22, 9, 9));
}

/// rclcpp#2771
#[test]
fn overruns_queue_no_backlog_and_an_equal_waits_for_one_job() {
    let rig = Rig::new(1);
    let (log, clock) = (rig.log.clone(), rig.clock.clone());
    let dag = rig.spawn_periodic_with(ms(10), 0, async move |runs, job| {
        log.push(job.index());
        *runs += 1;
        clock.advance(if *runs <= 5 { ms(15) } else { us(100) });
        if *runs == 2 {
            redag::spawn(log.entry("message"));
        }
        clock.advance(if *runs <= 5 { ms(5) } else { Duration::ZERO });
    });
    rig.advance(ms(10));
    assert_eq!(rig.log.take(), ["0", "2", "message", "4", "6", "8", "10", "11"]);
    let stats = balanced(&dag);
    assert_eq!((stats.skipped, stats.late, stats.missed), (5, 5, 10));
}

/// ros2_control#2529
#[test]
fn a_slight_overrun_delays_the_next_job_and_loses_none() {
    let rig = Rig::new(1);
    let (dag, jobs) = costing(&rig, ms(1), |run| if run % 10 == 0 { us(1050) } else { us(300) });
    while dag.stats().completed < 1000 {
        let into_period = (rig.clock.now() - rig.start).as_micros() as u64 % 1000;
        rig.advance(us(1000 - into_period));
    }
    let expected = (0..1000).map(|index| ms(index) + us(if index % 10 == 1 { 50 } else { 0 }));
    assert!(jobs.try_iter().map(|(_, began)| began).eq(expected));
    let stats = balanced(&dag);
    assert_eq!((stats.skipped, stats.late, stats.max_lateness), (0, 100, us(50)));
}

#[test]
fn a_dag_that_was_starved_starts_with_its_newest_release() {
    let rig = Rig::new(1);
    let (_dag, jobs) = costing(&rig, ms(10), |_| Duration::ZERO);
    let clock = rig.clock.clone();
    rig.spawn_with_priority(rate(1), async move {
        for _ in 0..55 {
            clock.advance(ms(1));
            redag::checkpoint().await;
        }
    });
    rig.settle();
    assert_eq!(Vec::from_iter(jobs.try_iter().map(|(job, _)| job.index())), [0, 5]);
}

#[test]
fn the_builder_sets_deadline_offset_and_priority_and_keeps_state() {
    let rig = Rig::new(1);
    let (log, start) = (rig.log.clone(), rig.start);
    let slow = rig.dag("slow").period(ms(10)).deadline(ms(3)).offset(ms(4)).priority(rate(1));
    let slow = slow.spawn_periodic_with(0, async move |count, job| {
        *count += 1;
        let times =
            [job.release() - start, job.deadline() - start, job.elapsed(), job.since_previous()];
        log.push(format!("{count} {times:?}"));
    });
    let log = rig.log.clone();
    rig.spawn_periodic(ms(5), move |_| log.entry("fast"));
    rig.advance_in_steps(ms(5), 3);
    let (first, second) = ("1 [4ms, 7ms, 1ms, 10ms]", "2 [14ms, 17ms, 1ms, 10ms]");
    assert_eq!(rig.log.take(), ["fast", first, "fast", "fast", second, "fast"]);
    assert_eq!(slow.unwrap().name(), "slow");
}

#[test]
fn dags_started_together_share_their_start_on_the_real_clock() {
    let (_watchdog, runtime) = (Watchdog::start(), redag::Runtime::builder().build().unwrap());
    let (send, releases) = mpsc::channel();
    let dags = [0, 1, 2].map(|offset| {
        let (mut dag, send) =
            (runtime.dag("together").period(HOUR).offset(ms(offset)), send.clone());
        dag.source("source", async move |job| send.send(job.release() - ms(offset)).unwrap());
        dag
    });
    runtime.spawn_together(dags).unwrap();
    let starts = Vec::from_iter(releases.iter().take(3));
    assert_eq!(starts, [starts[0]; 3]);
}

#[test]
fn a_start_in_the_past_keeps_its_phase() {
    let rig = Rig::new(1);
    let (log, start) = (rig.log.clone(), rig.start);
    let dag = rig.dag("late").period(ms(10)).start_at(start - ms(23));
    let dag =
        dag.spawn_periodic(move |job| log.entry(format!("{} {:?}", job.index(), job.elapsed())));
    rig.advance(ms(7));
    assert_eq!(rig.log.take(), ["2 3ms", "3 0ns"]);
    assert_eq!(balanced(&dag.unwrap()).skipped, 2);
}
