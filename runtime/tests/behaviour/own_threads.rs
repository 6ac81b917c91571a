//! Stages that own a thread.

use crate::lanes::{lane_of, modes, one_worker, os_priority};
use crate::rig::*;
use crate::threads::threads_named;
use redag::monitor::Activity;
use redag::{DagHandle, Preemption, Runtime, ThisJob};
use std::rc::Rc;
use std::sync::{Arc, Mutex, mpsc};

fn here(event: &str) -> String {
    format!("{event} on {}", std::thread::current().name().unwrap())
}

#[test]
fn its_state_is_built_used_and_dropped_on_its_thread() {
    let rig = Rig::new(1);
    let (log, after) = (rig.log.clone(), rig.log.clone());
    let mut dag = rig.dag("own").period(ms(10));
    let index = dag.source("index", async |job| job.index());
    let build = move || {
        log.push(here("built"));
        (log.clone(), Rc::new(on_drop(move || log.push(here("dropped")))))
    };
    let double = dag.thread_stage("gpu", build, &index, |(log, _), index| {
        log.push(here("used"));
        2 * *index + 1
    });
    dag.stage("after", &double, async move |value| after.push(value));
    let dag = dag.spawn().unwrap();
    rig.log.wait_for("1");
    let stats = rig.stop(&dag);
    assert_eq!(rig.log.take(), ["built on own/gpu", "used on own/gpu", "1", "dropped on own/gpu"]);
    assert_eq!((&*stats.stages[1].name, stats.stages[1].owns_thread), ("own/gpu", true));
    assert!(rig.report().to_string().contains("\nthread of own/gpu: 1 runs"));
    wait_until(|| threads_named("own/gpu").is_empty());
}

/// Its first stage blocks until the sender is dropped.
fn blocked(runtime: &redag::Handle, log: &Log) -> (DagHandle, mpsc::Sender<()>) {
    let ((hold, released), stage, other) = (mpsc::channel(), log.clone(), log.clone());
    let dag = runtime.dag("blocked").period(ms(10)).max_active(1);
    let mut dag = dag.cancel_at_deadline();
    dag.thread_stage("call", move || stage.on_drop("dropped"), ThisJob, {
        let log = log.clone();
        move |_, _| {
            log.push("blocked");
            released.recv().unwrap_err();
        }
    });
    let motor = dag.source_with("other", other, async |log, _| log.push("other"));
    dag.on_stop(&motor, async |log| log.push("hook"));
    (dag.spawn().unwrap(), hold)
}

#[test]
fn it_holds_a_permit_but_no_worker_and_no_abort_cuts_it_short() {
    let rig = Rig::new(1);
    let mut dag = rig.dag("capped").period(ms(10)).max_active(1);
    let ((hold, released), log, other) = (mpsc::channel::<()>(), rig.log.clone(), rig.log.clone());
    let first = dag.source("first", async |_| ());
    dag.thread_stage(
        "call",
        move || log,
        &first,
        move |log, _| {
            log.push("blocked");
            released.recv().unwrap_err();
        },
    );
    // The other stage comes to want the permit only once the thread is sure to have it.
    let built = dag.stage("wait", &first, async |_| ());
    dag.stage("other", &built, async move |_| other.push("other"));
    let dag = dag.spawn().unwrap();
    rig.log.wait_for("blocked");
    rig.advance(ms(50));
    dag.abort();
    rig.settle();
    assert!(!dag.is_finished());
    drop(hold);
    rig.block_on(dag.join()).unwrap();
    assert_eq!(rig.log.take(), ["blocked"]);
}

#[test]
fn a_timed_shutdown_runs_the_hooks_and_names_a_call_that_is_stuck() {
    let Rig { runtime, log, .. } = Rig::new(1);
    let (_dag, hold) = blocked(&runtime, &log);
    log.wait_for("blocked");
    let error = runtime.shutdown_timeout(ms(400)).unwrap_err();
    assert!(error.to_string().contains("stage blocked/call"), "{error}");
    log.wait_for("hook");
    drop(hold);
    log.wait_for("dropped");
}

