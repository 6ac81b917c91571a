//! A mistake gets a message that names its cause and its remedy.

use crate::rig::*;
use redag::{Builder, DagBuilder, Preemption, Runtime};
use std::time::Duration;

#[track_caller]
pub fn assert_says(message: impl ToString, cause: &str, remedy: &str) {
    let message = message.to_string();
    assert!(message.contains(cause) && message.contains(remedy), "{message}");
}

#[test]
fn a_runtime_with_impossible_settings_is_refused() {
    let refusal = |builder: Builder| builder.build().unwrap_err();
    let builder = Runtime::builder;
    assert_says(refusal(builder().workers(0)), "0 workers", "pass 1 to 1024");
    assert_says(refusal(builder().workers(usize::MAX)), "workers", "pass 1 to 1024");
    assert_says(refusal(builder().cpus([])), "no CPU", "list at least one");
    assert_says(
        refusal(builder().on_thread_start(|| panic!("planned"))),
        "on_thread_start",
        "planned",
    );
    assert_says(refusal(builder().stack_size(1 << 60)), "could not be started", "stack_size");
    for (low, high) in [(0, 5), (90, 100), (9, 8)] {
        let realtime = builder().preemption(Preemption::Realtime(low..=high));
        assert_says(refusal(realtime), &format!("{low}..={high}"), "within 1..=99");
    }
}

#[test]
fn a_dag_with_a_mistake_is_refused() {
    let rig = Rig::new(1);
    let dag = || rig.dag("mine").period(ms(1));
    let refusal = |dag: DagBuilder| dag.spawn_periodic(|_| async {}).unwrap_err();
    assert_says(
        dag().spawn().unwrap_err(),
        "\"mine\" was not started: it has no stages",
        "`source`",
    );
    assert_says(refusal(rig.dag("mine")), "no period", "`period`");
    assert_says(refusal(dag().max_active(0)), "max_active(0)", "at least 1");
    assert_says(refusal(dag().deadline(Duration::ZERO)), "zero deadline", "leave it out");

    let mut twins = dag();
    twins.source("twin", async |_| ());
    twins.source("twin", async |_| ());
    assert_says(refusal(twins), "two stages are named \"twin\"", "its own name");

    let mut hooked = dag();
    let stage = hooked.source_with("motor", (), async |_, _| ());
    hooked.on_stop(&stage, async |()| ());
    hooked.on_stop(&stage, async |()| ());
    assert_says(refusal(hooked), "mine/motor has two stop hooks", "merge");
    assert!(rig.report().dags.is_empty());
}

#[test]
fn a_port_from_another_dag_is_refused_and_that_dag_is_unharmed() {
    let rig = Rig::new(1);
    let [mut theirs, mut reader, mut hooker] = [(); 3].map(|()| rig.dag("same").period(ms(1)));
    let port = theirs.source_with("scan", (), async |_, _| 1);
    reader.stage("steal", &port, async |_| ());
    assert_says(
        reader.spawn().unwrap_err(),
        "same/scan, which is in another DAG",
        "use only ports",
    );
    hooker.on_stop(&port, async |()| panic!("not its hook"));
    assert_says(
        hooker.spawn().unwrap_err(),
        "same/scan, which is in another DAG",
        "use only ports",
    );
    let theirs = theirs.spawn().unwrap();
    rig.advance_in_steps(ms(1), 3);
    assert_eq!(rig.stop(&theirs).completed, 4);
}

#[test]
fn one_bad_dag_keeps_its_whole_group_from_starting() {
    let (rig, other) = (Rig::new(1), Rig::new(1));
    let dags = [&rig, &other].map(|rig| {
        let mut dag = rig.dag("member").period(ms(1));
        dag.source("source", async |_| ());
        dag
    });
    assert_says(rig.spawn_together(dags).unwrap_err(), "another runtime", "spawn it on that one");
    assert!(rig.report().dags.is_empty());
}

#[test]
fn a_zero_period_panics_at_the_call() {
    let (rig, zero) = (Rig::new(1), Duration::ZERO);
    let running = rig.spawn_periodic(ms(1), |_| async {});
    for message in [
        panic_message(|| rig.spawn_periodic(zero, |_| async {})),
        panic_message(|| rig.spawn_periodic_with(zero, (), async |_, _| ())),
        panic_message(|| rig.dag("zero").period(zero)),
        panic_message(|| running.set_period(zero)),
    ] {
        assert_says(message, "longer than zero", "a task that loops");
    }
}

/// rclcpp#773
#[test]
fn block_on_fails_at_once_on_a_worker() {
    let rig = Rig::new(1);
    let task = rig.spawn(async { redag::Handle::current().block_on(redag::spawn(async {})) });
    assert_says(rig.block_on(task).unwrap_err(), "on a redag worker", "`.await`");
}

#[test]
fn calls_that_need_a_runtime_say_so_outside_one() {
    assert_says(panic_message(|| redag::spawn(async {})), "no redag runtime", "`Handle`");
    let nap = || futures::executor::block_on(redag::time::sleep(ms(1)));
    assert_says(panic_message(nap), "outside the runtime", "`block_on`");
}

#[test]
fn a_plain_stage_whose_errors_nobody_would_see_is_refused() {
    let sim = simulation(1);
    let parsing = || {
        let mut dag = sim.dag("gps").period(ms(1));
        (dag.source("parse", async |_| "x".parse::<u8>()), dag)
    };
    let refusal = parsing().1.spawn().unwrap_err();
    assert!(!refusal.is_shut_down() && !refusal.is_not_admitted());
    assert_says(refusal, "gps/parse returns a `Result` that no stage reads", "`try_source`");

    let (parsed, mut dag) = parsing();
    dag.stage("check", &parsed, async |parsed| parsed.is_ok());
    dag.spawn().unwrap();
}

#[test]
fn a_dag_that_is_never_spawned_is_told_of_unless_it_had_another_use() {
    let (sim, log) = (simulation(1), &*crate::faults::LOGGED);
    let with_a_stage = |name| {
        let mut dag = sim.dag(name).period(ms(1));
        dag.source("source", async |_| ());
        dag
    };
    drop(with_a_stage("unspawned: forgotten"));
    with_a_stage("unspawned: drawn").to_dot();
    sim.describe([&with_a_stage("unspawned: analysed")], redag::analysis::Assumptions::default());
    with_a_stage("unspawned: refused").max_active(0).spawn().unwrap_err();
    let [warning] = log.containing("unspawned: ").try_into().unwrap();
    assert_says(warning, "\"unspawned: forgotten\" never ran", "call `spawn`");
}
