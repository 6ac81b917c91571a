//! Precedence, and what flows along the edges.

use crate::rig::*;
use redag::time::sleep;
use redag::{Skip, ThisJob};
use std::sync::Arc;

#[test]
fn each_stage_runs_once_a_job_on_that_jobs_values() {
    for workers in [1, 2, 4] {
        let rig = Rig::new(workers);
        let mut dag = rig.dag("graph").period(ms(1));
        let ones = dag.source("ones", async |job| job.index());
        let tens = dag.source("tens", async |job| job.index() * 10);
        let doubled = dag.stage("doubled", &ones, async |ones| {
            redag::yield_now().await;
            *ones * 2
        });
        let sum = dag.stage("sum", vec![&ones, &tens, &doubled, &ones], async |all| {
            all.iter().map(|value| **value).sum::<u64>()
        });
        let log = rig.log.clone();
        dag.stage_with("sink", 0, (&sum, &tens, ThisJob), async move |runs, (sum, tens, job)| {
            assert_eq!((*sum, *tens, *runs), (14 * job.index(), 10 * job.index(), job.index()));
            *runs += 1;
        });
        dag.stage("other sink", &doubled, async move |doubled| log.push(doubled));
        let dag = dag.spawn().unwrap();
        for jobs in 1..=200 {
            wait_until(|| dag.stats().in_flight == 0);
            assert_eq!(balanced(&dag).completed, jobs);
            assert_eq!(rig.log.take(), [(2 * jobs - 2).to_string()]);
            rig.clock.advance(ms(1));
        }
    }
}

#[test]
fn a_job_lasts_until_its_slowest_sink_and_the_next_waits_for_it() {
    let rig = Rig::new(1);
    let mut dag = rig.dag("sinks").period(ms(10));
    let log = rig.log.clone();
    let source = dag.source("source", async move |job| log.push(job.index()));
    dag.stage("quick", &source, async |_| ());
    dag.stage("slow", &source, async |_| sleep(ms(25)).await);
    let dag = dag.spawn().unwrap();
    rig.advance_in_steps(ms(5), 5);
    assert_eq!(rig.log.take(), ["0", "2"]);
    assert_eq!(balanced(&dag).response.unwrap().max, ms(25));
}

#[test]
fn nothing_to_pass_on_skips_all_successors_but_those_that_take_it_as_optional() {
    let rig = Rig::new(1);
    let mut dag = rig.dag("gaps").period(ms(10));
    let index = dag.source("index", async |job| job.index());
    let even =
        dag.try_stage("even", &index, async |n| Ok(Some(*n).filter(|n| n % 2 == 0).ok_or(Skip)?));
    let tuple = dag.stage("tuple", (&even, &index), async |(even, index)| *even + *index);
    let list = dag.stage("list", vec![&tuple, &index], async |all| *all[0] + *all[1]);
    let log = rig.log.clone();
    dag.stage("optional", (list.optional(), &index), async move |(list, index)| {
        log.push(format!("{index}: {list:?}"));
    });
    let dag = dag.spawn().unwrap();
    rig.advance_in_steps(ms(10), 4);
    assert_eq!(rig.log.take(), ["0: Some(0)", "1: None", "2: Some(6)", "3: None", "4: Some(12)"]);
    let stats = balanced(&dag);
    assert_eq!((stats.completed, stats.missed), (5, 0));
}

#[test]
fn a_value_is_shared_by_its_readers_and_dropped_after_the_last() {
    let rig = Rig::new(1);
    let mut dag = rig.dag("shared").period(ms(10));
    let log = rig.log.clone();
    let value = dag.source("value", async move |_| log.on_drop("dropped"));
    let address = dag.stage("first", &value, async |value| Arc::as_ptr(&value) as usize);
    let log = rig.log.clone();
    dag.stage("second", (&value, &address), async move |(value, address)| {
        log.push(Arc::as_ptr(&value) as usize == *address);
    });
    dag.spawn().unwrap();
    rig.settle();
    assert_eq!(rig.log.take(), ["true", "dropped"]);
}

#[test]
fn dags_come_and_go_while_another_runs() {
    let rig = Rig::new(1);
    let steady = rig.spawn_periodic(ms(10), |_| async {});
    for period in 1..=20 {
        let passing = rig.spawn_periodic(ms(period), |_| async {});
        rig.advance_in_steps(ms(1), 20);
        assert_eq!(rig.stop(&passing).completed, 1 + 20 / period);
    }
    let stats = balanced(&steady);
    assert_eq!((stats.completed, stats.missed), (41, 0));
}

#[test]
fn a_value_that_a_reader_keeps_is_never_overwritten() {
    let mut sim = simulation(1);
    let (kept, mut seen) = sim.keep_last(100);
    let mut dag = sim.dag("counter").period(ms(1));
    let index = dag.source("index", async |job| job.index());
    // Some allocations come free at once, and some never do.
    dag.stage("keep", &index, async move |index| {
        if *index % 3 != 0 {
            kept.push(index).unwrap();
        }
    });
    dag.spawn().unwrap();
    sim.run_for(us(9500));
    let seen = Vec::from_iter(std::iter::from_fn(|| seen.try_recv().ok()).map(|index| *index));
    assert_eq!(seen, [1, 2, 4, 5, 7, 8]);
}

#[test]
fn a_value_is_dropped_as_soon_as_its_last_reader_is_done() {
    let (mut sim, log) = (simulation(1), Log::default());
    let mut dag = sim.dag("camera").period(ms(10));
    let frame = dag.source_with("frame", log.clone(), async |log, _| log.on_drop("returned"));
    let used = dag.stage_with("use", log.clone(), &frame, async |log, _frame| log.push("used"));
    dag.stage_with("later", log.clone(), &used, async |log, _| log.push("later"));
    dag.spawn().unwrap();
    sim.run_for(ms(1));
    assert_eq!(log.take(), ["used", "returned", "later"]);
}
