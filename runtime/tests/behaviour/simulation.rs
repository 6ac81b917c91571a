//! Virtual time and virtual workers.

use crate::bad_input::assert_says;
use crate::rig::*;
use proptest::prelude::*;
use redag::sim::{Simulation, work};
use redag::time::{sleep, timeout};
use redag::{Preemption, Runtime};
use std::time::Duration;

fn preemptive(workers: usize) -> Simulation {
    Runtime::builder()
        .workers(workers)
        .preemption(Preemption::Realtime(42..=49))
        .simulate()
        .unwrap()
}

#[test]
fn immediate_preemption_gives_the_classical_worst_cases() {
    let mut sim = preemptive(1);
    let dags = [(10, 2), (20, 4), (50, 5), (100, 15), (200, 50)]
        .map(|(period, cost)| sim.spawn_periodic(ms(period), move |_| work(ms(cost))));
    sim.run_for(ms(2000));
    assert_eq!(dags.map(|dag| dag.stats().response.unwrap().max), [2, 6, 13, 36, 170].map(ms));
}

#[test]
fn only_as_many_workers_advance_as_there_are_cpus() {
    for (workers, expected) in [(1, [10, 20, 30]), (2, [10, 10, 20]), (64, [10, 10, 10])] {
        for mut sim in [simulation(workers), preemptive(workers)] {
            let dags =
                [100, 200, 300].map(|period| sim.spawn_periodic(ms(period), |_| work(ms(10))));
            sim.run_for(ms(99));
            assert_eq!(dags.map(|dag| dag.stats().response.unwrap().max), expected.map(ms));
        }
    }
}

#[test]
fn work_is_no_await_point() {
    let (mut sim, log) = (simulation(1), Log::default());
    let (start, task) = (sim.now(), log.clone());
    let computing = sim.spawn(async move {
        let both = async {
            work(ms(5)).await;
            futures::join!(work(ms(2)), work(ms(3)));
        };
        task.push(timeout(ms(1), both).await.is_ok());
        task.push(since(start));
        redag::checkpoint().await;
        task.push("went on");
    });
    sim.run_for(ms(2));
    sim.spawn_with_priority(rate(1), log.entry("urgent"));
    computing.abort();
    sim.run_for(ms(20));
    assert_eq!(log.take(), ["true", "10", "urgent"]);
}

#[test]
fn a_timeout_ends_work_at_a_checkpoint() {
    let mut sim = simulation(1);
    let limited = sim.spawn(async { timeout(ms(10), work(HOUR).checkpoint_every(ms(4))).await });
    assert!(sim.block_on(limited).unwrap().is_err());
    assert_eq!(sim.elapsed(), ms(12));
}

/// The ends of all jobs in 200 ms.
fn ends(mut sim: Simulation, dags: &[(u64, u64, u64)], passes_over: bool) -> Vec<String> {
    let (log, start) = (Log::default(), sim.now());
    for (name, &(period, cost, stretch)) in dags.iter().enumerate() {
        // No two things happen at one instant, where either order would be right.
        let (stretch, nanos) =
            (us(stretch) + Duration::from_nanos(1 << (2 * name)), 1 + name as u64);
        let dag = sim.dag("any").period(ms(period) + Duration::from_nanos(nanos * 100_003));
        let body = async move |log: &mut Log, _| {
            if passes_over {
                work(stretch * cost as u32).checkpoint_every(stretch).await;
            } else {
                for done in 1..=cost {
                    work(stretch).await;
                    if done < cost {
                        redag::checkpoint().await;
                    }
                }
            }
            log.push(format!("{name} {:?}", redag::time::now() - start));
        };
        dag.spawn_periodic_with(log.clone(), body).unwrap();
    }
    sim.run_for(ms(200));
    log.take()
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn passing_over_checkpoints_changes_nothing_and_runs_repeat_exactly(
        dags in prop::collection::vec((2..40_u64, 1..30_u64, 100..700_u64), 1..5),
        workers in 1..4_usize,
        is_preemptive in any::<bool>(),
    ) {
        let sim = || if is_preemptive { preemptive(workers) } else { simulation(workers) };
        let fast = ends(sim(), &dags, true);
        prop_assert!(!fast.is_empty());
        prop_assert_eq!(&fast, &ends(sim(), &dags, true));
        prop_assert_eq!(&fast, &ends(sim(), &dags, false));
    }
}

#[test]
fn its_drop_runs_the_stop_hooks_and_drops_every_task() {
    let (mut sim, log) = (simulation(1), Log::default());
    let mut dag = sim.dag("drive").period(ms(10));
    let motor = dag.source_with("motor", log.clone(), async |_, _| ());
    dag.on_stop(&motor, async |log| {
        sleep(ms(5)).await;
        log.push(redag::spawn_blocking(|| "zero").await.unwrap());
    });
    dag.spawn().unwrap();
    sim.spawn(hold(log.on_drop("task")));
    sim.spawn_with_priority(rate(1), work(Duration::MAX).checkpoint_every(ms(1)));
    sim.run_for(ms(1));
    drop(sim);
    assert_eq!(log.take(), ["zero", "task"]);
}

#[test]
fn what_would_hang_panics_with_the_reason() {
    let mut sim = simulation(1);
    let handle = sim.handle().clone();
    assert_says(panic_message(|| handle.block_on(async {})), "for ever", "`Simulation::block_on`");
    assert_says(panic_message(|| sim.block_on(hold(()))), "deadlocked", "no timer is set");
    assert_says(panic_message(|| sim.block_on(work(ms(1)))), "needs a worker", "in a task");
    sim.spawn(async {
        loop {
            redag::yield_now().await;
        }
    });
    assert_says(panic_message(|| sim.run_for(ms(1))), "without any virtual time", "`sim::work`");
}

#[test]
fn work_takes_no_time_in_a_real_runtime() {
    let rig = Rig::new(1);
    let after = rig.spawn(async {
        work(HOUR).await;
        redag::time::now()
    });
    assert_eq!(rig.block_on(after).unwrap(), rig.start);
}
