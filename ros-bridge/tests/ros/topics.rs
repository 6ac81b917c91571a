//! Subscriptions and publishers.

use crate::rig::*;
use futures::StreamExt;
use redag::sync::Receiver;
use redag_ros::r2r::sensor_msgs::msg::Imu;
use redag_ros::r2r::std_msgs::msg::{Int32, UInt8MultiArray};
use redag_ros::{Error, Node};
use rustix::process::Signal;
use serde_json::json;
use std::sync::{Arc, Mutex, mpsc};
use std::task::{Context, Wake, Waker};

fn receive(node: &Node, from: &mut Receiver<Int32>, count: usize) -> Vec<i32> {
    wait(node, from.map(|message| message.data).take(count).collect())
}

/// Sends zeros until one arrives, since the two sides learn of each other at different times.
fn connect(peer: &mut Peer, topic: &str, qos: &str, from: &mut Receiver<Int32>) {
    wait_until(|| {
        peer.publish(topic, INT, qos, ints([0]));
        from.try_recv().is_ok()
    });
    peer.publish(topic, INT, qos, ints([-1]));
    wait_until(|| from.try_recv().is_ok_and(|message| message.data == -1));
}

/// r2r#130
#[test]
fn keep_last_holds_the_newest_and_counts_the_rest() {
    let ((_ros, node), mut peer) = (start(1), Peer::start());
    for depth in [1, 5] {
        let topic = format!("depth_{depth}");
        let mut numbers = node.subscribe(&topic, QOS.keep_last(depth), rate(10)).unwrap();
        connect(&mut peer, &topic, "", &mut numbers);
        let before = numbers.dropped();
        peer.publish(&topic, INT, "", ints(1..=50));
        wait_until(|| numbers.dropped() - before == 50 - depth as u64 && numbers.len() == depth);
        assert_eq!(receive(&node, &mut numbers, depth), Vec::from_iter(51 - depth as i32..=50));
    }
}

#[test]
fn keep_all_loses_nothing_while_nobody_reads() {
    let ((_ros, node), mut peer) = (start(1), Peer::start());
    let mut numbers = node.subscribe("all", QOS.keep_all(), rate(10)).unwrap();
    connect(&mut peer, "all", "keep-all", &mut numbers);
    peer.publish("all", INT, "keep-all", ints(1..=3000));
    assert_eq!(
        (receive(&node, &mut numbers, 3000), numbers.dropped()),
        (Vec::from_iter(1..=3000), 0)
    );
}

#[test]
fn each_qos_works_in_both_directions() {
    let ((_ros, node), mut peer) = (start(1), Peer::start());
    for (words, qos) in [("best-effort", QOS.best_effort()), ("reliable", QOS)] {
        let [inward, outward] = ["in", "out"].map(|way| format!("{way}_{}", &words[..4]));
        let mut numbers = node.subscribe(&inward, qos.clone(), rate(10)).unwrap();
        connect(&mut peer, &inward, words, &mut numbers);
        let publisher = node.publisher(&outward, qos).unwrap();
        peer.subscribe(&outward, INT, words);
        wait_until(|| {
            publisher.publish(&Int32 { data: 7 }).unwrap();
            peer.try_next(&outward) == Some(json!({"data": 7}))
        });
    }

    let latched = QOS.keep_last(2).transient_local();
    let publisher = node.publisher("map_out", latched.clone()).unwrap();
    (1..=3).for_each(|data| publisher.publish(&Int32 { data }).unwrap());
    peer.subscribe("map_out", INT, "transient-local");
    assert_eq!(json!([peer.next("map_out"), peer.next("map_out")]), ints(2..=3));
    peer.publish("map_in", INT, "transient-local", ints(1..=2));
    assert_eq!(
        receive(&node, &mut node.subscribe("map_in", latched, rate(10)).unwrap(), 2),
        [1, 2]
    );
}

#[test]
fn a_message_releases_a_dag_from_its_arrival_and_a_cell_keeps_its_age() {
    let ((_ros, node), mut peer) = (start(1), Peer::start());
    let latest = node.subscribe_latest::<Int32>("numbers", QOS, rate(10)).unwrap();
    let (mut dag, (ran, jobs)) = (node.dag("echo").period(ms(10)), mpsc::channel());
    let number = node.trigger::<Int32>(&mut dag, "numbers", QOS.keep_last(1)).unwrap();
    dag.try_stage("note", (&number, redag::ThisJob), async move |(n, job)| {
        Ok(ran.send((n.data, job.elapsed()))?)
    });
    dag.spawn().unwrap();
    wait_until(|| {
        peer.publish("numbers", INT, "", ints([0]));
        jobs.try_recv().is_ok()
    });

    let ((hold, released), (holding, held)) = (mpsc::channel::<()>(), mpsc::channel());
    node.spawn(async move { (holding.send(()), released.recv()) });
    held.recv().unwrap();
    peer.publish("numbers", INT, "", ints([1]));
    wait_until(|| latest.sample().is_some_and(|sample| sample.data == 1 && sample.age() > ms(300)));
    drop(hold);
    let (_, waited) = jobs.iter().find(|&(number, _)| number == 1).unwrap();
    assert!(waited > ms(200), "{waited:?}");
}

