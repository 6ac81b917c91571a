//! The page that `--html` writes. Most tests simulate, so that their values are exact.

mod common;

use common::Folder;
use std::fs;

/// On one worker, `slow` waits 2 ms for `fast`, and so ends 1 ms late.
const TWO_RATES: &str = r#"workers = 1
[[dag]]
name = "fast"
period = "10ms"
stages = [{ name = "sense", work = "2ms" }]
[[dag]]
name = "slow"
period = "100ms"
deadline = "6ms"
stages = [{ name = "plan", work = "4ms" }, { name = "act", work = "1ms", after = ["plan"] }]
"#;

fn page(workload: &str, arguments: &str) -> String {
    let folder = Folder::with(workload);
    folder.bench(&format!("{arguments} --html r.html")).unwrap();
    folder.read("r.html")
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in {text}");
    }
}

fn worst_bars(page: &str) -> usize {
    page.lines().filter(|line| line.starts_with("<rect") && line.contains("#D55E00")).count()
}

#[test]
fn the_page_has_the_table_the_bars_the_curves_and_the_worst_job() {
    let page = page(TWO_RATES, "simulate --seconds 1");
    let row = "<td>10</td><td>10</td><td>100.00%</td><td>7000</td><td>7000</td><td>7000</td>";
    let worst = "released at 0, ended after 7 ms, 1 ms past its deadline";
    assert_has(&page, &[row, "width:100.00%", "deadline 10 ms", "deadline 6 ms", worst, "sense"]);
    assert_eq!((page.matches("<svg").count(), worst_bars(&page)), (3, 2));
    for outside in ["<script", "<link", "src=", "href=", "url("] {
        assert!(!page.contains(outside), "{outside}");
    }
}

#[test]
fn standard_output_is_unchanged() {
    let folder = Folder::with(TWO_RATES);
    for command in ["simulate", "simulate --json"] {
        let plain = folder.bench(command).unwrap();
        assert_eq!(folder.bench(&format!("{command} --html r.html")).unwrap(), plain);
    }
}

#[test]
fn each_executor_has_a_curve_and_a_timeline() {
    let page = page(TWO_RATES, "compare --executors redag,tokio --seconds 0.1 --rounds 2");
    assert_has(&page, &["<b>redag</b>: job", "<b>tokio</b>: job", "in 2 rounds"]);
    assert_eq!((page.matches("<svg").count(), page.matches("<circle").count()), (4, 4));
    assert_has(&self::page(TWO_RATES, "run --executor smol --seconds 0.1"), &["<b>smol</b>: job"]);
}

#[test]
fn a_skipped_job_can_be_the_worst() {
    let page = page(&TWO_RATES.replace("4ms", "35ms").replace("6ms", "90ms"), "simulate");
    assert_has(&page, &["released at 10 ms, was skipped, and job 3 ended after 29 ms"]);
}

#[test]
fn a_long_run_keeps_the_start_of_a_job_that_never_ends() {
    let workload = TWO_RATES.replace("10ms", "100us").replace("2ms", "50us").replace("4ms", "1h");
    let page = page(&format!("checkpoint = \"10us\"\n{workload}"), "simulate --seconds 15");
    assert_has(&page, &["was unfinished when the run was cut off after 20 s", "shows the first"]);
    assert_eq!(worst_bars(&page), 1);
    assert!(page.len() < 200_000 && !page.contains("not kept"));
    assert!(page.matches("<rect").count() > 800);
}

#[test]
fn names_stay_text() {
    let name = r#""</svg><script>\"'&amp;\u0001\u202e日本""#;
    let workload = TWO_RATES.replace("\"slow\"", name).replace("\"act\"", name);
    let page = page(&workload, "simulate --seconds 1");
    let in_html = r"&lt;/svg&gt;&lt;script&gt;&quot;'&amp;amp;\u{1}\u{202e}日本";
    assert_has(&page, &[in_html, "\n&lt;/svg&gt;&lt;script&gt;&quot;&apos;"]);
    assert!(!page.contains("<script") && !page.contains(['\u{1}', '\u{202e}']));
    assert_eq!(page.matches("</svg>").count(), 3);
}

#[test]
fn many_dags_are_capped_and_those_that_miss_are_kept() {
    let dag = |n| {
        let stages = "[{ name = \"s\", work = \"1us\" }]";
        format!("[[dag]]\nname = \"d{n}\"\nperiod = \"50ms\"\nstages = {stages}\n")
    };
    let page = page(
        &(TWO_RATES.to_owned() + &(0..248).map(dag).collect::<String>()),
        "simulate --seconds 0.1",
    );
    assert_has(
        &page,
        &["200 of 250 DAGs", "12 of 250 DAGs", "40 of 251 stages", "slow</bdi></b> every"],
    );
    assert_eq!(page.matches("<svg").count(), 13);
}

#[test]
fn a_bad_file_is_refused_before_the_run() {
    let folder = Folder::with(TWO_RATES);
    fs::hard_link(folder.path("w.toml"), folder.path("twin")).unwrap();
    for (file, reason) in [
        ("missing/r.html", "No such file"),
        ("w.toml/r.html", "Not a directory"),
        (".", "it is a directory"),
        ("./w.toml", "it is the workload file"),
        ("twin", "it is the workload file"),
    ] {
        let error = folder.bench(&format!("run --seconds 600 --html {file}")).unwrap_err();
        assert_has(&error, &[&format!("cannot write the report to {file}: "), reason]);
    }
    assert_eq!(folder.read("w.toml"), TWO_RATES);
}

#[test]
fn only_a_run_that_succeeds_writes_the_file() {
    let folder = Folder::with(TWO_RATES);
    fs::write(folder.path("old.html"), "old").unwrap();
    for file in ["old.html", "new.html"] {
        folder.bench(&format!("simulate --executor tokio --html {file}")).unwrap_err();
    }
    assert_eq!(folder.read("old.html"), "old");
    assert_eq!(fs::read_dir(&folder.0).unwrap().count(), 2);

    std::os::unix::fs::symlink("old.html", folder.path("link")).unwrap();
    folder.bench("simulate --html link").unwrap();
    assert!(folder.read("old.html").starts_with("<!DOCTYPE html>"));
}