#[test]
fn it_has_the_os_priority_of_its_dag_also_after_that_changes() {
    for mode in modes() {
        let rig = one_worker(mode.clone());
        let ((events, trigger), (seen, priorities)) = (rig.keep_last(1), mpsc::channel());
        let mut dag = rig.dag("ranked").period(ms(10));
        let event = dag.trigger("event", trigger);
        dag.thread_stage("own", || (), &event, move |(), _| seen.send(os_priority()).unwrap());
        dag.spawn().unwrap();
        let check = || {
            events.push(()).unwrap();
            let own = priorities.recv().unwrap();
            assert_eq!(own, lane_of(&rig, rate(10)), "{mode:?}");
            own
        };
        let before = check();
        // A newcomer moves it up under `Realtime`, and down under `Nice`.
        rig.spawn_with_priority(rate(if mode == Preemption::Nice { 1 } else { 100 }), hold(()));
        assert_eq!(check() != before, mode != Preemption::AwaitPoints, "{mode:?}");
    }
}

#[test]
fn a_failed_call_fails_its_job_and_a_failed_build_ends_the_dag() {
    let mut sim = simulation(1);
    let mut dag = sim.dag("calls").period(ms(10));
    dag.try_thread_stage(
        "call",
        || Ok(()),
        ThisJob,
        |(), job| match job.index() {
            0 => panic!("planned"),
            1 => Err("refused".into()),
            _ => Ok(()),
        },
    );
    let dag = dag.spawn().unwrap();
    sim.run_for(ms(25));
    let stats = balanced(&dag);
    assert_eq!((stats.failed, stats.completed, stats.stages[0].runs), (2, 1, 3));

    let mut dag = sim.dag("gpu").period(ms(10));
    dag.try_thread_stage("load", || Err::<(), _>("no device".into()), ThisJob, |(), _| Ok(()));
    let dag = dag.spawn().unwrap();
    let failure = sim.block_on(dag.join()).unwrap_err();
    assert_eq!(failure.during, Activity::Building);
    assert_eq!(failure.to_string(), "building the state of gpu/load failed: no device");
}

#[test]
fn a_dag_that_is_aborted_during_the_build_drops_what_is_built() {
    let rig = Rig::new(1);
    let ((hold, released), log) = (mpsc::channel::<()>(), rig.log.clone());
    let mut dag = rig.dag("slow build").period(ms(10));
    let build = move || released.recv().map_err(|_| log.on_drop("dropped"));
    dag.thread_stage("load", build, ThisJob, |_, _| panic!("no job may start"));
    let dag: DagHandle = dag.spawn().unwrap();
    rig.settle();
    dag.abort();
    drop(hold);
    rig.block_on(dag.join()).unwrap();
    assert_eq!((rig.log.take(), dag.stats().failed), (vec!["dropped".to_owned()], 0));
}

#[test]
fn it_may_drop_its_own_runtime() {
    let (log, _watchdog) = (Log::default(), Watchdog::start());
    let runtime = Runtime::builder().workers(1).build().unwrap();
    let (mut dag, stage) = (runtime.dag("last").period(ms(10)), log.clone());
    let owned = Arc::new(Mutex::new(Some(runtime)));
    dag.thread_stage(
        "quit",
        || (),
        ThisJob,
        move |(), _| {
            drop(owned.lock().unwrap().take());
            stage.push("shut down");
        },
    );
    let dag = dag.spawn().unwrap();
    log.wait_for("shut down");
    assert!(dag.is_finished());
}

#[test]
fn it_can_spawn_and_send_also_in_a_simulation() {
    let (mut sim, log) = (simulation(1), Log::default());
    let (mut dag, (sender, mut receiver)) = (sim.dag("own").period(ms(10)), sim.lossless(1));
    let task = log.clone();
    dag.thread_stage(
        "call",
        || (),
        ThisJob,
        move |(), job| {
            redag::spawn(task.entry("spawned"));
            sender.blocking_send(job.index()).unwrap();
        },
    );
    dag.spawn().unwrap();
    sim.run_for(ms(1));
    assert_eq!((receiver.try_recv(), log.has("spawned")), (Ok(0), true));
}

#[test]
fn a_users_thread_can_take_the_os_priority_of_the_tasks_that_it_feeds() {
    for mode in modes() {
        let rig = one_worker(mode);
        let _levels = [1, 10].map(|period| rig.spawn_with_priority(rate(period), hold(())));
        for priority in [rate(1), rate(10)] {
            let handle = redag::Handle::clone(&rig);
            let feeder = std::thread::spawn(move || {
                handle.match_thread_to(priority).map(|()| os_priority())
            });
            assert_eq!(feeder.join().unwrap().unwrap(), lane_of(&rig, priority));
        }
    }
}