#[test]
fn a_fast_topic_arrives_while_a_slower_one_keeps_its_reader() {
    let ((_ros, node), mut peer) = (start(1), Peer::start());
    let mut clouds =
        node.subscribe::<UInt8MultiArray>("clouds", QOS.keep_last(1), rate(100)).unwrap();
    let mut fast = node.subscribe("fast", QOS, rate(1)).unwrap();

    // The reader calls this waker, so it stands for a decode that takes for ever.
    struct Stall(Mutex<mpsc::Receiver<()>>);
    impl Wake for Stall {
        fn wake(self: Arc<Self>) {
            self.0.lock().unwrap().recv().unwrap_err();
        }
    }
    let (hold, released) = mpsc::channel();
    let stall = Waker::from(Arc::new(Stall(released.into())));
    assert!(clouds.poll_next_unpin(&mut Context::from_waker(&stall)).is_pending());
    peer.repeat("clouds", "std_msgs/msg/UInt8MultiArray", ms(1), json!({"data": vec![7; 100_000]}));
    wait_until(|| clouds.len() == 1);
    let stuck_at = clouds.dropped();
    connect(&mut peer, "fast", "", &mut fast);
    assert_eq!(clouds.dropped(), stuck_at);
    drop(hold);
    wait_until(|| clouds.dropped() > stuck_at);
}

/// A reply to a client that has gone stalls the reader of the services, as this does.
#[test]
fn a_topic_of_any_priority_arrives_while_the_services_reader_is_kept() {
    let ((_ros, node), mut peer) = (start(1), Peer::start());
    let mut numbers = node.subscribe("numbers", QOS, redag::Priority::PLAIN).unwrap();
    let ((hold, released), (holding, held)) = (mpsc::channel::<()>(), mpsc::channel());
    let busy = node.clone();
    std::thread::spawn(move || busy.with_r2r(move |_| (holding.send(()), released.recv())));
    held.recv().unwrap();
    connect(&mut peer, "numbers", "", &mut numbers);
    assert!(hold.send(()).is_ok());
}

#[test]
fn a_peer_that_is_killed_and_restarted_is_heard_and_hears_again() {
    let (_ros, node) = start(1);
    let (mut dag, echo) =
        (node.dag("echo").period(ms(10)), node.publisher::<Int32>("out", QOS).unwrap());
    let number = node.trigger::<Int32>(&mut dag, "in", QOS).unwrap();
    dag.try_stage("echo", &number, async move |number| Ok(echo.publish(&number)?));
    dag.spawn().unwrap();
    for life in 1..=2 {
        let mut peer = Peer::start();
        peer.subscribe("out", INT, "");
        peer.repeat("in", INT, ms(10), json!({"data": life}));
        peer.next_that("out", |number| number["data"] == life);
    }
}

#[test]
fn a_queued_publisher_accepts_every_message_while_a_subscriber_is_frozen() {
    let ((ros, node), mut peer) = (start(1), Peer::start());
    let queued = node.queued_publisher("out", QOS.keep_last(4), rate(2)).unwrap();
    peer.subscribe("out", INT, "");
    wait_until(|| {
        queued.publish(Int32 { data: 0 }).unwrap();
        peer.try_next("out").is_some()
    });
    peer.0.signal(Signal::STOP);
    (1..=100_000).for_each(|data| queued.publish(Int32 { data }).unwrap());
    assert!(queued.dropped() > 0);
    peer.0.signal(Signal::CONT);
    wait_until(|| {
        queued.publish(Int32 { data: -1 }).unwrap();
        std::iter::from_fn(|| peer.try_next("out")).any(|number| number["data"] == -1)
    });
    drop(ros);
    assert!(matches!(queued.publish(Int32::default()), Err(Error::ShutDown)));
}

