//! The results, and their form as tables.

use super::case::{Case, name};
use super::flood::Flood;
use super::frozen::Frozen;
use super::latency::{Delivery, Latency};
use super::quiet::Quiet;
use super::targets::{self, Verdict};
use crate::output::{markdown, refusals, yes_or_no};
use crate::recorder::DagResult;
use crate::rounds::{Refusal, Results, Way};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub enum Figures {
    Latency(Latency),
    Frozen(Frozen),
    Flood(Flood),
    Quiet(Quiet),
}

#[derive(Serialize)]
pub struct Row {
    #[serde(flatten)]
    pub case: Case,
    yields: bool,
    #[serde(flatten)]
    pub figures: Figures,
}

#[derive(Serialize)]
pub struct Report {
    results: Vec<Row>,
    targets: Vec<Verdict>,
    refused: Vec<Refusal<Case>>,
}

/// The headings of the columns that say what ran, and of those with figures.
type Headings = (&'static [&'static str], &'static [&'static str]);

const LATENCY: Headings = (
    &["scenario", "contender", "yields", "topic"],
    &["sent", "lost", "p50 µs", "p99 µs", "max µs", "source late µs", "CPU %", "load missed %"],
);
const FROZEN: Headings = (
    &["scenario", "contender", "half"],
    &["missed", "p50 µs", "p99 µs", "max µs", "offered", "dropped", "received"],
);
const QUIET: Headings = (&["scenario", "contender"], &["CPU %"]);
const FLOOD: Headings =
    (&["scenario", "contender"], &["sent", "handled", "resident MiB", "growth KiB", "exit ms"]);

impl Report {
    pub fn new((ways, refused): Results<Figures, Case>) -> Self {
        let row =
            |Way { executor, yields, result }| Row { case: executor, yields, figures: result };
        let results: Vec<_> = ways.into_iter().map(row).collect();
        Self { targets: targets::judge(&results), results, refused }
    }

    pub fn summary(&self) -> String {
        let lines: Vec<_> = self.results.iter().map(Row::lines).collect();
        let tables = lines.chunk_by(|a, b| a.0 == b.0).map(|rows| {
            let (labels, figures) = rows[0].0;
            let cells = rows.iter().flat_map(|row| row.1.clone());
            markdown([labels, figures].concat(), labels.len(), cells)
        });
        let verdict = |Verdict { target, limit, figure, is_met }: &Verdict| {
            let is_met = yes_or_no(*is_met).to_owned();
            vec![target.to_string(), is_met, limit.to_string(), format!("{figure:.2}")]
        };
        let headings = ["target", "met", "limit", "figure"];
        let targets = markdown(headings, 2, self.targets.iter().map(verdict));
        tables.chain([targets]).chain(refusals(&self.refused)).collect::<Vec<_>>().join("\n\n")
    }
}

impl Row {
    fn lines(&self) -> (Headings, Vec<Vec<String>>) {
        let (headings, lines) = match &self.figures {
            Figures::Latency(latency) => (LATENCY, latency_lines(latency, self.yields)),
            Figures::Frozen(frozen) => (FROZEN, frozen_lines(frozen)),
            Figures::Quiet(quiet) => (QUIET, vec![vec![format!("{:.2}", quiet.cpu_percent)]]),
            Figures::Flood(flood) => (FLOOD, vec![flood_line(flood)]),
        };
        let labels = vec![name(self.case.scenario), name(self.case.contender)];
        (headings, lines.into_iter().map(|line| [labels.clone(), line].concat()).collect())
    }
}

fn latency_lines(latency: &Latency, yields: bool) -> Vec<Vec<String>> {
    let line = |topic: &str, Delivery { sent, lost, latency_us: us }: &Delivery| {
        let yields = latency.load_missed_percent.map_or("-", |_| yes_or_no(yields));
        let mut cells = vec![yields.into(), topic.into(), sent.to_string(), lost.to_string()];
        cells.extend([us.p50, us.p99, us.max].map(|us| format!("{us:.0}")));
        cells
    };
    let mut ticks = line("ticks", &latency.ticks);
    ticks.push(format!("{:.0}", latency.source_late_p99_us));
    ticks.push(format!("{:.1}", latency.cpu_percent));
    ticks.extend(latency.load_missed_percent.map(|percent| format!("{percent:.1}")));
    [ticks].into_iter().chain(latency.clouds.iter().map(|clouds| line("clouds", clouds))).collect()
}

fn frozen_lines(
    Frozen { before, during, offered, dropped, received }: &Frozen,
) -> Vec<Vec<String>> {
    let [before, mut during] = [before, during].map(|half| {
        let DagResult { name, missed, response_us: us, .. } = half;
        let times = [us.p50, us.p99, us.max].map(|us| format!("{us:.0}"));
        [name.clone(), missed.to_string()].into_iter().chain(times).collect::<Vec<_>>()
    });
    during.extend([offered, dropped, received].map(u64::to_string));
    vec![before, during]
}

fn flood_line(Flood { sent, handled, resident_kb, growth_kb, exit_ms }: &Flood) -> Vec<String> {
    let resident = resident_kb.iter().step_by(2).map(|&kb| format!("{:.1}", kb as f64 / 1024.0));
    let resident = resident.collect::<Vec<_>>().join(" ");
    vec![
        sent.to_string(),
        handled.to_string(),
        resident,
        growth_kb.to_string(),
        format!("{exit_ms:.0}"),
    ]
}
