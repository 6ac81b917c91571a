//! Joins across rates.

use crate::rig::*;
use futures::{FutureExt, Stream, StreamExt, stream};
use proptest::prelude::*;
use redag::sim::work;
use redag::sync::join;
use std::time::Duration;

fn ready<S: Stream + Unpin>(stream: &mut S) -> Vec<S::Item> {
    std::iter::from_fn(|| stream.next().now_or_never().flatten()).collect()
}

#[test]
fn all_fires_with_the_newest_of_each_and_then_needs_each_again() {
    let sim = simulation(1);
    let ((fast, fasts), (slow, slows)) = (sim.keep_last(8), sim.keep_last(8));
    let mut both = join::all((fasts, slows));
    (1..=3).for_each(|value| fast.push(value).unwrap());
    assert_eq!(ready(&mut both), []);
    slow.push('a').unwrap();
    fast.push(4).unwrap();
    assert_eq!(ready(&mut both), [(4, 'a')]);
    slow.push('b').unwrap();
    assert_eq!(ready(&mut both), []);
    drop(slow);
    (5..=6).for_each(|value| fast.push(value).unwrap());
    assert_eq!(ready(&mut both), [(6, 'b')]);
    assert_eq!((both.next().now_or_never(), both.dropped()), (Some(None), 4));
    assert!(fast.is_closed());
}

#[test]
fn a_fusion_is_released_by_its_last_input_and_has_the_oldest_origin() {
    let mut sim = simulation(1);
    let sensors = [(10, 0), (50, 7)].map(|(period, offset)| {
        let (sender, receiver) = sim.keep_last(1);
        let sensor = sim.dag("sensor").period(ms(period)).offset(ms(offset));
        sensor.spawn_periodic_with(sender, async |to, job| to.push(job.index()).unwrap()).unwrap();
        receiver
    });
    let (mut dag, start, log) = (sim.dag("fusion").period(ms(50)), sim.now(), Log::default());
    let (pair, stage) = (dag.trigger("pair", join::all(Vec::from(sensors))), log.clone());
    dag.stage("fuse", (&pair, redag::ThisJob), async move |(pair, job)| {
        stage.push(format!("{pair:?} {:?} {:?}", job.origin() - start, job.release() - start));
        work(ms(1)).await;
    });
    let fusion = dag.spawn().unwrap();
    sim.run_for(ms(109));
    assert_eq!(log.take(), ["[0, 0] 0ns 7ms", "[5, 1] 50ms 57ms", "[10, 2] 100ms 107ms"]);
    let stats = balanced(&fusion);
    assert_eq!((stats.released, stats.missed, stats.dropped), (3, 0, 8));
}

#[test]
fn any_fires_for_each_message_in_order_of_arrival() {
    let mut sim = simulation(1);
    let ((left, lefts), (right, rights)) = (sim.keep_last(8), sim.keep_last(8));
    for (sender, value) in [(&right, 1), (&left, 2), (&left, 3), (&right, 4)] {
        sender.push(value).unwrap();
        sim.run_for(ms(1));
    }
    drop((left, right));
    let items = join::any((lefts, rights))
        .map(|(fired, (left, right))| (fired, left.map(|v| *v), right.map(|v| *v)));
    assert_eq!(
        sim.block_on(items.collect::<Vec<_>>()),
        [(1, None, Some(1)), (0, Some(2), Some(1)), (0, Some(3), Some(1)), (1, Some(3), Some(4))]
    );
}

#[test]
fn inputs_that_fire_together_each_get_a_job() {
    let mut sim = simulation(1);
    let ((left, lefts), (right, rights)) = (sim.keep_last(1), sim.keep_last(1));
    let mut dag = sim.dag("either").period(ms(10));
    dag.trigger("either", join::any((lefts, rights)));
    let either = dag.spawn().unwrap();
    left.push(()).and(right.push(())).unwrap();
    sim.run_for(ms(1));
    assert_eq!((balanced(&either).completed, either.stats().skipped), (2, 0));
}

