//! `max_active` caps the stages that are started and unfinished.

use crate::rig::*;
use redag::DagHandle;
use redag::time::sleep;

/// Three sources that each await for 1 ms, and then end as `ending` does.
fn three_sleepers(rig: &Rig, cap: usize, ending: fn()) -> DagHandle {
    let mut dag = rig.dag("capped").period(ms(10)).max_active(cap);
    for name in ["a", "b", "c"] {
        let log = rig.log.clone();
        dag.source(name, async move |_| {
            log.push(format!("+{name}"));
            let _active = log.on_drop(format!("-{name}"));
            sleep(ms(1)).await;
            ending();
        });
    }
    dag.spawn().unwrap()
}

#[test]
fn a_permit_is_kept_across_awaits_and_passed_on_in_order() {
    for (cap, expected) in [(1, "+a-a+b-b+c-c"), (2, "+a+b-a-b+c-c"), (3, "+a+b+c-a-b-c")] {
        let rig = Rig::new(1);
        three_sleepers(&rig, cap, || ());
        rig.advance_in_steps(ms(1), 19);
        assert_eq!(rig.log.take().concat(), expected.repeat(2));
    }
}

#[test]
fn a_panic_returns_the_permit() {
    let rig = Rig::new(1);
    let dag = three_sleepers(&rig, 1, || panic!("planned"));
    rig.advance_in_steps(ms(1), 19);
    assert_eq!(rig.log.take().concat(), "+a-a+b-b+c-c".repeat(2));
    assert_eq!(balanced(&dag).failed, 2);
}

#[test]
fn waiting_for_a_permit_holds_no_worker_and_an_abort_ends_the_wait() {
    let rig = Rig::new(1);
    let dag = three_sleepers(&rig, 1, || ());
    rig.block_on(rig.spawn(rig.log.entry("plain"))).unwrap();
    dag.abort();
    rig.block_on(dag.join()).unwrap();
    assert_eq!(rig.log.take(), ["+a", "plain", "-a"]);
}

#[test]
fn a_stage_takes_no_permit_before_its_inputs_are_there() {
    let rig = Rig::new(1);
    let mut dag = rig.dag("chain").period(ms(10)).max_active(2);
    let slow = dag.source("slow", async |_| sleep(ms(5)).await);
    dag.stage("after slow", &slow, async |_| ());
    let quick = dag.source("quick", async |_| ());
    let log = rig.log.clone();
    dag.stage("after quick", &quick, async move |_| log.push("ran"));
    dag.spawn().unwrap();
    rig.settle();
    assert_eq!(rig.log.take(), ["ran"]);
}

#[test]
fn a_task_that_a_stage_spawns_takes_no_permit_and_is_no_part_of_the_job() {
    let rig = Rig::new(1);
    let dag = rig.dag("spawner").period(ms(10)).max_active(1).spawn_periodic(|_| async {
        redag::spawn(async {}).await.unwrap();
        redag::spawn(sleep(HOUR));
    });
    rig.advance(ms(10));
    assert_eq!(balanced(&dag.unwrap()).completed, 2);
}
