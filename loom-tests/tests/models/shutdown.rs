//! Shutdown drops everything exactly once, whatever it races with.

use redag::Handle;
use redag_loom_tests::*;

const SIZES: [(usize, usize); 2] = [(1, 3), (2, 2)];

async fn hold(tracker: Tracker, wake: impl Future<Output = ()>) {
    wake.await;
    std::future::pending::<()>().await;
    drop(tracker);
}

#[test]
fn a_spawn_that_races_shutdown_is_dropped_once() {
    for (workers, preemptions) in SIZES {
        Model::workers(workers).preemptions(preemptions).check(|rig| {
            let log = Log::default();
            let future = hold(log.on_drop("dropped"), async {});
            let (task, _) = rig.drop_runtime_during(&log, |handle| handle.spawn(future));
            assert_eq!(log.events(), ["dropped"]);
            assert!(rig.block_on(task).unwrap_err().is_cancelled());
        });
    }
}

/// async-executor#163
#[test]
fn a_wake_that_races_shutdown_delays_no_drop() {
    for (workers, preemptions) in SIZES {
        Model::workers(workers).preemptions(preemptions).check(|rig| {
            let (log, signal) = <(Log, Signal)>::default();
            rig.prepare(|| rig.spawn(hold(log.on_drop("dropped"), signal.given())));
            let ((), at_return) = rig.drop_runtime_during(&log, move |_| signal.give());
            assert_eq!(at_return, ["dropped"]);
        });
    }
}

fn hooked(handle: &Handle, log: &Log) -> Result<redag::DagHandle, redag::DagError> {
    let mut dag = handle.dag("hooked").period(ms(10)).offset(ms(10));
    let state = (log.clone(), log.on_drop("dropped"));
    let stage = dag.source_with("stage", state, async |(log, _), _| log.push("job"));
    dag.on_stop(&stage, async |state| state.0.push("hook"));
    dag.spawn()
}

#[test]
fn a_release_that_races_shutdown_comes_before_the_hook_or_never() {
    for (workers, preemptions) in SIZES {
        Model::workers(workers).preemptions(preemptions).check(|rig| {
            let (log, clock) = (Log::default(), rig.clock.clone());
            let dag = rig.prepare(|| hooked(rig, &log).unwrap());
            let ((), at_return) = rig.drop_runtime_during(&log, move |_| clock.advance(ms(10)));
            let jobs = log.count("job");
            assert_eq!(at_return[jobs..], ["hook", "dropped"]);
            let stats = rig.unexplored(|| dag.stats());
            assert_eq!((stats.in_flight, stats.completed + stats.cancelled), (0, stats.released));
            assert!(jobs as u64 <= stats.released && stats.released <= 1);
        });
    }
}

#[test]
fn a_dag_that_races_shutdown_is_refused_or_runs_its_hook() {
    Model::workers(1).check(|rig| {
        let log = Log::default();
        let logged = log.clone();
        match rig.drop_runtime_during(&log, move |handle| hooked(&handle, &logged)) {
            (Ok(_), at_return) => assert_eq!(at_return, ["hook", "dropped"]),
            (Err(_), _) => assert_eq!(log.events(), ["dropped"]),
        }
    });
}

#[test]
fn a_task_that_drops_its_own_runtime_outlives_the_others() {
    Model::workers(1).preemptions(2).check(|rig| {
        let (log, runtime) = (Log::default(), rig.take_runtime());
        let (returned, own) = (log.entry("returned"), log.on_drop("own"));
        rig.spawn(hold(log.on_drop("other"), async {}));
        let task = rig.spawn(hold(own, async move {
            drop(runtime);
            returned.await;
        }));
        assert!(rig.block_on(task).unwrap_err().is_cancelled());
        assert_eq!(log.events(), ["other", "returned", "own"]);
    });
}
