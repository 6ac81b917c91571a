//! Action servers and clients.

use crate::rig::*;
use futures::StreamExt;
use redag::time::sleep;
use redag_ros::action::{ActionServerBuilder, Goal, Outcome};
use redag_ros::r2r::test_msgs::action::Fibonacci::{self, Action};
use redag_ros::{Error, Node};
use serde_json::{Value, json};

const SUCCEEDED: i64 = 4;
const CANCELED: i64 = 5;
const ABORTED: i64 = 6;

const PANICS: i32 = 1;
const IGNORES_CANCEL: i32 = 2;
const KEEPS_ITS_WORKER: i32 = 3;
const FINISHES: i32 = 4;

/// Any other order gives feedback until it is cancelled.
async fn handle(goal: Goal<Action>) -> Outcome<Fibonacci::Result> {
    let result = Fibonacci::Result { sequence: vec![goal.request.order] };
    match goal.request.order {
        PANICS => panic!("planned"),
        IGNORES_CANCEL => std::future::pending().await,
        KEEPS_ITS_WORKER => wait_until(|| goal.is_cancelled()),
        FINISHES => return Outcome::Succeeded(result),
        _ => {
            while !goal.is_cancelled() {
                goal.publish_feedback(Fibonacci::Feedback { sequence: result.sequence.clone() })
                    .unwrap();
                sleep(ms(10)).await;
            }
        }
    }
    Outcome::Cancelled(result)
}

fn server(node: &Node) -> ActionServerBuilder<Action> {
    node.action_server("work", rate(50))
}

fn send(peer: &mut Peer, order: i32) -> Value {
    peer.run("send_goal", json!({"action": "work", "order": order}))
}

fn cancel(peer: &mut Peer, order: i32) -> Value {
    peer.run("cancel_goal", json!({"order": order}))
}

fn result(peer: &mut Peer, order: i32) -> (i64, Value) {
    let mut told = peer.next(&format!("result {order}"));
    (told["status"].as_i64().unwrap(), told["result"]["sequence"].take())
}

#[test]
fn rclpy_sees_every_goal_reach_its_final_status() {
    let ((_ros, node), mut peer) = (start(1), Peer::start());
    server(&node).accept_if(|goal| goal.order > 0).cancel_timeout(PATIENCE).spawn(handle).unwrap();
    peer.subscribe("work/_action/status", "action_msgs/msg/GoalStatusArray", "transient-local");
    assert_eq!(send(&mut peer, 0), false);
    for order in [FINISHES, PANICS, 10, 11] {
        assert_eq!(send(&mut peer, order), true);
    }
    assert_eq!([peer.next("feedback 10"), peer.next("feedback 11")], [json!([10]), json!([11])]);
    assert_eq!([10, 11].map(|order| cancel(&mut peer, order)), [0, 0]);

    let results = [FINISHES, PANICS, 10, 11].map(|order| result(&mut peer, order));
    let statuses = [SUCCEEDED, ABORTED, CANCELED, CANCELED];
    let sequences = [json!([FINISHES]), json!([]), json!([10]), json!([11])];
    assert!(results.clone().into_iter().eq(statuses.into_iter().zip(sequences)), "{results:?}");
    peer.next_that("work/_action/status", |told| {
        told["status_list"].as_array().unwrap().iter().map(|goal| &goal["status"]).eq(&statuses)
    });
    assert_eq!(cancel(&mut peer, FINISHES), 3, "it has already ended");
}

#[test]
fn a_handler_that_ignores_a_cancel_is_dropped_at_the_timeout() {
    let ((_ros, node), mut peer) = (start(1), Peer::start());
    server(&node).cancel_timeout(ms(100)).spawn(handle).unwrap();
    send(&mut peer, IGNORES_CANCEL);
    assert_eq!(cancel(&mut peer, IGNORES_CANCEL), 0);
    assert_eq!(result(&mut peer, IGNORES_CANCEL), (CANCELED, json!([])));
}

#[test]
fn a_cancel_is_handled_while_a_goal_keeps_the_only_worker() {
    let ((_ros, node), mut peer) = (start(1), Peer::start());
    server(&node).cancel_timeout(PATIENCE).spawn(handle).unwrap();
    send(&mut peer, KEEPS_ITS_WORKER);
    assert_eq!(cancel(&mut peer, KEEPS_ITS_WORKER), 0);
    assert_eq!(result(&mut peer, KEEPS_ITS_WORKER), (CANCELED, json!([KEEPS_ITS_WORKER])));
}

#[test]
fn one_request_can_cancel_all_goals() {
    let ((_ros, node), mut peer) = (start(1), Peer::start());
    server(&node).spawn(handle).unwrap();
    assert_eq!([send(&mut peer, 10), send(&mut peer, 11)], [true, true]);
    let reply = peer.call("work/_action/cancel_goal", "action_msgs/srv/CancelGoal", json!({}));
    assert_eq!(reply["goals_canceling"].as_array().unwrap().len(), 2);
    assert_eq!([10, 11].map(|order| result(&mut peer, order).0), [CANCELED; 2]);
}

