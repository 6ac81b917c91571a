//! DAGs that a stream releases.

use crate::bad_input::assert_says;
use crate::faults::LOGGED;
use crate::rig::*;
use futures::{Stream, StreamExt, stream};
use redag::monitor::Activity;
use redag::sim::work;
use redag::{DagBuilder, DagHandle, ThisJob};
use std::fmt::Display;
use std::time::Duration;

/// Logs each event as `value@index`, after `cost` of work.
fn handler<S>(mut dag: DagBuilder, events: S, cost: Duration, log: &Log) -> DagHandle
where
    S: Stream<Item: Display + Send + Sync> + Send + 'static,
{
    let event = dag.trigger("event", events);
    let stage =
        dag.stage_with("handle", log.clone(), (&event, ThisJob), async move |log, (v, job)| {
            work(cost).checkpoint_every(ms(1)).await;
            log.push(format!("{v}@{}", job.index()));
        });
    dag.on_stop(&stage, async |log| log.push("stopped"));
    dag.spawn().unwrap()
}

#[test]
fn response_counts_from_arrival_and_not_from_the_read() {
    let mut sim = simulation(1);
    let ((own, ours), (foreign, theirs)) = (sim.keep_last(1), futures::channel::mpsc::unbounded());
    let log = Log::default();
    let dags = [
        handler(sim.dag("ours").period(ms(20)), ours, Duration::ZERO, &log),
        handler(sim.dag("theirs").period(ms(20)), theirs, Duration::ZERO, &log),
    ];
    sim.run_for(ms(100));
    sim.spawn(work(ms(30)));
    sim.run_for(ms(5));
    own.push(1).unwrap();
    foreign.unbounded_send(2).unwrap();
    sim.run_for(ms(100));
    for stats in dags.each_ref().map(balanced) {
        assert_eq!((stats.response.unwrap().max, stats.max_lateness), (ms(25), ms(5)));
    }
}

#[test]
fn its_period_ranks_it_among_periodic_dags() {
    let mut sim = simulation(1);
    let ((sender, events), log) = (sim.keep_last(1), Log::default());
    for period in [5, 20] {
        sim.spawn_periodic_with(ms(period), log.clone(), async move |log, _| log.push(period));
    }
    handler(sim.dag("between").period(ms(10)), events, Duration::ZERO, &log);
    sender.push("event").unwrap();
    sim.run_for(ms(1));
    assert_eq!(log.take(), ["5", "event@0", "20"]);
}

#[test]
fn the_backlog_keeps_the_newest_and_counts_the_rest() {
    for (backlog, expected) in
        [(None, &["0@0", "9@9"][..]), (Some(3), &["0@0", "7@7", "8@8", "9@9"])]
    {
        let mut sim = simulation(1);
        let ((sender, events), log) = (futures::channel::mpsc::unbounded(), Log::default());
        let dag = backlog.into_iter().fold(sim.dag("slow").period(ms(100)), DagBuilder::backlog);
        let dag = handler(dag, events, ms(20), &log);
        for value in 0..10 {
            sender.unbounded_send(value).unwrap();
            sim.run_for(ms(1));
        }
        sim.run_for(ms(100));
        assert_eq!(log.take(), expected);
        let (stats, lost) = (balanced(&dag), 10 - expected.len() as u64);
        assert_eq!((stats.released, stats.skipped, stats.dropped), (10, lost, lost));
    }
}

/// r2r#130
#[test]
fn a_channels_depth_is_the_backlog_and_its_drops_are_the_dags() {
    let mut sim = simulation(1);
    let ((sender, events), log) = (sim.keep_last(3), Log::default());
    let dag = handler(sim.dag("deep").period(ms(100)), events.map(|v: u8| v + 1), ms(1), &log);
    (0..50).for_each(|value| sender.push(value).unwrap());
    sim.run_for(ms(10));
    assert_eq!(log.take(), ["48@47", "49@48", "50@49"]);
    let stats = balanced(&dag);
    assert_eq!((stats.released, stats.missed, stats.dropped), (50, 47, 47));
}

#[test]
fn a_lossless_channel_stays_lossless_through_adapters_and_a_pause() {
    let mut sim = simulation(2);
    let ((sender, events), log) = (sim.lossless(2), Log::default());
    let dag = handler(sim.dag("commands").period(ms(1)), events.map(|v| v), ms(3), &log);
    let producer = sim.spawn(stream::iter(0..20).map(Ok).forward(sender));
    sim.run_for(ms(10));
    dag.pause();
    sim.run_for(ms(100));
    assert_eq!((balanced(&dag).completed, producer.is_finished()), (4, false));
    dag.resume();
    sim.block_on(dag.join()).unwrap();
    let expected = (0..20).map(|value| format!("{value}@{value}")).chain(["stopped".to_owned()]);
    assert_eq!((log.take(), balanced(&dag).dropped), (expected.collect(), 0));
}

