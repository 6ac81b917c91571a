//! Every reader of a cell gets to its newest value, and knows which value it has.

use redag::sync::Latest;
use redag_loom_tests::*;

/// Returns how many values it received or was told that it missed.
async fn read_up_to(mut reader: Latest<u64>, newest: u64) -> u64 {
    let mut received = 1;
    while *reader.recv().await.unwrap() != newest {
        received += 1;
    }
    received + reader.dropped()
}

#[test]
fn readers_that_race_sends_all_get_the_newest_and_count_the_rest() {
    Model::workers(1).check(|rig| {
        let (sender, reader) = rig.latest();
        let readers = [reader.clone(), reader].map(|reader| rig.spawn(read_up_to(reader, 1)));
        (0..2).for_each(|value| sender.set(value));
        assert_eq!(readers.map(|reader| rig.block_on(reader).unwrap()), [2, 2]);
    });
}

#[test]
fn a_sample_that_races_a_send_has_the_index_of_its_value() {
    Model::workers(1).check(|rig| {
        let (sender, reader) = rig.latest();
        sender.set(0);
        let writer = rig.thread(move |_| (1..3).for_each(|value| sender.set(value)));
        let samples = [(); 2].map(|()| reader.sample().unwrap());
        assert!(samples.iter().all(|sample| **sample == sample.index()), "{samples:?}");
        assert!(*samples[0] <= *samples[1]);
        writer.join().unwrap();
    });
}
