//! A pick never passes over a higher priority, and equals go in order of arrival.

use redag_loom_tests::*;

#[test]
fn a_pick_takes_the_highest_of_the_pushes_that_finished_before_it() {
    Model::workers(1).check(|rig| {
        let (log, pushed) = (Log::default(), Gate::default());
        let holds_the_worker = pushed.clone();
        rig.spawn_with_priority(rate(1), async move { holds_the_worker.wait() });
        let high = log.entry("high");
        let pusher = rig.thread(move |other| other.spawn_with_priority(rate(5), high));
        let low = rig.spawn_with_priority(rate(50), log.entry("low"));
        pusher.join().unwrap();
        pushed.open();
        rig.block_on(low).unwrap();
        assert_eq!(log.events(), ["high", "low"]);
    });
}

#[test]
fn equals_go_in_order_while_the_worker_races_their_pushes() {
    Model::workers(1).check(|rig| {
        let log = Log::default();
        let [_, _, last] = ["1", "2", "3"].map(|name| rig.spawn(log.entry(name)));
        rig.block_on(last).unwrap();
        assert_eq!(log.events(), ["1", "2", "3"]);
    });
}

#[test]
fn a_hand_over_does_not_overtake_a_waiting_higher_or_equal_task() {
    for rival_period in [5, 10] {
        Model::workers(1).check(move |rig| {
            let (log, running, pushed, done) = <(Log, Gate, Gate, Gate)>::default();
            let mut dag = rig.dag("chain").period(ms(10));
            let gates = (running.clone(), pushed.clone());
            let first = dag.source("first", async move |_| {
                gates.0.open();
                gates.1.wait();
            });
            let ending = (log.clone(), done.clone());
            dag.stage("second", &first, async move |_| {
                ending.0.push("successor");
                ending.1.open();
            });
            dag.spawn().unwrap();
            running.wait();
            rig.spawn_with_priority(rate(rival_period), log.entry("rival"));
            pushed.open();
            done.wait();
            assert_eq!(log.events(), ["rival", "successor"]);
        });
    }
}
