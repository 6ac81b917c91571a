//! Spawning, joining and aborting.

use crate::rig::*;
use redag::{Handle, Runtime};

#[test]
fn the_public_types_cross_threads() {
    fn shareable<T: Send + Sync + 'static>() {}
    shareable::<(Runtime, Handle, redag::JoinHandle<u8>, redag::JoinError, redag::DagHandle)>();
    shareable::<(redag::BuildError, redag::DagError, redag::Failure, redag::ShutdownError)>();

    let rig = Rig::new(2);
    let handle = rig.runtime.handle().clone();
    let elsewhere = std::thread::spawn(move || handle.block_on(handle.spawn(async { 1 })));
    assert_eq!(elsewhere.join().unwrap().unwrap(), 1);
}

#[test]
fn tasks_spawn_tasks() {
    let rig = Rig::new(2);
    let sum = rig.block_on(async {
        let tasks =
            (1..=1000).map(|n| redag::spawn(async move { redag::spawn(async move { n }).await }));
        futures::future::join_all(tasks).await.into_iter().flatten().flatten().sum::<u32>()
    });
    assert_eq!(sum, 500_500);
    assert!(Handle::try_current().is_none());
}

#[test]
fn dropping_a_handle_detaches_the_task() {
    let rig = Rig::new(1);
    let hold = rig.hold_worker();
    drop(rig.spawn(rig.log.entry("ran")));
    drop(hold);
    rig.settle();
    assert_eq!(rig.log.take(), ["ran"]);
}

#[test]
fn an_aborted_task_is_dropped_before_its_handle_resolves() {
    let rig = Rig::new(1);
    let idle = rig.spawn(hold(rig.log.on_drop("dropped")));
    let hold = rig.hold_worker();
    let queued = rig.spawn(rig.log.entry("ran"));
    idle.abort();
    queued.abort();
    assert!(!idle.is_finished());
    drop(hold);
    for task in [idle, queued] {
        let error = rig.block_on(task).unwrap_err();
        assert!(error.is_cancelled() && !error.is_panic());
        assert!(rig.log.has("dropped"));
    }
    assert_eq!(rig.log.take(), ["dropped"]);
}

#[test]
fn a_task_that_loops_on_checkpoints_can_be_aborted() {
    let rig = Rig::new(1);
    let log = rig.log.clone();
    let task = rig.spawn(async move {
        log.push("looping");
        loop {
            redag::checkpoint().await;
        }
    });
    rig.log.wait_for("looping");
    task.abort();
    assert!(rig.block_on(task).unwrap_err().is_cancelled());
}

#[test]
fn aborting_a_finished_task_keeps_its_output() {
    let rig = Rig::new(1);
    let task = rig.spawn(async { 5 });
    rig.settle();
    assert!(task.is_finished());
    task.abort();
    assert_eq!(rig.block_on(task).unwrap(), 5);
}

#[test]
fn a_task_can_await_one_of_another_runtime() {
    let (ours, theirs) = (Rig::new(1), Rig::new(1));
    let other = theirs.runtime.handle().clone();
    let task = ours.spawn(async move { other.spawn(async { 3 }).await.unwrap() });
    assert_eq!(ours.block_on(task).unwrap(), 3);
}
