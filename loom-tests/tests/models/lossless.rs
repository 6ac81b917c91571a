//! A lossless channel loses no message unnoticed, and no sender waits while there is room for it.

use futures::SinkExt;
use redag::sync::Receiver;
use redag_loom_tests::*;

fn receive_all(receiver: &mut Receiver<u32>) -> Vec<u32> {
    std::iter::from_fn(|| receiver.blocking_recv()).collect()
}

#[test]
fn a_receive_that_races_a_send_into_a_full_channel_wakes_the_sender() {
    Model::workers(1).check(|rig| {
        let (sender, mut receiver) = rig.lossless(1);
        rig.spawn(async move {
            for value in 0..3 {
                sender.send(value).await.unwrap();
            }
        });
        assert_eq!(receive_all(&mut receiver), [0, 1, 2]);
    });
}

#[test]
fn a_sender_that_is_cancelled_as_room_comes_passes_it_on() {
    Model::workers(1).check(|rig| {
        let (sender, mut receiver) = rig.lossless(1);
        sender.try_send(0).unwrap();
        let senders = [(sender.clone(), 1), (sender, 2)];
        let [first, _second] = rig.prepare(|| {
            senders.map(|(sender, value)| rig.spawn(async move { sender.send(value).await }))
        });
        assert_eq!(receiver.try_recv(), Ok(0));
        first.abort();
        let received = receive_all(&mut receiver);
        let has_sent = rig.block_on(first).is_ok();
        assert_eq!(received, if has_sent { &[1, 2][..] } else { &[2] });
    });
}

#[test]
fn a_message_that_races_its_sinks_end_is_delivered_or_counted() {
    Model::workers(1).check(|rig| {
        let (mut sink, mut receiver) = rig.lossless(1);
        rig.spawn(async move {
            for value in 0..3 {
                sink.feed(value).await.unwrap();
            }
        });
        let received = receive_all(&mut receiver);
        assert!(matches!((&received[..], receiver.dropped()), ([0, 1, 2], 0) | ([0, 1], 1)));
    });
}

#[test]
fn a_waiting_sender_gets_its_message_back_when_the_receiver_ends() {
    Model::workers(1).check(|rig| {
        let (sender, receiver) = rig.lossless(1);
        sender.try_send(0).unwrap();
        let task = rig.spawn(async move { (sender.send(1).await, sender.dropped()) });
        drop(receiver);
        let (sent, dropped) = rig.block_on(task).unwrap();
        assert_eq!((sent.unwrap_err().0, dropped), (1, 1));
    });
}