#[test]
fn events_during_a_pause_are_dropped_and_are_no_misses() {
    let mut sim = simulation(1);
    let ((sender, events), log) = (sim.keep_last(4), Log::default());
    let dag = handler(sim.dag("paused").period(ms(10)), events, ms(1), &log);
    for (value, steer) in [DagHandle::pause, DagHandle::pause, DagHandle::resume].iter().enumerate()
    {
        steer(&dag);
        sender.push(value).unwrap();
        sim.run_for(ms(5));
    }
    let stats = balanced(&dag);
    assert_eq!((stats.released, stats.missed, stats.dropped), (1, 0, 2));
    assert_eq!(log.take(), ["2@2"]);
}

#[test]
fn it_ends_after_the_last_item_of_its_stream() {
    for items in [0, 3] {
        let (mut sim, log) = (simulation(2), Log::default());
        let dag = sim.dag("finite").period(ms(10)).backlog(8).max_in_flight(2);
        let dag = handler(dag, stream::iter(0..items), ms(1), &log);
        sim.block_on(dag.join()).unwrap();
        assert_eq!((balanced(&dag).completed, sim.elapsed()), (items, ms(items)));
        assert_eq!(log.take().last().unwrap(), "stopped");
    }
}

#[test]
fn a_stop_counts_the_events_that_wait_and_closes_the_channel() {
    let mut sim = simulation(1);
    let ((sender, events), log) = (sim.keep_last(4), Log::default());
    let dag = handler(sim.dag("stopped").period(ms(10)), events, ms(5), &log);
    (0..3).for_each(|value| sender.push(value).unwrap());
    sim.run_for(ms(1));
    dag.stop();
    sim.block_on(dag.join()).unwrap();
    let stats = balanced(&dag);
    assert_eq!((stats.completed, stats.cancelled, stats.dropped), (1, 2, 2));
    assert!(sender.is_closed());
}

#[test]
fn a_flood_holds_few_values_and_delays_no_faster_dag() {
    let rig = Rig::from(redag::Runtime::builder().workers(1));
    let (value, clock, log) = (std::sync::Arc::new("flood"), rig.clock.clone(), rig.log.clone());
    let held = value.clone();
    let fast = rig.spawn_periodic(ms(1), |_| async {});
    let flood = stream::repeat_with(move || {
        clock.advance(us(100));
        assert!(std::sync::Arc::strong_count(&held) <= 5);
        held.clone()
    });
    let flooded = handler(rig.dag("flooded").period(ms(10)), flood, Duration::ZERO, &log);
    wait_until(|| flooded.stats().completed > 100);
    assert!(rig.stop(&flooded).dropped > 500);
    let stats = balanced(&fast);
    assert_eq!((stats.missed, stats.response.unwrap().max <= us(100)), (0, true));
}

#[test]
fn the_watchdog_reports_each_silence_once() {
    let mut sim = simulation(1);
    let ((sender, events), log, start) = (sim.keep_last(1), Log::default(), sim.now());
    let (hook, logged) = (log.clone(), &*LOGGED);
    let dag = sim.dag("watched").period(ms(10)).watchdog(ms(30));
    let dag = handler(dag.on_alert(move |alert| hook.push(alert)), events, ms(1), &Log::default());
    let mut silences = Vec::new();
    for now in 1..=400 {
        sim.run_for(ms(1));
        if (100..=200).contains(&now) && now % 25 == 0 {
            sender.push(now).unwrap();
        }
        silences.extend(log.take().into_iter().map(|alert| (sim.now() - start, alert)));
    }
    let alert = || "no event has come for 30ms".to_owned();
    assert_eq!(silences, [(ms(30), alert()), (ms(230), alert())]);
    assert_eq!(dag.stats().silences, 2);
    assert!(logged.has("watched/event: no event has come for 30ms"));
    drop(sender);
    sim.run_for(ms(1));
    assert_eq!(log.take(), ["the stream of events has ended"]);
}

#[test]
fn a_stream_that_panics_ends_its_dag_safely() {
    let (mut sim, log) = (simulation(1), Log::default());
    let events = stream::repeat_with(|| -> u8 { panic!("planned") });
    let dag = handler(sim.dag("broken").period(ms(10)), events, ms(1), &log);
    let failure = sim.block_on(dag.join()).unwrap_err();
    assert_eq!(failure.during, Activity::Trigger);
    assert_eq!(failure.to_string(), "the stream of broken/event panicked: planned");
    assert_eq!(log.take(), ["stopped"]);
}

