//! `redag-bench paper`. No test depends on how fast a run is.

mod common;

use common::{Folder, each};
use serde_json::{Value, json};
use std::fs;
use std::process::Stdio;

/// The results, and the report in Markdown.
fn paper(folder: &Folder, arguments: &str) -> (Value, String) {
    let mut command = folder.command(&format!("paper --out out/new {arguments}"));
    // rclcpp has tests of its own.
    common::outcome(command.env_remove("AMENT_PREFIX_PATH")).unwrap();
    let results = serde_json::from_str(&folder.read("out/new/results.json")).unwrap();
    (results, folder.read("out/new/report.md"))
}

#[test]
fn it_writes_every_experiment_with_checkpoints_and_without() {
    let folder = Folder::empty();
    let (report, markdown) = paper(&folder, "--simulate --seconds 0.1");
    assert_eq!((&report["pending"], &report["failures"]), (&json!(0), &json!([])));
    let results = &report["results"];
    let experiments =
        ["responses", "responses", "responses", "caps", "workers", "load", "deadlines"];
    assert_eq!(each(results, "/experiment"), json!(experiments.map(|it| [it; 2]).concat()));
    assert_eq!(each(results, "/checkpoints"), json!([true, false].repeat(7)));
    assert_eq!(results[0]["points"][0]["executors"][0]["fastest_p99_us"], 5e3);
    assert_eq!(
        each(&results[1]["points"][0]["executors"], "/executor"),
        json!(["redag", "redag-nice", "redag-realtime"])
    );
    let loads = &results[10]["points"];
    assert_eq!(each(loads, "/setting/load"), json!([0.5, 0.75, 1.0, 1.25, 1.5]));
    assert_eq!(each(loads, "/executors/0/fastest_missed_percent"), json!([0.0; 5].to_vec()));
    assert_eq!(loads[4]["executors"][0]["slowest_missed_percent"], 100.0);

    for part in
        ["not like for like", "49 to 28 ms", "-40.8%", "--seconds 0.1 --rounds 3", "Cores: "]
    {
        assert!(markdown.contains(part), "{part}");
    }
    let images = markdown.lines().filter(|line| line.starts_with("!["));
    let plots = Vec::from_iter(images.map(|line| line.rsplit(['(', ')']).nth(1).unwrap()));
    assert_eq!(plots.len(), 16);
    assert_eq!(fs::read_dir(folder.path("out/new")).unwrap().count(), plots.len() + 3);
    let page = folder.read("out/new/report.html");
    for plot in plots {
        let svg = folder.read(&format!("out/new/{plot}"));
        assert!(svg.starts_with("<svg xmlns=") && svg.contains("simulated") && page.contains(&svg));
    }
}

#[test]
fn a_baseline_that_did_not_run_is_absent() {
    let (report, markdown) = paper(&Folder::empty(), "--simulate --seconds 0.1 --only responses");
    let with_checkpoints = &report["results"][0];
    assert_eq!(
        each(&with_checkpoints["points"][0]["refused"], "/executor"),
        json!(["rclcpp-single", "rclcpp-multi", "rclcpp-events", "rclcpp-fifo"])
    );
    assert_eq!(with_checkpoints["verdicts"][0]["against_best_baseline"], Value::Null);
    let row = markdown.lines().find(|line| line.contains("49 to 28 ms")).unwrap();
    assert!(row.contains("5.00 ms (simulated)") && row.matches("absent").count() == 3, "{row}");
}

#[test]
fn it_measures_an_added_peer_beside_a_busy_process() {
    if std::thread::available_parallelism().unwrap().get() < 2 {
        return;
    }
    let arguments = "--only deadlines --conditions busy --executors threads --seconds 0.002";
    let (report, markdown) = paper(&Folder::empty(), arguments);
    assert_eq!(each(&report["results"], "/condition"), json!(["busy", "busy"]));
    let point = &report["results"][0]["points"][0];
    assert_eq!(point["simulated"], false);
    assert_eq!(point["executors"][1]["executor"], "threads");
    assert!(markdown.contains("## Deadlines: never awaiting, beside one busy process"));
}

#[test]
fn the_busy_process_ends_by_itself_and_with_its_parents_pipe() {
    for (seconds, keeps_pipe) in [(0, true), (3600, false)] {
        let mut command = common::command(&format!("busy 1 {seconds}"));
        let mut busy = command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
        let _pipe = busy.stdin.take().filter(|_| keeps_pipe);
        assert!(busy.wait().unwrap().success());
    }
}

#[test]
fn a_late_failure_keeps_the_results_before_it() {
    let folder = Folder::empty();
    fs::create_dir_all(folder.path("out/load-three-rates-checkpoints-quiet-lines.svg")).unwrap();
    let error = folder.run("paper --out out --simulate --seconds 0.1 --only caps,load,deadlines");
    assert!(error.unwrap_err().contains("it is a directory"));
    let report: Value = serde_json::from_str(&folder.read("out/results.json")).unwrap();
    assert_eq!(each(&report["results"], "/experiment"), json!(["caps", "caps", "load", "load"]));
    assert!(folder.read("out/report.md").contains("Parts that have not run: 1."));
}

#[test]
fn the_directory_is_checked_before_any_run() {
    let folder = Folder::with("");
    fs::create_dir_all(folder.path("out/report.md")).unwrap();
    for (out, expected) in [("w.toml", "cannot use w.toml"), ("out", "it is a directory")] {
        let (code, progress, error) =
            common::finish(&mut folder.command(&format!("paper --out {out}")));
        assert!(code == 1 && progress.is_empty() && error.contains(expected), "{error}");
    }
    let error = folder.run("paper --out new --simulate --conditions busy").unwrap_err();
    assert!(error.contains("add quiet to --conditions") && !folder.path("new").exists());
}
