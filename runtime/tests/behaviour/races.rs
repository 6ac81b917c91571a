//! Races that the loom models cover too, here on real threads, locks and timeouts.

use crate::rig::*;
use futures::channel::mpsc::unbounded;
use futures::{StreamExt, future::poll_fn};
use redag::Runtime;
use std::sync::{Barrier, mpsc};
use std::task::Poll;
use std::time::Instant;

/// async-executor#163
#[test]
fn a_wake_that_races_the_runtimes_drop_or_follows_it_is_harmless() {
    let (log, together) = (Log::default(), Barrier::new(2));
    let (send_waker, wakers) = mpsc::channel::<std::task::Waker>();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            for waker in wakers {
                together.wait();
                waker.wake_by_ref();
                together.wait();
                waker.wake();
            }
        });
        let send_waker = send_waker;
        let mut _watchdog = None;
        for round in 0..10_000 {
            if round % 100 == 0 {
                _watchdog = Some(Watchdog::start());
            }
            let runtime = Runtime::builder().workers(1).build().unwrap();
            let (guard, mut send_waker) = (log.on_drop("dropped"), Some(send_waker.clone()));
            runtime.spawn(poll_fn(move |cx| {
                let _held = &guard;
                send_waker.take().inspect(|send| send.send(cx.waker().clone()).unwrap());
                Poll::<()>::Pending
            }));
            together.wait();
            drop(runtime);
            assert_eq!(log.take(), ["dropped"]);
            together.wait();
        }
    });
}

/// rclcpp#3240
#[test]
fn a_wake_that_coincides_with_a_workers_timeout_is_served() {
    let (mut _watchdog, runtime) = (None, Runtime::builder().workers(1).build().unwrap());
    let ((request, mut requests), (reply, replies)) = (unbounded(), mpsc::channel());
    runtime.spawn(async move {
        while let Some(number) = requests.next().await {
            // One timeout for each request, so that no later one can make up for a lost wake.
            let deadline = Instant::now() + us(100);
            redag::spawn(redag::time::sleep_until(deadline));
            reply.send((number, deadline)).unwrap();
        }
    });
    for number in 0..10_000 {
        if number % 100 == 0 {
            _watchdog = Some(Watchdog::start());
        }
        request.unbounded_send(number).unwrap();
        let (served, deadline) = replies.recv().unwrap();
        assert_eq!(served, number);
        let moment = deadline - us(20) + us(number % 70);
        while Instant::now() < moment {}
    }
}

/// ros2_control#2808
#[test]
fn a_reader_that_holds_its_statistics_costs_no_release() {
    let rig = Rig::new(1);
    let dag = rig.spawn_periodic(ms(2), |_| async {});
    let (send, snapshots) = mpsc::sync_channel(0);
    std::thread::scope(|scope| {
        scope.spawn(|| while send.send((rig.report(), balanced(&dag))).is_ok() {});
        for (_report, stats) in snapshots.into_iter().take(250) {
            rig.advance_in_steps(ms(2), 10);
            assert_eq!(stats.missed, 0);
        }
    });
    let stats = balanced(&dag);
    assert_eq!((stats.completed, stats.missed), (2501, 0));
}
