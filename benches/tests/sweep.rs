//! `redag-bench sweep`. Most tests simulate, so that their values are exact.

mod common;

use common::{Folder, each};
use serde_json::{Value, json};

/// Half a worker's time. Four jobs of `fast` cut into `slow`, which so ends after 38 ms.
const TWO_RATES: &str = r#"workers = 1
checkpoint = "1ms"
[[dag]]
name = "fast"
period = "10ms"
stages = [{ name = "sense", work = "2ms" }]
[[dag]]
name = "slow"
period = "100ms"
deadline = "40ms"
stages = [{ name = "plan", work = "30ms" }]
"#;

/// `fast` needs two workers at once, and `slow` takes one of them unless its cap is 1.
const WIDE: &str = r#"workers = 3
[[dag]]
name = "fast"
period = "10ms"
deadline = "4ms"
stages = [{ name = "a", work = "3ms" }, { name = "b", work = "3ms" }]
[[dag]]
name = "slow"
period = "40ms"
stages = [{ name = "a", work = "15ms" }, { name = "b", work = "15ms" }]
"#;

fn simulated(workload: &str, arguments: &str) -> Value {
    Folder::with(workload).json(&format!("sweep {arguments} --simulate --seconds 0.2"))
}

fn column(sweep: &Value, figure: &str) -> Value {
    each(&sweep["points"], &format!("/executors/0/{figure}"))
}

#[test]
fn load_scales_the_work_to_a_share_of_the_workers() {
    let sweep = simulated(TWO_RATES, "load --loads 1,0.25,0.5,1");
    assert_eq!(each(&sweep["points"], "/setting/load"), json!([0.25, 0.5, 1.0]));
    assert_eq!(column(&sweep, "fastest_p99_us"), json!([1e3, 2e3, 4e3]));
    assert_eq!(column(&sweep, "slowest_p99_us"), json!([17e3, 38e3, 100e3]));
    assert_eq!(column(&sweep, "combined_missed_percent"), json!([0.0, 0.0, 50.0]));
}

#[test]
fn without_checkpoints_only_a_preemptive_mode_keeps_the_fast_dag_on_time() {
    let sweep =
        simulated(TWO_RATES, "load --loads 0.5 --no-checkpoints --executors redag,redag-realtime");
    assert_eq!(sweep["checkpoints"], false);
    assert_eq!(
        each(&sweep["points"][0]["executors"], "/fastest_missed_percent"),
        json!([20.0, 0.0])
    );
}

#[test]
fn a_response_that_equals_a_scaled_deadline_is_on_time() {
    let sweep = simulated(TWO_RATES, "deadlines --scales 0.19,0.2,0.949,0.95");
    assert_eq!(column(&sweep, "fastest_missed_percent"), json!([100.0, 0.0, 0.0, 0.0]));
    assert_eq!(column(&sweep, "slowest_missed_percent"), json!([100.0, 100.0, 100.0, 0.0]));
}

/// Even where the scaled deadlines change places, and where releases are skipped.
#[test]
fn one_run_judged_by_each_deadline_equals_a_run_with_that_deadline() {
    let blocked = TWO_RATES.replace("checkpoint = \"1ms\"", "");
    for mode in ["redag", "redag-nice", "redag-realtime"] {
        let sweep = simulated(&blocked, &format!("deadlines --scales 0.1,0.9,5 --executor {mode}"));
        let runs = [(1, 4), (9, 36), (50, 200)].map(|(fast, slow)| {
            let file = blocked
                .replace("\"40ms\"", &format!("\"{slow}ms\""))
                .replace("\"10ms\"", &format!("\"10ms\"\ndeadline = \"{fast}ms\""));
            Folder::with(file).json(&format!("simulate --seconds 0.2 --executor {mode}"))["dags"]
                .take()
        });
        assert_eq!(column(&sweep, "dags"), json!(runs));
    }
}

#[test]
fn caps_holds_unequal_pairs_against_equal_ones() {
    let sweep = simulated(WIDE, "caps --caps 1,2");
    assert_eq!(each(&sweep["points"], "/setting/caps"), json!([[1, 1], [1, 2], [2, 1], [2, 2]]));
    assert_eq!(column(&sweep, "combined_missed_percent"), json!([50.0, 50.0, 0.0, 12.5]));
    let expected = json!([{
        "executor": "redag",
        "best_symmetric": { "caps": [2, 2] },
        "best_asymmetric": { "caps": [2, 1] },
        "best": { "from": 12.5, "to": 0.0, "percent": -100.0 },
        "mean": { "from": 31.25, "to": 25.0, "percent": -20.0 },
    }]);
    assert_eq!(sweep["asymmetry"], expected);

    let swapped = simulated(WIDE, "caps --caps 1,2 --dags slow fast");
    assert_eq!(column(&swapped, "combined_missed_percent"), json!([50.0, 0.0, 50.0, 12.5]));
}

#[test]
fn workers_beyond_the_cores_are_simulated_on_redag_only_and_say_so() {
    let many = std::thread::available_parallelism().unwrap().get() + 1;
    let folder = Folder::with(TWO_RATES);
    let arguments =
        format!("sweep workers --workers 1,{many} --executors redag,threads --seconds 0.01");
    let sweep = folder.json(&arguments);
    let points = &sweep["points"];
    assert_eq!(each(points, "/simulated"), json!([false, true]));
    assert_eq!(each(&points[0]["executors"], "/executor"), json!(["redag", "threads"]));
    assert_eq!(each(&points[1]["executors"], "/slowest_p99_us"), json!([30e3]));
    assert_eq!(each(&points[1]["refused"], "/executor"), json!(["threads"]));

    let table = folder.bench(&format!("{arguments} --html page.html")).unwrap();
    assert_eq!(["| measured ", "| simulated "].map(|how| table.matches(how).count()), [2, 1]);
    assert!(table.contains(&format!("At workers {many}, threads did not run")), "{table}");
    let page = folder.read("page.html");
    assert!(page.contains(">redag</text>") && page.contains(">redag (simulated)</text>"));
}

#[test]
fn a_name_stays_text_on_the_page() {
    let folder = Folder::with(WIDE.replace("fast", "<script>&"));
    folder.bench("sweep caps --simulate --seconds 0.1 --html page.html").unwrap();
    let page = folder.read("page.html");
    assert!(page.contains("cap of &lt;script&gt;&amp;") && !page.contains("<script"));
}

#[test]
fn what_cannot_be_swept_is_refused_before_any_run() {
    let folder = Folder::with(WIDE);
    for (arguments, expected) in [
        ("caps --caps 2,2", "at least two different values"),
        ("caps --caps 0,1", "0 is not in 1..=1024"),
        ("caps --caps 1,2,3,4,5,6,7,8,9", "--caps has 9 values, and the limit is 8"),
        ("caps --dags fast fast", "two different DAGs"),
        ("caps --dags fast quick", r#"no DAG "quick"; the workload has "fast", "slow""#),
        ("workers --workers 1025", "1025 is not in 1..=1024"),
        ("load --loads NaN", "from 0.01 to 10"),
        ("deadlines --scales 0", "from 0.01 to 10"),
        ("load --simulate --executors tokio", "add one to --executors"),
        ("load --html w.toml", "it is the workload file"),
    ] {
        let error = folder.bench(&format!("sweep {arguments}")).unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
    let alone = Folder::with(&WIDE[..WIDE.rfind("[[dag]]").unwrap()]);
    assert!(alone.bench("sweep caps").unwrap_err().contains("at least two DAGs"));
}
