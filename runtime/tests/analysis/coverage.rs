//! A running system's description, and what the model leaves out.

use crate::rig::*;
use redag::analysis::{Assumptions, Cost, DagAnalysis, Verdict};
use redag::sim::{Simulation, work};
use redag::{Handle, Preemption, Runtime, ThisJob};

const IDEAL: Assumptions = Assumptions::ideal();
const SHORT: Cost = Cost::new(us(100));

fn analyze(runtime: &Handle, assumptions: Assumptions) -> Vec<DagAnalysis> {
    runtime.describe([], assumptions).analyze().unwrap().dags
}

/// With DAGs of 1, 10 and 100 ms.
fn three_rates(mode: Preemption) -> Simulation {
    let sim = Runtime::builder().preemption(mode).simulate().unwrap();
    for period in [1, 10, 100] {
        sim.dag("rate").period(ms(period)).cost(SHORT).spawn_periodic(|_| work(us(100))).unwrap();
    }
    sim
}

fn realtime() -> Simulation {
    three_rates(Preemption::Realtime(42..=49))
}

/// Which of the first three DAGs are not covered for a reason that has `words` in it. The others must
/// have bounds.
#[track_caller]
fn uncovered(sim: &mut Simulation, assumptions: Assumptions, words: &str) -> [bool; 3] {
    sim.run_for(ms(200));
    let dags = analyze(sim, assumptions);
    std::array::from_fn(|dag| match &dags[dag].verdict {
        Verdict::NotCovered(reasons) if reasons.concat().contains(words) => true,
        Verdict::Bounded(_) => false,
        other => panic!("{other:?}"),
    })
}

#[test]
fn measured_costs_are_used_with_their_margin_and_labelled() {
    let mut sim = simulation(1);
    sim.spawn_periodic(ms(10), |job| work(ms(1 + job.index() % 2)));
    sim.spawn_periodic(ms(100), |_| work(ms(20)).checkpoint_every(ms(1)));
    sim.run_for(ms(200));
    assert!(analyze(&sim, IDEAL)[0].to_string().contains("is not known; declare it"));
    let dags = analyze(&sim, IDEAL.measured(1.5));
    assert_eq!([dags[0].bound(), dags[1].bound()], [Some(us(4500)), Some(ms(45))]);
    assert!(dags[0].to_string().contains("ends within 4.5 ms, by measured costs"));
}

#[test]
fn a_declaration_is_not_believed_against_a_measurement() {
    let mut sim = simulation(1);
    sim.dag("modest").period(ms(10)).cost(SHORT).spawn_periodic(|_| work(ms(3))).unwrap();
    let before = analyze(&sim, IDEAL).remove(0);
    sim.run_for(ms(10));
    let after = analyze(&sim, IDEAL).remove(0);
    assert_eq!(
        [before, after].map(|dag| (dag.bound(), dag.is_measured)),
        [(Some(us(100)), false), (Some(ms(3)), true)]
    );
}

#[test]
fn events_that_come_early_count_as_jitter() {
    let mut sim = simulation(1);
    let ((sender, events), mut dag) =
        (sim.keep_last(1), sim.dag("sensor").period(ms(10)).cost(SHORT));
    let event = dag.trigger("event", events);
    dag.stage("handle", &event, async |_| ());
    dag.spawn().unwrap();
    let mut send_with_gaps = |gaps: &[u64]| {
        for &gap in gaps {
            sender.push(()).unwrap();
            sim.run_for(ms(gap));
        }
        analyze(&sim, IDEAL)[0].bound()
    };
    assert_eq!(send_with_gaps(&[12, 8, 12]), Some(us(2101)));
    assert_eq!(send_with_gaps(&[9; 20]), None);
}

#[test]
fn an_await_that_sleeps_uncovers_its_dag_and_those_below() {
    let mut sim = three_rates(Preemption::AwaitPoints);
    sim.dag("sleepy")
        .period(ms(10))
        .cost(SHORT)
        .spawn_periodic(|_| redag::time::sleep(ms(1)))
        .unwrap();
    assert_eq!(uncovered(&mut sim, IDEAL, "sleepy has awaited a timer"), [false, true, true]);
}

#[test]
fn a_lock_uncovers_all_up_to_its_ceiling() {
    let (mut sim, mutex) = (realtime(), redag::sync::Mutex::new(rate(10), ()));
    let dag = sim.dag("locks").period(ms(500)).cost(SHORT);
    dag.spawn_periodic_with(mutex, async |mutex, _| mutex.lock(async |()| ()).await.unwrap())
        .unwrap();
    assert_eq!(uncovered(&mut sim, IDEAL, "a mutex"), [false, true, true]);
}

#[test]
fn a_spawned_task_uncovers_all_up_to_its_priority_until_the_report_is_reset() {
    let mut sim = realtime();
    sim.spawn_with_priority(rate(50), async {});
    assert_eq!(uncovered(&mut sim, IDEAL, "tasks have been spawned"), [false, false, true]);
    sim.reset_report();
    assert_eq!(uncovered(&mut sim, IDEAL, ""), [false; 3]);
}

