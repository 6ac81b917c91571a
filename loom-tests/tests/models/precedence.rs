//! A join fires exactly once a job, after all its inputs, and sees their writes.

use loom::sync::atomic::{AtomicU64, Ordering::Relaxed};
use redag::ThisJob;
use redag_loom_tests::*;
use std::sync::Arc;

#[test]
fn a_join_fires_once_a_job_after_both_inputs_and_sees_their_writes() {
    Model::workers(2).preemptions(2).check(|rig| {
        let (log, done) = (Log::default(), [Gate::default(), Gate::default()]);
        // Relaxed, so only the runtime's own ordering makes the writes visible.
        let written = Arc::new([AtomicU64::new(9), AtomicU64::new(9)]);
        let mut dag = rig.dag("join").period(ms(10)).offset(ms(10));
        let [left, right] = [("left", 0), ("right", 1)].map(|(name, side)| {
            let written = written.clone();
            dag.source(name, async move |job| {
                written[side].store(job.index(), Relaxed);
                job.index()
            })
        });
        let (fired, finished) = (log.clone(), done.clone());
        dag.stage("join", (&left, &right, ThisJob), async move |(left, right, job)| {
            let seen = [*left, *right, written[0].load(Relaxed), written[1].load(Relaxed)];
            assert_eq!(seen, [job.index(); 4]);
            fired.push("fired");
            finished[job.index() as usize].open();
        });
        let dag = rig.prepare(|| dag.spawn().unwrap());
        for job in &done {
            rig.clock.advance(ms(10));
            job.wait();
        }
        rig.unexplored(|| {
            dag.stop();
            rig.block_on(dag.join()).unwrap();
            assert_eq!((log.count("fired"), dag.stats().completed), (2, 2));
        });
    });
}
