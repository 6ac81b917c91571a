//! A clock that jumps back silences no DAG.

use redag::Job;
use redag_loom_tests::*;

/// ros_comm#1083
#[test]
fn a_jump_back_that_races_a_job_is_shown_once_and_delays_no_release() {
    Model::workers(1).check(|rig| {
        let (sender, mut jobs) = rig.keep_last(2);
        let dag = rig.dag("replayed").period(ms(10)).offset(ms(10)).backlog(2);
        let report = async |sender: &mut redag::sync::KeepLastSender<_>, job: Job| {
            sender.push((job.index(), job.follows_clock_jump())).unwrap();
        };
        rig.prepare(|| dag.spawn_periodic_with(sender, report).unwrap());
        [100, 110, 0, 10].into_iter().for_each(|reading| rig.clock.set(ms(reading)));
        let seen = [(); 2].map(|()| jobs.blocking_recv().unwrap());
        assert!(matches!(seen, [(0, true), (1, false)] | [(0, false), (1, true)]), "{seen:?}");
    });
}
