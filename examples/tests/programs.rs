//! Runs each example program as a user would.

use std::process::Command;

fn output_of(program: &str) -> String {
    let output = Command::new(program).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The period and the count of completed jobs in a DAG's row of the report.
fn row<'a>(output: &'a str, dag: &str) -> (&'a str, u64) {
    let line = output.lines().find(|line| line.starts_with(dag)).expect(output);
    let cells: Vec<_> = line.split_whitespace().collect();
    (cells[1], cells[3].parse().unwrap())
}

#[test]
fn three_rates_reports_jobs_of_each_pipeline() {
    let output = output_of(env!("CARGO_BIN_EXE_three_rates"));
    for (dag, expected_period) in [("control", "1ms"), ("perception", "20ms"), ("mapping", "100ms")]
    {
        let (period, completed) = row(&output, dag);
        assert_eq!(period, expected_period);
        assert!(completed > 0, "{output}");
    }
}

#[test]
fn diff_drive_ends_with_its_motors_at_zero() {
    let output = output_of(env!("CARGO_BIN_EXE_diff_drive"));
    let last = output.lines().find(|line| line.starts_with("emergency stop")).expect(&output);
    assert!(last.ends_with("motors 0.00 and 0.00 m/s"), "{output}");
    assert!(row(&output, "drive").1 > 0, "{output}");
}

#[test]
fn udp_sensor_handles_the_last_reading_and_ends_with_its_stream() {
    let output = output_of(env!("CARGO_BIN_EXE_udp_sensor"));
    assert!(output.starts_with("nearest obstacle: 510 mm\n"), "{output}");
    assert!(row(&output, "range").1 > 0, "{output}");
}

#[test]
fn tokio_library_gets_its_answers_inside_a_stage() {
    let expected = String::from_iter((96..=100).rev().map(|n| format!("battery at {n}%\n")));
    assert_eq!(output_of(env!("CARGO_BIN_EXE_tokio_library")), expected);
}

#[test]
fn why_late_misses_is_told_why_and_then_misses_nothing() {
    let directory = env!("CARGO_TARGET_TMPDIR");
    let mut program = Command::new(env!("CARGO_BIN_EXE_why_late"));
    let output = program.arg("--simulate").current_dir(directory).output().unwrap();
    let output = String::from_utf8(output.stdout).unwrap();
    let manual = include_str!("../../docs/troubleshooting.md");
    assert!(
        output.contains("mapping/optimise held a worker") && manual.contains(&output),
        "{output}"
    );
    assert!(output.ends_with("control missed 0 of 500.\n"), "{output}");
    let trace = std::fs::read_to_string(format!("{directory}/why_late.json")).unwrap();
    assert!(trace.contains("mapping/optimise"));
}
