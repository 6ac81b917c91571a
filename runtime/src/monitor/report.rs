//! Several DAGs' statistics as tables.

use super::{DagStats, Diagnosis, StageStats, Stuck};
use crate::text::{on_one_line, table};
use std::fmt;
use std::time::Duration;

/// The statistics of several DAGs.
///
/// It prints as an aligned table, followed by what is wrong: why deadlines were missed, what is
/// stuck, which triggers fell silent, and each DAG's last failure. The alternate form, `{:#}`, adds a
/// table of each DAG's further figures and one of its stages.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Report {
    /// One entry for each DAG.
    pub dags: Vec<DagStats>,
    /// The tasks and stages that are stuck now.
    pub stuck: Vec<Stuck>,
}

impl FromIterator<DagStats> for Report {
    fn from_iter<I: IntoIterator<Item = DagStats>>(dags: I) -> Self {
        Self { dags: dags.into_iter().collect(), stuck: Vec::new() }
    }
}

impl Report {
    /// A sentence for each cause of each DAG's misses, with what to do about it.
    pub fn diagnoses(&self) -> Vec<String> {
        let of_dag = |dag| Self::diagnoses_of(dag, &self.dags).map(|found| found.to_string());
        self.dags.iter().flat_map(of_dag).collect()
    }

    pub(crate) fn diagnoses_of<'a>(
        dag: &'a DagStats,
        others: &'a [DagStats],
    ) -> impl Iterator<Item = Diagnosis<'a>> {
        dag.blames.iter().map(move |blame| Diagnosis { dag, blame, others })
    }
}

const OUTCOMES: &str = "DAG,period,released,completed,skipped,failed,cancelled,dropped,missed,lateness,p50,p99,p99.9,max";
const DETAILS: &str = "DAG,CPUs,jitter p50,jitter p99,jitter max,late p50,late p99,misses in a row";
const STAGES: &str =
    "stage,runs,running,for worker,for permit,awaiting,preempted,longest run,longest stretch";

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&table(OUTCOMES, self.dags.iter().map(outcomes)))?;
        let stages = || self.dags.iter().flat_map(|dag| &dag.stages);
        if f.alternate() {
            write!(f, "\n\n{}", table(DETAILS, self.dags.iter().map(details)))?;
            write!(f, "\n\n{}", table(STAGES, stages().map(means)))?;
        } else {
            for StageStats { name, runs, longest_run, .. } in stages().filter(|s| s.owns_thread) {
                write!(
                    f,
                    "\nthread of {}: {runs} runs, longest {longest_run:.2?}",
                    on_one_line(name)
                )?;
            }
        }
        self.diagnoses().iter().try_for_each(|diagnosis| write!(f, "\n{diagnosis}"))?;
        self.stuck.iter().try_for_each(|stuck| write!(f, "\n{stuck}"))?;
        for dag in self.dags.iter().filter(|dag| dag.silences > 0) {
            write!(f, "\nsilences of {}: {}", on_one_line(&dag.name), dag.silences)?;
        }
        for failure in self.dags.iter().filter_map(|dag| dag.last_failure.as_ref()) {
            write!(f, "\nlast failure: {}", on_one_line(&failure.to_string()))?;
        }
        Ok(())
    }
}

fn outcomes(dag: &DagStats) -> Vec<String> {
    let mut cells = vec![on_one_line(&dag.name), format!("{:?}", dag.period)];
    let counts = [dag.released, dag.completed, dag.skipped, dag.failed, dag.cancelled, dag.dropped];
    cells.extend(counts.map(|count| count.to_string()));
    cells.push(format!("{:.2}%", 100.0 * dag.miss_rate()));
    cells.push(rounded((dag.late > 0).then_some(dag.max_lateness)));
    let times = dag.response.map(|times| [times.p50, times.p99, times.p999, times.max]);
    cells.extend((0..4).map(|column| rounded(times.map(|times| times[column]))));
    cells
}

fn details(dag: &DagStats) -> Vec<String> {
    let mut cells = vec![on_one_line(&dag.name), format!("{:.3}", dag.utilisation)];
    let (jitter, late) = (dag.release_jitter, dag.lateness);
    cells
        .extend([jitter.map(|t| t.p50), jitter.map(|t| t.p99), jitter.map(|t| t.max)].map(rounded));
    cells.extend([late.map(|t| t.p50), late.map(|t| t.p99)].map(rounded));
    cells.push(dag.most_consecutive_misses.to_string());
    cells
}

/// Times are means for one run.
fn means(stage: &StageStats) -> Vec<String> {
    let has_run = |time: Duration| (stage.runs > 0).then_some(time);
    let mean =
        |total: Duration| rounded(has_run(total).map(|total| total.div_f64(stage.runs as f64)));
    let mut cells = vec![on_one_line(&stage.name), stage.runs.to_string()];
    let totals =
        [stage.running, stage.waiting_for_worker, stage.waiting_for_permit, stage.awaiting];
    cells.extend(totals.map(mean));
    cells.push(stage.preemptions.to_string());
    cells.extend([stage.longest_run, stage.longest_stretch].map(has_run).map(rounded));
    cells
}

fn rounded(time: Option<Duration>) -> String {
    time.map_or("-".to_owned(), |time| format!("{time:.2?}"))
}
