//! Keep-last and lossless channels, and the latest-value cell.

use crate::bad_input::assert_says;
use crate::rig::*;
use futures::{FutureExt, SinkExt, StreamExt, stream};
use redag::sim::work;
use redag::sync::{SendError, TryRecvError, TrySendError, with_arrival, with_origin};
use redag::time::{sleep, timeout};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

/// r2r#130
#[test]
fn keep_last_holds_the_newest_and_counts_the_rest() {
    let rig = Rig::new(1);
    for depth in [1, 5] {
        let (sender, receiver) = rig.keep_last(depth);
        (1..=50).for_each(|value| sender.push(value).unwrap());
        assert_eq!((receiver.len(), receiver.dropped()), (depth, 50 - depth as u64));
        drop(sender);
        assert_eq!(rig.block_on(receiver.collect::<Vec<_>>()), Vec::from_iter(51 - depth..=50));
    }
}

/// rclcpp#3213
#[test]
fn a_flood_for_a_task_that_cannot_run_is_bounded_and_queues_it_once() {
    let rig = Rig::new(1);
    let (sender, mut receiver) = rig.keep_last(10);
    let (polls, counted) = shared_count();
    let task = rig.spawn(std::future::poll_fn(move |cx| {
        counted.fetch_add(1, SeqCst);
        receiver.poll_next_unpin(cx).map(|first| (first, receiver.len(), receiver.dropped()))
    }));
    let hold = rig.hold_worker();
    (0..100_000).for_each(|value| sender.push(value).unwrap());
    drop(hold);
    assert_eq!(rig.block_on(task).unwrap(), (Some(99_990), 9, 99_990));
    assert_eq!(polls.load(SeqCst), 2);
}

fn shared_count() -> (Arc<AtomicU64>, Arc<AtomicU64>) {
    let count = Arc::<AtomicU64>::default();
    (count.clone(), count)
}

/// tokio#2160
#[test]
fn a_task_that_drains_a_full_channel_gives_way_before_its_next_message() {
    let mut sim = simulation(1);
    let ((flood, mut backlog), (alarm, mut alarms)) = (sim.keep_last(100_000), sim.keep_last(1));
    (0..100_000).for_each(|value| flood.push(value).unwrap());
    let (drained, counted) = shared_count();
    let urgent = sim.spawn_with_priority(rate(1), async move {
        alarms.recv().await;
        drained.load(SeqCst)
    });
    sim.spawn(async move {
        while backlog.recv().await.is_some() {
            if counted.fetch_add(1, SeqCst) == 9 {
                alarm.push(()).unwrap();
            }
        }
    });
    assert_eq!(sim.block_on(urgent).unwrap(), 10);
}

/// rclcpp#2645
#[test]
fn two_overloaded_consumers_of_one_priority_share_the_time() {
    for workers in [1, 2] {
        let mut sim = simulation(workers);
        let lock = Arc::new(redag::sync::Mutex::new(rate(5), ()));
        let runs = [(); 2].map(|()| {
            let ((sender, mut receiver), lock) = (sim.keep_last(10), lock.clone());
            sim.spawn_periodic_with(ms(1), sender, async |to, _| to.push(()).unwrap());
            let (runs, counted) = shared_count();
            sim.spawn_with_priority(rate(5), async move {
                while receiver.recv().await.is_some() {
                    match workers {
                        1 => work(ms(2)).await,
                        _ => lock.lock(async |()| work(ms(2)).await).await.unwrap(),
                    }
                    counted.fetch_add(1, SeqCst);
                }
            });
            runs
        });
        sim.run_for(ms(2000));
        assert_eq!(runs.map(|runs| runs.load(SeqCst)), [500, 500]);
    }
}

#[test]
fn a_value_is_not_taken_until_higher_work_has_run() {
    let mut sim = simulation(1);
    let ((sender, mut receiver), (cell, mut reader)) = (sim.lossless(2), sim.latest());
    let log = Log::default();
    let task = log.clone();
    let urgent =
        move |name: &'static str| drop(redag::spawn_with_priority(rate(1), task.entry(name)));
    let task = log.clone();
    cell.set(());
    sim.spawn(async move {
        urgent("before send");
        task.push(format!("{:?}", sender.send(1).await));
        urgent("before recv");
        task.push(format!("{:?}", receiver.recv().await));
        urgent("before latest");
        task.push(reader.recv().await.is_some());
    });
    sim.run_for(ms(1));
    let expected = ["before send", "Ok(())", "before recv", "Some(1)", "before latest", "true"];
    assert_eq!(log.take(), expected);
}

#[test]
fn lossless_delivers_everything_in_order_between_threads_and_tasks() {
    let rig = Rig::new(2);
    let ((first, mut relayed), (second, mut results)) = (rig.lossless(3), rig.lossless(1));
    rig.spawn(async move {
        while let Some(value) = relayed.recv().await {
            second.send(value).await.unwrap();
        }
    });
    std::thread::spawn(move || (0..5_000).try_for_each(|value| first.blocking_send(value)));
    assert!(std::iter::from_fn(|| results.blocking_recv()).eq(0..5_000));
}

