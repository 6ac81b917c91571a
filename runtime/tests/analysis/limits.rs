//! Large systems, extreme values and mistakes.

use crate::rig::*;
use crate::systems::*;
use redag::analysis::{Cost, DagModel, Preempting, System};
use std::time::Duration;

const NS: Duration = Duration::from_nanos(1);
const MODES: [Preempting; 2] = [Preempting::AtAwaits, Preempting::Immediately];

#[test]
fn a_period_of_nanoseconds_beside_an_hour_is_analysed() {
    let slow = || wide("slow", HOUR, 1, Cost::new(HOUR / 4).longest_stretch(NS));
    for mode in MODES {
        assert_eq!(
            bounds(&system(1, mode, [single("fast", 2 * NS, NS), slow()]))[1],
            Some(HOUR / 2)
        );
        assert_eq!(bounds(&system(1, mode, [single("full", NS, NS), slow()]))[1], None);
        assert_eq!(bounds(&system(2, mode, [single("full", NS, NS), slow()]))[1], Some(HOUR / 4));
    }
}

#[test]
fn a_load_just_under_one_is_analysed() {
    let busy = || single("busy", ms(1), ms(1) - NS);
    let one = system(1, Preempting::Immediately, [busy(), single("slow", HOUR, ms(1))]);
    assert_eq!(bounds(&one), [Some(ms(1) - NS), Some(ms(1_000_000))]);
    let two = system(2, Preempting::Immediately, [busy(), busy(), single("slow", HOUR, us(1))]);
    assert!(bounds(&two)[2] >= Some(ms(1000)));
}

#[test]
fn the_largest_values_overflow_nothing() {
    let month = Duration::from_secs(30 * 24 * 3600);
    for (mode, workers) in MODES.into_iter().flat_map(|mode| [(mode, 1), (mode, 1024)]) {
        let cost = Cost::new(month).longest_stretch(Duration::MAX);
        let dags = [
            wide("a", NS, 2000, cost.most_awaits(u64::MAX)),
            wide("b", month, 2000, cost),
            single("c", month, NS),
        ];
        let mut huge = system(workers, mode, dags);
        (huge.overhead, huge.task_stretch) = (month, Some(month));
        (huge.dags[0].jitter, huge.dags[1].deadline) = (month, Duration::MAX);
        assert!(huge.analyze().unwrap().to_string().contains("a may miss"));
        assert_eq!(bounds(&huge), [None; 3]);
    }
}

#[test]
fn a_hundred_dags_of_a_hundred_stages_are_analysed() {
    let ladder = |n: u64| {
        let mut dag = DagModel::new(&n.to_string(), ms(20 + n));
        for stage in 0..100_usize {
            let after = Vec::from_iter([2, 3].iter().filter_map(|&back| stage.checked_sub(back)));
            dag.stage(&stage.to_string(), Cost::new(us(5)), &after);
        }
        dag
    };
    assert!(
        system(4, Preempting::AtAwaits, (0..100).map(ladder)).analyze().unwrap().is_schedulable()
    );
}

#[test]
fn mistakes_and_systems_past_the_limits_are_refused() {
    let refusal = |change: fn(&mut System)| {
        let mut system = wide_above_diamond();
        change(&mut system);
        system.analyze().unwrap_err().to_string()
    };
    assert_eq!(
        refusal(|s| s.workers = 0),
        "the system cannot be analysed: it must have 1 to 1024 workers"
    );
    assert!(
        refusal(|s| s.dags[1].period = Duration::ZERO)
            .starts_with("DAG \"low\" cannot be analysed: its period")
    );
    assert!(refusal(|s| s.dags[0].period = Duration::MAX).contains("more than 30 days"));
    assert!(
        refusal(|s| s.dags[0].stages[0].after = vec![5]).contains("before one of its predecessors")
    );
    assert!(refusal(|s| s.dags[0].stages.clear()).contains("1 to 10000 stages"));
    assert!(refusal(|s| s.dags = vec![s.dags[1].clone(); 1001]).contains("more than 1000 DAGs"));
}
