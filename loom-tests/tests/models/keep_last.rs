//! Each message of a keep-last channel is received, refused or counted as dropped.

use redag_loom_tests::*;

#[test]
fn sends_that_race_receives_arrive_in_order_or_are_counted() {
    Model::workers(1).check(|rig| {
        let (sender, mut receiver) = rig.keep_last(1);
        let reader = rig.spawn(async move {
            let mut received = Vec::new();
            while let Some(value) = receiver.recv().await {
                received.push(value);
            }
            (received, receiver.dropped())
        });
        (0..3).for_each(|value| sender.push(value).unwrap());
        drop(sender);
        let (received, dropped) = rig.block_on(reader).unwrap();
        assert!(received.is_sorted_by(|a, b| a < b) && received.ends_with(&[2]), "{received:?}");
        assert_eq!(received.len() as u64 + dropped, 3);
    });
}

#[test]
fn a_send_that_races_the_receivers_end_is_refused_or_counted() {
    Model::workers(1).check(|rig| {
        let (log, (sender, receiver)) = (Log::default(), rig.keep_last(1));
        let closer = rig.thread(move |_| drop(receiver));
        let accepted = (0..2).filter(|_| sender.push(log.on_drop("dropped")).is_ok()).count();
        closer.join().unwrap();
        assert_eq!((sender.dropped(), log.count("dropped")), (accepted as u64, 2));
    });
}
