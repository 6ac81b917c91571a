//! Shutdown drops every future once, from any thread, and names what is stuck.

use crate::rig::*;
use futures::channel::oneshot;
use redag::Runtime;
use std::future::pending;
use std::sync::mpsc;

#[test]
fn a_drop_drops_idle_sleeping_and_busy_tasks_once() {
    let rig = Rig::new(2);
    let (log, guard) = (rig.log.clone(), rig.log.on_drop("dropped"));
    let started = log.entry("started");
    let tasks = [
        rig.spawn(hold(log.on_drop("dropped"))),
        rig.spawn(async { redag::time::timeout(HOUR, hold(guard)).await.unwrap() }),
        rig.spawn(async move {
            started.await;
            loop {
                redag::checkpoint().await;
            }
        }),
    ];
    log.wait_for("started");
    drop(rig);
    assert_eq!(log.take(), ["started", "dropped", "dropped"]);
    assert!(
        tasks.into_iter().all(|task| futures::executor::block_on(task).unwrap_err().is_cancelled())
    );
}

#[test]
fn work_that_comes_after_shutdown_is_dropped_and_says_so() {
    let rig = Rig::new(1);
    let (handle, log) = (rig.runtime.handle().clone(), rig.log.clone());
    let (late, spawner) = (log.on_drop("spawned by a destructor"), handle.clone());
    rig.spawn(hold(on_drop(move || drop(spawner.spawn(hold(late))))));
    drop(rig);

    let task = handle.spawn(hold(log.on_drop("spawned later")));
    assert!(handle.block_on(task).unwrap_err().is_cancelled());
    let periodic = handle.spawn_periodic_with(ms(1), log.on_drop("state"), async |_, _| ());
    assert!(periodic.is_finished() && balanced(&periodic).released == 0);
    let error = handle.dag("late").period(ms(1)).spawn_periodic(|_| async {}).unwrap_err();
    assert!(error.is_shut_down() && error.to_string().contains("the runtime has shut down"));
    assert_eq!(log.take(), ["spawned by a destructor", "spawned later", "state"]);
}

/// tokio#3228
#[test]
fn a_task_blocked_on_an_idle_one_does_not_hang_shutdown() {
    for workers in [2; 100].into_iter().chain([1]) {
        let rig = Rig::new(workers);
        rig.spawn(hold(rig.hold_worker()));
        assert!(rig.runtime.shutdown_timeout(PATIENCE / 2).is_ok());
    }
}

#[test]
fn a_stage_blocked_on_an_idle_task_does_not_hang_a_drop_and_still_runs_its_hook() {
    let rig = Rig::new(1);
    let (sender, receiver) = mpsc::channel::<()>();
    rig.spawn(hold(sender));
    let mut dag = rig.dag("blocked").period(ms(10)).stop_timeout(ms(20));
    let stage =
        dag.source_with("stage", (receiver, rig.log.clone()), async |(receiver, log), _| {
            log.push("blocked");
            receiver.recv().unwrap_err();
        });
    dag.on_stop(&stage, async |(_, log)| log.push("hook"));
    dag.spawn().unwrap();
    rig.log.wait_for("blocked");
    drop(rig.runtime);
    assert_eq!(rig.log.take(), ["blocked", "hook"]);
}

#[test]
fn a_graceful_shutdown_lets_the_job_finish_and_a_drop_does_not() {
    for graceful in [true, false] {
        let rig = Rig::new(1);
        let nap = if graceful { ms(20) } else { HOUR };
        let dag = rig.dag("slow").period(HOUR).stop_timeout(HOUR);
        let dag = dag.spawn_periodic(move |_| redag::time::sleep(nap)).unwrap();
        rig.settle();
        if graceful {
            rig.runtime.shutdown_timeout(PATIENCE).unwrap()
        } else {
            drop(rig)
        }
        let stats = balanced(&dag);
        assert_eq!((stats.completed, stats.cancelled), (graceful.into(), (!graceful).into()));
    }
}

#[test]
fn a_hook_can_rely_on_other_tasks_and_spawn_its_own() {
    let rig = Rig::new(1);
    let ((request, requested), log) = (oneshot::channel::<oneshot::Sender<u8>>(), rig.log.clone());
    rig.spawn(async { requested.await.unwrap().send(9) });
    let mut dag = rig.dag("client").period(ms(10)).stop_timeout(PATIENCE);
    let stage = dag.source_with("stage", request, async |_, _| ());
    dag.on_stop(&stage, async move |request| {
        let (reply, replied) = oneshot::channel();
        request.send(reply).unwrap();
        log.push(redag::spawn(replied).await.unwrap().unwrap());
    });
    dag.spawn().unwrap();
    drop(rig.runtime);
    assert_eq!(rig.log.take(), ["9"]);
}

#[test]
fn a_hook_that_hangs_does_not_hang_a_drop_on_a_stopped_clock() {
    let rig = Rig::new(1);
    let mut dag = rig.dag("hangs").period(ms(10)).stop_timeout(ms(10));
    let stage = dag.source_with("stage", (), async |_, _| ());
    dag.on_stop(&stage, |()| pending());
    let dag = dag.spawn().unwrap();
    drop(rig);
    assert!(futures::executor::block_on(dag.join()).is_err());
}

