//! Service servers and clients.

use crate::rig::*;
use redag_ros::Error;
use redag_ros::r2r::std_msgs::msg::Int32;
use redag_ros::r2r::std_srvs::srv::SetBool::{Request, Response, Service};
use rustix::process::Signal;
use serde_json::json;
use std::sync::mpsc;

const KIND: &str = "std_srvs/srv/SetBool";

#[test]
fn rclpy_calls_a_server_that_keeps_state_and_survives_a_panic() {
    let ((_ros, node), mut peer) = (start(1), Peer::start());
    let count = async |calls: &mut u8, request: Request| {
        *calls += 1;
        assert!(request.data, "planned");
        Response { success: true, message: calls.to_string() }
    };
    node.serve_with::<Service, _>("count", rate(10), 0, count).unwrap();
    assert_eq!(peer.call("count", KIND, json!({"data": true}))["message"], "1");
    let client = node.client::<Service>("count", rate(10)).unwrap();
    wait(&node, client.wait_for_server()).unwrap();
    let unanswered = wait(&node, client.call(&Request { data: false }, ms(300)));
    assert!(matches!(unanswered, Err(Error::TimedOut { .. })), "{unanswered:?}");
    assert_eq!(peer.call("count", KIND, json!({"data": true}))["message"], "3");
}

#[test]
fn a_client_is_answered_by_rclpy_also_after_a_restart() {
    let (_ros, node) = start(1);
    let client = node.client::<Service>("negate", rate(10)).unwrap();
    for data in [true, false] {
        let mut peer = Peer::start();
        peer.run("serve_negation", json!({"service": "negate"}));
        wait_until(|| {
            let reply = wait(&node, client.call(&Request { data }, ms(200)));
            reply.is_ok_and(|reply| reply.success != data)
        });
    }
}

/// rclcpp#2278
#[test]
fn a_stage_awaits_a_service_whose_handler_awaits_another_on_one_worker() {
    let (_ros, node) = start(1);
    let echo = async |request: Request| Response { success: request.data, message: "b".into() };
    node.serve::<Service>("b", rate(20), echo).unwrap();
    let [a, b] = ["a", "b"].map(|name| node.client::<Service>(name, rate(10)).unwrap());
    node.serve::<Service>("a", rate(20), async move |request| {
        b.call(&request, PATIENCE).await.unwrap()
    })
    .unwrap();

    let (qos, (answered, answers)) = (QOS.keep_all().transient_local(), mpsc::channel());
    let mut dag = node.dag("caller").period(ms(10));
    let number = node.trigger::<Int32>(&mut dag, "numbers", qos.clone()).unwrap();
    dag.try_stage("call", &number, async move |number| {
        let reply = a.call(&Request { data: number.data % 3 == 0 }, PATIENCE).await?;
        Ok(answered.send(reply.success)?)
    });
    dag.spawn().unwrap();
    let numbers = node.publisher("numbers", qos).unwrap();
    (0..100).for_each(|data| numbers.publish(&Int32 { data }).unwrap());
    assert!((0..100).all(|number| answers.recv_timeout(PATIENCE) == Ok(number % 3 == 0)));
}

/// rclcpp#2278
#[test]
fn an_absent_server_is_an_error_at_the_limit() {
    let (_ros, node) = start(1);
    let (client, start) = (node.client::<Service>("absent", rate(10)).unwrap(), redag::time::now());
    let error = wait(&node, client.call(&Request::default(), ms(200))).unwrap_err();
    assert_says(error, &["no server for \"absent\"", "200ms"]);
    assert!(start.elapsed() >= ms(200) && !client.is_available());
}

#[test]
fn a_handler_runs_at_its_priority_until_its_server_is_stopped() {
    let (_ros, node) = start(1);
    let priority_check = async |_| {
        let mutex = redag::sync::Mutex::new(redag::Priority::PLAIN, ());
        Response {
            success: true,
            message: mutex.lock(async |()| ()).await.unwrap_err().to_string(),
        }
    };
    let server = node.serve::<Service>("ranked", rate(7), priority_check).unwrap();
    let client = node.client::<Service>("ranked", rate(7)).unwrap();
    let reply = wait(&node, client.call(&Request::default(), PATIENCE)).unwrap();
    assert_says(reply.message, &["a task of Priority::from_period(7ms)"]);
    server.stop();
    wait_until(|| {
        let reply = wait(&node, client.call(&Request::default(), ms(100)));
        matches!(reply.unwrap_err(), Error::Unavailable { .. })
    });
}

/// A server that is held up misses announcements, and can get a request before it knows where to reply.
#[test]
fn a_reply_reaches_a_client_that_is_discovered_after_its_request() {
    DOMAIN_OF_CHILDREN.set(Some(77));
    let server = Process::of_its_own(&[], || {
        let (ros, node) = start(1);
        let echo = async |request: Request| Response { success: request.data, message: "".into() };
        node.serve::<Service>("echo", rate(10), echo).unwrap();
        ros.run().unwrap();
    });
    let mut peer = Peer::start();
    peer.call("echo", KIND, json!({"data": false}));
    server.signal(Signal::STOP);
    let call = json!({"service": "echo", "kind": KIND, "request": {"data": true}});
    peer.run("call_from_a_crowd", call);
    server.signal(Signal::CONT);
    assert_eq!(peer.next("echo")["success"], true);
}
