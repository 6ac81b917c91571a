//! No wake-up is lost, and no worker sleeps beside ready work.

use redag_loom_tests::*;

/// event-listener#138
#[test]
fn a_push_reaches_workers_that_head_for_their_first_sleep() {
    for workers in [1, 2] {
        Model::workers(workers).from_start_up().check(|rig| {
            let log = Log::default();
            rig.block_on(rig.spawn(log.entry("ran"))).unwrap();
            assert_eq!(log.events(), ["ran"]);
        });
    }
}

#[test]
fn a_wake_reaches_a_task_that_is_going_idle() {
    for workers in [1, 2] {
        Model::workers(workers).check(|rig| {
            let signal = Signal::default();
            let task = rig.spawn(signal.given());
            signal.give();
            rig.block_on(task).unwrap();
        });
    }
}

#[test]
fn two_pushes_from_outside_get_two_workers() {
    Model::workers(2).check(|rig| {
        let gate = Gate::default();
        let opener = gate.opener();
        let blocked = rig.spawn(async move { gate.wait() });
        rig.spawn(opener);
        rig.block_on(blocked).unwrap();
    });
}

/// tokio#4941
#[test]
fn a_push_from_a_worker_that_stays_busy_gets_the_other() {
    Model::workers(2).check(|rig| {
        let blocked = rig.spawn(async {
            let gate = Gate::default();
            redag::spawn(gate.opener());
            gate.wait();
        });
        rig.block_on(blocked).unwrap();
    });
}

#[test]
fn a_stage_with_two_successors_hands_over_only_one() {
    Model::workers(2).preemptions(2).check(|rig| {
        let (gate, done) = (Gate::default(), Gate::default());
        let (opened, finished) = (gate.clone(), done.clone());
        let mut dag = rig.dag("fork").period(ms(10));
        let source = dag.source("source", async |_| ());
        dag.stage("blocks", &source, async move |_| {
            opened.wait();
            finished.open();
        });
        dag.stage("opens", &source, async move |_| gate.open());
        dag.spawn().unwrap();
        done.wait();
    });
}

#[test]
fn a_task_that_ends_hands_over_only_its_joiner() {
    Model::workers(2).preemptions(2).check(|rig| {
        let blocked = rig.spawn(async {
            let (signal, gate) = (Signal::default(), Gate::default());
            let (given, opener) = (signal.given(), gate.opener());
            redag::spawn(async {
                given.await;
                opener.await;
            });
            redag::spawn(async {}).await.unwrap();
            signal.give();
            gate.wait();
        });
        rig.block_on(blocked).unwrap();
    });
}