#[test]
fn a_timed_shutdown_names_what_is_stuck_and_ends_everything_else() {
    let rig = Rig::new(1);
    rig.spawn(hold(rig.log.on_drop("idle task dropped")));
    let mut innocent = rig.dag("innocent").period(ms(10));
    let motor = innocent.source_with("motor", rig.log.clone(), async |_, _| ());
    innocent.on_stop(&motor, async |log| log.push("innocent hook"));
    let mut guilty = rig.dag("guilty").period(ms(20));
    let solver = guilty.source_with("solver", rig.log.clone(), async |log, _| {
        log.push("stuck");
        log.wait_for("go on");
    });
    guilty.on_stop(&solver, async |log| log.push("guilty hook"));
    let dags = rig.spawn_together([innocent, guilty]).unwrap();
    rig.log.wait_for("stuck");

    let error = rig.runtime.shutdown_timeout(ms(2000)).unwrap_err();
    assert_eq!(
        error.to_string(),
        "shutdown ran out of time; stuck without awaiting: stage guilty/solver"
    );
    assert_eq!(rig.log.take(), ["stuck", "innocent hook", "idle task dropped"]);
    rig.log.push("go on");
    futures::executor::block_on(dags[1].join()).unwrap();
    assert_eq!(rig.log.take(), ["go on", "guilty hook"]);
}

#[test]
fn with_no_time_at_all_shutdown_still_finishes_in_the_background() {
    for _ in 0..100 {
        let rig = Rig::new(2);
        let dag = rig.spawn_periodic(ms(1), |_| pending());
        rig.spawn(hold(rig.log.on_drop("dropped")));
        let _either = rig.runtime.shutdown_timeout(std::time::Duration::ZERO);
        futures::executor::block_on(dag.join()).unwrap();
        rig.log.wait_for("dropped");
    }
}

#[test]
fn a_task_can_drop_its_own_runtime() {
    for workers in [1, 2] {
        let rig = Rig::new(workers);
        rig.spawn(hold(rig.log.on_drop("other dropped")));
        let (handle, log, runtime) = (rig.runtime.handle().clone(), rig.log.clone(), rig.runtime);
        let task = handle.spawn(async move {
            drop(runtime);
            log.push("returned");
            hold(log.on_drop("own future dropped")).await;
        });
        assert!(handle.block_on(task).unwrap_err().is_cancelled());
        assert_eq!(rig.log.take(), ["other dropped", "returned", "own future dropped"]);
    }
}

#[test]
fn a_stage_can_drop_its_own_runtime_and_its_hook_still_runs() {
    drop_from_a_stage(Rig::new(1));
}

pub fn drop_from_a_stage(rig: Rig) {
    let mut dag = rig.dag("last").period(ms(10)).stop_timeout(HOUR);
    let (handle, log) = (rig.runtime.handle().clone(), rig.log.clone());
    let stage =
        dag.source_with("stage", Some(rig.runtime), async |runtime: &mut Option<Runtime>, _| {
            drop(runtime.take());
        });
    dag.on_stop(&stage, async move |_| {
        redag::time::sleep(ms(1)).await;
        log.push("hook");
    });
    handle.block_on(dag.spawn().unwrap().join()).unwrap();
    assert_eq!(rig.log.take(), ["hook"]);
}

#[test]
fn a_timed_shutdown_does_not_wait_for_a_thread_local_destructor() {
    let rig = Rig::new(1);
    let log = rig.log.clone();
    rig.block_on(rig.spawn(async { AT_EXIT.set(Some(on_drop(move || log.wait_for("returned")))) }))
        .unwrap();
    let error = rig.runtime.shutdown_timeout(ms(1000)).unwrap_err();
    rig.log.push("returned");
    assert_eq!(error.stuck, ["a worker thread, as it exited"]);
}

#[test]
fn shutdown_adds_no_worker_for_a_job_that_only_sleeps() {
    let workers_started = || {
        let started = Log::default();
        let log = started.clone();
        let builder = Runtime::builder().workers(1).on_thread_start(move || log.push("worker"));
        let rig = Rig::from(builder);
        let dag = rig.dag("slow").period(HOUR).stop_timeout(HOUR);
        dag.spawn_periodic(|_| redag::time::sleep(ms(300))).unwrap();
        rig.settle();
        rig.runtime.shutdown_timeout(PATIENCE).unwrap();
        started.take().len()
    };
    // It rightly adds one whenever the OS does not run the first for a while.
    assert!((0..20).any(|_| workers_started() == 1));
}

#[test]
fn a_hook_that_faster_tasks_starve_still_runs_before_they_are_dropped() {
    let rig = Rig::new(1);
    let mut dag = rig.dag("starved").period(ms(10)).stop_timeout(HOUR);
    let stage = dag.source_with("stage", rig.log.clone(), async |_, _| ());
    dag.on_stop(&stage, async |log| redag::spawn(log.entry("hook")).await.unwrap());
    dag.source("ends sooner", async |_| ());
    dag.spawn().unwrap();
    for _ in 0..2 {
        let guard = rig.log.on_drop("dropped");
        rig.spawn_with_priority(rate(1), async move {
            let _held = guard;
            loop {
                redag::yield_now().await;
            }
        });
    }
    drop(rig.runtime);
    assert_eq!(rig.log.take(), ["hook", "dropped", "dropped"]);
}
