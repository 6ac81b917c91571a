//! A blocking call is made or dropped, and its handle says which.

use redag_loom_tests::*;

/// Logs its call, and then its drop.
fn logged_call(log: &Log) -> impl FnOnce() + use<> {
    let (log, tracker) = (log.clone(), log.on_drop("dropped"));
    move || {
        log.push("called");
        drop(tracker);
    }
}

#[test]
fn a_call_that_races_the_pools_thread_going_idle_is_made() {
    Model::workers(1).preemptions(2).check(|rig| {
        let calls = [1, 2].map(|value| rig.spawn_blocking(move || value));
        assert_eq!(calls.map(|call| rig.block_on(call).unwrap()), [1, 2]);
    });
}

#[test]
fn a_call_that_races_its_abort_returns_or_is_cancelled() {
    Model::workers(1).check(|rig| {
        let log = Log::default();
        let call = rig.spawn_blocking(logged_call(&log));
        call.abort();
        match rig.block_on(call) {
            Ok(()) => assert_eq!(log.events(), ["called", "dropped"]),
            Err(error) => assert!(error.is_cancelled()),
        }
    });
}

#[test]
fn a_call_that_races_shutdown_is_over_when_both_have_returned() {
    Model::workers(1).preemptions(2).check(|rig| {
        let log = Log::default();
        let body = logged_call(&log);
        let (call, at_return) = rig.drop_runtime_during(&log, |handle| handle.spawn_blocking(body));
        match log.events()[..] {
            ["called", "dropped"] => assert_eq!(at_return, log.events()),
            ["dropped"] => assert!(rig.block_on(call).unwrap_err().is_cancelled()),
            ref events => panic!("the call was left behind: {events:?}"),
        }
    });
}