#[test]
fn a_trigger_needs_no_permit_and_need_not_come_first() {
    let (mut sim, log) = (simulation(2), Log::default());
    let mut dag = sim.dag("capped").period(ms(10)).max_active(1).backlog(2);
    let index = dag.source("index", async |job| job.index());
    let (event, stage) = (dag.trigger("event", stream::iter(['a', 'b'])), log.clone());
    dag.stage("both", (&index, &event), async move |both| stage.push(format!("{both:?}")));
    let dag = dag.spawn().unwrap();
    sim.block_on(dag.join()).unwrap();
    assert_eq!(log.take(), ["(0, 'a')", "(1, 'b')"]);
}

#[test]
fn settings_that_do_not_fit_are_refused() {
    let sim = simulation(1);
    let dag = || sim.dag("mine").period(ms(1));
    let triggered = |mut dag: DagBuilder, triggers: u8| {
        (0..triggers).for_each(|n| drop(dag.trigger(&n.to_string(), stream::empty::<()>())));
        dag.spawn_periodic(|_| async {}).unwrap_err()
    };
    assert_says(triggered(dag(), 2), "two triggers", "`redag::sync::join`");
    assert_says(triggered(sim.dag("mine"), 1), "no period", "least gap");
    assert_says(triggered(dag().offset(ms(1)), 1), "its trigger decides", "leave out `offset`");
    assert_says(triggered(dag().watchdog(ms(1)), 0), "nothing to watch", "add a `trigger`");
    assert_says(triggered(dag().watchdog(ms(0)), 1), "zero `watchdog`", "pass more");
    for wrong in [0, usize::MAX] {
        assert_says(triggered(dag().backlog(wrong), 0), "backlog of", "pass 1 to 1048576");
        assert_says(triggered(dag().max_in_flight(wrong), 0), "in flight", "pass 1 to 1024");
    }
}

#[test]
fn a_fast_channel_does_not_push_out_the_events_of_a_rare_one() {
    let mut sim = simulation(1);
    let ((imu, rates), (bumper, contacts), log) =
        (sim.keep_last(1), sim.keep_last(8), Log::default());
    sim.spawn_periodic_with(ms(1), imu, async |imu, _| imu.push("imu").unwrap());
    let events = redag::sync::join::any((rates, contacts))
        .map(|(fired, (rate, contact))| *[rate, contact][fired].take().unwrap());
    handler(sim.dag("slow").period(ms(20)), events, ms(15), &log);
    sim.run_for(ms(3));
    bumper.push("bump").and(bumper.push("bump")).unwrap();
    sim.run_for(ms(100));
    assert_eq!(log.containing("bump").len(), 2);
}

#[test]
fn a_lossless_channel_does_not_keep_another_ones_events_through_a_pause() {
    let mut sim = simulation(1);
    let ((lidar, scans), (planner, commands), log) =
        (sim.keep_last(1), sim.lossless(1), Log::default());
    let dag = handler(sim.dag("both").period(ms(10)), stream::select(scans, commands), ms(1), &log);
    planner.try_send("command").unwrap();
    sim.run_for(ms(5));
    dag.pause();
    lidar.push("old scan").unwrap();
    sim.run_for(ms(1000));
    dag.resume();
    sim.run_for(ms(5));
    assert_eq!((log.take(), balanced(&dag).missed), (vec!["command@0".to_owned()], 0));
}

#[test]
fn a_message_that_is_filtered_out_does_not_date_a_later_event() {
    let mut sim = simulation(1);
    let ((own, ours), (foreign, theirs)) = (sim.keep_last(1), futures::channel::mpsc::unbounded());
    let events = stream::select(ours.filter(|_| async { false }), theirs);
    let dag = handler(sim.dag("mixed").period(ms(10)), events, ms(1), &Log::default());
    own.push(0).unwrap();
    sim.run_for(ms(5000));
    foreign.unbounded_send(1).unwrap();
    sim.run_for(ms(5));
    assert_eq!(balanced(&dag).response.unwrap().max, ms(1));
}

#[test]
fn overrun_settings_do_not_have_an_overloaded_dag_work_on_stale_events() {
    let cancelling = |dag: DagBuilder| (dag.cancel_at_deadline(), 8);
    for set_up in [cancelling, |dag: DagBuilder| (dag.max_in_flight(4), 1)] {
        let mut sim = simulation(2);
        let (dag, depth) = set_up(sim.dag("slow").period(ms(10)).deadline(ms(40)));
        let (sensor, events) = sim.keep_last(depth);
        sim.spawn_periodic_with(ms(10), sensor, async |sensor, _| sensor.push(0).unwrap());
        let dag = handler(dag, events, ms(12), &Log::default());
        sim.run_for(ms(1200));
        let stats = balanced(&dag);
        assert_eq!((stats.completed, stats.late), (100, 0));
    }
}
