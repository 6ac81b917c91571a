//! Sleeps and timeouts.

use crate::rig::*;
use futures::FutureExt;
use futures::channel::oneshot;
use futures::stream::{FuturesUnordered, StreamExt};
use redag::time::{now, sleep, timeout};
use std::future::pending;
use std::task::Context;
use std::time::{Duration, Instant};

#[test]
fn a_sleep_ends_at_its_deadline_and_not_before() {
    let rig = Rig::new(1);
    let task = rig.spawn(async { sleep(ms(5)).await });
    rig.advance(ms(5) - Duration::from_nanos(1));
    rig.settle();
    assert!(!task.is_finished());
    rig.clock.advance(Duration::from_nanos(1));
    rig.block_on(task).unwrap();
}

#[test]
fn on_the_real_clock_a_sleep_is_never_short() {
    let (_watchdog, runtime) = (Watchdog::start(), redag::Runtime::builder().build().unwrap());
    let naps = || async {
        for span in (0..50).map(|step| us(10 * step)) {
            let start = Instant::now();
            sleep(span).await;
            assert!(start.elapsed() >= span);
        }
    };
    runtime.block_on(naps());
    runtime.block_on(runtime.spawn(naps())).unwrap();
}

#[test]
fn sleepers_that_are_due_run_by_priority_and_then_by_deadline() {
    let rig = Rig::new(1);
    for (period, nap) in [(50, 2), (50, 1), (10, 4), (10, 3), (30, 5)] {
        let entry = rig.log.entry(nap);
        rig.spawn_with_priority(rate(period), async move {
            sleep(ms(nap)).await;
            entry.await;
        });
    }
    rig.advance(ms(5));
    assert_eq!(rig.log.take(), ["3", "4", "5", "1", "2"]);
}

/// rclcpp#2889
#[test]
fn replacing_one_timer_leaves_the_others_alone() {
    for replaced in 0..4 {
        let rig = Rig::new(1);
        let nap = |span| {
            let (log, start) = (rig.log.clone(), rig.start);
            rig.spawn_with_priority(rate(1), async move {
                sleep(span).await;
                log.push((now() - start).as_millis());
            })
        };
        let timers = [(); 4].map(|()| nap(ms(20)));
        rig.advance(ms(5));
        timers[replaced].abort();
        nap(ms(20));
        rig.advance_in_steps(ms(1), 30);
        assert_eq!(rig.log.take(), ["20", "20", "20", "25"]);
    }
}

#[test]
fn a_timeout_gives_the_output_or_drops_the_future() {
    let rig = Rig::new(1);
    let (send, receive) = oneshot::channel();
    let in_time = rig.spawn(timeout(ms(10), receive));
    let too_slow = rig.spawn(timeout(ms(10), hold(rig.log.on_drop("dropped"))));
    rig.advance(ms(9));
    let hold = rig.hold_worker();
    send.send(4).unwrap();
    rig.clock.advance(ms(1));
    drop(hold);
    assert_eq!(rig.block_on(in_time).unwrap(), Ok(Ok(4)));
    assert_eq!(rig.block_on(too_slow).unwrap().unwrap_err().to_string(), "timed out after 10ms");
    assert_eq!(rig.log.take(), ["dropped"]);
}

#[test]
fn a_timeout_in_block_on_fires_while_every_worker_is_stuck() {
    let rig = Rig::from(redag::Runtime::builder().workers(1));
    let _hold = rig.hold_worker();
    let clock = rig.clock.clone();
    let result = rig.block_on(timeout(ms(1), async move {
        redag::yield_now().await;
        std::thread::spawn(move || clock.advance(ms(1)));
        pending::<()>().await;
    }));
    assert!(result.is_err());
}

#[test]
fn a_sleep_follows_its_future_from_block_on_into_a_task() {
    let rig = Rig::new(1);
    // This polls a sleep again only if that sleep's own waker is called.
    let mut naps = FuturesUnordered::from_iter([sleep(ms(5))]);
    assert!(rig.block_on(async { futures::poll!(naps.next()) }).is_pending());
    let task = rig.spawn(async move { naps.next().await });
    rig.advance(ms(5));
    assert_eq!(rig.block_on(task).unwrap(), Some(()));
}