#[test]
fn waiting_senders_get_room_highest_first_and_equals_in_order() {
    let mut sim = simulation(1);
    let (sender, receiver) = sim.lossless(1);
    sender.try_send("first").unwrap();
    assert_eq!(sender.try_send("extra"), Err(TrySendError::Full("extra")));
    for (name, period) in [("slow", 100), ("middle 1", 10), ("fast", 1), ("middle 2", 10)] {
        let sender = sender.clone();
        sim.spawn_with_priority(rate(period), async move { sender.send(name).await });
        sim.run_for(ms(1));
    }
    drop(sender);
    let order = sim.block_on(receiver.collect::<Vec<_>>());
    assert_eq!(order, ["first", "fast", "middle 1", "middle 2", "slow"]);
}

#[test]
fn a_starved_sender_does_not_keep_room_from_a_higher_one() {
    let mut sim = simulation(1);
    let (sender, mut receiver) = sim.lossless(1);
    sender.try_send("first").unwrap();
    let low = sender.clone();
    sim.spawn(async move { low.send("low").await });
    sim.run_for(ms(1));
    sim.spawn_with_priority(rate(10), work(HOUR).checkpoint_every(ms(1)));
    assert_eq!(receiver.try_recv(), Ok("first"));
    sim.spawn_with_priority(rate(1), async move { sender.send("high").await });
    sim.run_for(ms(1));
    assert_eq!(receiver.try_recv(), Ok("high"));
}

#[test]
fn a_cancelled_send_sends_nothing_and_passes_its_room_on() {
    let mut sim = simulation(1);
    let (sender, mut receiver) = sim.lossless(1);
    sender.try_send(0).unwrap();
    let [cancelled, next] = [1, 2].map(|value| {
        let sender = sender.clone();
        sim.spawn(async move { sender.send(value).await })
    });
    sim.run_for(ms(1));
    assert_eq!(receiver.try_recv(), Ok(0));
    cancelled.abort();
    sim.block_on(next).unwrap().unwrap();
    assert_eq!((receiver.try_recv(), receiver.try_recv()), (Ok(2), Err(TryRecvError::Empty)));
}

#[test]
fn receives_that_time_out_lose_nothing() {
    let mut sim = simulation(1);
    let (sender, mut receiver) = sim.lossless(1);
    sim.spawn_periodic(us(700), |_| work(us(300)));
    sim.spawn(async move {
        for value in 0..500 {
            sleep(us(value % 7 * 100)).await;
            sender.send(value).await.unwrap();
        }
    });
    let received = sim.spawn(async move {
        let (mut received, mut timeouts) = (Vec::new(), 0);
        loop {
            match timeout(us(200), receiver.recv()).await {
                Ok(Some(value)) => received.push(value),
                Ok(None) => return (received, timeouts),
                Err(_) => timeouts += 1,
            }
        }
    });
    let (received, timeouts) = sim.block_on(received).unwrap();
    assert!(received.into_iter().eq(0..500) && timeouts > 100, "{timeouts} timeouts");
}

#[test]
fn a_send_to_a_receiver_that_has_gone_gives_the_value_back() {
    let mut sim = simulation(1);
    let (sender, receiver) = sim.keep_last(4);
    sender.push(1).unwrap();
    drop(receiver);
    assert_eq!(
        (sender.push(2), sender.is_closed(), sender.dropped()),
        (Err(SendError(2)), true, 1)
    );

    let (sender, receiver) = sim.lossless(1);
    sender.try_send(1).unwrap();
    let waiting = sim.spawn(async move { (sender.send(2).await, sender.try_send(3)) });
    sim.run_for(ms(1));
    drop(receiver);
    assert_eq!(sim.block_on(waiting).unwrap(), (Err(SendError(2)), Err(TrySendError::Closed(3))));
}

#[test]
fn streams_are_forwarded_into_each_kind_of_sink() {
    let mut sim = simulation(1);
    let ((lossless, all), (keep_last, newest)) = (sim.lossless(2), sim.keep_last(2));
    let (cell, latest) = sim.latest();
    sim.spawn(stream::iter(0..10).map(Ok).forward(lossless));
    sim.spawn(stream::iter(0..10).map(Ok).forward(keep_last));
    sim.spawn(stream::iter(0..10).map(Ok).forward(cell));
    sim.run_for(ms(1));
    assert_eq!(sim.block_on(all.collect::<Vec<_>>()), Vec::from_iter(0..10));
    assert_eq!(sim.block_on(newest.collect::<Vec<_>>()), [8, 9]);
    assert_eq!(sim.block_on(latest.map(|sample| *sample).collect::<Vec<_>>()), [9]);
}

#[test]
fn sinks_that_are_dropped_unflushed_do_not_pile_messages_up() {
    let mut sim = simulation(1);
    let (sender, receiver) = sim.lossless(1);
    let sent = [1, 2, 3].map(|value| SinkExt::send(&mut sender.clone(), value).now_or_never());
    assert_eq!((sent, sender.dropped()), ([Some(Ok(())), None, None], 2));
    drop(sender);
    assert_eq!(sim.block_on(receiver.collect::<Vec<_>>()), [1]);
}

