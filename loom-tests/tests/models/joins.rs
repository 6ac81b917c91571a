//! A join misses no message, in whatever order its inputs send and end.

use futures::StreamExt;
use redag::sync::join;
use redag_loom_tests::*;

#[test]
fn a_join_of_all_fires_with_the_last_message_of_an_input_that_has_ended() {
    Model::workers(1).check(|rig| {
        let ((fast, fast_values), (slow, slow_values)) = (rig.keep_last(2), rig.keep_last(1));
        let mut both = join::all((fast_values, slow_values));
        let reader = rig.prepare(|| {
            rig.spawn(async move { (both.by_ref().collect::<Vec<_>>().await, both.dropped()) })
        });
        let slow_sender = rig.thread(move |_| slow.push("slow").unwrap());
        let accepted = (0..2).filter(|&value| fast.push(value).is_ok()).count();
        let (items, unused) = rig.block_on(reader).unwrap();
        assert!(matches!(items[..], [(_, "slow")]), "{items:?}");
        assert_eq!(1 + unused + fast.dropped(), accepted as u64);
        slow_sender.join().unwrap();
    });
}

#[test]
fn a_join_of_any_fires_once_for_each_of_two_racing_messages() {
    Model::workers(1).check(|rig| {
        let ((left, lefts), (right, rights)) = (rig.keep_last(1), rig.keep_last(1));
        let either = join::any(vec![lefts, rights]);
        let reader = rig.prepare(|| rig.spawn(either.take(2).collect::<Vec<_>>()));
        // The senders live on, so that no wake for an input's end makes up for a lost one.
        let right_sender = rig.thread(move |_| right.push("right").map(|()| right).unwrap());
        left.push("left").unwrap();
        let [(first, _), (second, newest)] = rig.block_on(reader).unwrap().try_into().unwrap();
        assert_ne!(first, second);
        assert_eq!(newest, [Some("left".into()), Some("right".into())]);
        right_sender.join().unwrap();
    });
}
