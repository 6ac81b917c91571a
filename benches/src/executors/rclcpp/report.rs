//! Reads what `rclcpp/report.hpp` writes, and hands it to the recorders that time every executor.

use crate::trial::Trial;
use anyhow::{Context, Result, bail};
use std::io::BufRead;
use std::time::Duration;

/// The lines are in order of their ends, which count in nanoseconds from the start of the run.
pub fn replay(report: impl BufRead, trial: &Trial) -> Result<()> {
    for line in report.lines() {
        let line = line?;
        if line == "done" {
            return Ok(());
        }
        replay_line(&line, trial).with_context(|| format!("its report has the line {line:?}"))?;
    }
    bail!("its report is cut short")
}

fn replay_line(line: &str, trial: &Trial) -> Option<()> {
    let (kind, numbers) = line.split_once(' ')?;
    let numbers: Vec<u64> = numbers.split(' ').map(str::parse).collect::<Result<_, _>>().ok()?;
    let dag = numbers[0] as usize;
    let stages = trial.workload.dags.get(dag)?.stages.len();
    let time = Duration::from_nanos;
    match (kind, &numbers[1..]) {
        ("job", &[job, end]) => trial.job_ended(dag, job, time(end)),
        ("stage", &[stage, job, start, end]) if stage < stages as u64 => {
            trial.stage_ran(dag, stage as usize, job, time(start)..time(end));
        }
        _ => return None,
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workload::Workload;
    use std::sync::Arc;
    use std::time::Instant;

    /// Four releases, at 0, 10, 20 and 30 ms.
    fn replayed(report: &str) -> Result<Arc<Trial>> {
        let file = "workers = 1\n[[dag]]\nname = 'a'\nperiod = '10ms'\n\
                    stages = [{ name = 'b', work = '1ms' }]";
        let window = Duration::from_millis(40);
        let trial =
            Trial::simulated(Arc::new(Workload::parse(file)?), Instant::now(), window, true);
        replay(report.as_bytes(), &trial).map(|()| trial)
    }

    #[test]
    fn jobs_reach_the_recorder_and_stages_the_timeline() {
        let report = "stage 0 0 0 1000 25000000\njob 0 0 25000000\n\
                      job 0 2 26000000\njob 0 3 31000000\njob 0 4 99000000\ndone\n";
        let trial = replayed(report).unwrap();
        let result = &trial.results()[0];
        assert_eq!((result.released, result.skipped, result.missed), (4, 1, 2));
        assert_eq!(result.response_us.max, 25_000.0);
        let timeline = trial.detail().timeline.unwrap();
        let spans: Vec<_> = timeline.spans.iter().map(|span| span.start..span.end).collect();
        assert_eq!(timeline.job.index, 0);
        assert_eq!(spans, [Duration::from_micros(1)..Duration::from_millis(25)]);
    }

    #[test]
    fn a_job_that_ends_after_the_drain_answers_nothing() {
        let result = &replayed("job 0 0 5040000000\ndone\n").unwrap().results()[0];
        assert_eq!((result.released, result.skipped), (4, 4));
    }

    #[test]
    fn a_damaged_report_is_an_error() {
        let error = |report: &str| replayed(report).unwrap_err().to_string();
        assert!(error("job 0 0 1000\n").contains("cut short"));
        for line in ["", "job", "job 0 0", "job 1 0 5", "job 0 0 -5", "stage 0 1 0 1 2", "x 0 0 5"]
        {
            assert!(error(&format!("{line}\ndone\n")).contains(&format!("{line:?}")));
        }
    }
}
