//! The example nodes, as a user would run them.

use crate::rig::*;
use rustix::process::Signal;
use serde_json::json;

const TWIST: &str = "geometry_msgs/msg/Twist";

#[test]
fn diff_drive_follows_cmd_vel_within_its_limit_until_the_emergency_stop() {
    let (mut node, mut peer) =
        (Process::example("diff_drive", &["-p", "top_speed:=0.5"]), Peer::start());
    peer.subscribe("odom", "nav_msgs/msg/Odometry", "");
    peer.repeat("cmd_vel", TWIST, ms(10), json!({"linear": {"x": 9.0}}));
    let speed = |odom: &serde_json::Value| odom["twist"]["twist"]["linear"]["x"].as_f64().unwrap();
    let moving =
        peer.next_that("odom", |odom| odom["pose"]["pose"]["position"]["x"].as_f64() > Some(0.3));
    assert!(
        speed(&moving) < 1.0 && moving["header"]["stamp"]["sec"].as_i64() > Some(0),
        "{moving}"
    );

    peer.call("diff_drive/emergency_stop", "std_srvs/srv/Trigger", json!({}));
    peer.next_that("odom", |odom| speed(odom).abs() < 1e-6);
    node.signal(Signal::INT);
    assert!(node.exit().success());
    assert_says(node.output(), &["motors at Wheels { left: 0.0, right: 0.0 }"]);
}

#[test]
fn lidar_imu_steers_and_its_last_command_is_zero_even_under_a_flood() {
    for signal in [Signal::INT, Signal::TERM] {
        let (mut node, mut sensors, mut motors) =
            (Process::example("lidar_imu", &[]), Peer::start(), Peer::start());
        motors.subscribe("cmd_vel", TWIST, "");
        sensors.repeat(
            "imu",
            "sensor_msgs/msg/Imu",
            ms(5),
            json!({"angular_velocity": {"z": 0.5}}),
        );
        let blind = motors.next("cmd_vel");
        assert_eq!((&blind["linear"]["x"], &blind["angular"]["z"]), (&json!(0.0), &json!(-0.25)));

        let ranges = [&[0.1][..], &[1.25; 10_000]].concat();
        sensors.repeat(
            "scan",
            "sensor_msgs/msg/LaserScan",
            ms(0),
            json!({"range_max": 30.0, "ranges": ranges}),
        );
        motors.next_that("cmd_vel", |twist| twist["linear"]["x"] == 0.75);
        node.signal(signal);
        assert!(node.exit().success());
        motors.next_that("cmd_vel", |twist| twist["angular"]["z"] == 0.0);
        assert_eq!(motors.try_next("cmd_vel"), None);
    }
}
