//! However a DAG ends, its stop hooks run once.

use crate::rig::*;
use redag::monitor::Cause;
use redag::time::sleep;
use redag::{DagBuilder, DagHandle, OnFailure};
use std::future::pending;
use std::sync::{Arc, Mutex, OnceLock};
use std::task::Context;
use std::time::Duration;

/// `sense` takes `delay`, or fails on job 1 if there is none. `act` has a hook.
fn two_stages(rig: &Rig, mut dag: DagBuilder, delay: Option<Duration>) -> DagHandle {
    let sense = dag.try_source("sense", async move |job| {
        sleep(delay.unwrap_or_default()).await;
        if delay.is_none() && job.index() == 1 { Err("planned".into()) } else { Ok(()) }
    });
    let state = (rig.log.clone(), rig.log.on_drop("state dropped"));
    let act = dag.stage_with("act", state, &sense, async |(log, _), _| log.push("act"));
    dag.on_stop(&act, async |state| state.0.push("hook"));
    let dag = dag.spawn().unwrap();
    rig.settle();
    dag
}

fn every_10ms(rig: &Rig) -> DagBuilder {
    rig.dag("drive").period(ms(10))
}

#[test]
fn a_stop_lets_the_job_finish_and_starts_no_other() {
    let rig = Rig::new(1);
    let dag = two_stages(&rig, every_10ms(&rig), Some(ms(25)));
    rig.advance(ms(12));
    dag.stop();
    dag.stop();
    rig.advance(ms(12));
    assert!(!dag.is_finished());
    rig.advance(ms(1));
    assert!(dag.is_finished());
    assert_eq!(rig.log.take(), ["act", "hook", "state dropped"]);
    let stats = balanced(&dag);
    assert_eq!((stats.released, stats.completed, stats.cancelled), (2, 1, 1));
}

#[test]
fn a_stop_cancels_a_job_that_outlasts_the_stop_timeout() {
    let rig = Rig::new(1);
    let dag = two_stages(&rig, every_10ms(&rig).stop_timeout(ms(30)), Some(HOUR));
    dag.stop();
    rig.advance(ms(29));
    assert!(!dag.is_finished());
    rig.advance(ms(1));
    assert_eq!(rig.log.take(), ["hook", "state dropped"]);
    let stats = balanced(&dag);
    assert_eq!((stats.cancelled, stats.missed), (1, 1));
}

#[test]
fn an_abort_cancels_the_job_at_once_and_before_its_deadline_that_is_no_miss() {
    let rig = Rig::new(1);
    let dag = two_stages(&rig, every_10ms(&rig), Some(HOUR));
    dag.abort();
    rig.block_on(dag.join()).unwrap();
    assert_eq!(rig.log.take(), ["hook", "state dropped"]);
    let stats = balanced(&dag);
    assert_eq!((stats.cancelled, stats.missed), (1, 0));
}

#[test]
fn a_stop_or_an_abort_reaches_a_job_and_a_hook_that_loop_on_checkpoints() {
    for (end, limits) in [(DagHandle::stop as fn(&DagHandle), ms(60)), (DagHandle::abort, ms(31))] {
        let rig = Rig::new(1);
        let mut dag = every_10ms(&rig).priority(redag::Priority::HIGHEST).stop_timeout(ms(30));
        let (own_handle, clock) = (Arc::new(OnceLock::new()), rig.clock.clone());
        let stage = dag.source_with("stage", own_handle.clone(), async move |own_handle, _| {
            end(own_handle.wait());
            compute(clock.clone()).await;
        });
        let clock = rig.clock.clone();
        dag.on_stop(&stage, |_| compute(clock));
        let dag = own_handle.get_or_init(|| dag.spawn().unwrap());
        assert!(matches!(rig.block_on(dag.join()).unwrap_err().cause, Cause::TimedOut(_)));
        assert_eq!((balanced(dag).cancelled, rig.clock.now() - rig.start), (1, limits));
    }
}

#[test]
fn the_hook_runs_once_however_the_dag_ends() {
    let endings: [fn(Rig, DagHandle); 6] = [
        |rig, dag| drop(rig.stop(&dag)),
        |_, dag| dag.abort(),
        |rig, _| rig.advance(ms(10)),
        |rig, _| drop(rig),
        |rig, _| rig.runtime.shutdown_timeout(PATIENCE).unwrap(),
        |rig, dag| {
            dag.pause();
            rig.stop(&dag);
        },
    ];
    for (index, end) in endings.into_iter().enumerate() {
        let rig = Rig::new(1);
        let dag = two_stages(&rig, every_10ms(&rig).on_failure(OnFailure::Stop), None);
        let log = rig.log.clone();
        end(rig, dag.clone());
        assert_eq!(log.take(), ["act", "hook", "state dropped"], "ending {index}");
        assert!(dag.is_finished());
    }
}

