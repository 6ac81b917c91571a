//! The mutex with a priority ceiling.

use crate::bad_input::assert_says;
use crate::rig::*;
use redag::sim::work;
use redag::sync::{LockError, Mutex};
use redag::time::sleep;
use redag::{Preemption, Runtime};
use std::sync::Arc;

/// Low locks at 0 for 4 ms, medium computes from 1 for 50, and high locks at 2 for 1. Low then
/// computes for 20 more, without awaiting where a mode allows that.
#[test]
fn high_waits_for_lows_section_and_not_for_medium() {
    for mode in [Preemption::AwaitPoints, Preemption::Nice, Preemption::Realtime(42..=49)] {
        let stretch = if mode == Preemption::AwaitPoints { ms(1) } else { HOUR };
        let compute = move |millis| work(ms(millis)).checkpoint_every(stretch);
        let mut sim = Runtime::builder().preemption(mode).simulate().unwrap();
        let (low, start) = (Arc::new(Mutex::new(rate(1), ())), sim.now());
        let high = low.clone();
        let ends = [
            sim.spawn_with_priority(rate(100), async move {
                low.lock(async |()| compute(4).await).await.unwrap();
                compute(20).await;
                since(start)
            }),
            sim.spawn_with_priority(rate(10), async move {
                sleep(ms(1)).await;
                compute(50).await;
                since(start)
            }),
            sim.spawn_with_priority(rate(1), async move {
                sleep(ms(2)).await;
                high.lock(async |()| compute(1).await).await.unwrap();
                since(start)
            }),
        ];
        // With one lane, low gives way at its first checkpoint after the section.
        let expected = if stretch == HOUR { [75, 55, 5] } else { [75, 56, 6] };
        assert_eq!(ends.map(|end| sim.block_on(end).unwrap()), expected);
    }
}

/// The same on real threads and one CPU. Medium spins until high is done, so an inversion would
/// last until it gives up.
#[cfg(target_os = "linux")]
#[test]
fn there_is_no_inversion_in_any_mode() {
    use crate::lanes::{first_cpu, lane_of, modes, one_worker, os_priority};
    use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
    use std::time::Instant;

    let _turn = first_cpu();
    for mode in modes() {
        let rig = one_worker(mode.clone());
        let _levels = [1, 10, 100].map(|period| rig.spawn_with_priority(rate(period), hold(())));
        let (mutex, log) = (Arc::new(Mutex::new(rate(1), ())), rig.log.clone());
        let low = rig.spawn_with_priority(rate(100), async move {
            let (done, wanted) = (Arc::new(AtomicBool::new(false)), mutex.clone());
            let (seen, high_log, medium_log) = (done.clone(), log.clone(), log.clone());
            let section = mutex.lock(async |()| {
                let medium = redag::spawn_with_priority(rate(10), async move {
                    let start = Instant::now();
                    while !seen.load(SeqCst) && start.elapsed() < ms(5000) {
                        redag::checkpoint().await;
                    }
                    medium_log.push("medium");
                });
                redag::spawn_with_priority(rate(1), async move {
                    wanted.lock(async |()| high_log.push("high")).await.unwrap();
                    done.store(true, SeqCst);
                });
                for _ in 0..10 {
                    redag::yield_now().await;
                }
                log.push("low");
                (os_priority(), medium)
            });
            let (inside, medium) = section.await.unwrap();
            let after = os_priority();
            medium.await.unwrap();
            (inside, after)
        });
        let lanes = rig.block_on(low).unwrap();
        assert_eq!(rig.log.take(), ["low", "high", "medium"], "{mode:?}");
        assert_eq!(lanes, (lane_of(&rig, rate(1)), lane_of(&rig, rate(100))), "{mode:?}");
    }
}

#[test]
fn waiters_are_served_highest_first_and_one_that_is_cancelled_is_passed_over() {
    let mut sim = simulation(2);
    let mutex = Arc::new(Mutex::new(rate(1), Vec::new()));
    let waiters = [("holder", 50), ("slow", 100), ("a", 10), ("gone", 1), ("fast", 2), ("b", 10)];
    let tasks = waiters.map(|(name, period)| {
        let mutex = mutex.clone();
        let task = sim.spawn_with_priority(rate(period), async move {
            let section = async |order: &mut Vec<_>| {
                order.push(name);
                sleep(ms(10)).await;
            };
            mutex.lock(section).await
        });
        sim.run_for(ms(1));
        task
    });
    tasks[3].abort();
    sim.run_for(ms(100));
    assert_eq!(Arc::into_inner(mutex).unwrap().into_inner(), ["holder", "fast", "a", "b", "slow"]);
}

