//! Several jobs of one DAG in flight.

use crate::rig::*;
use proptest::prelude::*;
use redag::sim::{Simulation, work};
use redag::{DagHandle, Port, Skip, ThisJob};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

/// Three stages of 8 ms every 10 ms.
fn chain(sim: &Simulation, jobs: usize) -> DagHandle {
    let mut dag = sim.dag("chain").period(ms(10)).deadline(ms(30)).max_in_flight(jobs);
    let first = dag.source("first", async |_| work(ms(8)).await);
    let second = dag.stage("second", &first, async |_| work(ms(8)).await);
    dag.stage("third", &second, async |_| work(ms(8)).await);
    dag.spawn().unwrap()
}

#[test]
fn a_pipeline_longer_than_its_period_keeps_its_rate() {
    let counts = [1, 3].map(|jobs| {
        let mut sim = simulation(3);
        let dag = chain(&sim, jobs);
        sim.run_for(ms(1005));
        let stats = balanced(&dag);
        (stats.completed, stats.skipped, stats.in_flight, stats.response.unwrap().max)
    });
    assert_eq!(counts, [(41, 58, 2, ms(32)), (99, 0, 2, ms(24))]);
}

#[test]
fn a_stop_finishes_every_job_in_flight_and_an_abort_counts_each() {
    for (end, expected) in [(DagHandle::stop as fn(&_), (3, 0)), (DagHandle::abort, (0, 3))] {
        let mut sim = simulation(3);
        let dag = chain(&sim, 3);
        sim.run_for(ms(21));
        end(&dag);
        sim.block_on(dag.join()).unwrap();
        let stats = balanced(&dag);
        assert_eq!((stats.completed, stats.cancelled), expected);
    }
}

#[test]
fn a_permit_goes_to_the_oldest_job() {
    let (mut sim, log) = (simulation(2), Log::default());
    let mut dag = sim.dag("capped").period(ms(1)).max_in_flight(2).max_active(1);
    let step = |name: &'static str| {
        let log = log.clone();
        async move |(_, job): (_, redag::Job)| {
            log.push(format!("{name}{}", job.index()));
            work(ms(2)).await;
        }
    };
    let first = dag.source_with("a", (), async |(), _| work(ms(2)).await);
    let second = dag.stage("b", (&first, ThisJob), step("b"));
    dag.stage("c", (&second, ThisJob), step("c"));
    dag.spawn().unwrap();
    sim.run_for(ms(11));
    assert_eq!(log.take(), ["b0", "c0", "b2", "c2"]);
}

#[derive(Default)]
struct Gauge {
    now: AtomicUsize,
    most: AtomicUsize,
}

struct Leave(Arc<Gauge>);

impl Drop for Leave {
    fn drop(&mut self) {
        self.0.now.fetch_sub(1, SeqCst);
    }
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn every_stage_sees_its_jobs_in_order_with_their_own_values(
        stages in prop::collection::vec((any::<u8>(), 1..900_u64, 0..6_u64), 1..8),
        (workers, jobs, cap, backlog) in (1..5_usize, 1..5_usize, 1..5_usize, 1..4_usize),
        cancels in any::<bool>(),
    ) {
        let mut sim = simulation(workers);
        let dag = sim.dag("random").period(us(500)).deadline(ms(2)).max_active(cap);
        let dag = dag.max_in_flight(jobs).backlog(backlog);
        let mut dag = if cancels { dag.cancel_at_deadline() } else { dag };
        let (mut ports, active) = (Vec::<Port<u64>>::new(), Arc::<Gauge>::default());
        for (place, (edges, cost, skips)) in stages.into_iter().enumerate() {
            let inputs = ports.iter().enumerate().filter(|(from, _)| edges >> from & 1 == 1);
            let inputs = (Vec::from_iter(inputs.map(|(_, port)| port.optional())), ThisJob);
            let active = active.clone();
            let port = dag.try_stage_with(&place.to_string(), None, inputs, async move |last, (values, job)| {
                active.most.fetch_max(active.now.fetch_add(1, SeqCst) + 1, SeqCst);
                let _leave = Leave(active.clone());
                assert!(last.replace(job.index()) < Some(job.index()));
                assert!(values.iter().flatten().all(|value| **value == job.index()));
                work(us(cost * (1 + job.index() % 3))).checkpoint_every(us(100)).await;
                if job.index() % 7 == skips { Err(Skip.into()) } else { Ok(job.index()) }
            });
            ports.push(Port::clone(&port));
        }
        let dag = dag.spawn().unwrap();
        for _ in 0..40 {
            sim.run_for(us(730));
            prop_assert!(balanced(&dag).in_flight as usize <= jobs + backlog);
        }
        dag.stop();
        sim.block_on(dag.join()).unwrap();
        let stats = balanced(&dag);
        prop_assert!(stats.last_failure.is_none(), "{stats:?}");
        prop_assert!(stats.in_flight == 0 && (cancels || stats.completed > 1), "{stats:?}");
        prop_assert!(active.most.load(SeqCst) <= cap);
    }
}
