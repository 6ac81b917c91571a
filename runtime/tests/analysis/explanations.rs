//! What a bound is made of, and what would give a DAG one.

use crate::rig::*;
use crate::systems::*;
use proptest::prelude::*;
use redag::analysis::{Cost, Preempting, Remedy, System, Verdict};
use std::time::Duration;

fn control_below_mapping(workers: usize) -> System {
    let mapping = wide("mapping", ms(100), 2, Cost::new(ms(30)));
    system(workers, Preempting::AtAwaits, [single("control", ms(5), ms(1)), mapping])
}

#[test]
fn it_says_who_delays_a_dag_and_what_would_help() {
    let expected = [
        "DAG       CPUs   deadline     bound     slack   jitter       own  interference  blocking",
        "control  0.200    5.000ms      none         -  0.000ns   1.000ms       0.000ns  30.000ms",
        "mapping  0.600  100.000ms  60.000ms  40.000ms  0.000ns  60.000ms       0.000ns   0.000ns",
        "utilisation: 0.800 of 2",
        "control may miss its deadline of 5 ms: 1 ms of its own work; blocking by mapping/0 (15 ms), mapping/1 (15 ms).",
        "  It would have a bound with a checkpoint every 2 ms in mapping/0, mapping/1.",
        "  It would have a bound with max_active(1) on mapping.",
        "  It would have a bound with Preemption::Realtime, with 2 priorities or more.",
        "  It would have a bound with one more worker, on a CPU of its own.",
        "mapping ends within 60 ms: 60 ms of its own work.",
    ];
    assert_eq!(control_below_mapping(2).analyze().unwrap().to_string(), expected.join("\n"));
}

#[test]
fn a_remedy_that_would_not_help_is_not_offered() {
    let remedies = &control_below_mapping(1).analyze().unwrap().dags[0].remedies;
    assert!(
        matches!(remedies[..], [Remedy::Checkpoints { .. }, Remedy::Realtime { .. }]),
        "{remedies:?}"
    );

    let too_long = system(1, Preempting::AtAwaits, [single("alone", ms(5), ms(6))]);
    assert_eq!(too_long.analyze().unwrap().dags[0].remedies, []);
}

#[test]
fn a_dag_that_its_own_cap_holds_back_is_told_so() {
    let mut capped =
        system(4, Preempting::Immediately, [wide("wide", ms(10), 4, Cost::new(ms(4)))]);
    capped.dags[0].max_active = Some(1);
    let remedy = Remedy::Cap { dag: "wide".into(), max_active: Some(2) };
    assert_eq!(capped.analyze().unwrap().dags[0].remedies, [remedy]);
}

#[test]
fn checkpoints_with_nothing_between_them_leave_the_least_blocking() {
    let mut system = control_below_mapping(1);
    let stages = vec!["mapping/0".into(), "mapping/1".into()];
    system.apply(&Remedy::Checkpoints { stages, every: Duration::ZERO });
    assert_eq!(bounds(&system)[0], Some(us(1001)));
}

proptest! {
    #![proptest_config(seeded(512))]

    #[test]
    fn the_parts_add_up_to_the_bound_and_every_remedy_gives_one(
        dags in prop::collection::vec((2..60_u64, 1..5_usize, 100..4000_u64, prop::option::of(50..900_u64)), 1..5),
        (workers, is_realtime, overhead) in (1..5_usize, any::<bool>(), 0..2_u64),
    ) {
        let dags = dags.into_iter().enumerate().map(|(name, (period, width, work, stretch))| {
            let cost = stretch.map(us).into_iter().fold(Cost::new(us(work)), Cost::longest_stretch);
            wide(&name.to_string(), ms(period), width, cost)
        });
        let mut system = system(workers, if is_realtime { Preempting::Immediately } else { Preempting::AtAwaits }, dags);
        system.overhead = us(7 * overhead);
        let before = bounds(&system);
        for (place, dag) in system.analyze().unwrap().dags.iter().enumerate() {
            let demand = dag.demand.as_ref().unwrap();
            let others = demand.interference.iter().chain(&demand.blocking).map(|(_, time)| *time);
            let total = demand.jitter + demand.own + others.sum::<Duration>();
            if let Verdict::Bounded(bound) = dag.verdict {
                prop_assert_eq!(total, bound);
            }
            for remedy in &dag.remedies {
                let mut changed = system.clone();
                changed.apply(remedy);
                let after = bounds(&changed);
                prop_assert!(after[place].is_some());
                prop_assert!(before.iter().zip(after).all(|(before, after)| before.is_none() || after.is_some()));
            }
        }
    }
}
