//! A stage's own thread answers each job, and drops its state once, before the DAG has ended.

use loom::thread::{self, ThreadId};
use redag::{DagBuilder, Port, ThisJob};
use redag_loom_tests::*;

struct State {
    built_on: ThreadId,
    log: Log,
}

impl Drop for State {
    fn drop(&mut self) {
        assert_eq!(thread::current().id(), self.built_on);
        self.log.push("dropped");
    }
}

/// Its stage opens `called`, and returns 7.
fn with_thread(rig: &Rig, log: &Log, called: &Gate) -> (DagBuilder, Port<u32>) {
    let (log, called) = (log.clone(), called.clone());
    let mut dag = rig.dag("threaded").period(ms(10)).offset(ms(10));
    let build = move || State { built_on: thread::current().id(), log };
    let port = dag.thread_stage("own", build, ThisJob, move |state, _| {
        called.open();
        state.log.push("returned");
        7
    });
    (dag, port)
}

#[test]
fn a_reply_that_races_the_wait_for_it_reaches_the_successor() {
    Model::workers(1).preemptions(2).check(|rig| {
        let (log, called) = Default::default();
        let ((mut dag, port), (sender, mut results)) =
            (with_thread(rig, &log, &called), rig.keep_last(1));
        dag.stage("next", &port, async move |value| sender.push(*value).unwrap());
        rig.prepare(|| dag.spawn().unwrap());
        rig.clock.advance(ms(10));
        assert_eq!(results.blocking_recv(), Some(7));
    });
}

#[test]
fn an_abort_that_races_a_reply_waits_for_the_call_and_the_drop() {
    Model::workers(1).preemptions(2).check(|rig| {
        let (log, called) = Default::default();
        let dag = rig.prepare(|| with_thread(rig, &log, &called).0.spawn().unwrap());
        rig.clock.advance(ms(10));
        called.wait();
        dag.abort();
        rig.block_on(dag.join()).unwrap();
        assert_eq!(log.events(), ["returned", "dropped"]);
        let stats = rig.unexplored(|| balanced(&dag));
        assert_eq!(stats.completed + stats.cancelled, 1);
    });
}

#[test]
fn an_abort_that_races_the_start_of_the_thread_waits_for_the_drop() {
    Model::workers(1).preemptions(2).check(|rig| {
        let (log, called) = Default::default();
        let dag = with_thread(rig, &log, &called).0.spawn().unwrap();
        dag.abort();
        rig.block_on(dag.join()).unwrap();
        assert_eq!(log.events(), ["dropped"]);
    });
}
