//! A clock that is driven from outside.

use crate::faults::LOGGED;
use crate::rig::*;
use redag::time::sleep;
use std::ops::RangeInclusive;

/// An epoch as a bag has it.
const RECORDED: u64 = 1_700_000_000_000;

fn play(rig: &Rig, millis: RangeInclusive<u64>, step: usize) {
    for at in millis.step_by(step) {
        rig.clock.set(ms(RECORDED + at));
        rig.settle();
    }
}

/// ros_comm#1083
#[test]
fn releases_go_on_when_a_bag_loops_and_the_jump_is_reported_once() {
    let (rig, logged) = (Rig::new(1), &*LOGGED);
    let dag = rig.spawn_periodic_with(ms(100), rig.log.clone(), async |log, job| {
        assert_eq!(job.since_previous(), ms(100));
        log.push(job.follows_clock_jump());
    });
    play(&rig, 0..=10_000, 10);
    assert_eq!(rig.log.take(), ["false"; 101]);
    play(&rig, 0..=1_000, 10);
    assert_eq!(rig.log.take(), [&["true"][..], &["false"; 9]].concat());
    assert_eq!((balanced(&dag).missed, rig.clock.jumps()), (0, 1));
    assert_eq!(logged.containing("jumped back from 1700000010s to 1700000000s").len(), 1);
    assert_eq!(rig.clock.reading(), Some(ms(RECORDED + 1_000)));
}

#[test]
fn sleeps_and_ages_stand_still_in_a_pause_and_keep_what_is_left_over_a_jump() {
    let rig = Rig::new(1);
    let (sender, latest) = rig.latest();
    play(&rig, 500..=500, 1);
    std::thread::spawn(move || sender.set(())).join().unwrap();
    let nap = rig.spawn(async { sleep(ms(100)).await });
    rig.settle();
    for (at, age) in [(560, 60), (560, 60), (20, 60), (59, 99)] {
        play(&rig, at..=at, 1);
        assert_eq!((nap.is_finished(), latest.sample().unwrap().age()), (false, ms(age)));
    }
    play(&rig, 60..=60, 1);
    rig.block_on(nap).unwrap();
}

/// rclcpp#2535
#[test]
fn a_release_goes_before_messages_that_were_sent_after_the_clock_update() {
    let rig = Rig::new(1);
    let ((sender, mut messages), log) = (rig.keep_last(5), rig.log.clone());
    rig.spawn_periodic_with(ms(10), log.clone(), async |log, _| log.push("release"));
    rig.spawn(async move {
        while messages.recv().await.is_some() {
            log.push("message");
        }
    });
    play(&rig, 0..=0, 1);
    rig.log.take();
    for trial in 1..=1000 {
        let hold = rig.hold_worker();
        rig.clock.set(ms(RECORDED + 10 * trial));
        (0..5).for_each(|_| sender.push(()).unwrap());
        drop(hold);
        (0..6).for_each(|_| rig.settle());
        assert_eq!(rig.log.take(), [&["release"][..], &["message"; 5]].concat());
    }
}
