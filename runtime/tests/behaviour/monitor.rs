//! Where the time went, against a simulation, in which the right values are known exactly.

use crate::rig::*;
use redag::monitor::StageStats;
use redag::sim::work;
use redag::time::sleep;
use redag::{Preemption, Runtime};
use std::time::Duration;

/// In milliseconds: running, waiting for a worker and for a permit, awaiting, and the longest stretch.
fn times(stage: &StageStats) -> [u128; 5] {
    let StageStats { running, waiting_for_worker, waiting_for_permit, awaiting, .. } = *stage;
    [running, waiting_for_worker, waiting_for_permit, awaiting, stage.longest_stretch]
        .map(|t| t.as_millis())
}

#[test]
fn each_stages_time_is_split_into_running_and_each_kind_of_waiting() {
    let mut sim = simulation(1);
    let fast = sim.spawn_periodic(ms(10), |_| work(ms(2)));
    let mut dag = sim.dag("slow").period(ms(100)).max_active(1);
    dag.source("computes", async |_| work(ms(15)).checkpoint_every(ms(3)).await);
    dag.source("sleeps", async |_| {
        sleep(ms(12)).await;
        work(ms(1)).await;
    });
    let slow = dag.spawn().unwrap();
    sim.run_for(ms(100));

    // Both wait from 0 to 2, and the first from 11 to 13. The second sleeps from 19 to 31, and waits to 32.
    let stats = slow.stats();
    assert_eq!(
        [times(&stats.stages[0]), times(&stats.stages[1])],
        [[15, 4, 0, 0, 3], [1, 3, 17, 12, 1]]
    );
    assert_eq!(
        Vec::from_iter(stats.stages.iter().map(|s| (s.preemptions, s.sleeps))),
        [(1, 0), (0, 1)]
    );
    assert_eq!((stats.utilisation, stats.release_jitter.unwrap().max), (0.16, ms(2)));
    let stats = fast.stats();
    assert_eq!(
        (times(&stats.stages[0]), stats.release_jitter.unwrap().max),
        ([20, 1, 0, 0, 2], ms(1))
    );
}

#[test]
fn time_that_a_higher_lane_takes_is_not_running_time() {
    let mut sim = Runtime::builder().preemption(Preemption::Realtime(42..=49)).simulate().unwrap();
    sim.spawn_periodic(ms(10), |_| work(ms(2)));
    let slow = sim.spawn_periodic(ms(100), |_| work(ms(20)));
    sim.run_for(ms(99));
    let stage = &slow.stats().stages[0];
    assert_eq!(
        (times(stage), stage.preemptions, stage.longest_run),
        ([20, 6, 0, 0, 20], 2, ms(20))
    );
}

#[test]
fn a_stretch_runs_from_one_await_to_the_next_whether_or_not_they_give_way() {
    let mut sim = simulation(1);
    let dag = sim.spawn_periodic(ms(100), |_| async {
        work(ms(4)).await;
        work(ms(10)).checkpoint_every(ms(3)).await;
        redag::checkpoint().await;
        work(ms(5)).await;
    });
    sim.run_for(ms(99));
    let stage = &dag.stats().stages[0];
    assert_eq!((times(stage), stage.most_awaits), ([19, 0, 0, 0, 7], 4));
}

#[test]
fn lateness_and_runs_of_misses_are_counted() {
    let mut sim = simulation(1);
    let costs = [1, 6, 1, 7, 25, 1, 1, 8];
    let dag = sim.dag("uneven").period(ms(10)).deadline(ms(5));
    let dag = dag.spawn_periodic(move |job| work(ms(costs[job.index() as usize]))).unwrap();
    sim.run_for(ms(79));
    // Jobs 3 and 4 are late, 5 is skipped, and 6 starts 5 ms late and so misses too, as does 7.
    let stats = balanced(&dag);
    assert_eq!((stats.missed, stats.most_consecutive_misses), (6, 5));
    let late = stats.lateness.unwrap();
    assert!(late.max == ms(20) && (ms(2)..us(2140)).contains(&late.p50), "{late:?}");
}

#[test]
fn a_reset_leaves_out_the_warm_up_and_keeps_the_books_balanced() {
    let mut sim = simulation(1);
    let dag = sim.spawn_periodic(ms(10), |job| work(ms(if job.index() == 0 { 25 } else { 2 })));
    sim.spawn_periodic(ms(1000), |_| async {}).abort();
    sim.run_for(ms(41));
    sim.reset_report();
    assert_eq!((balanced(&dag).released, sim.report().dags.len()), (1, 1));
    sim.run_for(ms(100));
    let stats = balanced(&dag);
    assert_eq!((stats.completed, stats.missed, stats.response.unwrap().max), (10, 0, ms(2)));
    assert_eq!(
        (stats.stages[0].longest_run, stats.utilisation, stats.blames),
        (ms(2), 0.2, vec![])
    );
}

