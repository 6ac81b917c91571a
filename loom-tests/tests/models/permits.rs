//! Never more stages than the cap, no waiter stranded, and no permit lost with a job.

use loom::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use redag::{DagBuilder, Skip};
use redag_loom_tests::*;
use std::sync::Arc;

/// Three sources and their join, under `cap`. The second source gives up its job halfway.
fn capped(rig: &Rig, cap: usize, done: &Gate, log: &Log) -> DagBuilder {
    let mut dag = rig.dag("capped").period(ms(10)).offset(ms(10)).max_active(cap);
    let active = Arc::new(AtomicUsize::new(0));
    let sources = ["a", "b", "c"].map(|name| {
        let (active, log) = (active.clone(), log.clone());
        dag.try_source(name, async move |_| {
            log.push("started");
            let _ended = log.on_drop("ended");
            assert!(active.fetch_add(1, Relaxed) < cap, "over the cap");
            if name == "a" {
                redag::yield_now().await;
            }
            active.fetch_sub(1, Relaxed);
            if name == "b" { Err(Skip.into()) } else { Ok(()) }
        })
    });
    let (inputs, done) =
        (Vec::from_iter(sources.iter().map(|source| source.optional())), done.clone());
    dag.stage("join", inputs, async move |_| done.open());
    dag
}

#[test]
fn the_cap_holds_across_awaits_and_every_waiter_gets_its_turn() {
    for cap in [1, 2] {
        Model::workers(2).preemptions(2).check(move |rig| {
            let (done, log) = Default::default();
            rig.prepare(|| capped(rig, cap, &done, &log).spawn().unwrap());
            rig.clock.advance(ms(10));
            done.wait();
            assert_eq!(log.count("ended"), 3);
        });
    }
}

#[test]
fn cancellation_ends_the_holder_and_the_waiters_and_keeps_the_cap() {
    Model::workers(2).preemptions(2).check(|rig| {
        let (done, log) = Default::default();
        let dag = rig.prepare(|| capped(rig, 1, &done, &log).spawn().unwrap());
        rig.clock.advance(ms(10));
        dag.abort();
        rig.block_on(dag.join()).unwrap();
        assert_eq!(log.count("started"), log.count("ended"));
    });
}

/// Cancellation ends the whole DAG, so a failure is the one way to cut a job short and go on.
#[test]
fn a_failed_job_leaves_its_permit_to_the_next() {
    Model::workers(2).preemptions(2).check(|rig| {
        let reached = [Gate::default(), Gate::default()];
        let mut dag = rig.dag("failing").period(ms(10)).offset(ms(10)).max_active(1);
        let gates = reached.clone();
        dag.source("first", async move |job| gates[job.index() as usize].open());
        dag.try_source("fails", async |_| Err::<(), _>("planned".into()));
        let dag = rig.prepare(|| dag.spawn().unwrap());
        for job in &reached {
            rig.clock.advance(ms(10));
            job.wait();
        }
        assert!(rig.unexplored(|| dag.stats().failed) >= 1);
    });
}
