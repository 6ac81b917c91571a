//! A checkpoint sees the higher-priority work that became ready or due before it.

use loom::sync::atomic::{AtomicBool, Ordering};
use redag_loom_tests::*;
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Waker};

#[test]
fn a_checkpoint_sees_a_push_that_happened_before_it() {
    Model::workers(1).check(|rig| {
        let (log, pushed) = (Log::default(), Arc::new(AtomicBool::new(false)));
        let (high, was_pushed) = (log.entry("high"), pushed.clone());
        let low = rig.spawn(async move {
            let must_see_it = was_pushed.load(Ordering::Acquire);
            redag::checkpoint().await;
            assert!(!must_see_it || log.count("high") == 1, "the checkpoint missed the push");
        });
        rig.spawn_with_priority(rate(1), high);
        pushed.store(true, Ordering::Release);
        rig.block_on(low).unwrap();
    });
}

/// Two workers run low tasks. Whichever sees the time first moves the timer from "next deadline"
/// to "due", and the other must not fall between the two.
#[test]
fn a_checkpoint_sees_a_due_timer_while_another_worker_is_noting_it() {
    Model::workers(2).check(|rig| {
        rig.prepare(|| rig.spawn_with_priority(rate(1), redag::time::sleep(ms(1))));
        let (due, looked) = (Gate::default(), [Gate::default(), Gate::default()]);
        let lows = rig.unexplored(|| {
            [0, 1].map(|me| {
                let (running, due, looked) = (Gate::default(), due.clone(), looked.clone());
                let is_running = running.opener();
                let task = rig.spawn(async move {
                    is_running.await;
                    due.wait();
                    let look =
                        pin!(redag::checkpoint()).poll(&mut Context::from_waker(Waker::noop()));
                    assert!(look.is_pending(), "the checkpoint missed the timer");
                    // Neither worker is given up until both have looked, so the timer stays due.
                    looked[me].open();
                    looked[1 - me].wait();
                });
                running.wait();
                task
            })
        });
        rig.clock.advance(ms(1));
        due.open();
        lows.into_iter().for_each(|task| rig.block_on(task).unwrap());
    });
}
