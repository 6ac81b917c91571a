//! `redag-bench autoware` as its users call it. No test depends on how fast a run is.

mod common;

use serde_json::Value;

fn autoware(arguments: &str) -> Result<String, String> {
    common::outcome(&mut common::command(&format!("autoware {arguments}")))
}

/// Runs the executor under a light load, and expects a result for each of its `ways` of yielding.
fn assert_runs(executor: &str, ways: &[bool]) {
    let report: Value =
        match autoware(&format!("--executors {executor} --seconds 2 --load 0.02 --json")) {
            Err(error) if error.contains("SCHED_FIFO") => return,
            output => serde_json::from_str(&output.unwrap()).unwrap(),
        };
    let results = report["executors"].as_array().unwrap();
    assert!(
        results.iter().map(|result| result["yields"].as_bool().unwrap()).eq(ways.iter().copied())
    );
    for result in results {
        assert_eq!(result["executor"], executor);
        let nodes = result["nodes"].as_array().unwrap();
        let runs: Vec<_> = nodes.iter().map(|node| node["runs"].as_u64().unwrap()).collect();
        assert!(runs.len() == 25 && !runs.contains(&0) && runs[0] <= 20, "{result}");
        for figure in ["/unit_ms", "/cpu_percent", "/memory_kb"] {
            assert!(result.pointer(figure).unwrap().as_f64().unwrap() > 0.0, "{result}");
        }
        // A starved run may not get past its warm-up.
        if runs[23] >= 18 {
            assert!(result["hot_path"]["latency_units"]["p50"].is_f64(), "{result}");
            assert!(result["planner"]["jitter_us"].is_f64(), "{result}");
        }
    }
}

/// All at once, since each mostly sleeps through its window.
#[test]
fn it_runs_on_each_executor() {
    std::thread::scope(|scope| {
        for executor in ["redag", "redag-realtime"] {
            scope.spawn(move || assert_runs(executor, &[true]));
        }
        for peer in ["tokio", "tokio-timerfd", "threads", "threads-fifo"] {
            scope.spawn(move || assert_runs(peer, &[true, false]));
        }
    });
}

#[test]
fn it_prints_two_tables() {
    let output =
        autoware("--executors redag --seconds 2 --load 0.02 --workers 1 --no-offsets").unwrap();
    assert!(output.starts_with("Workers: 1, loaded to 2%. Offsets: no."), "{output}");
    assert_eq!(output.lines().filter(|line| line.starts_with("| redag ")).count(), 2, "{output}");
}

#[test]
fn a_run_dies_with_its_parent() {
    let mut command = common::command("autoware --executors redag --seconds 120 --load 0.02");
    let mut parent = command.spawn().unwrap();
    let run = common::child_of(&mut parent, |stat| stat.num_threads > 1);
    common::assert_dies_with(&run, parent);
}

#[test]
fn a_setting_out_of_range_is_refused() {
    for (arguments, expected) in [
        ("--seconds 1", "from 2 to 3600"),
        ("--load 80", "from 0.01 to 2"),
        ("--load NaN", "from 0.01 to 2"),
        ("--workers 0", "1..=16"),
        ("--executors rclcpp", "possible values"),
    ] {
        assert!(autoware(arguments).unwrap_err().contains(expected), "{arguments}");
    }
}
