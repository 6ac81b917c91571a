//! Large systems work in every mode, on the threads that `build` started.

use crate::lanes::{first_cpu, modes};
use crate::rig::*;
use crate::threads::threads_named;
use redag::{Preemption, Priority, Runtime};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

fn in_every_mode(name: &str, scenario: impl Fn(&Rig)) {
    for mode in modes() {
        let _turn = first_cpu();
        let lanes = match mode {
            Preemption::Realtime(_) => 9,
            Preemption::Nice => 5,
            _ => 1,
        };
        // With several lanes this leaves the other tests every CPU but one.
        let workers = if lanes == 1 { 2 } else { 1 };
        let started = Log::default();
        let log = started.clone();
        let rig = Rig::from(
            Runtime::builder()
                .on_thread_start(move || log.push("thread"))
                .workers(workers)
                .preemption(mode)
                .thread_name(name),
        );
        scenario(&rig);
        assert_eq!(started.take().len(), lanes * workers);
        let monitors = || threads_named(&format!("{name}-mon")).len();
        wait_until(|| threads_named(name).len() == lanes * workers + monitors());
    }
}

#[test]
fn a_thousand_dags_with_distinct_periods() {
    in_every_mode("many-dags", |rig| {
        let dags = Vec::from_iter((0..1000).map(|step| {
            let mut dag = rig.dag("one of many").period(us(1999 - step));
            let source = dag.source("source", async |job| job.index());
            dag.stage("sink", &source, async |_| ());
            dag.spawn().unwrap()
        }));
        for round in 1..=3 {
            dags.iter().for_each(|dag| wait_until(|| dag.stats().completed == round));
            rig.clock.advance(ms(2));
        }
        for (step, dag) in (0..).zip(&dags) {
            assert_eq!(rig.stop(dag).released, 1 + 6000 / (1999 - step));
        }
    });
}

#[test]
fn a_dag_of_a_thousand_stages_as_a_chain_and_as_a_fan() {
    in_every_mode("many-stages", |rig| {
        for is_chain in [true, false] {
            let mut dag = rig.dag("large").period(ms(10)).max_active(7);
            let mut ports = vec![dag.source("source", async |_| 0)];
            for stage in 1..999 {
                let input = &ports[if is_chain { stage - 1 } else { 0 }];
                ports.push(dag.stage(&stage.to_string(), input, async |depth| *depth + 1));
            }
            let log = rig.log.clone();
            dag.stage("sum", Vec::from_iter(&ports), async move |all| {
                log.push(all.iter().map(|depth| **depth).sum::<u32>());
            });
            let dag = dag.spawn().unwrap();
            wait_until(|| dag.stats().completed == 1);
            rig.clock.advance(ms(10));
            wait_until(|| dag.stats().completed == 2);
            rig.stop(&dag);
            assert_eq!(rig.log.take(), [if is_chain { "498501" } else { "998" }; 2]);
        }
    });
}

#[test]
fn a_million_tasks_at_once_of_which_many_have_a_priority_of_their_own() {
    in_every_mode("many-tasks", |rig| {
        let (sum, start) = (Arc::new(AtomicU64::new(0)), rig.start + ms(1));
        for task in 1..=1_000_000 {
            // Most are in the top lane, since other processes could starve a lower `Nice` one.
            let priority =
                if task % 50 == 0 { Priority::from_period(us(task)) } else { Priority::HIGHEST };
            let sum = sum.clone();
            rig.spawn_with_priority(priority, async move {
                redag::time::sleep_until(start).await;
                sum.fetch_add(task, Relaxed);
            });
        }
        assert_eq!(sum.load(Relaxed), 0);
        rig.clock.advance(ms(1));
        wait_until(|| sum.load(Relaxed) == 500_000_500_000);
    });
}
