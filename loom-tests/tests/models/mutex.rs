//! One holder at a time, at the ceiling, and no waiter stranded.

use redag::sync::Mutex;
use redag::{JoinHandle, Priority};
use redag_loom_tests::*;
use std::sync::Arc;

const CEILING: Priority = rate(1);

/// A task that adds one, and awaits `pause` between its read and its write.
fn add_one(
    rig: &Rig,
    mutex: &Arc<Mutex<u32>>,
    pause: impl Future<Output = ()> + Send + 'static,
) -> JoinHandle<u32> {
    let mutex = mutex.clone();
    rig.spawn(async move {
        let section = async |count: &mut u32| {
            let read = *count;
            pause.await;
            *count = read + 1;
            *count
        };
        mutex.lock(section).await.unwrap()
    })
}

#[test]
fn a_lock_that_races_an_unlock_gets_its_turn_and_sees_the_write() {
    Model::workers(2).preemptions(2).check(|rig| {
        let mutex = Arc::new(Mutex::new(CEILING, 0));
        let tasks = [(); 2].map(|()| add_one(rig, &mutex, redag::yield_now()));
        let counts = tasks.map(|task| rig.block_on(task).unwrap());
        assert!(matches!(counts, [1, 2] | [2, 1]), "{counts:?}");
    });
}

#[test]
fn a_waiter_that_is_cancelled_as_its_turn_comes_passes_it_on() {
    Model::workers(1).check(|rig| {
        let (mutex, unlock) = (Arc::new(Mutex::new(CEILING, 0)), Signal::default());
        rig.prepare(|| add_one(rig, &mutex, unlock.given()));
        let [first, second] = rig.prepare(|| [(); 2].map(|()| add_one(rig, &mutex, async {})));
        unlock.give();
        first.abort();
        let count = rig.block_on(second).unwrap();
        assert!(matches!((rig.block_on(first), count), (Ok(2) | Err(_), 3) | (Err(_), 2)));
    });
}

#[test]
fn a_task_below_the_ceiling_never_overtakes_the_holder() {
    Model::workers(1).check(|rig| {
        let (mutex, (held, log)) = (Arc::new(Mutex::new(CEILING, 0)), <(Gate, Log)>::default());
        let (opener, entry) = (held.opener(), log.entry("holder"));
        add_one(rig, &mutex, async move {
            opener.await;
            redag::checkpoint().await;
            entry.await;
        });
        held.wait();
        rig.block_on(rig.spawn_with_priority(rate(2), log.entry("middle"))).unwrap();
        assert_eq!(log.events(), ["holder", "middle"]);
    });
}
