//! The recorder, and the file that it exports.

use crate::bad_input::assert_says;
use crate::rig::*;
use redag::Runtime;
use redag::monitor::Recording;
use redag::sim::{Simulation, work};

/// Control's job 4 waits behind a long stretch, and ends late at 28 ms.
fn recording(recording: Recording) -> Simulation {
    let mut sim = Runtime::builder().trace(recording).simulate().unwrap();
    sim.dag("control").period(ms(5)).deadline(ms(3)).spawn_periodic(|_| work(ms(1))).unwrap();
    sim.dag("\"map\"\n").period(HOUR).offset(ms(17)).spawn_periodic(|_| work(ms(6))).unwrap();
    sim.run_for(ms(100));
    sim
}

#[test]
fn a_trace_that_freezes_ends_with_the_miss_and_shows_its_cause() {
    let mut sim = recording(Recording::last(5).freeze_on_miss());
    let trace = sim.take_trace().unwrap();
    let slices =
        Vec::from_iter(trace.slices.iter().map(|slice| (&*slice.name, slice.start, slice.end)));
    assert_eq!(slices, [("\"map\"\n", ms(17), ms(23)), ("control", ms(23), ms(24))]);
    let job = trace.jobs.last().unwrap();
    assert_eq!((job.index, job.release, job.deadline, job.end), (4, ms(20), ms(23), Some(ms(24))));
    assert!(trace.is_frozen && job.is_miss);

    sim.run_for(ms(10));
    let next = sim.take_trace().unwrap();
    assert!(!next.is_frozen && next.slices.last().unwrap().end == ms(106));
}

#[test]
fn a_trace_keeps_only_its_last_events() {
    let trace = recording(Recording::last(7)).take_trace().unwrap();
    assert_eq!(Vec::from_iter(trace.jobs.iter().map(|job| job.index)), [18, 19, 20]);
    assert_eq!(trace.slices.len(), 2);
    assert!(simulation(1).take_trace().is_none());
    assert_says(
        Runtime::builder().trace(Recording::last(0)).build().unwrap_err(),
        "0 events",
        "pass 1 to",
    );
}

#[cfg(feature = "serde")]
#[test]
fn the_file_has_tracks_slices_and_marks_in_the_trace_event_format() {
    use serde_json::{Value, json};
    let mut file = Vec::new();
    recording(Recording::last(1000)).take_trace().unwrap().write_json(&mut file).unwrap();
    let events: Vec<Value> = serde_json::from_slice(&file).unwrap();
    let named = |name: &str| Vec::from_iter(events.iter().filter(|event| event["name"] == name));
    let tracks = Vec::from_iter(named("thread_name").iter().map(|event| &event["args"]["name"]));
    assert_eq!(tracks, ["worker 0", "control", "\"map\"\n"]);
    let slice = json!({"ph": "X", "name": "\"map\"\n", "pid": 1, "tid": 10, "ts": 17_000.0, "dur": 6_000.0});
    assert!(events.contains(&slice));
    assert_eq!((named("release").len(), named("deadline").len()), (22, 19));
    assert_eq!(Vec::from_iter(named("miss").iter().map(|event| &event["ts"])), [24_000.0]);
}

#[test]
fn a_frozen_trace_has_what_was_still_running_at_the_miss() {
    for span in [20, 90] {
        let recording = Recording::last(1000).freeze_on_miss();
        let mut sim = Runtime::builder().workers(2).trace(recording).simulate().unwrap();
        sim.dag("control").period(ms(5)).offset(ms(1)).spawn_periodic(|_| work(ms(1))).unwrap();
        sim.dag("long").period(ms(100)).spawn_periodic(|_| work(ms(30))).unwrap();
        sim.dag("short").period(ms(200)).spawn_periodic(|_| work(ms(10))).unwrap();
        sim.run_for(ms(span));
        let last = sim.take_trace().unwrap().slices.pop().unwrap();
        assert_eq!((&*last.name, last.start, last.end), ("long", ms(0), ms(span.min(30))));
    }
}

#[test]
fn a_frozen_trace_has_the_job_that_missed_however_long_ago_it_began() {
    let recording = Recording::last(10).freeze_on_miss();
    let mut sim = Runtime::builder().workers(2).trace(recording).simulate().unwrap();
    sim.spawn_periodic(ms(1), |_| work(us(100)));
    sim.spawn_periodic(ms(500), |_| work(ms(600)));
    sim.run_for(ms(900));
    let job = sim.take_trace().unwrap().jobs.remove(0);
    assert_eq!((job.is_miss, job.release, job.end), (true, ms(0), Some(ms(600))));
}