#[test]
fn a_forced_send_queues_beyond_the_capacity_and_keeps_its_arrival() {
    let mut sim = simulation(1);
    let ((sender, mut receiver), start) = (sim.lossless(1), sim.now());
    sim.run_for(ms(5));
    (0..3).for_each(|value| with_arrival(start, || sender.force_send(value)).unwrap());
    drop(sender);
    assert_eq!(sim.block_on((&mut receiver).collect::<Vec<_>>()), [0, 1, 2]);
    assert_eq!(receiver.last_origin(), Some(start));
}

#[test]
fn a_stage_samples_the_latest_value_with_its_age_and_without_a_copy() {
    let mut sim = simulation(1);
    let ((sender, latest), log) = (sim.latest::<char>(), Log::default());
    let mut dag = sim.dag("sampler").period(ms(10));
    let stage = log.clone();
    dag.stage("sample", &latest, async move |sample| {
        stage.push(format!("{:?}", sample.map(|s| (*s, s.index(), s.age()))));
    });
    dag.spawn().unwrap();
    sim.run_for(ms(3));
    let value = Arc::new('b');
    sender.set('a');
    sender.set_shared(value.clone());
    sim.run_for(ms(17));
    assert_eq!(log.take(), ["None", "Some(('b', 1, 7ms))", "Some(('b', 1, 17ms))"]);
    assert!(Arc::ptr_eq(&latest.sample().unwrap().into_shared(), &value));
}

#[test]
fn each_reader_of_a_cell_gets_each_value_at_most_once_and_counts_what_it_missed() {
    let rig = Rig::new(1);
    let (sender, mut first) = rig.latest();
    (0..3).for_each(|value| sender.set(value));
    let mut second = first.clone();
    assert_eq!(*first.try_recv().unwrap(), 2);
    assert_eq!(first.try_recv().unwrap_err(), TryRecvError::Empty);
    assert_eq!((second.blocking_recv().as_deref(), second.dropped()), (Some(&2), 0));
    let waiting = rig.spawn(async move { second.recv().await.map(|sample| *sample) });
    rig.settle();
    sender.set(3);
    assert_eq!(rig.block_on(waiting).unwrap(), Some(3));
    sender.set(4);
    drop(sender);
    assert_eq!((first.blocking_recv().as_deref(), first.dropped()), (Some(&4), 3));
    assert!(first.blocking_recv().is_none() && first.sample().is_some());
    assert_eq!(first.try_recv().unwrap_err(), TryRecvError::Closed);
}

#[test]
fn an_origin_follows_a_reading_through_three_dags() {
    let mut sim = simulation(2);
    let ((camera, frames), (detector, objects)) = (sim.keep_last(1), sim.lossless(1));
    let ((tracker, tracks), log) = (sim.latest(), Log::default());
    let mut dag = sim.dag("detect").period(ms(50));
    let frame = dag.trigger("frame", frames);
    dag.stage("detect", &frame, async move |_| {
        work(ms(7)).await;
        detector.send(()).await.unwrap();
    });
    dag.spawn().unwrap();
    let mut dag = sim.dag("track").period(ms(50));
    let object = dag.trigger("object", objects.map(|()| "adapted"));
    dag.stage("track", &object, async move |_| {
        work(ms(2)).await;
        tracker.set(());
    });
    dag.spawn().unwrap();
    let (mut dag, last) = (sim.dag("act").period(ms(50)), log.clone());
    dag.trigger("track", tracks);
    dag.source("act", async move |job| last.push(format!("{:?}", job.since_origin())));
    dag.spawn().unwrap();

    let exposed = sim.now();
    sim.run_for(ms(30));
    with_origin(exposed, || camera.push(())).unwrap();
    sim.run_for(ms(50));
    camera.push(()).unwrap();
    sim.run_for(ms(50));
    assert_eq!(log.take(), ["39ms", "9ms"]);
}

#[test]
fn a_value_whose_destructor_uses_its_own_channel_does_not_deadlock() {
    let rig = Rig::new(1);
    let (sender, receiver) = rig.keep_last(1);
    let (own, log) = (sender.clone(), rig.log.clone());
    sender.push(Some(on_drop(move || log.push(own.dropped())))).unwrap();
    sender.push(None).unwrap();
    assert_eq!((rig.log.take(), receiver.len()), (vec!["1".to_owned()], 1));
}

#[test]
fn misuse_is_refused_with_its_remedy() {
    let rig = Rig::new(1);
    assert_says(panic_message(|| rig.keep_last::<u8>(0)), "0 messages", "pass 1 to 1048576");
    assert_says(panic_message(|| rig.lossless::<u8>(usize::MAX)), "messages", "pass 1 to");
    let (_sender, mut receiver) = rig.lossless::<u8>(1);
    let blocked = rig.block_on(rig.spawn(async move { receiver.blocking_recv() }));
    assert_says(blocked.unwrap_err(), "`blocking_recv` was called on a redag worker", "`.await`");
}