/// The one figure that needs real threads.
#[cfg(target_os = "linux")]
#[test]
fn a_call_that_blocks_counts_as_holding_its_worker() {
    let runtime = Runtime::builder().workers(1).build().unwrap();
    let dag = runtime.spawn_periodic(HOUR, |_| async { std::thread::sleep(ms(30)) });
    wait_until(|| dag.stats().completed == 1);
    assert!(dag.stats().stages[0].longest_stretch >= ms(30));
}

#[test]
fn the_detailed_report_has_a_row_for_each_stage() {
    let mut sim = simulation(1);
    let mut dag = sim.dag("map").period(ms(10));
    let scan = dag.source("scan", async |_| work(ms(1)).await);
    dag.stage("fit", &scan, async |_| work(ms(4)).checkpoint_every(ms(2)).await);
    dag.spawn().unwrap();
    sim.run_for(ms(100) - Duration::from_nanos(1));
    let text = format!("{:#}", sim.report());
    let rows =
        Vec::from_iter(text.lines().map(|line| Vec::from_iter(line.split_whitespace()).join(" ")));
    assert_eq!(rows[4], "map 0.500 0.00ns 0.00ns 0.00ns - - 0", "{text}");
    assert_eq!(rows[8], "map/fit 10 4.00ms 0.00ns 0.00ns 0.00ns 0 4.00ms 2.00ms", "{text}");
}

const AWKWARD: &str = "a\"b\\n</script>&amp;\né";

#[cfg(feature = "serde")]
#[test]
fn a_report_is_json_whatever_the_names() {
    let mut sim = simulation(1);
    sim.dag(AWKWARD).period(ms(10)).deadline(ms(1)).spawn_periodic(|_| work(us(1500))).unwrap();
    sim.run_for(ms(5));
    let report: serde_json::Value = serde_json::from_str(&sim.report().to_json()).unwrap();
    let dag = &report["dags"][0];
    assert_eq!((&dag["name"], &dag["response"]["max_us"]), (&AWKWARD.into(), &1500.0.into()));
    assert_eq!(dag["stages"][0]["running_us"], 1500.0);
    let blame =
        serde_json::json!({"misses": 1, "delay": "own_work", "stage": AWKWARD, "worst_us": 1500.0});
    assert_eq!(dag["blames"][0], blame);
}

#[test]
fn a_dag_is_drawn_with_its_names_as_text() {
    let sim = simulation(1);
    let mut dag = sim.dag("see").period(ms(10));
    let frame = dag.trigger("frame", futures::stream::pending::<()>());
    let odd = dag.stage(AWKWARD, &frame, async |_| ());
    dag.stage_cost(&odd, redag::analysis::Cost::new(ms(2)));
    dag.thread_stage("gpu", || (), (&frame, &odd), |(), _| ());
    let expected = r#"digraph "see" {
  label="see"; labelloc=t; rankdir=LR; node [shape=box];
  0 [label="frame", shape=cds];
  1 [label="a\"b\\n</script>&amp;amp;\\né" + "\n2ms"];
  0 -> 1;
  2 [label="gpu", peripheries=2];
  0 -> 2;
  1 -> 2;
}
"#;
    assert_eq!(dag.to_dot(), expected);
    assert_eq!(dag.spawn().unwrap().to_dot(), expected);
}

#[test]
fn a_reset_forgets_a_run_of_misses_that_is_still_going_on() {
    let mut sim = simulation(1);
    let dag = sim.spawn_periodic(ms(10), |job| work(ms(if job.index() == 0 { 105 } else { 1 })));
    sim.run_for(ms(103));
    sim.reset_report();
    sim.run_for(ms(200));
    assert_eq!((dag.stats().missed, dag.stats().most_consecutive_misses), (1, 1));
}

#[test]
fn a_stage_that_joins_a_task_from_before_the_first_dag_waits_for_no_worker() {
    let rig = Rig::new(2);
    let ((hold, released), log) = (std::sync::mpsc::channel::<()>(), rig.log.clone());
    let early = rig.spawn(async move {
        log.push("began");
        released.recv().ok();
    });
    rig.log.wait_for("began");
    let dag = rig.spawn_periodic_with(HOUR, Some(early), async |early, _| {
        early.take().unwrap().await.unwrap();
    });
    rig.advance(ms(200));
    drop(hold);
    wait_until(|| dag.stats().completed == 1);
    let stage = &dag.stats().stages[0];
    assert_eq!((stage.awaiting, stage.waiting_for_worker), (ms(200), ms(0)));
}
