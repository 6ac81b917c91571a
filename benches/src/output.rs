//! Results as JSON or as a table.

use crate::comparison::{Comparison, ExecutorResult};
use crate::executors::Executor;
use crate::recorder::Response;
use crate::rounds::Refusal;
use comfy_table::{CellAlignment, Table, presets};
use serde::Serialize;
use std::fmt::Display;

pub fn json(result: &impl Serialize) -> String {
    serde_json::to_string(result).expect("results hold only strings and numbers")
}

pub const HEADINGS: [&str; 9] =
    ["DAG", "executor", "yields", "released", "missed", "", "p50 µs", "p99 µs", "max µs"];

/// A row for each DAG and executor, grouped by DAG.
pub fn table(results: &[ExecutorResult]) -> String {
    let row = |place: usize, result: &ExecutorResult| {
        let name = result.dags[place].name.escape_debug().to_string();
        std::iter::once(name).chain(cells(place, result)).collect()
    };
    let rows_of = |place| results.iter().map(move |result| row(place, result));
    markdown(HEADINGS, 3, (0..results[0].dags.len()).flat_map(rows_of))
}

/// The cells that follow the name of the DAG at `place`.
pub fn cells(place: usize, result: &ExecutorResult) -> impl Iterator<Item = String> {
    let dag = &result.dags[place];
    let Response { p50, p99, max } = dag.response_us;
    let cells = [
        result.executor.to_string(),
        yes_or_no(result.yields).to_owned(),
        dag.released.to_string(),
        dag.missed.to_string(),
        format!("{:.2}%", dag.missed_percent()),
    ];
    cells.into_iter().chain([p50, p99, max].map(|us| format!("{us:.0}")))
}

/// The table, and the verdicts.
pub fn summary(comparison: &Comparison) -> String {
    let mut lines = vec![table(&comparison.executors), String::new()];
    lines.extend(verdicts(comparison));
    lines.join("\n").trim_end().to_owned()
}

/// How each mode of redag did on the fastest DAG, and which executors did not run.
pub fn verdicts(Comparison { executors, refused, fastest }: &Comparison) -> Vec<String> {
    let p99 = |result: &ExecutorResult| (result.executor, result.dags[*fastest].response_us.p99);
    let name = format!("p99 of {:?}", executors[0].dags[*fastest].name);
    let mut lines = against_best_peer(&name, &executors.iter().map(p99).collect::<Vec<_>>());
    lines.extend(refusals(refused));
    lines
}

/// The columns after the first `labels` hold numbers.
pub fn markdown(
    headings: impl IntoIterator<Item = impl Display>,
    labels: usize,
    rows: impl Iterator<Item = Vec<String>>,
) -> String {
    let mut table = Table::new();
    table.load_style(presets::ASCII_MARKDOWN).set_header(headings).add_rows(rows);
    table
        .column_iter_mut()
        .skip(labels)
        .for_each(|column| column.set_cell_alignment(CellAlignment::Right));
    table.to_string()
}

/// Holds each mode of redag against the peer with the same privileges and the lowest figure.
pub fn against_best_peer(name: &str, figures: &[(Executor, f64)]) -> Vec<String> {
    let verdict = |&(ours, figure): &(Executor, f64)| {
        let peers = figures
            .iter()
            .filter(|(other, _)| other.is_peer() && other.is_privileged() == ours.is_privileged());
        let (peer, best) = peers.min_by(|a, b| a.1.total_cmp(&b.1))?;
        let ratio = best / figure;
        let (factor, direction) =
            if ratio >= 1.0 { (ratio, "lower") } else { (1.0 / ratio, "higher") };
        Some(format!("{ours}: {name} is {factor:.2}x {direction} than with the best peer, {peer}"))
    };
    figures.iter().filter(|(executor, _)| !executor.is_peer()).filter_map(verdict).collect()
}

pub fn refusals(refused: &[Refusal<impl Display>]) -> impl Iterator<Item = String> {
    refused.iter().map(|refusal| format!("{} did not run: {}", refusal.executor, refusal.reason))
}

pub fn yes_or_no(answer: bool) -> &'static str {
    if answer { "yes" } else { "no" }
}
