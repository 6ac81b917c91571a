//! A node as a process: its signals, its log and its threads.

use crate::rig::*;
use redag::{Preemption, Runtime};
use redag_ros::r2r::std_msgs::msg::Int32;
use rustix::process::Signal;
use serde_json::json;
use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;

#[test]
fn a_signal_runs_the_stop_hooks_whatever_the_main_thread_is_doing() {
    let name = format!("{}/node", namespace());
    let mut child = Process::of_its_own(&[], || {
        let (_ros, node) = redag_ros::start(&name, Runtime::builder()).unwrap();
        let out = node.queued_publisher("out", QOS, rate(10)).unwrap();
        let mut dag = node.dag("drive").period(ms(10));
        let drive =
            dag.try_source_with("drive", out, async |out, _| Ok(out.publish(Int32 { data: 1 })?));
        dag.on_stop(&drive, async |out| out.publish(Int32 { data: 0 }).unwrap());
        dag.spawn().unwrap();
        std::thread::sleep(2 * PATIENCE);
    });
    let mut peer = Peer::start();
    peer.subscribe("out", INT, "");
    peer.next("out");
    (0..3).for_each(|_| child.signal(Signal::TERM));
    assert_eq!(child.exit().signal(), Some(Signal::TERM.as_raw()));
    peer.next_that("out", |command| command["data"] == 0);
}

#[test]
fn a_stuck_stage_is_named_and_does_not_keep_the_process() {
    let mut child = Process::of_its_own(&[], || {
        let (ros, _node) = redag_ros::start("node", Runtime::builder()).unwrap();
        ros.dag("stuck")
            .period(ms(10))
            .spawn_periodic(|_| async {
                println!("it blocks");
                std::thread::sleep(2 * PATIENCE);
            })
            .unwrap();
        println!(
            "{}",
            ros.run_until(async {
                println!("it runs");
                std::future::pending::<()>().await;
            })
            .unwrap_err()
        );
    });
    child.wait_for("it runs");
    child.wait_for("it blocks");
    child.signal(Signal::INT);
    assert!(child.exit().success());
    assert_says(child.output(), &["stuck without awaiting: stage stuck"]);
}

#[test]
fn the_log_goes_to_ros_under_each_nodes_name() {
    let mut child = Process::of_its_own(&[], || {
        let (ros, _first) = redag_ros::start("/robot/first", Runtime::builder()).unwrap();
        log::info!("100% %s \0 plain");
        log::debug!("hidden");
        log::warn!(target: ros.node("second").unwrap().logger_name(), "its own");
    });
    assert!(child.exit().success());
    assert_says(
        child.output(),
        &["[robot.first]: 100% %s \\0 plain", "[WARN]", "[second]: its own"],
    );
    assert!(!child.output().contains("hidden"));
}

#[test]
fn logging_goes_on_while_the_output_is_blocked() {
    let child = Process::of_its_own(&[], || {
        let (_ros, _node) = redag_ros::start("node", Runtime::builder()).unwrap();
        let (unread, full) = std::io::pipe().unwrap();
        rustix::stdio::dup2_stderr(&full).unwrap();
        (0..100_000).for_each(|line| log::info!("line {line}"));
        std::thread::spawn(move || {
            BufReader::new(unread).lines().for_each(|line| println!("{}", line.unwrap()));
        });
        std::thread::sleep(2 * PATIENCE);
    });
    child.wait_for("line 99999");
    assert_says(child.output(), &["log lines were dropped"]);
}

#[test]
fn under_realtime_readers_have_their_lanes_priority_and_the_middleware_the_highest() {
    let child = Process::of_its_own(&[], || {
        let builder = Runtime::builder().workers(1).preemption(Preemption::Realtime(42..=49));
        let (ros, node) = match redag_ros::start("node", builder) {
            Err(error @ redag_ros::Error::Runtime(_)) => {
                return println!("not testing Realtime: {error}");
            }
            started => started.unwrap(),
        };
        for period in [100, 1] {
            let mut dag = node.dag("idle").period(ms(period));
            node.trigger::<Int32>(&mut dag, "silent", QOS).unwrap();
            dag.spawn().unwrap();
        }
        ros.run_until(redag::time::sleep(PATIENCE)).unwrap();
    });
    let priorities_of = |prefix: &str| {
        let stats = threads(child.id()).flat_map(|thread| thread.stat());
        let named = stats.filter(|stat| stat.comm.starts_with(prefix));
        std::collections::BTreeSet::from_iter(named.map(|stat| stat.rt_priority.unwrap()))
    };
    // The reader of the parameter services has plain priority.
    wait_until(|| {
        child.output().contains("not testing") || priorities_of("ros-reader") == [0, 42, 43].into()
    });
    match child.output().lines().find(|line| line.contains("not testing")) {
        Some(refusal) => {
            drop(std::io::Write::write_all(&mut std::io::stderr(), refusal.as_bytes()))
        }
        None => assert_eq!(&priorities_of("dds.") | &priorities_of("ros-middleware"), [49].into()),
    }
}

#[test]
fn the_log_is_published_on_rosout() {
    let _child = Process::of_its_own(&[], || {
        let (_ros, _node) = redag_ros::start("chatty", Runtime::builder()).unwrap();
        // A line is kept for ten seconds, and the peer may take longer to start.
        for _ in 0..10 {
            log::warn!("heard");
            std::thread::sleep(PATIENCE / 10);
        }
    });
    let mut peer = Peer::start();
    peer.subscribe("/rosout", "rcl_interfaces/msg/Log", "transient-local");
    let line = peer.next_that("/rosout", |line| line["name"] == "chatty");
    assert_eq!((&line["msg"], &line["level"]), (&json!("heard"), &json!(30)));
}

#[test]
fn a_qos_that_cannot_match_and_a_clock_that_never_comes_are_warned_of() {
    let name = format!("{}/node", namespace());
    let child = Process::of_its_own(&["-p", "use_sim_time:=true"], || {
        let (ros, node) = redag_ros::start(&name, Runtime::builder()).unwrap();
        let _reliable = node.subscribe::<Int32>("sensor", QOS, rate(10)).unwrap();
        let _best_effort = node.publisher::<Int32>("sensor", QOS.best_effort()).unwrap();
        ros.run().unwrap();
    });
    child.wait_for("/sensor from node, which is not reliable; subscribe with `.best_effort()`");
    child.wait_for("nothing has come on /clock");
}
