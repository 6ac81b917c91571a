//! Every release is counted once, whatever it races with.

use redag::DagHandle;
use redag_loom_tests::*;

/// Logs each job, and opens `reached` in job `last`.
fn periodic(rig: &Rig, log: &Log, last: u64, reached: &Gate) -> DagHandle {
    let (log, reached) = (log.clone(), reached.clone());
    let dag = rig.dag("periodic").period(ms(10)).offset(ms(10));
    let body = async move |previous: &mut Option<u64>, job: redag::Job| {
        let expected = previous.replace(job.index()).map_or(0, |previous| previous + 1);
        assert_eq!(job.index(), expected + job.skipped());
        log.push("job");
        if job.index() == last {
            reached.open();
        }
    };
    rig.prepare(|| dag.spawn_periodic_with(None, body).unwrap())
}

#[test]
fn releases_that_race_the_end_of_a_job_run_or_are_skipped() {
    for (workers, preemptions) in [(1, 3), (2, 2)] {
        Model::workers(workers).preemptions(preemptions).check(|rig| {
            let (log, reached) = Default::default();
            let dag = periodic(rig, &log, 2, &reached);
            (0..3).for_each(|_| rig.clock.advance(ms(10)));
            assert_eq!(balanced(&dag).released, 3);
            reached.wait();
            rig.unexplored(|| {
                dag.stop();
                rig.block_on(dag.join()).unwrap();
                let (stats, jobs) = (balanced(&dag), log.count("job") as u64);
                assert_eq!((stats.released, stats.completed, stats.skipped), (3, jobs, 3 - jobs));
            });
        });
    }
}

#[test]
fn a_release_that_races_a_stop_completes_or_is_cancelled() {
    Model::workers(1).check(|rig| {
        let (log, reached) = Default::default();
        let dag = periodic(rig, &log, 0, &reached);
        rig.clock.advance(ms(10));
        dag.stop();
        rig.block_on(dag.join()).unwrap();
        let (stats, jobs) = (balanced(&dag), log.count("job") as u64);
        assert_eq!((stats.released, stats.completed, stats.cancelled), (1, jobs, 1 - jobs));
    });
}

#[test]
fn a_pause_and_a_new_period_that_race_a_job_lose_no_later_release() {
    Model::workers(1).check(|rig| {
        let dag = rig.dag("steered").period(ms(10)).offset(ms(10));
        let (log, reached) = <(Log, Gate)>::default();
        let (ran, opened) = (log.clone(), reached.clone());
        let dag = rig.prepare(|| {
            let body = async move |(): &mut (), job: redag::Job| match job.index() {
                0 => ran.push("first"),
                _ => opened.open(),
            };
            dag.spawn_periodic_with((), body).unwrap()
        });
        rig.clock.advance(ms(10));
        dag.pause();
        dag.set_period(ms(5));
        dag.resume();
        rig.clock.advance(ms(5));
        reached.wait();
        let stats = balanced(&dag);
        assert_eq!((stats.released, stats.cancelled), (2, 1 - log.count("first") as u64));
    });
}