#[test]
fn the_hook_runs_at_the_dags_priority_even_before_the_first_job() {
    let rig = Rig::new(1);
    let hold = rig.hold_worker();
    let mut dag = every_10ms(&rig);
    let stage = dag.source_with("stage", rig.log.clone(), async |log, _| log.push("job"));
    dag.on_stop(&stage, async |log| log.push("hook"));
    for period in [9, 11] {
        rig.spawn_with_priority(rate(period), rig.log.entry(period));
    }
    dag.spawn().unwrap().stop();
    drop(hold);
    rig.settle();
    assert_eq!(rig.log.take(), ["9", "hook", "11"]);
}

#[test]
fn a_hook_does_not_wait_for_a_stuck_stage_or_its_permit() {
    let rig = Rig::new(2);
    let mut dag = every_10ms(&rig).max_active(1);
    let log = rig.log.clone();
    let stuck = dag.source("stuck", async move |_| {
        log.push("stuck");
        log.wait_for("hook");
    });
    let act = dag.stage_with("act", rig.log.clone(), &stuck, async |log, _| log.push("act"));
    dag.on_stop(&act, async |log| log.push("hook"));
    let dag = dag.spawn().unwrap();
    rig.log.wait_for("stuck");
    dag.abort();
    rig.block_on(dag.join()).unwrap();
    assert_eq!(rig.log.take(), ["stuck", "hook"]);
}

#[test]
fn a_hook_that_hangs_or_panics_is_reported_and_the_others_run() {
    let rig = Rig::new(1);
    let mut dag = every_10ms(&rig).stop_timeout(ms(30));
    let [panics, hangs, works] = ["panics", "hangs", "works"]
        .map(|name| dag.source_with(name, rig.log.clone(), async |_, _| ()));
    dag.on_stop(&panics, async |_| panic!("planned"));
    dag.on_stop(&hangs, |_| pending());
    dag.on_stop(&works, async |log| log.push("hook"));
    let dag = dag.spawn().unwrap();
    dag.stop();
    rig.advance(ms(30));
    let first = rig.block_on(dag.join()).unwrap_err().to_string();
    assert_eq!(first, "the stop hook of drive/panics panicked: planned");
    let last = dag.stats().last_failure.unwrap().to_string();
    assert_eq!(last, "the stop hook of drive/hangs did not finish within 30ms");
    assert_eq!(rig.log.take(), ["hook"]);
}

#[test]
fn every_waiter_sees_the_end() {
    let rig = Rig::new(2);
    let dag = rig.spawn_periodic(ms(10), |_| async {});
    let waiters =
        [(); 20].map(|()| dag.clone()).map(|dag| rig.spawn(async move { dag.join().await }));
    rig.settle();
    dag.stop();
    assert!(waiters.into_iter().all(|waiter| rig.block_on(waiter).unwrap().is_ok()));
}

#[test]
fn a_dag_has_ended_only_when_its_last_hook_has() {
    let rig = Rig::new(1);
    let mut dag = every_10ms(&rig);
    for nap in [0, 5] {
        let stage = dag.source_with(&nap.to_string(), (), async |_, _| ());
        dag.on_stop(&stage, move |()| sleep(ms(nap)));
    }
    let dag = dag.spawn().unwrap();
    dag.stop();
    rig.advance(ms(4));
    assert!(!dag.is_finished());
    rig.advance(ms(1));
    assert!(dag.is_finished());
}

#[test]
fn a_waker_that_owns_its_waiter_strands_no_other() {
    let rig = Rig::new(1);
    let dag = rig.spawn_periodic(ms(10), |_| async {});
    let joined = dag.clone();
    let waiter = Arc::new(Mutex::new(Box::pin(async move { joined.join().await })));
    let waker = waker_owning((waiter.clone(), rig.log.on_drop("freed")));
    assert!(waiter.lock().unwrap().as_mut().poll(&mut Context::from_waker(&waker)).is_pending());
    let other = dag.clone();
    let other = rig.spawn(async move { other.join().await });
    rig.settle();
    drop((waiter, waker));
    dag.stop();
    rig.block_on(other).unwrap().unwrap();
    rig.log.wait_for("freed");
}
