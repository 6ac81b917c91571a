//! Several DAGs' statistics as a table.

use super::{DagStats, ThreadStageStats};
use comfy_table::{CellAlignment, Table, presets};
use std::fmt;
use std::time::Duration;

/// The statistics of several DAGs. It prints as an aligned table, followed by the stages that own
/// a thread, the triggers that fell silent, and each DAG's last failure.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// One entry for each DAG.
    pub dags: Vec<DagStats>,
}

impl FromIterator<DagStats> for Report {
    fn from_iter<I: IntoIterator<Item = DagStats>>(dags: I) -> Self {
        Self { dags: dags.into_iter().collect() }
    }
}

const HEADINGS: [&str; 14] = [
    "DAG",
    "period",
    "released",
    "completed",
    "skipped",
    "failed",
    "cancelled",
    "dropped",
    "missed",
    "lateness",
    "p50",
    "p99",
    "p99.9",
    "max",
];

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut table = Table::new();
        table.load_style(presets::NOTHING).set_header(HEADINGS).add_rows(self.dags.iter().map(row));
        for (index, column) in table.column_iter_mut().enumerate() {
            column.set_padding((0, 2));
            if index > 0 {
                column.set_cell_alignment(CellAlignment::Right);
            }
        }
        f.write_str(&table.trim_fmt())?;
        for stage in self.dags.iter().flat_map(|dag| &dag.thread_stages) {
            let ThreadStageStats { name, runs, busy, longest } = stage;
            let name = on_one_line(name);
            write!(f, "\nthread of {name}: {runs} runs, {busy:.2?} busy, longest {longest:.2?}")?;
        }
        for dag in self.dags.iter().filter(|dag| dag.silences > 0) {
            write!(f, "\nsilences of {}: {}", on_one_line(&dag.name), dag.silences)?;
        }
        for failure in self.dags.iter().filter_map(|dag| dag.last_failure.as_ref()) {
            write!(f, "\nlast failure: {}", on_one_line(&failure.to_string()))?;
        }
        Ok(())
    }
}

fn row(dag: &DagStats) -> Vec<String> {
    let mut cells = vec![on_one_line(&dag.name), format!("{:?}", dag.period)];
    let counts = [dag.released, dag.completed, dag.skipped, dag.failed, dag.cancelled, dag.dropped];
    cells.extend(counts.map(|count| count.to_string()));
    cells.push(format!("{:.2}%", 100.0 * dag.miss_rate()));
    cells.push(rounded((dag.late > 0).then_some(dag.max_lateness)));
    let times = dag.response.map(|times| [times.p50, times.p99, times.p999, times.max]);
    cells.extend((0..4).map(|column| rounded(times.map(|times| times[column]))));
    cells
}

fn rounded(time: Option<Duration>) -> String {
    time.map_or("-".to_owned(), |time| format!("{time:.2?}"))
}

/// Keeps users' text from breaking the table or steering the terminal.
fn on_one_line(text: &str) -> String {
    let escape =
        |c: char| if c.is_control() { c.escape_debug().to_string() } else { c.to_string() };
    text.chars().map(escape).collect()
}
