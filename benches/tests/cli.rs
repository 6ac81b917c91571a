//! redag-bench as its users call it. No test depends on how fast a run is.

mod common;

use common::{Folder, outcome};
use serde_json::Value;

/// Two sources, a join defined before its inputs, two sinks, a cap and checkpoints. A busy machine
/// may skip any release but that of `once`.
const WORKLOAD: &str = r#"workers = 1
checkpoint = "50us"

[[dag]]
name = "slow"
period = "20ms"
deadline = "1ns"
max_active = 1
stages = [
  { name = "join", work = "200us", after = ["left", "right"] },
  { name = "left", work = "100us" },
  { name = "right", work = "100us", checkpoint = "20us" },
  { name = "log", work = "100us", after = ["left"] },
]

[[dag]]
name = "fast é"
period = "5ms"
deadline = "1h"
stages = [{ name = "only", work = "50us" }]

[[dag]]
name = "once"
period = "1h"
stages = [{ name = "in", work = "10us" }, { name = "out", work = "10us", after = ["in"] }]
"#;

/// A release that no job answers lasts for at least this long.
const DRAIN_US: f64 = 5e6;

fn bench(file: impl AsRef<[u8]>, arguments: &str) -> Result<String, String> {
    // rclcpp has tests of its own.
    outcome(Folder::with(file).command(arguments).arg("w.toml").env_remove("AMENT_PREFIX_PATH"))
}

fn assert_ran_the_workload(result: &Value) {
    let [slow, fast, once] = &result["dags"].as_array().unwrap()[..] else { panic!("{result}") };
    assert_eq!((&slow["name"], &fast["name"]), (&"slow".into(), &"fast é".into()));
    assert_eq!((&slow["released"], &fast["released"]), (&5.into(), &20.into()));
    assert_eq!((&slow["missed"], &fast["missed"]), (&5.into(), &fast["skipped"]));
    assert_eq!((&once["released"], &once["skipped"]), (&1.into(), &0.into()));
    for dag in [slow, fast, once] {
        let times = ["p50", "p99", "max"].map(|key| dag["response_us"][key].as_f64().unwrap());
        assert!(times[0] > 0.0 && times.is_sorted(), "{result}");
        assert!(times[2] < DRAIN_US, "a release was never answered: {result}");
    }
}

#[test]
fn run_prints_json_in_the_files_order() {
    let result: Value =
        serde_json::from_str(&bench(WORKLOAD, "run --seconds 0.1 --json").unwrap()).unwrap();
    assert_eq!(result["executor"], "redag");
    assert_ran_the_workload(&result);
}

#[test]
fn compare_runs_every_executor_and_each_peer_both_ways() {
    let output = bench(WORKLOAD, "compare --seconds 0.1 --rounds 1 --json").unwrap();
    let comparison: Value = serde_json::from_str(&output).unwrap();
    let [ran, refused] = ["executors", "refused"].map(|key| comparison[key].as_array().unwrap());
    assert_eq!(ran.len() + refused.len(), 14);
    for refusal in refused {
        let is_rclcpp = refusal["executor"].as_str().unwrap().starts_with("rclcpp");
        let cause = if is_rclcpp { "rclcpp is absent" } else { "SCHED_FIFO" };
        assert!(refusal["reason"].as_str().unwrap().contains(cause), "{refusal}");
    }
    for result in ran {
        assert_ran_the_workload(result);
        let is_peer = !result["executor"].as_str().unwrap().starts_with("redag");
        assert_eq!(result["other_way"].is_array(), is_peer);
    }
}

#[test]
fn compare_prints_a_table_and_a_verdict_on_the_fastest_dag() {
    let output =
        bench(WORKLOAD, "compare --seconds 0.05 --rounds 1 --executors redag,smol").unwrap();
    assert_eq!(output.lines().filter(|line| line.starts_with("| slow ")).count(), 2, "{output}");
    let verdict = output.lines().last().unwrap();
    assert!(
        verdict.starts_with("redag: p99 of \"fast é\" is") && verdict.ends_with("best peer, smol")
    );
}

#[test]
fn a_run_that_can_never_finish_a_job_ends_by_itself() {
    let endless =
        "workers = 1\n[[dag]]\nname = 'a'\nperiod = '1ms'\nstages = [{ name = 'b', work = '1h' }]";
    let result: Value =
        serde_json::from_str(&bench(endless, "run --seconds 0.01 --json").unwrap()).unwrap();
    assert_eq!(result["dags"][0]["missed"], 10);
    assert_eq!(simulate(endless, "--seconds 0.01"), result);
}

#[test]
fn every_shipped_workload_runs() {
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/workloads")).unwrap();
    let run = |path| bench(std::fs::read(path).unwrap(), "run --seconds 0.001").unwrap();
    assert_eq!(
        files.map(|file| run(file.unwrap().path())).filter(|out| out.contains("redag")).count(),
        9
    );
}

fn simulate(file: &str, arguments: &str) -> Value {
    let output = bench(file, &format!("simulate --json {arguments}")).unwrap();
    serde_json::from_str(&output).unwrap()
}

