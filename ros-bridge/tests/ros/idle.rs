//! What a node costs while nothing happens. Each runs in a process of its own, so that all of its
//! threads are measured and no other test's.

use crate::rig::*;
use redag_ros::r2r::std_msgs::msg::Int32;
use redag_ros::r2r::std_srvs::srv::Trigger;
use std::sync::mpsc;
use std::task::Poll;
use std::time::Duration;

/// The CPU time that each thread whose name begins with `prefix` uses in the next two seconds.
fn idle_costs(prefix: &str) -> Vec<Duration> {
    let is_wanted = |name: String| name.starts_with(prefix);
    let all = threads(std::process::id() as i32);
    let wanted = Vec::from_iter(all.filter(|one| one.stat().is_ok_and(|s| is_wanted(s.comm))));
    assert!(!wanted.is_empty());
    let used = || Vec::from_iter(wanted.iter().map(|t| t.schedstat().unwrap().sum_exec_runtime));
    let before = used();
    std::thread::sleep(ms(2000));
    used().iter().zip(before).map(|(after, before)| Duration::from_nanos(after - before)).collect()
}

/// r2r#93
#[test]
fn a_node_with_no_entities_sleeps_and_can_subscribe_later() {
    let mut child = Process::of_its_own(&[], || {
        let (_ros, node) = start(1);
        for data in 0..2 {
            let costs = idle_costs("ros-reader");
            assert!(costs.iter().all(|&cost| cost < ms(40)), "a reader spins: {costs:?}");
            let mut numbers = node.subscribe::<Int32>("later", QOS, rate(10)).unwrap();
            let publisher = node.publisher("later", QOS).unwrap();
            let publish = || publisher.publish(&Int32 { data }).unwrap();
            wait_until(|| {
                publish();
                numbers.try_recv() == Ok(Int32 { data })
            });
            drop(numbers);
            // r2r destroys a subscription only when its next message comes.
            wait_until(|| {
                publish();
                publisher.subscriber_count() == 0
            });
        }
    });
    assert!(child.exit().success());
}

/// ros2_rust#666
#[test]
fn an_idle_service_wakes_no_worker_and_polls_no_task() {
    let mut child = Process::of_its_own(&[], || {
        let (_ros, node) = start(4);
        let handler = async |_| Trigger::Response::default();
        node.serve::<Trigger::Service>("idle", rate(10), handler).unwrap();
        let (polled, polls) = mpsc::channel();
        for polled in std::iter::repeat_n(polled, 100) {
            node.spawn(std::future::poll_fn(move |_| {
                polled.send(()).unwrap();
                Poll::<()>::Pending
            }));
        }
        (0..100).for_each(|_| polls.recv_timeout(PATIENCE).unwrap());

        let costs = idle_costs("redag-");
        assert!(costs.len() >= 4 && costs.iter().sum::<Duration>() < ms(20), "{costs:?}");
        assert_eq!(polls.try_iter().count(), 0);
    });
    assert!(child.exit().success());
}
