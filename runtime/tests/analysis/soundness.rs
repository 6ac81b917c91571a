//! No response of the real scheduler exceeds its bound.
//!
//! Each random set is described once, analysed, and run in a simulation with random offsets, short
//! executions, await positions and, for DAGs with a trigger, late and sporadic events.

use crate::rig::*;
use proptest::prelude::*;
use proptest::test_runner::TestRunner;
use redag::analysis::{Assumptions, Cost};
use redag::sim::{Simulation, work};
use redag::sync::KeepLastSender;
use redag::{DagBuilder, Port, Preemption, Runtime};
use std::cell::Cell;

/// Times are in microseconds, and small, so that events often coincide.
#[derive(Clone, Debug)]
struct Dag {
    period: u64,
    deadline_tenths: u64,
    offset: u64,
    cap: usize,
    in_flight: usize,
    has_trigger: bool,
    /// Work, the longest stretch if it awaits, and a bit for each predecessor.
    stages: Vec<(u64, Option<u64>, u8)>,
}

fn dags() -> impl Strategy<Value = Dag> {
    let edges = (any::<u8>(), any::<u8>()).prop_map(|(a, b)| a & (b | a >> 1));
    let stages = prop::collection::vec((1..7_u64, prop::option::of(1..5_u64), edges), 1..7);
    let period = prop_oneof![8..100_u64, (1..5_u64).prop_map(|n| 20 * n)];
    let settings = (
        prop_oneof![Just(10), 5..10_u64],
        0..30_u64,
        1..7_usize,
        prop_oneof![4 => Just(1), 1 => Just(3)],
    );
    (period, settings, prop::bool::weighted(0.2), stages).prop_map(
        |(period, (deadline_tenths, offset, cap, in_flight), has_trigger, stages)| Dag {
            period,
            deadline_tenths,
            offset,
            cap,
            in_flight,
            has_trigger,
            stages,
        },
    )
}

/// Mostly the most, which is where bounds are tight.
fn up_to(most: u64, seed: &mut u64) -> u64 {
    *seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
    if *seed >> 62 > 0 { most } else { 1 + (*seed >> 32) % most }
}

fn build(
    sim: &Simulation,
    name: usize,
    plan: &Dag,
    seed: u64,
) -> (DagBuilder, Option<KeepLastSender<()>>) {
    let dag = sim.dag(&name.to_string()).period(us(plan.period)).max_active(plan.cap);
    let dag =
        dag.deadline(us(plan.period * plan.deadline_tenths / 10)).max_in_flight(plan.in_flight);
    let mut dag = if plan.has_trigger { dag } else { dag.offset(us(plan.offset)) };
    let (sender, events) = sim.keep_last(1);
    let event = plan.has_trigger.then(|| dag.trigger("event", events));
    let mut ports = Vec::<Port<()>>::new();
    for (place, &(cost, stretch, edges)) in plan.stages.iter().enumerate() {
        let inputs = ports.iter().enumerate().filter(|(from, _)| edges >> from & 1 == 1);
        let inputs = Vec::from_iter(inputs.map(|(_, port)| port).chain(&event));
        let stage = dag.stage_with(
            &place.to_string(),
            seed ^ place as u64,
            inputs,
            async move |seed, _| {
                let mut left = up_to(cost, seed);
                while left > 0 {
                    let step = stretch.map_or(left, |stretch| up_to(stretch, seed).min(left));
                    work(us(step)).await;
                    left -= step;
                    if left > 0 {
                        redag::checkpoint().await;
                    }
                }
            },
        );
        dag.stage_cost(
            &stage,
            stretch.map(us).into_iter().fold(Cost::new(us(cost)), Cost::longest_stretch),
        );
        ports.push(Port::clone(&stage));
    }
    (dag, plan.has_trigger.then_some(sender))
}

/// Returns how many bounds were checked, and how many of them were reached.
fn check(
    plans: &[Dag],
    workers: usize,
    is_realtime: bool,
    mut seed: u64,
) -> Result<[u64; 2], TestCaseError> {
    let mode = if is_realtime { Preemption::Realtime(1..=6) } else { Preemption::AwaitPoints };
    let mut sim = Runtime::builder().workers(workers).preemption(mode).simulate().unwrap();
    let built = plans.iter().enumerate().map(|(name, plan)| build(&sim, name, plan, seed));
    let (builders, senders): (Vec<_>, Vec<_>) = built.unzip();
    let declared = sim.describe(&builders, Assumptions::ideal()).analyze().unwrap();
    if declared.dags.iter().all(|dag| dag.bound().is_none()) {
        return Ok([0, 0]);
    }
    let dags = sim.spawn_together(builders).unwrap();

    const LENGTH: u64 = 600;
    let mut events = Vec::new();
    for (plan, sender) in plans.iter().zip(&senders).filter(|(plan, _)| plan.has_trigger) {
        let mut nominal = plan.offset;
        while nominal < LENGTH {
            events.push((nominal + 3 - up_to(3, &mut seed), sender));
            nominal += plan.period + 5 - up_to(5, &mut seed);
        }
    }
    events.sort_by_key(|&(at, _)| at);
    for (at, sender) in events {
        sim.run_for(us(at) - sim.elapsed());
        sender.iter().for_each(|sender| sender.push(()).unwrap());
    }
    sim.run_for(us(LENGTH).saturating_sub(sim.elapsed()));

    // By now the runtime has seen the events' jitter, and it must have found no cost exceeded.
    let analysis = sim.describe([], Assumptions::ideal()).analyze().unwrap();
    let mut counts = [0, 0];
    for (dag, found) in dags.iter().zip(&analysis.dags) {
        let (stats, Some(bound)) = (dag.stats(), found.bound()) else { continue };
        let longest = stats.response.map(|times| times.max);
        prop_assert!(
            stats.missed == 0 && longest <= Some(bound) && !found.is_measured,
            "{analysis}\n{:#}",
            sim.report()
        );
        counts = [counts[0] + 1, counts[1] + u64::from(longest == Some(bound))];
    }
    Ok(counts)
}

#[test]
fn no_response_exceeds_its_bound() {
    // Most sets have a DAG that misses, and its diagnosis is not wanted here.
    log::set_max_level(log::LevelFilter::Error);
    let (config, totals) = (seeded(3000), Cell::new([0, 0]));
    let (cases, sets) = (
        u64::from(config.cases),
        (prop::collection::vec(dags(), 2..6), 1..5_usize, any::<(bool, u64)>()),
    );
    let result = TestRunner::new(config).run(&sets, |(plans, workers, (is_realtime, seed))| {
        let [checked, reached] = check(&plans, workers, is_realtime, seed)?;
        totals.update(|[all, tight]| [all + checked, tight + reached]);
        Ok(())
    });
    result.unwrap();
    let [checked, reached] = totals.get();
    println!("{cases} sets, {checked} bounds checked, {reached} of them reached");
    assert!(checked > cases && reached > cases / 10, "the sets test too little");
}
