//! Pausing, resuming and changing the period.

use crate::rig::*;
use redag::DagHandle;

/// Logs "runs so far:job index@release in ms".
fn counter(rig: &Rig, period: u64) -> DagHandle {
    let (log, start) = (rig.log.clone(), rig.start);
    let dag = rig.spawn_periodic_with(ms(period), 0, async move |runs, job| {
        *runs += 1;
        log.push(format!("{runs}:{}@{}", job.index(), (job.release() - start).as_millis()));
    });
    rig.settle();
    dag
}

#[test]
fn a_pause_keeps_state_and_phase_and_misses_nothing() {
    let rig = Rig::new(1);
    let dag = counter(&rig, 10);
    dag.pause();
    rig.advance_in_steps(ms(5), 9);
    assert_eq!(balanced(&dag).released, 1);
    dag.resume();
    dag.resume();
    rig.advance_in_steps(ms(5), 3);
    assert_eq!(rig.log.take(), ["1:0@0", "2:5@50", "3:6@60"]);
    let stats = balanced(&dag);
    assert_eq!((stats.released, stats.missed), (3, 0));
}

#[test]
fn no_job_starts_after_a_pause_even_if_its_release_was_due() {
    let rig = Rig::new(1);
    let dag = counter(&rig, 10);
    let hold = rig.hold_worker();
    rig.clock.advance(ms(11));
    dag.pause();
    drop(hold);
    rig.advance(HOUR);
    assert_eq!(rig.log.take(), ["1:0@0"]);
    let stats = balanced(&dag);
    assert_eq!((stats.cancelled, stats.missed), (1, 0));
}

#[test]
fn a_pause_lets_the_job_in_flight_finish() {
    let rig = Rig::new(1);
    let dag = rig.spawn_periodic(ms(10), |_| redag::time::sleep(ms(5)));
    rig.settle();
    dag.pause();
    rig.advance_in_steps(ms(5), 10);
    let stats = balanced(&dag);
    assert_eq!((stats.released, stats.completed), (1, 1));
}

#[test]
fn a_new_period_counts_from_the_last_release_and_skips_nothing() {
    let rig = Rig::new(1);
    let dag = counter(&rig, 100);
    rig.advance(ms(30));
    dag.set_period(ms(40));
    rig.advance_in_steps(ms(10), 7);
    dag.set_period(ms(5));
    rig.advance(ms(5));
    assert_eq!(rig.log.take(), ["1:0@0", "2:1@40", "3:2@80", "4:3@100", "5:4@105"]);
    let stats = balanced(&dag);
    assert_eq!((stats.period, stats.missed), (ms(5), 0));
}

#[test]
fn a_period_set_during_a_pause_holds_after_it() {
    let rig = Rig::new(1);
    let dag = counter(&rig, 10);
    dag.pause();
    rig.advance(ms(25));
    dag.set_period(ms(20));
    dag.resume();
    rig.advance_in_steps(ms(5), 7);
    assert_eq!(rig.log.take(), ["1:0@0", "2:3@40", "3:4@60"]);
}

#[test]
fn a_new_period_reorders_a_stage_that_is_already_queued() {
    for (period, expected) in [(5, ["1:0@0", "rival"]), (50, ["rival", "1:0@0"])] {
        let rig = Rig::new(1);
        let hold = rig.hold_worker();
        let log = rig.log.clone();
        let dag = rig.spawn_periodic(ms(55 - period), move |_| log.entry("1:0@0"));
        rig.spawn_with_priority(rate(20), rig.log.entry("rival"));
        dag.set_period(ms(period));
        drop(hold);
        rig.settle();
        assert_eq!(rig.log.take(), expected);
    }
}

#[test]
fn steering_a_dag_that_has_ended_does_nothing() {
    let rig = Rig::new(1);
    let dag = counter(&rig, 10);
    rig.stop(&dag);
    dag.resume();
    dag.set_period(ms(1));
    dag.abort();
    rig.advance(HOUR);
    assert_eq!(balanced(&dag).released, 1);
}

#[test]
fn a_stage_that_sleeps_wakes_at_its_new_priority() {
    let rig = Rig::new(1);
    let dag = rig.spawn_periodic(ms(1000), |_| redag::time::sleep(ms(5)));
    rig.settle();
    dag.set_period(ms(10));
    rig.spawn_with_priority(rate(100), redag::time::timeout(ms(50), compute(rig.clock.clone())));
    rig.settle();
    let stats = balanced(&dag);
    assert_eq!((stats.completed, stats.missed), (5, 0));
}

#[test]
fn a_release_at_the_very_moment_of_resuming_runs() {
    let rig = Rig::new(1);
    let dag = counter(&rig, 10);
    dag.pause();
    rig.advance(ms(10));
    dag.resume();
    rig.settle();
    dag.pause();
    rig.advance(ms(30));
    dag.resume();
    rig.settle();
    assert_eq!(rig.log.take(), ["1:0@0", "2:1@10", "3:4@40"]);
}
