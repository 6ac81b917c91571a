//! Parameters, and `--ros-args`.

use crate::rig::*;
use redag::Runtime;
use redag_ros::r2r::std_msgs::msg::Int32;
use redag_ros::{Node, Parameters};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
struct Settings {
    frame: String,
    retries: u8,
    weights: Vec<f64>,
    map: Option<String>,
    speed: Range,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Range {
    low: f64,
    high: f64,
}

impl Default for Range {
    fn default() -> Self {
        Self { low: 0.0, high: 1.0 }
    }
}

fn declare(node: &Node) -> redag_ros::Result<Parameters<Settings>> {
    node.parameters(|Settings { speed, .. }: &Settings| match speed.low <= speed.high {
        true => Ok(()),
        false => Err("speed.low is above speed.high".into()),
    })
}

fn ask(peer: &mut Peer, service: &str, kind: &str, request: Value) -> Value {
    peer.call(&format!("node/{service}"), &format!("rcl_interfaces/srv/{kind}"), request)
}

fn parameter(name: &str, value: Value) -> Value {
    let value = match &value {
        Value::Bool(_) => json!({"type": 1, "bool_value": value}),
        Value::Number(number) if number.is_i64() => json!({"type": 2, "integer_value": value}),
        Value::Number(_) => json!({"type": 3, "double_value": value}),
        Value::String(_) => json!({"type": 4, "string_value": value}),
        _ => json!({"type": 8, "double_array_value": value}),
    };
    json!({"name": name, "value": value})
}

/// The reason for a refusal, or nothing.
fn set(peer: &mut Peer, name: &str, value: Value) -> String {
    let request = json!({"parameters": [parameter(name, value)]});
    let result = ask(peer, "set_parameters", "SetParameters", request)["results"][0].take();
    assert_eq!(result["successful"], result["reason"] == "");
    result["reason"].as_str().unwrap().to_owned()
}

#[test]
fn rclpy_lists_reads_and_describes_them() {
    let ((_ros, node), mut peer) = (start(1), Peer::start());
    declare(&node).unwrap();
    let mut list =
        |request| ask(&mut peer, "list_parameters", "ListParameters", request)["result"].take();
    let all = ["frame", "retries", "speed.high", "speed.low", "use_sim_time", "weights"];
    assert_eq!(list(json!({})), json!({"names": all, "prefixes": ["speed"]}));
    assert_eq!(
        list(json!({"depth": 1}))["names"],
        json!(["frame", "retries", "use_sim_time", "weights"])
    );
    assert_eq!(
        list(json!({"prefixes": ["speed", "fra"]}))["names"],
        json!(["speed.high", "speed.low"])
    );

    let names = json!({"names": ["speed.high", "use_sim_time", "absent"]});
    let values = ask(&mut peer, "get_parameters", "GetParameters", names.clone());
    assert_eq!(values["values"][0]["double_value"], 1.0);
    let types = ask(&mut peer, "get_parameter_types", "GetParameterTypes", names.clone());
    assert_eq!(types["types"], json!([3, 1, 0]));
    let described = ask(&mut peer, "describe_parameters", "DescribeParameters", names);
    assert_eq!(described["descriptors"][1]["read_only"], true);
    assert_says(declare(&node).unwrap_err(), &["has parameters already"]);
}

#[test]
fn a_change_is_made_whole_or_refused_with_its_reason() {
    let ((_ros, node), mut peer) = (start(1), Peer::start());
    let settings = declare(&node).unwrap();
    let before = settings.get();
    for (name, value, reason) in [
        ("speed.low", json!(5.0), "speed.low is above speed.high"),
        ("retries", json!("many"), "expected u8 in `retries`"),
        ("retries", json!(300), "expected u8 in `retries`"),
        ("sped.low", json!(0.5), "no parameter \"sped.low\""),
        ("frame.inner", json!(0.5), "no parameter \"frame.inner\""),
        ("use_sim_time", json!(true), "only be set as the node starts"),
    ] {
        assert_says(set(&mut peer, name, value), &[reason]);
    }
    assert_eq!(*settings.get(), Settings::default());

    let both = [parameter("speed.low", json!(5.0)), parameter("speed.high", json!(6))];
    let request = json!({"parameters": both});
    let reply = ask(&mut peer, "set_parameters_atomically", "SetParametersAtomically", request);
    assert_eq!(reply["result"]["successful"], true);
    assert_eq!(set(&mut peer, "map", json!("hall")) + &set(&mut peer, "weights", json!([0.5])), "");
    let (map, speed) = (Some("hall".to_owned()), Range { low: 5.0, high: 6.0 });
    assert_eq!(*settings.get(), Settings { map, speed, weights: vec![0.5], ..Settings::default() });
    assert_eq!(*before, Settings::default());

    peer.subscribe("/parameter_events", "rcl_interfaces/msg/ParameterEvent", "");
    let mut retries = (1..=255).cycle();
    wait_until(|| {
        set(&mut peer, "retries", json!(retries.next()));
        let mut events = std::iter::from_fn(|| peer.try_next("/parameter_events"));
        events.any(|e| e["node"] == node.name() && e["changed_parameters"][0]["name"] == "retries")
    });
}

#[test]
fn ros_args_rename_remap_and_set_parameters() {
    let (file, space) = (tempfile::NamedTempFile::new().unwrap(), namespace());
    let yaml =
        format!("{space}/renamed:\n  ros__parameters:\n    speed:\n      high: 3.5\n    typo: 1\n");
    std::fs::write(&file, yaml).unwrap();
    let arguments = format!(
        "-r __node:=renamed -r __ns:={space} -r given:out:=wrong -r renamed:in:=there -r ~/out:=back \
         -p frame:=café -p weights:=[1.0,2.0] --params-file {}",
        file.path().display()
    );
    let child = Process::of_its_own(&Vec::from_iter(arguments.split_whitespace()), || {
        let (ros, node) = redag_ros::start("given", Runtime::builder()).unwrap();
        println!("{} {:?}", node.name(), declare(&node).unwrap().get());
        // With this, the subscription below is served by a further r2r node.
        let _first = node.subscribe::<Int32>("other", QOS, rate(1)).unwrap();
        let (mut dag, out) =
            (node.dag("echo").period(ms(10)), node.publisher::<Int32>("~/out", QOS).unwrap());
        let number = node.trigger::<Int32>(&mut dag, "in", QOS).unwrap();
        dag.stage("echo", &number, async move |number| out.publish(&number).unwrap());
        dag.spawn().unwrap();
        ros.run().unwrap();
    });
    let mut peer = Peer::start();
    peer.subscribe("back", INT, "");
    peer.repeat("there", INT, ms(10), json!({"data": 9}));
    assert_eq!(peer.next("back"), json!({"data": 9}));
    child.wait_for("\"typo\" was given, but is no parameter");
    assert_says(
        child.output(),
        &[&format!("{space}/renamed "), "\"café\"", "[1.0, 2.0]", "high: 3.5"],
    );
}

#[test]
fn wrong_arguments_are_errors_that_name_the_cause() {
    for (arguments, cause) in [
        (["-p", "speed.low:=2.0"], "speed.low is above speed.high"),
        (["-p", "retries:=x"], "in `retries`"),
        (["-p", "use_sim_time:=3"], "use_sim_time"),
        (["--params-file", "/absent.yaml"], "/absent.yaml"),
    ] {
        let mut child = Process::of_its_own(&arguments, || {
            let started = redag_ros::start("node", Runtime::builder());
            println!("refused: {}", started.and_then(|(_ros, node)| declare(&node)).unwrap_err());
        });
        assert!(child.exit().success());
        assert_says(child.output().split_once("refused: ").unwrap().1, &[cause]);
    }
}

#[test]
fn a_file_is_matched_to_its_node_as_ros_does_it() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let sections = [
        "robot:\n  brake:\n    ros__parameters: {frame: nested, retries: 1}",
        "robot/brake:\n  ros__parameters: {map: slashless}",
        "/robot/*:\n  ros__parameters: {speed: {high: 6.5}}",
        "/*/brake:\n  ros__parameters: {speed: {high: 7.5, low: 0.25}}",
        "/**/brake:\n  ros__parameters: {weights: [0.5]}",
        "/robot/brake:\n  ros__parameters: {speed.low: 0.5}",
        "/other/**:\n  ros__parameters: {speed.low: 3.0}",
    ];
    std::fs::write(&file, sections.join("\r\n")).unwrap();
    let path = file.path().to_str().unwrap();
    let arguments = ["--params-file", path, "-p", "retries:=2", "-p", "other:frame:=wrong"];
    let mut child = Process::of_its_own(&arguments, || {
        let (_ros, node) = redag_ros::start("/robot/brake", Runtime::builder()).unwrap();
        let (frame, map) = ("nested".to_owned(), Some("slashless".to_owned()));
        let speed = Range { low: 0.5, high: 7.5 };
        assert_eq!(
            *declare(&node).unwrap().get(),
            Settings { frame, retries: 2, weights: vec![0.5], map, speed }
        );
    });
    assert!(child.exit().success());
}

#[test]
fn a_file_that_is_only_partly_used_is_warned_of() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "/*/brake:\n  ros__parameters: {retries: 1}\n".repeat(2)).unwrap();
    let child = Process::of_its_own(&["--params-file", file.path().to_str().unwrap()], || {
        redag_ros::start("/robot/brake", Runtime::builder()).unwrap().0.run().unwrap();
    });
    child.wait_for("only the keys `/**` and `/robot/brake`");
}