#[test]
fn only_work_above_the_ceilings_that_are_held_gets_in() {
    let (mut sim, log) = (simulation(1), Log::default());
    let (outer, inner, task) = (Mutex::new(rate(20), ()), Mutex::new(rate(10), ()), log.clone());
    sim.spawn_with_priority(rate(100), async move {
        let nested = async |(): &mut ()| {
            let section = async |(): &mut ()| {
                for period in [5, 15, 50] {
                    redag::spawn_with_priority(rate(period), task.entry(period));
                }
                redag::spawn(task.entry("child"));
                redag::checkpoint().await;
                task.push("inner");
            };
            inner.lock(section).await.unwrap();
            redag::checkpoint().await;
            task.push("outer");
        };
        outer.lock(nested).await.unwrap();
        redag::checkpoint().await;
        task.push("own");
    });
    sim.run_for(ms(1));
    assert_eq!(log.take(), ["5", "inner", "15", "outer", "50", "child", "own"]);
}

#[test]
fn a_holder_that_panics_or_is_cancelled_unlocks_and_falls_back() {
    let (mut sim, log) = (simulation(1), Log::default());
    let mutex = Arc::new(Mutex::new(rate(1), 0));
    let dag = sim.dag("holder").period(ms(10)).deadline(ms(5)).cancel_at_deadline();
    let body = async move |log: &mut Log, job: redag::Job| {
        redag::spawn_with_priority(rate(5), log.entry("medium"));
        redag::checkpoint().await;
        let section = async |count: &mut u8| {
            *count += 1;
            log.push(count);
            assert_ne!(job.index(), 0, "planned");
            sleep(HOUR).await;
        };
        mutex.lock(section).await.unwrap();
    };
    dag.spawn_periodic_with(log.clone(), body).unwrap();
    sim.run_for(ms(21));
    assert_eq!(log.take(), ["medium", "1", "medium", "2", "medium", "3"]);
}

#[test]
fn a_new_period_during_a_section_holds_after_it() {
    let (mut sim, log) = (simulation(1), Log::default());
    let (mutex, stage) = (Mutex::new(rate(1), ()), log.clone());
    let dag = sim.spawn_periodic_with(ms(100), mutex, async move |mutex, _| {
        mutex.lock(async |()| work(ms(4)).checkpoint_every(ms(1)).await).await.unwrap();
        redag::checkpoint().await;
        stage.push("holder");
    });
    sim.run_for(ms(1));
    dag.set_period(ms(20));
    for period in [10, 50] {
        sim.spawn_with_priority(rate(period), log.entry(period));
    }
    sim.run_for(ms(2));
    assert!(log.take().is_empty());
    sim.run_for(ms(2));
    assert_eq!(log.take(), ["10", "holder", "50"]);
}

#[test]
fn locking_from_above_the_ceiling_or_outside_a_task_is_an_error() {
    let mut sim = simulation(1);
    let mutex = Mutex::new(rate(10), ());
    assert_eq!(sim.block_on(mutex.lock(async |()| ())), Err(LockError::OutsideTask));
    let above = sim.spawn_with_priority(rate(9), async move { mutex.lock(async |()| ()).await });
    let error = sim.block_on(above).unwrap().unwrap_err();
    assert_says(
        error,
        "(9ms) cannot lock a mutex whose ceiling is",
        "highest priority of the tasks",
    );
}

#[test]
fn a_lower_ceiling_cannot_be_locked_inside_a_higher_one() {
    let mut sim = simulation(1);
    let (outer, inner) = (Mutex::new(rate(1), ()), Mutex::new(rate(100), ()));
    let nested =
        sim.spawn(async move { outer.lock(async |()| inner.lock(async |()| ()).await).await });
    let refused = LockError::AboveCeiling { priority: rate(1), ceiling: rate(100) };
    assert_eq!(sim.block_on(nested).unwrap(), Ok(Err(refused)));
}

#[test]
fn with_one_lane_a_section_that_has_run_always_gives_its_output() {
    let mut sim = simulation(1);
    let mutex = Mutex::new(rate(100), 7);
    let section = async |value: &mut u8| {
        redag::spawn_with_priority(rate(1), async {});
        std::mem::take(value)
    };
    let first_poll =
        sim.spawn(async move { futures::FutureExt::now_or_never(mutex.lock(section)) });
    assert_eq!(sim.block_on(first_poll).unwrap(), Some(Ok(7)));
}

#[test]
fn a_stop_hook_that_shutdown_hurries_can_still_lock() {
    let (sim, log) = (simulation(1), Log::default());
    let mut dag = sim.dag("drive").period(ms(2));
    let motor = dag.source_with("motor", Mutex::new(rate(2), log.clone()), async |_, _| ());
    dag.on_stop(&motor, async |motor| {
        sleep(ms(80)).await;
        motor.lock(async |log| log.push("zero")).await.unwrap();
    });
    dag.spawn().unwrap();
    drop(sim);
    assert_eq!(log.take(), ["zero"]);
}
