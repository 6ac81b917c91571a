//! Refusing a DAG that would break a bound.

use crate::rig::*;
use redag::analysis::{Assumptions, Cost};
use redag::sim::{Simulation, work};
use redag::{DagError, DagHandle, Runtime};

fn admitting() -> Simulation {
    Runtime::builder().admission(Assumptions::ideal()).simulate().unwrap()
}

fn spawn(sim: &Simulation, name: &str, period: u64, cost: Cost) -> Result<DagHandle, DagError> {
    let stretch = cost.stretch.unwrap_or(HOUR);
    let dag = sim.dag(name).period(ms(period)).cost(cost);
    dag.spawn_periodic(move |_| work(cost.work).checkpoint_every(stretch))
}

#[test]
fn a_dag_that_would_break_another_is_refused_until_it_takes_the_remedy() {
    let mut sim = admitting();
    let control = spawn(&sim, "control", 5, Cost::new(ms(1))).unwrap();
    let refusal = spawn(&sim, "mapping", 100, Cost::new(ms(30))).unwrap_err().to_string();
    let parts =
        ["\"mapping\" was not started", "control may miss", "a checkpoint every 2 ms in mapping"];
    assert!(parts.iter().all(|part| refusal.contains(part)), "{refusal}");

    spawn(&sim, "mapping", 100, Cost::new(ms(30)).longest_stretch(ms(2))).unwrap();
    sim.run_for(ms(1000));
    assert_eq!((sim.report().dags.len(), control.stats().missed), (2, 0));
}

#[test]
fn a_dag_that_would_miss_its_own_deadline_is_admitted_once_there_is_room() {
    let mut sim = admitting();
    let cost = Cost::new(ms(6)).longest_stretch(ms(1));
    let first = spawn(&sim, "first", 10, cost).unwrap();
    assert!(spawn(&sim, "second", 11, cost).unwrap_err().to_string().contains("second may miss"));
    first.stop();
    sim.block_on(first.join()).unwrap();
    spawn(&sim, "second", 11, cost).unwrap();
}

#[test]
fn a_dag_with_no_declared_cost_never_runs() {
    let mut sim = admitting();
    let refusal = sim.dag("unknown").period(ms(1)).spawn_periodic(|_| async {}).unwrap_err();
    assert!(refusal.is_not_admitted());
    assert!(refusal.to_string().contains("the cost of unknown is not known"));
    let unnamed = sim.spawn_periodic(ms(1), |_| async {});
    sim.run_for(ms(5));
    assert!(sim.block_on(unnamed.join()).unwrap_err().to_string().contains("is not known"));
    assert_eq!(unnamed.stats().released, 0);
}

#[test]
fn a_bound_that_was_lost_before_does_not_count_against_a_newcomer() {
    let mut sim = admitting();
    let dag = sim.dag("greedy").period(ms(10)).deadline(ms(2)).cost(Cost::new(ms(1)));
    dag.spawn_periodic(|_| work(ms(3))).unwrap();
    sim.run_for(ms(10));
    spawn(&sim, "modest", 100, Cost::new(ms(1))).unwrap();
}

#[test]
fn room_is_kept_for_tasks_that_are_still_to_be_spawned() {
    let assumptions = Assumptions::ideal().task_stretch(ms(30));
    let sim = Runtime::builder().admission(assumptions).simulate().unwrap();
    assert!(
        spawn(&sim, "control", 5, Cost::new(ms(1)))
            .unwrap_err()
            .to_string()
            .contains("plain tasks")
    );
}

#[test]
fn a_dag_that_is_not_covered_keeps_its_room() {
    let mut sim = admitting();
    let dag = sim.dag("napper").period(ms(100)).cost(Cost::new(ms(50)).longest_stretch(us(500)));
    dag.spawn_periodic(|_| redag::time::sleep(us(10))).unwrap();
    sim.run_for(ms(200));
    assert!(
        spawn(&sim, "greedy", 10, Cost::new(ms(9)))
            .unwrap_err()
            .to_string()
            .contains("napper may miss")
    );
    spawn(&sim, "modest", 10, Cost::new(ms(1))).unwrap();
}

#[test]
fn a_start_in_the_past_would_release_a_burst() {
    let mut sim = admitting();
    let start = sim.now();
    sim.run_for(ms(1000));
    let dag = sim.dag("late").period(ms(10)).start_at(start).backlog(50).cost(Cost::new(ms(5)));
    assert!(
        dag.spawn_periodic(|_| work(ms(5))).unwrap_err().to_string().contains("a later `start_at`")
    );
}
