//! A comparison's results, and their form as tables.

use super::indicators::Indicators;
use crate::output::{against_best_peer, markdown, refusals, yes_or_no};
use crate::rounds::{Refusal, Way};
use serde::Serialize;

#[derive(Serialize)]
pub struct Report {
    pub workers: usize,
    pub load: f64,
    pub offsets: bool,
    pub nominal_unit_ms: f64,
    pub prime_limit: u32,
    /// A peer is here twice, since either way can be the better at some indicator.
    pub executors: Vec<Way<Indicators>>,
    pub refused: Vec<Refusal>,
}

/// A heading, the number of decimals, and the figure.
type Column = (&'static str, usize, fn(&Indicators) -> Option<f64>);

const HOT_PATH: &[Column] = &[
    ("W ms", 2, |run| run.unit_ms),
    ("p50 W", 2, |run| Some(run.hot_path.latency_units?.p50)),
    ("p99 W", 2, |run| Some(run.hot_path.latency_units?.p99)),
    ("min ms", 1, |run| Some(run.hot_path.latency_ms?.min)),
    ("p50 ms", 1, |run| Some(run.hot_path.latency_ms?.p50)),
    ("mean ms", 1, |run| Some(run.hot_path.latency_ms?.mean)),
    ("p99 ms", 1, |run| Some(run.hot_path.latency_ms?.p99)),
    ("max ms", 1, |run| Some(run.hot_path.latency_ms?.max)),
    ("σ ms", 2, |run| Some(run.hot_path.latency_ms?.sigma)),
    ("samples", 0, |run| Some(run.hot_path.latency_ms.map_or(0, |all| all.samples) as f64)),
    ("drops", 0, |run| Some(run.hot_path.drops.into())),
    ("lost", 0, |run| Some(run.hot_path.lost.into())),
];

const PLANNER_AND_RESOURCES: &[Column] = &[
    ("period ms", 3, |run| Some(run.planner.period_ms?.mean)),
    ("jitter (σ) µs", 0, |run| run.planner.jitter_us),
    ("max deviation µs", 0, |run| run.planner.max_deviation_us),
    ("CPU %", 1, |run| Some(run.cpu_percent)),
    ("memory MiB", 1, |run| Some(run.memory_kb as f64 / 1024.0)),
];

impl Report {
    pub fn summary(&self) -> String {
        let Self { workers, load, offsets, nominal_unit_ms, prime_limit, .. } = self;
        let setup = format!(
            "Workers: {workers}, loaded to {:.0}%. Offsets: {}. \
             W counts the primes up to {prime_limit}, and is meant to take {nominal_unit_ms:.2} ms.",
            100.0 * load,
            yes_or_no(*offsets),
        );
        let mut lines = self.verdicts("hot-path p99", |run| Some(run.hot_path.latency_ms?.p99));
        lines.extend(self.verdicts("planner jitter", |run| run.planner.jitter_us));
        lines.extend(refusals(&self.refused));
        let parts = [
            setup,
            format!("Hot-path latency\n\n{}", self.table(HOT_PATH)),
            format!("Planner period and resources\n\n{}", self.table(PLANNER_AND_RESOURCES)),
            lines.join("\n"),
        ];
        parts.join("\n\n").trim_end().to_owned()
    }

    fn table(&self, columns: &[Column]) -> String {
        let headings =
            ["executor", "yields"].into_iter().chain(columns.iter().map(|column| column.0));
        let row = |Way { executor, yields, result }: &Way<Indicators>| {
            let cell = |&(_, decimals, figure): &Column| {
                figure(result).map_or("-".to_owned(), |figure| format!("{figure:.decimals$}"))
            };
            let labels = [executor.to_string(), yes_or_no(*yields).to_owned()];
            labels.into_iter().chain(columns.iter().map(cell)).collect()
        };
        markdown(headings, 2, self.executors.iter().map(row))
    }

    fn verdicts(&self, name: &str, figure: fn(&Indicators) -> Option<f64>) -> Vec<String> {
        let figures =
            self.executors.iter().filter_map(|way| Some((way.executor, figure(&way.result)?)));
        against_best_peer(name, &figures.collect::<Vec<_>>())
    }
}
