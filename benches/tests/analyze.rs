//! `redag-bench analyze`.

mod common;

use common::Folder;
use serde_json::{Value, json};
use std::path::Path;

const BLOCKED: &str = r#"workers = 2

[[dag]]
name = "control"
period = "5ms"
stages = [{ name = "step", work = "1ms" }]

[[dag]]
name = "mapping"
period = "100ms"
stages = [{ name = "match", work = "30ms" }, { name = "optimise", work = "30ms" }]
"#;

/// The exit code, and standard output followed by standard error.
fn bench(file: &Path, arguments: &str) -> (i32, String) {
    let (code, out, error) = common::finish(common::command(arguments).arg(file));
    (code, out + &error)
}

fn on_blocked(arguments: &str) -> (i32, String) {
    bench(&Folder::with(BLOCKED).path("w.toml"), arguments)
}

fn column((_, text): &(i32, String), field: &str) -> Value {
    let result: Value =
        serde_json::Deserializer::from_str(text).into_iter().next().unwrap().unwrap();
    result["dags"].as_array().unwrap().iter().map(|dag| dag[field].clone()).collect()
}

#[test]
fn it_fails_with_an_explanation_where_a_dag_has_no_bound() {
    let (code, text) = on_blocked("analyze");
    assert_eq!(code, 1);
    for part in
        ["blocking by mapping/", "max_active(1) on mapping", "no bound was found for 1 of 2"]
    {
        assert!(text.contains(part), "{text}");
    }
    let result = on_blocked("analyze --json");
    assert_eq!((result.0, column(&result, "bound_us")), (1, json!([null, 60_000.0])));
}

#[test]
fn suggested_caps_give_every_dag_a_bound() {
    let result = on_blocked("analyze --suggest-caps --json");
    assert_eq!((result.0, column(&result, "max_active")), (0, json!([null, 1])));
    assert!(on_blocked("analyze --suggest-caps").1.contains("\"mapping\": max_active = 1"));
}

#[test]
fn jitter_and_overhead_lengthen_a_bound() {
    let bound = |options| {
        column(&on_blocked(&format!("analyze --json --preemption realtime{options}")), "bound_us")
            [0]
        .clone()
    };
    assert_eq!(["", " --jitter 100µs", " --overhead 20us"].map(bound), [1000.0, 1100.0, 1020.0]);
}

#[test]
fn no_shipped_workload_exceeds_its_bounds_in_a_simulation() {
    let mut compared = 0;
    for file in Path::new(env!("CARGO_MANIFEST_DIR")).join("workloads").read_dir().unwrap() {
        let file = file.unwrap().path();
        for mode in ["await-points", "realtime"] {
            let bounds =
                column(&bench(&file, &format!("analyze --json --preemption {mode}")), "bound_us");
            let run = bench(&file, &format!("simulate --json --seconds 2 --preemption {mode}"));
            let maxima = column(&run, "response_us");
            for (bound, max) in bounds.as_array().unwrap().iter().zip(maxima.as_array().unwrap()) {
                if let Some(bound) = bound.as_f64() {
                    assert!(
                        max["max"].as_f64().unwrap() <= bound,
                        "{file:?}, {mode}: {max} > {bound}"
                    );
                    compared += 1;
                }
            }
        }
    }
    assert!(compared > 10, "{compared}");
}