#[test]
fn by_stamp_pairs_the_nearest_within_the_tolerance_and_survives_a_looping_bag() {
    let sim = simulation(1);
    let ((imu, rates), (camera, images)) = (sim.keep_last(64), sim.keep_last(64));
    let mut pairs = join::by_stamp(ms(2), 8, (rates, images));
    let mut play = |rates: &[u64], images: &[u64]| {
        rates.iter().for_each(|&at| imu.push((ms(at), at)).unwrap());
        assert_eq!(ready(&mut pairs), []);
        images.iter().for_each(|&at| camera.push((ms(at), at)).unwrap());
        ready(&mut pairs)
    };
    assert_eq!(play(&[100, 105, 110, 115, 130], &[104, 112, 122]), [(105, 104), (110, 112)]);
    assert_eq!(play(&[0, 5], &[5]), [(5, 5)]);
    assert_eq!(play(&[10, 11, 12, 13, 20, 21, 22, 23, 24, 25, 26, 27], &[12]), []);
    assert_eq!(pairs.dropped(), 9);
}

#[test]
fn an_input_that_is_always_ready_starves_no_join() {
    let mut sim = simulation(1);
    let all = join::all((stream::repeat(0), stream::iter([1]))).collect::<Vec<_>>();
    assert_eq!(sim.block_on(all), [(0, 1)]);
    let any = join::any((stream::repeat(0), stream::iter([1]))).take(3).map(|(fired, _)| fired);
    assert_eq!(sim.block_on(any.collect::<Vec<_>>()), [0, 1, 0]);
}

#[test]
fn a_join_that_is_preempted_while_it_reads_still_fires_with_the_newest() {
    let mut sim = simulation(1);
    let ((sender, receiver), log) = (sim.keep_last(100), Log::default());
    (0..100).for_each(|value| sender.push(value).unwrap());
    let reader = log.clone();
    let receiver = receiver.inspect(move |&value| match value {
        10 => drop(redag::spawn_with_priority(rate(1), reader.entry("urgent"))),
        11 => reader.push("read on"),
        _ => {}
    });
    let first = sim.spawn(async { join::all((receiver, stream::iter(['a']))).next().await });
    assert_eq!(sim.block_on(first).unwrap(), Some((99, 'a')));
    assert_eq!(log.take(), ["urgent", "read on"]);
}

#[test]
fn by_stamp_holds_back_a_lossless_input_that_runs_ahead() {
    let mut sim = simulation(1);
    let inputs = [0, 1].map(|pause| {
        let (sender, receiver) = sim.lossless(4);
        sim.spawn(async move {
            for stamp in 0..100 {
                sender.send((ms(10 * stamp), stamp)).await.unwrap();
                redag::time::sleep(ms(pause)).await;
            }
        });
        receiver
    });
    let pairs = join::by_stamp(ms(1), 10, Vec::from(inputs)).map(|pair| pair[0]);
    assert_eq!(sim.block_on(pairs.collect::<Vec<_>>()), Vec::from_iter(0..100));
}

#[test]
fn by_stamp_ends_once_an_input_that_has_ended_can_match_no_more() {
    let mut sim = simulation(1);
    let later = stream::iter(1..).map(|stamp| (ms(10 * stamp), ()));
    let pairs = join::by_stamp(ms(1), 4, (stream::iter([(ms(0), ())]), later));
    assert_eq!(sim.block_on(pairs.count()), 0);
}

