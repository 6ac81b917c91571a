//! Bounds that were worked out independently.

use crate::rig::*;
use crate::systems::*;
use redag::analysis::{Cost, DagModel, Preempting};
use serde_json::Value;

fn each(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().unwrap().iter()
}

fn dag_of(table: &Value) -> DagModel {
    let time = |value: &Value| value.as_u64().map(us);
    let mut dag =
        DagModel::new(table["name"].as_str().unwrap(), time(&table["period_us"]).unwrap());
    dag.deadline = time(&table["deadline_us"]).unwrap();
    dag.max_active = table["max_active"].as_u64().map(|cap| cap as usize);
    for stage in each(&table["stages"]) {
        let place =
            |name: &Value| each(&table["stages"]).position(|other| other["name"] == *name).unwrap();
        let cost = Cost::new(time(&stage["work_us"]).unwrap());
        let cost = time(&stage["chunk_us"]).into_iter().fold(cost, Cost::longest_stretch);
        let after = Vec::from_iter(each(&stage["after"]).map(|name: &Value| place(name)));
        dag.stage(stage["name"].as_str().unwrap(), cost, &after);
    }
    dag
}

#[test]
fn every_case_gives_its_stated_bounds() {
    let cases: Value = serde_json::from_str(include_str!("vectors.json")).unwrap();
    assert_eq!(each(&cases).count(), 35);
    for case in each(&cases) {
        let mode = if case["mode"] == "preemptive" {
            Preempting::Immediately
        } else {
            Preempting::AtAwaits
        };
        let workers = case["workers"].as_u64().unwrap() as usize;
        let expected =
            Vec::from_iter(each(&case["dags"]).map(|dag| dag["bound_us"].as_u64().map(us)));
        assert_eq!(
            bounds(&system(workers, mode, each(&case["dags"]).map(dag_of))),
            expected,
            "{}",
            case["name"]
        );
    }
}

#[test]
fn jitter_and_overhead_are_charged() {
    let mut jittery = single("a", ms(6), ms(1));
    jittery.jitter = ms(2);
    let with_jitter = system(1, Preempting::Immediately, [jittery, single("b", ms(9), ms(4))]);
    assert_eq!(bounds(&with_jitter), [Some(ms(3)), Some(ms(6))]);

    let mut with_overhead =
        system(1, Preempting::Immediately, [single("a", ms(4), ms(1)), single("b", ms(10), ms(2))]);
    with_overhead.overhead = us(100);
    assert_eq!(bounds(&with_overhead), [Some(us(1200)), Some(us(3400))]);
}

#[test]
fn a_stage_that_awaits_pays_for_each_time_that_it_can_be_resumed() {
    let awaiting = Cost::new(ms(8)).longest_stretch(ms(1));
    // Up to three jobs of the other DAG can start during one of its own.
    for (cost, polls) in [(awaiting, 4), (awaiting.most_awaits(9), 10)] {
        let mut both = system(
            1,
            Preempting::AtAwaits,
            [single("a", ms(10), ms(1)), wide("b", ms(20), 1, cost)],
        );
        both.overhead = us(10);
        let low = us(8000 + 10 * polls + 1010);
        assert_eq!(bounds(&both), [Some(us(1010 + 1010)), Some(low)]);
    }
}
