//! Catching up after an overrun, and cancelling a job at its deadline.

use crate::rig::*;
use redag::sim::work;
use redag::time::sleep;

#[test]
fn a_backlog_is_run_back_to_back_and_is_bounded() {
    let (mut sim, log) = (simulation(1), Log::default());
    let (start, dag) = (sim.now(), sim.dag("catching up").period(ms(10)).backlog(3));
    let body = async move |log: &mut Log, job: redag::Job| {
        log.push(format!("{} at {} after {}", job.index(), since(start), job.skipped()));
        work(ms(if job.index() == 0 { 55 } else { 1 })).await;
    };
    let dag = dag.spawn_periodic_with(log.clone(), body).unwrap();
    sim.run_for(ms(54));
    let stats = balanced(&dag);
    assert_eq!((stats.in_flight, stats.late, stats.missed), (4, 3, 5));
    sim.run_for(ms(11));
    let expected = [
        "0 at 0 after 0",
        "3 at 55 after 2",
        "4 at 56 after 0",
        "5 at 57 after 0",
        "6 at 60 after 0",
    ];
    assert_eq!(log.take(), expected);
}

#[test]
fn a_job_is_dropped_at_its_deadline_wherever_it_awaits() {
    for wait in ["checkpoints", "sleep", "channel"] {
        let (mut sim, log) = (simulation(1), Log::default());
        let ((sender, receiver), start) = (sim.keep_last(64), sim.now());
        (0..64).for_each(|_| sender.push(()).unwrap());
        let mut dag = sim.dag("cut").period(ms(10)).deadline(ms(4)).cancel_at_deadline();
        let (first, second) = (log.clone(), log.clone());
        let slow = dag.source_with("slow", receiver, async move |receiver, job| {
            let log = first.clone();
            let _guard = on_drop(move || log.push(format!("ended at {}", since(start))));
            match wait {
                _ if job.index() > 0 => {}
                "checkpoints" => work(HOUR).checkpoint_every(ms(1)).await,
                "sleep" => sleep(HOUR).await,
                _ => {
                    while receiver.recv().await.is_some() {
                        work(ms(1)).await;
                    }
                }
            }
        });
        dag.stage("act", slow.optional(), async move |_| second.push("acted"));
        let dag = dag.spawn().unwrap();
        sim.run_for(ms(15));
        assert_eq!(log.take(), ["ended at 4", "ended at 10", "acted"], "{wait}");
        let stats = balanced(&dag);
        assert_eq!((stats.completed, stats.cancelled, stats.missed), (1, 1, 1));
    }
}

#[test]
fn a_job_that_ends_at_its_deadline_is_on_time_and_one_that_never_awaits_is_late() {
    for (cost, missed) in [(4, 0), (5, 1)] {
        let mut sim = simulation(1);
        let dag = sim.dag("opaque").period(ms(10)).deadline(ms(4)).cancel_at_deadline();
        let dag = dag.spawn_periodic(move |_| work(ms(cost))).unwrap();
        sim.run_for(ms(9));
        let stats = balanced(&dag);
        assert_eq!((stats.completed, stats.missed), (1, missed));
    }
}

#[test]
fn a_stage_that_was_starved_past_the_deadline_does_not_act() {
    let (mut sim, log) = (simulation(1), Log::default());
    let dag = sim.dag("stale").period(ms(20)).deadline(ms(4)).cancel_at_deadline();
    let body = async |log: &mut Log, _| {
        sleep(ms(2)).await;
        log.push("acted");
    };
    let dag = dag.spawn_periodic_with(log.clone(), body).unwrap();
    sim.run_for(ms(1));
    sim.spawn(work(ms(8)));
    sim.run_for(ms(10));
    assert_eq!((log.take().len(), balanced(&dag).cancelled), (0, 1));
}
