//! Work still finds a worker when a burst of wake-ups has kept one awake, and when a task ends.

use crate::rig::*;
use futures::FutureExt;
use redag::sync::Receiver;
use redag::{Handle, JoinHandle, Runtime};
use std::sync::mpsc;
use std::task::{Context, Waker};

/// Wakes an idle worker thousands of times, mostly for nothing.
async fn burst(runtime: &Handle) {
    for _ in 0..5000 {
        runtime.spawn(async {}).await.unwrap();
    }
}

#[test]
fn a_task_or_timer_does_not_wait_for_the_worker_that_made_it() {
    let (runtime, _watchdog) = (Runtime::builder().workers(2).build().unwrap(), Watchdog::start());
    let handle = runtime.handle().clone();
    let blocker = runtime.spawn(async move {
        for round in 0..20 {
            burst(&handle).await;
            let (done, is_done) = mpsc::channel();
            handle.spawn(async move {
                redag::time::sleep(us(round)).await;
                done.send(()).unwrap();
            });
            is_done.recv().unwrap();
        }
    });
    runtime.block_on(blocker).unwrap();
}

#[test]
fn an_endless_burst_does_not_starve_lower_work_while_a_worker_is_free() {
    let (runtime, _watchdog) = (Runtime::builder().workers(2).build().unwrap(), Watchdog::start());
    let (handle, (began, has_begun)) = (runtime.handle().clone(), mpsc::channel());
    let endless = runtime.spawn_with_priority(rate(1), async move {
        loop {
            burst(&handle).await;
            began.send(()).unwrap();
        }
    });
    for () in has_begun.iter().take(20) {
        runtime.block_on(runtime.spawn(async {})).unwrap();
    }
    assert!(!endless.is_finished());
    endless.abort();
    assert!(runtime.block_on(endless).unwrap_err().is_cancelled());
}

/// `end` spawns a task that ends on a message, and then calls the waker that it is given. That wakes
/// another task, and blocks until it has run.
fn wakes_at_the_end_of_a_task(
    end: impl FnOnce(&Rig, Waker, Receiver<()>) -> Option<JoinHandle<()>>,
) {
    let rig = Rig::new(2);
    let ((wake, mut woken), (go, gone)) = (rig.keep_last(1), rig.keep_last(1));
    let log = rig.log.clone();
    rig.spawn(async move {
        log.push("waiting");
        woken.recv().await;
        log.push("woken");
    });
    rig.log.wait_for("waiting");
    let log = rig.log.clone();
    let blocker = waker_calling(move || {
        wake.push(()).unwrap();
        log.wait_for("woken");
        log.push("returned");
    });
    let _task = end(&rig, blocker, gone);
    go.push(()).unwrap();
    rig.log.wait_for("returned");
    assert_eq!(rig.log.take(), ["waiting", "woken", "returned"]);
}

#[test]
fn a_wake_from_an_unclaimed_outputs_destructor_does_not_wait_for_it() {
    wakes_at_the_end_of_a_task(|rig, blocker, mut gone| {
        let mut task = rig.spawn(async move {
            gone.recv().await;
            on_drop(move || blocker.wake())
        });
        // A task that has polled the handle would be handed over to.
        rig.block_on(rig.spawn(async move { assert!(futures::poll!(&mut task).is_pending()) }))
            .unwrap();
        None
    });
}

#[test]
fn a_wake_from_a_joiners_foreign_waker_does_not_wait_for_it() {
    wakes_at_the_end_of_a_task(|rig, blocker, mut gone| {
        let mut task = rig.spawn(async move { gone.recv().await.unwrap() });
        assert!(task.poll_unpin(&mut Context::from_waker(&blocker)).is_pending());
        Some(task)
    });
}