#[test]
fn the_longest_durations_overflow_nothing() {
    let rig = Rig::new(1);
    let forever = rig.spawn(async { timeout(Duration::MAX, sleep(Duration::MAX)).await });
    let (log, longest) = (rig.log.clone(), Duration::MAX);
    let once = rig.dag("once").period(longest).deadline(longest).stop_timeout(longest);
    let once =
        once.spawn_periodic(move |job| log.entry(job.deadline() > job.release() + HOUR)).unwrap();
    let never =
        rig.dag("never").period(ms(1)).offset(longest).spawn_periodic(|_| async {}).unwrap();
    let fastest = rig.spawn_periodic(Duration::from_nanos(1), |_| async {});
    rig.advance(longest);
    rig.advance(longest);
    fastest.set_period(longest);

    assert!(!forever.is_finished());
    assert_eq!(rig.log.take(), ["true"]);
    assert_eq!((balanced(&once).released, balanced(&never).released), (1, 0));
    assert_eq!(balanced(&fastest).completed, 2);
    assert_eq!(
        rig.report().to_string().lines().count(),
        5,
        "a heading, three DAGs and a diagnosis"
    );
    rig.runtime.shutdown_timeout(longest).unwrap();
}

#[test]
fn a_timeout_ends_a_computation_at_a_checkpoint() {
    let rig = Rig::new(1);
    let limited = || timeout(ms(5), timeout(HOUR, compute(rig.clock.clone())));
    assert!(rig.block_on(limited()).is_err());
    assert!(rig.block_on(rig.spawn(limited())).unwrap().is_err());
    assert_eq!(rig.clock.now() - rig.start, ms(10));
}

#[test]
fn a_timeout_ends_a_loop_of_sleeps_that_are_all_overdue() {
    let rig = Rig::new(1);
    let (clock, start) = (rig.clock.clone(), rig.start);
    let ramp = rig.spawn(timeout(ms(20), async move {
        for step in 0.. {
            clock.advance(ms(2));
            redag::time::sleep_until(start + ms(step)).await;
        }
    }));
    assert!(rig.block_on(ramp).unwrap().is_err());
    assert_eq!(rig.clock.now() - rig.start, ms(20));
}

#[test]
fn a_timeout_that_is_polled_late_keeps_an_output_that_is_ready() {
    let rig = Rig::new(1);
    let finished = rig.spawn(async { 7 });
    let task = rig.spawn_with_priority(
        rate(50),
        timeout(
            ms(10),
            timeout(HOUR, async {
                sleep(ms(5)).await;
                redag::spawn_with_priority(rate(1), async {});
                finished.await.unwrap()
            }),
        ),
    );
    rig.advance(ms(11));
    assert_eq!(rig.block_on(task).unwrap(), Ok(Ok(7)));
}

#[test]
fn a_dropped_sleep_leaves_no_timer_behind() {
    let rig = Rig::new(1);
    let abandon_sleep = |log: Log| async move {
        let mut nap = sleep(HOUR);
        assert!(
            nap.poll_unpin(&mut Context::from_waker(&waker_owning(log.on_drop("freed"))))
                .is_pending()
        );
        log.push("set");
        drop(nap);
        log.take()
    };
    assert_eq!(rig.block_on(abandon_sleep(Log::default())), ["set", "freed"]);
    assert_eq!(rig.block_on(rig.spawn(abandon_sleep(Log::default()))).unwrap(), ["set", "freed"]);
}

#[test]
fn a_runtimes_clock_holds_inside_block_on_and_not_after_it() {
    let rig = Rig::new(1);
    rig.advance(100 * HOUR);
    assert_eq!(rig.block_on(async { now() }), rig.start + 100 * HOUR);
    assert!(now() <= Instant::now());
}

#[test]
fn a_timeout_ends_a_future_that_gives_way_in_every_poll() {
    let rig = Rig::new(1);
    let clock = rig.clock.clone();
    let retries = rig.spawn(timeout(ms(10), async move {
        loop {
            clock.advance(ms(1));
            redag::spawn_with_priority(rate(1), async {}).await.unwrap();
        }
    }));
    assert!(rig.block_on(retries).unwrap().is_err());
}

#[test]
fn a_timeout_fires_although_its_future_gave_way_to_a_waker_that_does_nothing() {
    let rig = Rig::new(1);
    let task = rig.spawn(timeout(ms(10), async {
        assert!(redag::spawn_with_priority(rate(1), async {}).now_or_never().is_none());
        pending::<()>().await;
    }));
    rig.advance(ms(10));
    assert!(rig.block_on(task).unwrap().is_err());
}

#[test]
fn a_nested_block_on_is_not_under_the_timeout_around_it() {
    let rig = Rig::new(1);
    let nested = async { rig.block_on(redag::checkpoint()) };
    assert_eq!(rig.block_on(timeout(Duration::ZERO, nested)), Ok(()));
}
