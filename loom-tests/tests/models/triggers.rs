//! Each event runs a job on its own value, or is counted.

use futures::Stream;
use redag::{DagHandle, ThisJob};
use redag_loom_tests::*;

const LAST: u64 = 2;

/// Takes events that count from 0. Logs each job, and opens `reached` in the last.
fn triggered(
    rig: &Rig,
    events: impl Stream<Item = u64> + Send + 'static,
    log: &Log,
    reached: &Gate,
) -> DagHandle {
    let (log, reached) = (log.clone(), reached.clone());
    let mut dag = rig.dag("triggered").period(ms(10));
    let event = dag.trigger("event", events);
    dag.stage("use", (&event, ThisJob), async move |(event, job)| {
        assert_eq!(*event, job.index());
        log.push("job");
        if *event == LAST {
            reached.open();
        }
    });
    rig.prepare(|| dag.spawn().unwrap())
}

#[test]
fn events_that_race_the_end_of_a_job_run_or_are_skipped() {
    for (workers, preemptions) in [(1, 3), (2, 2)] {
        Model::workers(workers).preemptions(preemptions).check(|rig| {
            let ((log, reached), (sender, events)) = (Default::default(), rig.keep_last(1));
            let dag = triggered(rig, events, &log, &reached);
            (0..=LAST).for_each(|event| sender.push(event).unwrap());
            reached.wait();
            rig.unexplored(|| {
                drop(sender);
                rig.block_on(dag.join()).unwrap();
                let (stats, jobs) = (balanced(&dag), log.count("job") as u64);
                assert_eq!((stats.released, stats.completed), (3, jobs));
                assert_eq!((stats.skipped, stats.dropped), (3 - jobs, 3 - jobs));
            });
        });
    }
}

#[test]
fn a_stream_that_ends_during_a_job_ends_the_dag_after_its_backlog() {
    Model::workers(1).check(|rig| {
        let ((log, reached), (sender, events)) = (Default::default(), rig.keep_last(2));
        let dag = triggered(rig, events, &log, &reached);
        (0..2).for_each(|event| sender.push(event).unwrap());
        drop(sender);
        rig.block_on(dag.join()).unwrap();
        let stats = rig.unexplored(|| balanced(&dag));
        assert_eq!((stats.released, stats.completed, log.count("job")), (2, 2, 2));
    });
}

#[test]
fn a_lossless_trigger_holds_its_sender_back_and_skips_nothing() {
    Model::workers(1).check(|rig| {
        let ((log, reached), (sender, events)) = (Default::default(), rig.lossless(1));
        triggered(rig, events, &log, &reached);
        (0..=LAST).for_each(|event| sender.blocking_send(event).unwrap());
        reached.wait();
        assert_eq!(log.count("job"), 3);
    });
}

#[test]
fn an_event_that_races_a_stop_runs_or_is_counted_as_dropped() {
    Model::workers(1).check(|rig| {
        let ((log, reached), (sender, events)) = (Default::default(), rig.lossless(1));
        let dag = triggered(rig, events, &log, &reached);
        sender.try_send(0).unwrap();
        dag.stop();
        rig.block_on(dag.join()).unwrap();
        rig.unexplored(|| {
            let (stats, jobs) = (balanced(&dag), log.count("job") as u64);
            assert_eq!((stats.completed, stats.in_flight), (jobs, 0));
            assert_eq!(jobs + stats.dropped + sender.dropped(), 1);
        });
    });
}
