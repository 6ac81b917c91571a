//! The hook gets every alert, in order.

use redag::Alert;
use redag_loom_tests::*;

/// Releases two jobs that are both late already, and opens `told` at the second `Late`.
fn miss_twice(rig: &Rig, log: &Log, told: &Gate) {
    let (log, told, tracker) = (log.clone(), told.clone(), log.on_drop("dropped"));
    let dag = rig.dag("late").period(ms(10)).offset(ms(10)).deadline(ms(1)).backlog(2);
    let dag = dag.on_alert(move |alert| {
        let _owned_by_the_hook = &tracker;
        let Alert::Late { job, .. } = alert else { return };
        log.push(["job 0", "job 1"][job as usize]);
        if job == 1 {
            told.open();
        }
    });
    rig.prepare(|| dag.spawn_periodic(|_| async {}).unwrap());
    rig.clock.advance(ms(25));
}

#[test]
fn an_alert_that_races_a_delivery_is_delivered_next() {
    Model::workers(1).check(|rig| {
        let (log, told) = Default::default();
        miss_twice(rig, &log, &told);
        told.wait();
        assert_eq!(log.events(), ["job 0", "job 1"]);
    });
}

#[test]
fn alerts_that_race_shutdown_are_delivered_before_the_hook_is_dropped() {
    Model::workers(1).preemptions(2).check(|rig| {
        let (log, told) = Default::default();
        miss_twice(rig, &log, &told);
        drop(rig.take_runtime());
        assert_eq!(log.events(), ["job 0", "job 1", "dropped"]);
    });
}