#[test]
fn plain_tasks_block_at_await_points_and_need_a_declared_stretch() {
    let mut sim = three_rates(Preemption::AwaitPoints);
    sim.spawn(hold(()));
    assert_eq!(uncovered(&mut sim, IDEAL, "`Assumptions::task_stretch`"), [true; 3]);
    let fastest = analyze(&sim, IDEAL.task_stretch(us(700))).remove(0);
    assert_eq!(fastest.demand.unwrap().blocking, [("plain tasks".into(), us(700))]);
}

#[test]
fn an_unknown_cost_or_a_stages_own_thread_matters_above_only_at_await_points() {
    for (mode, expected) in [
        (Preemption::AwaitPoints, [true; 3]),
        (Preemption::Realtime(42..=49), [false, false, true]),
    ] {
        let mut sim = three_rates(mode.clone());
        sim.spawn_periodic(ms(50), |_| async {});
        assert_eq!(uncovered(&mut sim, IDEAL, "is not known"), expected);

        let mut sim = three_rates(mode);
        let mut dag = sim.dag("gpu").period(ms(50)).cost(SHORT);
        dag.thread_stage("infer", || (), ThisJob, |(), _| ());
        dag.spawn().unwrap();
        assert_eq!(uncovered(&mut sim, IDEAL, "gpu/infer runs on a thread of its own"), expected);
    }
}

#[test]
fn nice_and_shared_lanes_are_not_covered() {
    assert_eq!(uncovered(&mut three_rates(Preemption::Nice), IDEAL, "best effort"), [true; 3]);
    let mut two_lanes = three_rates(Preemption::Realtime(42..=43));
    assert_eq!(uncovered(&mut two_lanes, IDEAL, "3 priorities share 2 lanes"), [false, true, true]);
    assert_eq!(uncovered(&mut three_rates(Preemption::Realtime(42..=44)), IDEAL, ""), [false; 3]);
}

#[test]
fn jobs_that_overlap_are_not_covered() {
    let sim = simulation(2);
    let mut dag =
        sim.dag("long").period(ms(10)).deadline(ms(30)).max_in_flight(2).cost(Cost::new(ms(8)));
    let first = dag.source("first", async |_| ());
    let verdict = |dag: &_| sim.describe([dag], IDEAL).analyze().unwrap().dags.remove(0).verdict;
    assert_eq!(verdict(&dag), Verdict::Bounded(ms(8)));
    dag.stage("second", &first, async |_| ());
    assert!(
        matches!(verdict(&dag), Verdict::NotCovered(reasons) if reasons[0].contains("outlast its period"))
    );
}

#[test]
fn workers_that_share_cpus_with_each_other_or_with_blocking_calls_are_not_covered() {
    let cpus = std::thread::available_parallelism().unwrap().get();
    let said = |workers, calls| {
        let rig = Rig::new(workers);
        (0..calls).for_each(|_| rig.block_on(rig.spawn_blocking(|| ())).unwrap());
        rig.dag("alone").period(ms(1)).cost(SHORT).spawn_periodic(|_| async {}).unwrap();
        analyze(&rig, IDEAL.task_stretch(us(1)))[0].to_string()
    };
    assert!(said(cpus, 0).contains("ends within 101 µs"));
    assert!(said(cpus + 1, 0).contains(&format!("share {cpus} CPUs")));
    assert!(said(cpus, 1).contains("`spawn_blocking` share"));
}

#[test]
fn a_tasks_stretch_is_not_believed_against_a_measurement() {
    let mut sim = three_rates(Preemption::AwaitPoints);
    sim.spawn(work(us(700)));
    sim.run_for(ms(10));
    assert_eq!(analyze(&sim, IDEAL.task_stretch(us(10)))[0].bound(), Some(us(800)));
}

#[test]
fn a_run_that_has_not_ended_counts_too() {
    for (stretch, words) in [(HOUR, "endless is stuck"), (ms(1), "may miss")] {
        let mut sim = simulation(1);
        let dag = sim.dag("endless").period(ms(100)).cost(SHORT);
        dag.spawn_periodic(move |_| work(HOUR).checkpoint_every(stretch)).unwrap();
        sim.run_for(ms(3000));
        let said = analyze(&sim, IDEAL)[0].to_string();
        assert!(said.contains(words), "{said}");
    }
    let mut sim = simulation(1);
    sim.dag("hung").period(ms(10)).cost(SHORT).spawn_periodic(|_| hold(())).unwrap();
    sim.run_for(ms(200));
    assert!(analyze(&sim, IDEAL)[0].to_string().contains("hung has awaited"));
}

#[test]
fn a_stage_that_has_never_had_input_has_not_been_measured() {
    let mut sim = simulation(1);
    let mut dag = sim.dag("dag").period(ms(20));
    let nothing = dag.try_source("skips", async |_| Err::<(), _>(redag::Skip.into()));
    dag.stage("unseen", &nothing, async |_| work(ms(100)).await);
    let dag = dag.spawn().unwrap();
    sim.run_for(ms(100));
    assert!(
        analyze(&sim, IDEAL.measured(1.2))[0]
            .to_string()
            .contains("the cost of dag/unseen is not known")
    );
    assert_eq!(dag.stats().stages[1].most_awaits, 0);
}