#[test]
fn shutdown_ends_a_queued_publisher_that_a_thread_keeps_filling() {
    let (ros, node) = start(1);
    let queued = node.queued_publisher("out", QOS.keep_last(1), rate(10)).unwrap();
    let own = queued.clone();
    let driver = std::thread::spawn(move || {
        // Sending one takes far longer than making it.
        let image = || UInt8MultiArray { data: vec![0; 40 << 20], ..UInt8MultiArray::default() };
        while own.publish(image()).is_ok() {
            std::thread::sleep(ms(1));
        }
    });
    wait_until(|| queued.dropped() > 0);
    let shutdown = std::thread::spawn(|| drop(ros));
    wait_until(|| shutdown.is_finished() && driver.is_finished());
}

#[test]
fn a_queued_message_that_ros_cannot_carry_is_counted_and_the_next_is_sent() {
    let (_ros, node) = start(1);
    let mut back = node.subscribe::<Imu>("imu", QOS.transient_local(), rate(10)).unwrap();
    let queued = node.queued_publisher("imu", QOS.transient_local(), rate(10)).unwrap();
    queued.publish(Imu { orientation_covariance: vec![0.0; 2], ..Imu::default() }).unwrap();
    queued.publish(Imu::default()).unwrap();
    assert_eq!((wait(&node, back.recv()), queued.dropped()), (Some(Imu::default()), 1));
}

#[test]
fn entities_come_and_go_while_the_node_runs() {
    let ((_ros, node), mut peer) = (start(1), Peer::start());
    let own = node.clone();
    let create = async move {
        (own.publisher::<Int32>("both", QOS).unwrap(), own.subscribe::<Int32>("both", QOS, rate(5)))
    };
    let (publisher, subscription) = wait(&node, node.spawn(create)).unwrap();
    peer.wait_for_endpoints("both", [1, 1]);
    drop(subscription);
    wait_until(|| {
        publisher.publish(&Int32::default()).unwrap();
        publisher.subscriber_count() == 0
    });
    drop(publisher);
    peer.wait_for_endpoints("both", [0, 0]);
}

#[test]
fn nodes_share_a_runtime_and_r2r_stays_reachable() {
    let (ros, first) = start(1);
    let second = ros.node(&format!("{}/second", namespace())).unwrap();
    let latched = || QOS.transient_local();
    let mut raw =
        second.with_r2r(move |r2r| r2r.subscribe::<Int32>("~/in", latched())).unwrap().unwrap();
    let publisher = first.publisher("second/in", latched()).unwrap();
    publisher.publish(&Int32 { data: 3 }).unwrap();
    assert_eq!(
        wait(&first, second.spawn(async move { raw.next().await })).unwrap(),
        Some(Int32 { data: 3 })
    );
}

/// rclcpp#3240
#[test]
fn each_request_to_a_waiting_reader_is_served_once_with_no_other_traffic() {
    let (_ros, node) = start(1);
    let (served, count) = mpsc::channel();
    // The last requests come as the reader's 50 ms wait runs out.
    let pauses = std::iter::repeat_n(0, 10_000).chain((49_900..50_100).step_by(10));
    for (request, micros) in pauses.enumerate() {
        std::thread::sleep(std::time::Duration::from_micros(micros));
        let served = served.clone();
        node.with_r2r(move |_| served.send(request).unwrap()).unwrap();
        assert_eq!(Vec::from_iter(count.try_iter()), [request]);
    }
}

#[test]
fn mistakes_are_refused_with_their_cause() {
    let (ros, node) = start(1);
    let bad_name = node.subscribe::<Int32>("no spaces", QOS, rate(1)).unwrap_err();
    assert_says(bad_name, &["subscription to \"no spaces\"", "only letters, digits"]);
    assert_says(
        node.publisher::<Int32>("deep", QOS.keep_last(usize::MAX)).unwrap_err(),
        &["depth"],
    );
    assert_says(ros.node("1st").unwrap_err(), &["node \"1st\"", "`/namespace/name`"]);
    let keep_all = node.queued_publisher::<Int32>("all", QOS.keep_all(), rate(1)).unwrap_err();
    assert_says(keep_all, &["keep-all", "use keep-last, or `publisher`"]);
    let no_period = node.trigger::<Int32>(&mut node.dag("d"), "in", QOS).unwrap_err();
    assert_says(no_period, &["no period", "least gap"]);
    let publisher = node.publisher("out", QOS).unwrap();
    drop(ros);
    assert!(matches!(publisher.publish(&Int32::default()), Err(Error::ShutDown)));
    assert!(matches!(node.subscribe::<Int32>("late", QOS, rate(7)), Err(Error::ShutDown)));
    assert!(matches!(node.publisher::<Int32>("late", QOS), Err(Error::ShutDown)));
}