#[test]
fn the_newest_goal_replaces_the_one_that_runs() {
    let ((_ros, node), mut peer) = (start(2), Peer::start());
    server(&node).newest_first().cancel_timeout(PATIENCE).spawn(handle).unwrap();
    send(&mut peer, 10);
    send(&mut peer, IGNORES_CANCEL);
    assert_eq!(result(&mut peer, 10), (ABORTED, json!([10])));
    // These wait for a goal that never ends, and the second replaces the first unstarted.
    assert_eq!([send(&mut peer, FINISHES), send(&mut peer, 11)], [true, true]);
    assert_eq!(result(&mut peer, FINISHES), (ABORTED, json!([])));
    cancel(&mut peer, 11);
    assert_eq!(
        (result(&mut peer, 11), peer.try_next("feedback 11")),
        ((CANCELED, json!([])), None)
    );
}

#[test]
fn a_stopped_server_rejects_new_goals_while_the_old_ones_wind_up() {
    let ((_ros, node), mut peer) = (start(1), Peer::start());
    let server = server(&node).cancel_timeout(PATIENCE).spawn(handle).unwrap();
    assert_eq!(send(&mut peer, IGNORES_CANCEL), true);
    server.stop();
    assert_eq!([send(&mut peer, 10), send(&mut peer, 11)], [false, false]);
}

#[test]
fn goals_are_aborted_by_a_stop_and_by_shutdown() {
    for by_shutdown in [false, true] {
        let ((ros, node), mut peer) = (start(1), Peer::start());
        let server = server(&node).cancel_timeout(ms(500)).spawn(handle).unwrap();
        // The server ends too soon to discover the peer's requests for results meanwhile.
        send(&mut peer, FINISHES);
        result(&mut peer, FINISHES);
        assert_eq!([send(&mut peer, 10), send(&mut peer, IGNORES_CANCEL)], [true, true]);
        peer.next("feedback 10");
        if by_shutdown {
            drop(ros)
        } else {
            server.stop()
        }
        let results = [10, IGNORES_CANCEL].map(|order| result(&mut peer, order));
        assert_eq!(results, [(ABORTED, json!([10])), (ABORTED, json!([]))], "one winds up");
    }
}

#[test]
fn a_client_follows_its_goals_on_an_rclpy_server() {
    let ((_ros, node), mut peer) = (start(1), Peer::start());
    let client = node.action_client::<Action>("count", rate(50)).unwrap();
    assert!(!client.is_available());
    peer.run("serve_counting", json!({"action": "count"}));
    wait(&node, client.wait_for_server()).unwrap();
    assert!(client.is_available());
    let send = |order| wait(&node, client.send_goal(Fibonacci::Goal { order }, PATIENCE));
    let counted = |sequence| Fibonacci::Result { sequence };

    assert!(matches!(send(-1), Err(Error::GoalRejected { .. })));
    assert_eq!(wait(&node, send(0).unwrap().outcome()).unwrap(), Outcome::Aborted(counted(vec![])));

    let mut long = send(10_000).unwrap();
    assert!(wait(&node, long.feedback.recv()).is_some());
    let mut short = send(5).unwrap();
    let lengths: Vec<_> = wait(&node, (&mut short.feedback).map(|f| f.sequence.len()).collect());
    assert!([1, 2, 3, 4, 5].starts_with(&lengths), "only the result can cut it short: {lengths:?}");
    assert!(!wait(&node, short.cancel(PATIENCE)).unwrap());
    assert_eq!(
        wait(&node, short.outcome()).unwrap(),
        Outcome::Succeeded(counted(vec![0, 1, 2, 3, 4]))
    );

    assert!(wait(&node, long.cancel(PATIENCE)).unwrap());
    assert!(matches!(wait(&node, long.outcome()), Ok(Outcome::Cancelled(_))));
}

#[test]
fn a_goal_whose_server_is_killed_and_restarted_is_reported_as_lost() {
    let (_ros, node) = start(1);
    let client = node.action_client::<Action>("count", rate(50)).unwrap();
    let serve = || {
        let mut peer = Peer::start();
        peer.run("serve_counting", json!({"action": "count"}));
        peer
    };
    let first = serve();
    // A server that is killed half discovered would hide the next one until the middleware gives it up.
    let short = wait(&node, client.send_goal(Fibonacci::Goal { order: 1 }, PATIENCE)).unwrap();
    assert!(wait(&node, short.outcome()).is_ok());
    let mut goal =
        wait(&node, client.send_goal(Fibonacci::Goal { order: 10_000 }, PATIENCE)).unwrap();
    wait(&node, goal.feedback.recv());
    drop(first);
    let _second = serve();
    assert!(matches!(wait(&node, goal.outcome()), Err(Error::GoalLost { .. })));
}
