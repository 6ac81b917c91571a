//! Some worker is always up in time for the next deadline.

use redag::time::sleep_until;
use redag_loom_tests::*;

/// tokio#6683
#[test]
fn an_earlier_timer_added_while_a_worker_goes_to_sleep_is_not_missed() {
    for workers in [1, 2] {
        Model::workers(workers).check(|rig| {
            let (start, ran) = (rig.clock.now(), Gate::default());
            let opened = ran.clone();
            let dag = rig.prepare(|| {
                let dag = rig.dag("soon").period(ms(1)).offset(ms(1));
                let dag = dag.spawn_periodic(move |_| opened.opener()).unwrap();
                dag.pause();
                dag
            });
            rig.spawn(sleep_until(start + ms(3_600_000)));
            // This sets the timer from outside, with no task to wake a worker by the way.
            dag.resume();
            rig.clock.advance(ms(1));
            ran.wait();
        });
    }
}

#[test]
fn a_timer_set_by_a_task_that_keeps_its_worker_is_watched_by_the_other() {
    Model::workers(2).check(|rig| {
        let (fired, deadline) = (Gate::default(), rig.clock.now() + ms(1));
        let task = rig.spawn(async move {
            let waker = fired.waker();
            let mut nap = std::pin::pin!(sleep_until(deadline));
            if nap.as_mut().poll(&mut std::task::Context::from_waker(&waker)).is_pending() {
                fired.wait();
            }
        });
        rig.clock.advance(ms(1));
        rig.block_on(task).unwrap();
    });
}

#[test]
fn a_worker_that_leaves_to_run_a_job_leaves_the_next_deadline_watched() {
    // At one level the two timers have one watcher between them, and at two levels one each.
    for second_priority in [rate(10), rate(20)] {
        Model::workers(2).check(move |rig| {
            let (gate, done) = (Gate::default(), Gate::default());
            let (opened, finished) = (gate.clone(), done.clone());
            let mut first = rig.dag("first").period(ms(10)).offset(ms(1));
            first.source("blocks", async move |_| {
                opened.wait();
                finished.open();
            });
            let mut second =
                rig.dag("second").period(ms(10)).offset(ms(2)).priority(second_priority);
            second.source("opens", async move |_| gate.open());
            rig.prepare(|| rig.spawn_together([first, second]).unwrap());
            rig.clock.advance(ms(1));
            rig.clock.advance(ms(1));
            done.wait();
        });
    }
}

/// rclcpp#3240
#[test]
fn a_wake_that_coincides_with_a_timeout_is_served() {
    Model::workers(1).check(|rig| {
        let (signal, deadline) = (Signal::default(), rig.clock.now() + ms(1));
        let tasks = rig.prepare(|| [rig.spawn(sleep_until(deadline)), rig.spawn(signal.given())]);
        let clock = rig.clock.clone();
        let time_passes = rig.thread(move |_| clock.advance(ms(1)));
        signal.give();
        tasks.into_iter().for_each(|task| rig.block_on(task).unwrap());
        time_passes.join().unwrap();
    });
}

#[test]
fn work_made_due_by_the_clock_goes_before_a_lower_task_spawned_afterwards() {
    Model::workers(1).check(|rig| {
        let nap = sleep_until(rig.clock.now() + ms(1));
        let due = rig.prepare(|| rig.spawn_with_priority(rate(1), nap));
        // Sends the worker to a pick, which the next two lines race with.
        rig.spawn(async {});
        rig.clock.advance(ms(1));
        let lower = rig.spawn(async move { due.is_finished() });
        assert!(rig.block_on(lower).unwrap(), "the lower task ran first");
    });
}
