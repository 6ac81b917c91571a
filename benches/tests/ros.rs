//! `redag-bench ros` as its users call it. No test depends on how fast a run is.

mod common;

use common::outcome;
use std::process::Command;

fn ros(arguments: &str) -> Command {
    common::command(&format!("ros {arguments}"))
}

fn error_of(command: &mut Command) -> String {
    outcome(command).unwrap_err()
}

#[test]
#[cfg(not(feature = "ros"))]
fn without_the_feature_it_says_how_to_get_it() {
    assert!(error_of(&mut ros("--seconds 1 --json")).contains("--features ros"));
}

#[test]
#[cfg(feature = "ros")]
fn it_refuses_to_run_without_isolation() {
    // Even if it did run, it would be inside this test's namespace.
    assert!(std::env::var_os("REDAG_ROS_ISOLATED").is_some(), "use ros-bridge/with-ros");
    let error = error_of(ros("--scenarios quiet").env_remove("REDAG_ROS_ISOLATED"));
    assert!(error.contains("ros-bridge/with-ros"), "{error}");
}

/// One test, since two runs at once would hear each other's topics.
#[test]
#[cfg(feature = "ros")]
fn every_scenario_runs_and_its_messages_arrive() {
    let output_of = |arguments| outcome(&mut ros(arguments)).unwrap();
    let report: serde_json::Value =
        serde_json::from_str(&output_of("--seconds 1 --rounds 1 --json")).unwrap();
    let count = |key: &str| report[key].as_array().unwrap().len();
    assert_eq!((count("results") + count("refused"), count("targets")), (14, 10), "{report}");
    for result in report["results"].as_array().unwrap() {
        let figure = |path| result.pointer(path).unwrap().as_f64().unwrap();
        let has_worked = match result["scenario"].as_str().unwrap() {
            "clouds" => figure("/clouds/sent") > 0.0 && figure("/ticks/sent") > 0.0,
            "frozen" => figure("/received") > 0.0,
            "quiet" => figure("/cpu_percent") >= 0.0,
            "flood" => figure("/handled") > 0.0,
            _ => figure("/ticks/lost") < figure("/ticks/sent"),
        };
        assert!(has_worked, "{result}");
    }

    let tables = output_of("--scenarios quiet --seconds 1 --rounds 1");
    assert_eq!(tables.lines().filter(|line| line.starts_with("| quiet")).count(), 2, "{tables}");
}