proptest! {
    #![proptest_config(seeded(256))]

    /// Against a search of every combination.
    #[test]
    fn by_stamp_fires_the_tightest_set_as_soon_as_there_is_one(
        messages in prop::collection::vec((0..3_usize, 0..40_u64), 0..40),
        tolerance in 0..8_u64,
    ) {
        let sim = simulation(1);
        let (senders, receivers): (Vec<_>, Vec<_>) = (0..3).map(|_| sim.keep_last(1)).unzip();
        let mut sets = join::by_stamp(Duration::from_nanos(tolerance), 64, receivers);
        let mut held = vec![Vec::new(); 3];
        let span = |set: &[(usize, u64)]| {
            let stamps = set.iter().map(|&(_, stamp)| stamp);
            stamps.clone().max().unwrap() - stamps.min().unwrap()
        };
        for (serial, (input, stamp)) in messages.into_iter().enumerate() {
            senders[input].push((Duration::from_nanos(stamp), (serial, stamp))).unwrap();
            held[input].push((serial, stamp));
            let (left, right) = (&held[(input + 1) % 3], &held[(input + 2) % 3]);
            let spans = left.iter().flat_map(|&a| right.iter().map(move |&b| span(&[a, b, (0, stamp)])));
            let tightest = spans.min().filter(|&span| span <= tolerance);
            let fired = ready(&mut sets).pop();
            prop_assert_eq!(fired.as_deref().map(span), tightest);
            for (held, used) in held.iter_mut().zip(fired.unwrap_or_default()) {
                prop_assert!(held.contains(&used));
                held.retain(|&message| message > used);
            }
        }
    }
}

#[test]
fn a_wide_join_polls_only_the_inputs_that_have_news() {
    let (sim, polls) = (simulation(1), Log::default());
    let input = |place: usize| {
        let ((sender, mut receiver), polls) = (sim.keep_last(1), polls.clone());
        let counted = stream::poll_fn(move |cx| {
            polls.push(place);
            receiver.poll_next_unpin(cx)
        });
        (sender, counted)
    };
    let (senders, inputs): (Vec<_>, Vec<_>) = (0..300).map(input).unzip();
    let mut any = join::any(inputs);
    assert_eq!((ready(&mut any).len(), polls.take().len()), (0, 300));
    senders[200].push(()).unwrap();
    assert_eq!(ready(&mut any).into_iter().map(|(fired, _)| fired).collect::<Vec<_>>(), [200]);
    assert_eq!(polls.take(), ["200", "200"]);
}

#[test]
fn an_inputs_timer_follows_the_join_to_another_priority() {
    let mut sim = simulation(1);
    let tick = stream::once(async { redag::time::sleep(ms(50)).await });
    let mut any = join::any((tick, stream::pending::<()>()));
    let polled = sim.spawn(async move { (any.next().now_or_never().is_none(), any) });
    let (was_pending, mut any) = sim.block_on(polled).unwrap();
    let start = sim.block_on(async { redag::time::now() });
    let urgent = sim.spawn_with_priority(rate(1), async move {
        any.next().await;
        since(start)
    });
    sim.spawn_with_priority(rate(100), work(ms(800)).checkpoint_every(ms(1)));
    assert_eq!((was_pending, sim.block_on(urgent).unwrap()), (true, 50));
}

#[test]
fn a_sender_that_is_held_up_before_its_wake_hides_no_later_message() {
    let rig = Rig::new(1);
    let ((first, mut firsts), (second, seconds)) = (rig.keep_last(4), rig.keep_last(4));
    let log = rig.log.clone();
    let firsts = stream::poll_fn(move |cx| {
        let (log, join) = (log.clone(), cx.waker().clone());
        let waker = waker_calling(move || {
            if !log.has("held up") {
                log.push("held up");
                log.wait_for("go on");
            }
            join.wake_by_ref();
        });
        firsts.poll_next_unpin(&mut std::task::Context::from_waker(&waker))
    });
    let fired =
        rig.spawn(join::any((firsts, seconds)).map(|(fired, _)| fired).take(3).collect::<Vec<_>>());
    rig.settle();
    std::thread::scope(|scope| {
        scope.spawn(|| first.push(()).unwrap());
        rig.log.wait_for("held up");
        first.push(()).unwrap();
        rig.advance(ms(1));
        second.push(()).unwrap();
        rig.settle();
        rig.log.push("go on");
    });
    assert_eq!(rig.block_on(fired).unwrap(), [0, 0, 1]);
}
