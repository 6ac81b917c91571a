//! What the monitor counts and prints.

use crate::rig::*;
use redag::time::sleep;
use std::time::Duration;

#[test]
fn percentiles_are_within_one_percent_however_often_they_are_read() {
    let rig = Rig::new(1);
    let (clock, start) = (rig.clock.clone(), rig.start);
    let dag = rig.dag("ramp").period(ms(10)).deadline(us(1900)).spawn_periodic(move |job| {
        clock.advance(us(1 + job.index()));
        async {}
    });
    let dag = dag.unwrap();
    rig.settle();
    for job in 1..2000 {
        rig.advance(start + ms(10 * job) - rig.clock.now());
        if job % 300 == 0 {
            assert_eq!(balanced(&dag).completed, job + 1);
        }
    }
    let stats = balanced(&dag);
    let times = stats.response.unwrap();
    for (seen, exact) in [(times.p50, 1000), (times.p99, 1980), (times.p999, 1998)] {
        assert!((us(exact)..us(exact).mul_f64(1.01)).contains(&seen), "{seen:?} for {exact}");
    }
    assert_eq!((times.max, stats.max_lateness), (us(2000), us(100)));
    assert_eq!((stats.late, stats.miss_rate()), (100, 0.05));
}

#[test]
fn a_dag_that_hangs_shows_its_misses_while_it_hangs() {
    let rig = Rig::new(1);
    let dag = rig.spawn_periodic(ms(10), |_| sleep(HOUR));
    rig.advance(ms(995));
    let stats = balanced(&dag);
    assert_eq!((stats.released, stats.skipped, stats.in_flight, stats.missed), (100, 98, 2, 99));
    assert_eq!((stats.max_lateness, stats.response), (ms(985), None));
}

#[test]
fn a_job_that_is_late_and_fails_is_one_miss() {
    let rig = Rig::new(1);
    let dag = rig.dag("both").period(ms(10)).deadline(ms(1)).spawn_periodic(|_| async {
        sleep(ms(2)).await;
        panic!("planned");
    });
    rig.advance(ms(2));
    let stats = balanced(&dag.unwrap());
    assert_eq!((stats.failed, stats.late, stats.missed), (1, 1, 1));
}

#[test]
fn a_response_beyond_the_histogram_is_still_exact() {
    let rig = Rig::new(1);
    let dag = rig.spawn_periodic(100 * HOUR, |_| sleep(5 * HOUR));
    rig.advance(5 * HOUR);
    assert_eq!(balanced(&dag).response.unwrap().p50, 5 * HOUR);
}

#[test]
fn the_report_is_an_aligned_table_whatever_the_names() {
    let rig = Rig::new(1);
    rig.dag("contrôle").period(ms(2)).deadline(ms(1)).spawn_periodic(|_| sleep(us(1500))).unwrap();
    rig.dag("地図\n\x1b").period(Duration::from_secs(1)).spawn_periodic(|_| sleep(HOUR)).unwrap();
    rig.advance(us(1500));
    let expected = [
        "DAG           period  released  completed  skipped  failed  cancelled  dropped   missed  lateness     p50     p99   p99.9     max",
        "contrôle         2ms         1          1        0       0          0        0  100.00%  500.00µs  1.50ms  1.50ms  1.50ms  1.50ms",
        "地図\\n\\u{1b}      1s         1          0        0       0          0        0    0.00%         -       -       -       -       -",
        "contrôle missed 1 of 1: contrôle awaited something for up to 1.5 ms. Give that a timeout, or sample its result instead of waiting for it.",
    ];
    assert_eq!(rig.report().to_string(), expected.join("\n"));
}

#[test]
fn the_report_keeps_running_dags_and_the_last_64_to_end() {
    let rig = Rig::new(1);
    let spawn = |name: &str| rig.dag(name).period(ms(1)).spawn_periodic(|_| async {}).unwrap();
    spawn("running");
    (0..100).for_each(|name| drop(rig.stop(&spawn(&name.to_string()))));
    let names = Vec::from_iter(rig.report().dags.iter().map(|dag| dag.name.to_string()));
    assert_eq!((names.len(), &*names[0], &*names[1], &*names[64]), (65, "running", "36", "99"));
}
