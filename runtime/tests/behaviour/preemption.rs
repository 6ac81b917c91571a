//! Await points give way to higher priorities, and to nothing else.

use crate::rig::*;
use futures::future::{BoxFuture, FutureExt};
use redag::time::{sleep, sleep_until, timeout};
use redag::{checkpoint, spawn_with_priority, yield_now};
use std::time::Duration;

/// The order in which a task at 10 ms gets past `point`, and a rival that has just become ready.
fn order_at(rig: &Rig, rival_period: u64, point: BoxFuture<'static, ()>) -> Vec<String> {
    let log = rig.log.clone();
    rig.spawn_with_priority(rate(10), async move {
        spawn_with_priority(rate(rival_period), log.entry("rival"));
        point.await;
        log.push("past");
    });
    rig.settle();
    rig.log.take()
}

#[test]
fn every_primitive_that_is_ready_at_once_gives_way_to_higher_priorities_alone() {
    let rig = Rig::new(1);
    let ended = rig.spawn_periodic(HOUR, |_| async {});
    rig.stop(&ended);
    for (rival, expected) in
        [(9, ["rival", "past"]), (10, ["past", "rival"]), (11, ["past", "rival"])]
    {
        let (finished, ended) = (rig.spawn(async {}), ended.clone());
        rig.settle();
        let points = [
            checkpoint().boxed(),
            sleep(Duration::ZERO).boxed(),
            sleep_until(rig.start).boxed(),
            timeout(HOUR, async {}).map(Result::unwrap).boxed(),
            finished.map(Result::unwrap).boxed(),
            async move { ended.join().await.unwrap() }.boxed(),
        ];
        for (index, point) in points.into_iter().enumerate() {
            assert_eq!(order_at(&rig, rival, point), expected, "point {index}, rival {rival}");
        }
    }
}

#[test]
fn yield_now_also_gives_way_to_equals() {
    let rig = Rig::new(1);
    assert_eq!(order_at(&rig, 9, yield_now().boxed()), ["rival", "past"]);
    assert_eq!(order_at(&rig, 10, yield_now().boxed()), ["rival", "past"]);
    assert_eq!(order_at(&rig, 11, yield_now().boxed()), ["past", "rival"]);
}

#[test]
fn a_checkpoint_gives_way_to_a_higher_release_at_the_moment_it_falls_due() {
    let rig = Rig::new(1);
    for (name, period) in [("fast", 3), ("slow", 500)] {
        let log = rig.log.clone();
        let dag = rig.dag(name).period(ms(period)).offset(ms(2));
        dag.spawn_periodic(move |_| log.entry(name)).unwrap();
    }
    let (log, clock) = (rig.log.clone(), rig.clock.clone());
    rig.spawn_with_priority(rate(100), async move {
        for step in 1..=6 {
            clock.advance(ms(1));
            log.push(step);
            checkpoint().await;
        }
    });
    rig.settle();
    assert_eq!(rig.log.take(), ["1", "2", "fast", "3", "4", "5", "fast", "6", "slow"]);
}

#[test]
fn a_higher_release_comes_between_two_stages() {
    let rig = Rig::new(1);
    let log = rig.log.clone();
    rig.dag("fast").period(ms(5)).offset(ms(1)).spawn_periodic(move |_| log.entry("fast")).unwrap();
    let mut dag = rig.dag("slow").period(ms(100));
    let (log, clock) = (rig.log.clone(), rig.clock.clone());
    let first = dag.source("first", async move |_| clock.advance(ms(1)));
    dag.stage("second", &first, async move |_| log.push("second"));
    dag.spawn().unwrap();
    rig.settle();
    assert_eq!(rig.log.take(), ["fast", "second"]);
}

/// rclcpp#2645
#[test]
fn two_overloaded_equals_take_turns() {
    let rig = Rig::new(1);
    let hold = rig.hold_worker();
    let dags = ["a", "b"].map(|name| {
        let (log, clock, end) = (rig.log.clone(), rig.clock.clone(), rig.start + ms(2000));
        rig.spawn_periodic(ms(1), move |_| {
            if clock.now() < end {
                clock.advance(ms(2));
                log.push(name);
            }
            async {}
        })
    });
    drop(hold);
    rig.settle();
    assert_eq!(rig.log.take(), ["a", "b"].repeat(500));
    assert!(dags.iter().all(|dag| balanced(dag).skipped > 1000));
}

#[test]
fn outside_a_task_a_checkpoint_does_nothing() {
    assert_eq!(checkpoint().now_or_never(), Some(()));
}

#[test]
fn a_checkpoint_that_cannot_give_way_inside_another_executor_goes_on() {
    let rig = Rig::new(1);
    let blocking = async { futures::executor::block_on(checkpoint()) };
    assert_eq!(order_at(&rig, 9, blocking.boxed()), ["past", "rival"]);
    assert_eq!(order_at(&rig, 9, checkpoint().boxed()), ["rival", "past"]);
}
