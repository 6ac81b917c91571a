//! Results as JSON or as a table.

use crate::comparison::{Comparison, ExecutorResult};
use crate::recorder::Response;
use comfy_table::{CellAlignment, Table, presets};
use serde::Serialize;

pub fn json(result: &impl Serialize) -> String {
    serde_json::to_string(result).expect("results hold only strings and numbers")
}

/// A row for each DAG and executor, grouped by DAG.
pub fn table(results: &[ExecutorResult]) -> String {
    let mut table = Table::new();
    let headings =
        ["DAG", "executor", "yields", "released", "missed", "", "p50 µs", "p99 µs", "max µs"];
    table.load_style(presets::ASCII_MARKDOWN).set_header(headings);
    for place in 0..results[0].dags.len() {
        for ExecutorResult { executor, yields, dags, .. } in results {
            let dag = &dags[place];
            let Response { p50, p99, max } = dag.response_us;
            let cells = [
                dag.name.escape_debug().to_string(),
                executor.to_string(),
                if *yields { "yes" } else { "no" }.to_owned(),
                dag.released.to_string(),
                dag.missed.to_string(),
                format!("{:.2}%", 100.0 * dag.missed as f64 / dag.released as f64),
            ];
            table.add_row(cells.into_iter().chain([p50, p99, max].map(|us| format!("{us:.0}"))));
        }
    }
    table
        .column_iter_mut()
        .skip(3)
        .for_each(|column| column.set_cell_alignment(CellAlignment::Right));
    table.to_string()
}

/// The table, and how each mode of redag did against the best peer with the same privileges.
pub fn summary(Comparison { executors, refused, fastest }: &Comparison) -> String {
    let p99 = |result: &ExecutorResult| result.dags[*fastest].response_us.p99;
    let mut lines = vec![table(executors), String::new()];
    for ours in executors.iter().filter(|result| !result.executor.is_peer()) {
        let peers = executors.iter().filter(|other| {
            other.executor.is_peer()
                && other.executor.is_privileged() == ours.executor.is_privileged()
        });
        if let Some(best) = peers.min_by(|a, b| p99(a).total_cmp(&p99(b))) {
            let ratio = p99(best) / p99(ours);
            let (factor, direction) =
                if ratio >= 1.0 { (ratio, "lower") } else { (1.0 / ratio, "higher") };
            lines.push(format!(
                "{}: p99 of {:?} is {factor:.2}x {direction} than with the best peer, {}",
                ours.executor, ours.dags[*fastest].name, best.executor,
            ));
        }
    }
    lines.extend(
        refused
            .iter()
            .map(|refusal| format!("{} did not run: {}", refusal.executor, refusal.reason)),
    );
    lines.join("\n").trim_end().to_owned()
}
