//! Blocking calls.

use crate::bad_input::assert_says;
use crate::lanes::{lane_of, modes, one_worker, os_priority};
use crate::rig::*;
use crate::threads::{allowed_cpus, this_thread, threads_named};
use redag::{Handle, JoinHandle, Runtime};
use std::sync::mpsc;

fn block_a_thread(runtime: &Handle) -> (mpsc::Sender<()>, JoinHandle<()>) {
    let ((hold, released), (holding, held)) = (mpsc::channel(), mpsc::channel());
    let call = runtime.spawn_blocking(move || {
        holding.send(()).unwrap();
        released.recv().unwrap_err();
    });
    held.recv().unwrap();
    (hold, call)
}

#[test]
fn the_pool_is_bounded_and_serves_the_highest_caller_first() {
    let rig = Rig::from(Runtime::builder().workers(1).blocking_threads(2).thread_name("two"));
    let (_held, (hold, _)) = (block_a_thread(&rig), block_a_thread(&rig));
    let calls = [100, 1, 10, 2].map(|period| {
        let log = rig.log.clone();
        let caller = async move { [redag::spawn_blocking(move || log.push(period))] };
        let [call] = rig.block_on(rig.spawn_with_priority(rate(period), caller)).unwrap();
        call
    });
    calls[3].abort();
    wait_until(|| threads_named("two-blocking").len() == 2);
    drop(hold);
    assert_eq!(calls.map(|call| rig.block_on(call).is_ok()), [true, true, true, false]);
    assert_eq!(rig.log.take(), ["1", "10", "100"]);
}

#[test]
fn its_threads_are_below_the_workers_and_not_confined_with_them() {
    for mode in modes() {
        let rig = one_worker(mode);
        let lowest = lane_of(&rig, redag::Priority::PLAIN).1;
        let call = || (this_thread().stat().unwrap().policy, os_priority().1, allowed_cpus());
        let caller = async move { redag::spawn_blocking(call).await.unwrap() };
        let seen = rig.block_on(rig.spawn_with_priority(rate(1), caller)).unwrap();
        assert_eq!(seen, (Some(libc::SCHED_BATCH as u32), (lowest + 10).min(19), allowed_cpus()));
    }
}

#[test]
fn a_call_sees_its_runtime_and_its_panic_is_its_own() {
    let rig = Rig::from(Runtime::builder().workers(1).blocking_threads(1));
    let error = rig.block_on(rig.spawn_blocking(|| panic!("planned"))).unwrap_err();
    assert_says(error, "blocking.rs", "panicked: planned");
    let inner = || Handle::current().block_on(redag::spawn(async { redag::time::now() }));
    assert_eq!(rig.block_on(rig.spawn_blocking(inner)).unwrap().unwrap(), rig.start);
}

#[test]
fn shutdown_names_a_call_that_is_stuck_and_still_makes_those_that_wait() {
    let runtime = Runtime::builder().workers(1).blocking_threads(1).build().unwrap();
    let (handle, log) = (runtime.handle().clone(), Log::default());
    let (hold, _) = block_a_thread(&runtime);
    let (guard, made) = (log.on_drop("dropped"), log.clone());
    let waiting = runtime.spawn_blocking(move || (made.push("made"), guard));
    let error = runtime.shutdown_timeout(ms(200)).unwrap_err();
    assert_says(error, "stuck without awaiting: blocking call spawned at", "blocking.rs");
    drop(hold);
    log.wait_for("dropped");
    assert!(log.has("made") && handle.block_on(waiting).is_err());
    assert!(handle.block_on(handle.spawn_blocking(|| ())).unwrap_err().is_cancelled());
}

#[test]
fn the_drop_joins_the_pool_even_from_one_of_its_calls() {
    let (log, _watchdog) = (Log::default(), Watchdog::start());
    let runtime = Runtime::builder().workers(1).build().unwrap();
    let (handle, guard, call) = (runtime.handle().clone(), log.on_drop("joined"), log.clone());
    let ((hold, released), (holding, held)) = (mpsc::channel::<()>(), mpsc::channel());
    handle.spawn_blocking(move || {
        AT_EXIT.set(Some(guard));
        holding.send(()).unwrap();
        released.recv()
    });
    held.recv().unwrap();
    handle.spawn_blocking(move || {
        drop((hold, runtime));
        call.push("shut down");
    });
    log.wait_for("shut down");
    assert_eq!(log.take(), ["joined", "shut down"]);
}

#[test]
fn a_pool_with_no_threads_is_refused() {
    let error = Runtime::builder().blocking_threads(0).build().unwrap_err();
    assert_says(error, "0 blocking threads", "pass 1 to 1024");
}
