//! Jobs that overlap pass each stage in order, with their own values.

use redag::{DagBuilder, ThisJob};
use redag_loom_tests::*;

fn overlapping(rig: &Rig) -> DagBuilder {
    rig.dag("overlapping").period(ms(10)).offset(ms(10)).max_in_flight(2).backlog(2)
}

#[test]
fn a_stage_with_one_input_a_job_ahead_mixes_no_values() {
    Model::workers(2).preemptions(2).check(|rig| {
        let (mut dag, done) = (overlapping(rig), Gate::default());
        let early = dag.source("early", async |job| job.index());
        let late = dag.stage("late", &early, async |index| *index);
        let (inputs, opened) = ((&early, &late, ThisJob), done.clone());
        dag.stage_with("join", 0, inputs, async move |next, (early, late, job)| {
            assert_eq!([*early, *late, job.index()], [*next; 3]);
            *next += 1;
            if *next == 2 {
                opened.open();
            }
        });
        rig.prepare(|| dag.spawn().unwrap());
        rig.clock.advance(ms(20));
        done.wait();
    });
}

#[test]
fn a_release_that_races_the_first_stage_begins_before_the_last_job_ends() {
    Model::workers(1).check(|rig| {
        let (mut dag, (second_began, log, done)) =
            (overlapping(rig), <(Signal, Log, Gate)>::default());
        let (signal, logged, opened) = (second_began.clone(), log.clone(), done.clone());
        let first = dag.source("first", async move |job| {
            if job.index() == 1 {
                signal.give();
            }
            job.index()
        });
        dag.stage("last", &first, async move |index| {
            second_began.given().await;
            logged.push(["job 0", "job 1"][*index as usize]);
            if *index == 1 {
                opened.open();
            }
        });
        rig.prepare(|| dag.spawn().unwrap());
        (0..2).for_each(|_| rig.clock.advance(ms(10)));
        done.wait();
        assert_eq!(log.events(), ["job 0", "job 1"]);
    });
}
