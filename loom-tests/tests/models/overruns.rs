//! A job that is to be cancelled at its deadline ends there, and is counted as what it was.

use redag::DagBuilder;
use redag_loom_tests::*;

/// Its first job is released at 10 ms, and due at 15 ms.
fn punctual(rig: &Rig) -> DagBuilder {
    rig.dag("punctual").period(ms(10)).offset(ms(10)).deadline(ms(5)).cancel_at_deadline()
}

#[test]
fn a_deadline_that_races_the_start_of_a_stage_still_cancels_it() {
    Model::workers(1).check(|rig| {
        let (mut dag, (alive, mut life)) = (punctual(rig), rig.keep_last::<()>(1));
        dag.source_with("stuck", Some(alive), async |alive, _| {
            let _until_cancelled = alive.take();
            std::future::pending::<()>().await;
        });
        rig.prepare(|| dag.spawn().unwrap());
        rig.clock.advance(ms(10));
        rig.clock.advance(ms(5));
        assert_eq!(life.blocking_recv(), None);
    });
}

#[test]
fn a_job_that_races_its_deadline_is_completed_only_if_its_last_stage_ran() {
    Model::workers(1).check(|rig| {
        let (mut dag, (signal, log)) = (punctual(rig), <(Signal, Log)>::default());
        let (awaited, logged) = (signal.clone(), log.clone());
        let first = dag.source("first", async move |_| awaited.given().await);
        dag.stage("last", &first, async move |_| logged.push("last"));
        let dag = rig.prepare(|| dag.spawn().unwrap());
        rig.prepare(|| rig.clock.advance(ms(10)));
        signal.give();
        rig.clock.advance(ms(6));
        dag.stop();
        rig.block_on(dag.join()).unwrap();
        let (stats, ran) = (rig.unexplored(|| balanced(&dag)), log.count("last") as u64);
        assert_eq!((stats.completed, stats.cancelled), (ran, 1 - ran));
        assert!(stats.missed >= stats.cancelled);
    });
}