#[test]
fn simulate_prints_what_run_does() {
    let result = simulate(WORKLOAD, "--seconds 0.1");
    assert_eq!(result["executor"], "redag");
    assert_ran_the_workload(&result);
    assert!(bench(WORKLOAD, "simulate").unwrap().contains("| slow "));
}

#[test]
fn simulated_ecrts_peaks_at_the_bounds_of_preemptive_scheduling() {
    for mode in ["--preemption realtime", "--executor redag-realtime"] {
        let result = simulate(include_str!("../workloads/ecrts.toml"), mode);
        let dags = result["dags"].as_array().unwrap();
        let peaks: Vec<_> = dags.iter().map(|dag| &dag["response_us"]["max"]).collect();
        assert_eq!(peaks, [2e3, 6e3, 13e3, 36e3, 170e3].map(Value::from).each_ref());
        assert!(dags.iter().all(|dag| dag["missed"] == 0));
    }
}

#[test]
fn a_simulation_gives_the_same_output_every_time() {
    for mode in ["await-points", "nice", "realtime"] {
        let run = || {
            simulate(include_str!("../workloads/overload.toml"), &format!("--preemption {mode}"))
        };
        assert_eq!(run(), run());
    }
}

#[test]
fn simulate_refuses_peers_two_modes_and_what_would_take_hours() {
    let refusal = |file, arguments| bench(file, arguments).unwrap_err();
    assert!(refusal(WORKLOAD, "simulate --executor tokio").contains("tokio cannot be simulated"));
    assert!(
        refusal(WORKLOAD, "simulate --executor redag --preemption nice")
            .contains("cannot be used with")
    );
    assert!(
        refusal(&WORKLOAD.replace("5ms", "1us"), "simulate --seconds 3600")
            .contains("lower --seconds")
    );
}

#[test]
fn a_file_as_people_type_it_gives_the_same_result() {
    let mut files = vec![WORKLOAD.replace('\n', "\r\n"), format!("\u{feff}{WORKLOAD}")];
    for period in ["20 ms", " 20ms ", "0.02s", "20000us", "20000\u{b5}s", "20000\u{3bc}s"] {
        files.push(WORKLOAD.replace("20ms", period));
    }
    let clean = simulate(WORKLOAD, "--seconds 0.1");
    for file in files {
        assert_eq!(simulate(&file, "--seconds 0.1"), clean, "{file}");
    }
}

#[test]
fn a_mistake_in_a_file_is_named_with_its_line() {
    for (correct, mistaken, expected) in [
        (
            r#""left", work = "100us""#,
            r#""left", work = "100us", after = ["join"]"#,
            r#"line 10: a cycle runs through ["join", "left"]"#,
        ),
        (r#"after = ["left"]"#, r#"after = ["log"]"#, r#"line 13: a cycle runs through ["log"]"#),
        (r#"after = ["left"]"#, r#"after = ["only"]"#, r#"line 13: unknown predecessor "only""#),
        ("max_active", "max_actve", "line 8,|unknown field `max_actve`, expected"),
        (r#"name = "log""#, r#"name = "left""#, r#"line 13: duplicate stage name "left""#),
        ("fast é", "slow", r#"line 17: duplicate DAG name "slow""#),
        (r#""20ms""#, "20", "line 6,|has no unit|\"20ms\""),
        (r#""20ms""#, r#""20""#, "line 6,|unit needed"),
        (r#""20ms""#, r#""0ms""#, "line 6,|above zero"),
        (r#""20ms""#, r#""20M""#, "line 6,|at most an hour"),
        (r#""20ms""#, r#""1ns""#, "line 6: a period must be at least 1us"),
        ("workers = 1", "workers = 0", "line 1: `workers` must be from 1"),
        ("max_active = 1", "max_active = 0", "line 8: `max_active` must be at least 1"),
        (r#"[{ name = "only", work = "50us" }]"#, "[]", "line 17: DAG \"fast é\" has no stages"),
        (WORKLOAD, "workers = 1", "it has no DAG"),
    ] {
        let error = bench(WORKLOAD.replace(correct, mistaken), "run").unwrap_err();
        assert!(expected.split('|').all(|part| error.contains(part)), "{error}");
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    let stages = String::from_iter(
        (0..10_000).map(|stage| format!("{{ name = '{stage}', work = '1us' }},")),
    );
    let too_many = WORKLOAD.replacen("stages = [{", &format!("stages = [{stages} {{"), 1);
    assert!(bench(too_many, "run").unwrap_err().contains("10007 stages, and the limit is 10000"));
    assert!(bench(vec![b'\n'; 5 << 20], "run").unwrap_err().contains("limit of 4 MiB"));
    assert!(bench(b"\xff\xfe", "run").unwrap_err().contains("not UTF-8"));
    assert!(bench(WORKLOAD, "run --seconds 0").unwrap_err().contains("from 0.001"));
}

/// Too short to show growth.
#[test]
fn a_single_wave_of_the_soak_adds_up() {
    assert!(Folder::empty().run("soak --seconds 0.2").unwrap().starts_with("32 DAGs: "));
}
