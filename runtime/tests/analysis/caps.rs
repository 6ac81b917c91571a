//! The search for caps.

use crate::rig::*;
use crate::systems::*;
use redag::analysis::{Cost, Preempting, System};

fn least_slack(system: &System) -> Option<f64> {
    let analysis = system.analyze().unwrap();
    let shares = analysis.dags.iter().map(|dag| Some(dag.slack()?.div_duration_f64(dag.deadline)));
    shares.collect::<Option<Vec<_>>>()?.into_iter().reduce(f64::min)
}

#[test]
fn an_asymmetric_set_is_found_where_no_symmetric_one_meets_the_deadlines() {
    let mut system = wide_above_diamond();
    system.dags[1].deadline = ms(24);
    system.dags[0].deadline = ms(7);
    assert_eq!(least_slack(&system), None);
    let caps = system.best_caps().unwrap();
    assert_eq!((caps.max_active, caps.is_exhaustive), (vec![Some(3), None], true));
    assert_eq!(caps.analysis.dags[1].bound(), Some(ms(20)));
}

#[test]
fn no_cap_is_suggested_where_none_helps() {
    let mut alone = system(4, Preempting::AtAwaits, [wide("alone", ms(10), 8, Cost::new(ms(1)))]);
    alone.dags[0].max_active = Some(1);
    assert_eq!(alone.best_caps().unwrap().max_active, [None]);
}

#[test]
fn with_too_many_sets_to_try_it_is_no_worse_than_any_symmetric_one() {
    let dags = (1..=10).map(|n| wide(&n.to_string(), ms(6 * n * n), 8, Cost::new(us(150 * n * n))));
    let mut system = system(6, Preempting::AtAwaits, dags);
    let found = system.best_caps().unwrap();
    assert!(!found.is_exhaustive);
    let mut with = |caps: Vec<Option<usize>>| {
        system.dags.iter_mut().zip(caps).for_each(|(dag, cap)| dag.max_active = cap);
        let analysis = system.analyze().unwrap();
        (analysis.dags.iter().flat_map(|dag| dag.bound()).count(), least_slack(&system))
    };
    let best = with(found.max_active);
    assert!((1..=6).all(|cap| with(vec![Some(cap); 10]) <= best), "{best:?}");
}
