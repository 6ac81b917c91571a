//! Simulated time, and the diagnostics.

use crate::rig::*;
use redag::Runtime;
use serde_json::{Value, json};

/// ros_comm#1083
#[test]
fn releases_follow_the_clock_topic_through_a_pause_and_a_loop() {
    let remap = format!("/clock:={}/clock", namespace());
    let child = Process::of_its_own(&["-p", "use_sim_time:=true", "-r", &remap], || {
        let (ros, node) = redag_ros::start("node", Runtime::builder().workers(1)).unwrap();
        ros.spawn_periodic_with(ms(100), node.clone(), async |node, job| {
            let (now, jumped) = (node.now(), job.follows_clock_jump());
            println!("job {} at {}.{:03} {jumped};", job.index(), now.sec, now.nanosec / 1_000_000);
        });
        wait_until(|| node.now().sec > 0);
        println!("the clock is set");
        ros.run().unwrap();
    });
    let mut peer = Peer::start();
    let mut tick = |millis: u64, expected: &str| {
        let time = json!([{"clock": {"sec": millis / 1000, "nanosec": millis % 1000 * 1_000_000}}]);
        wait_until(|| {
            peer.publish("clock", "rosgraph_msgs/msg/Clock", "", time.clone());
            std::thread::sleep(ms(5));
            child.output().contains(expected)
        });
    };
    child.wait_for("job 0 at");
    tick(50_000, "the clock is set");
    // For longer than a period of real time.
    (0..30).for_each(|_| tick(50_000, ""));
    assert!(!child.output().contains("job 1 "), "a paused clock released a job");
    for job in 1..=10 {
        tick(
            50_000 + 100 * job,
            &format!("job {job} at {}.{:03} false;", 50 + job / 10, job % 10 * 100),
        );
    }
    tick(50_000, "the clock jumped back from 51s to 50s");
    tick(50_100, "job 11 at 50.100 true;");
    tick(50_200, "job 12 at 50.200 false;");
    assert_eq!(child.output().matches("jumped back").count(), 1);
}

/// ros2#1080
#[test]
fn a_step_of_the_wall_clock_moves_no_release() {
    let mut child = Process::of_its_own(&[], || {
        let (ros, _node) = redag_ros::start("node", Runtime::builder()).unwrap();
        crate::stepping::check(&ros);
    });
    assert!(child.exit().success());
}

#[test]
fn a_node_with_another_clock_than_the_first_is_refused() {
    let mut child = Process::of_its_own(&["-p", "second:use_sim_time:=true"], || {
        let (ros, _first) = redag_ros::start("first", Runtime::builder()).unwrap();
        println!("{}", ros.node("second").unwrap_err());
    });
    assert!(child.exit().success());
    assert_says(child.output(), &["\"second\"", "`use_sim_time` differs"]);
}

#[test]
fn diagnostics_warn_of_misses_even_when_no_worker_is_free() {
    let ((_ros, node), mut peer) = (start(1), Peer::start());
    peer.subscribe("/diagnostics", "diagnostic_msgs/msg/DiagnosticArray", "");
    let ended = node.dag("ended").period(ms(1)).spawn_periodic(|_| async {}).unwrap();
    ended.abort();
    wait(&node, ended.join()).unwrap();
    node.dag("calm")
        .period(ms(10))
        .deadline(PATIENCE)
        .backlog(10_000)
        .spawn_periodic(|_| async {})
        .unwrap();
    node.dag("tight").period(ms(500)).spawn_periodic(|_| async {}).unwrap();
    let mut report_that = |is_wanted: fn(&Value) -> bool| {
        let is_ours = |status: &Value| status[0]["hardware_id"] == node.name() && is_wanted(status);
        peer.next_that("/diagnostics", |report| is_ours(&report["status"]))["status"].take()
    };
    let healthy = report_that(|status| status[0]["level"] == 0 && status[1]["level"] == 0);
    assert_eq!(healthy.as_array().unwrap().len(), 2);
    assert_eq!(healthy[0]["values"][0], json!({"key": "period_us", "value": "10000"}));

    let (hold, released) = std::sync::mpsc::channel::<()>();
    node.spawn(async move { released.recv() });
    let starved = report_that(|status| status[1]["level"] == 1);
    assert_says(&starved[1], &["node: tight", "missed"]);
    assert_eq!(starved[0]["level"], 0);
    drop(hold);
    report_that(|status| status[1]["level"] == 0);
}
