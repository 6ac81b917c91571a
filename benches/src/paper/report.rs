//! The results so far, beside what the paper claims.

use super::machine::Machine;
use super::parts::{Condition, Experiment, Part};
use super::verdicts::{Against, Verdict, verdicts};
use crate::document::Document;
use crate::sweep::Figure::{self, *};
use crate::sweep::Sweep;
use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;

pub const TITLE: &str = "The ReDAG-RT experiments on redag";

const CAVEAT: &str = "The workloads and the machine are not those of the paper (arXiv 2603.18238), \
    so the percentages are not like for like with its own.";

const READING: &str = "A negative change is in redag's favour. The paper's two baselines are \
    rclcpp-single and rclcpp-multi, and the best baseline is the better of them for each figure. \
    rclcpp callbacks never yield, so one run of theirs is shown both with checkpoints and without. \
    redag-realtime and the fifo peers need privileges. Simulated figures leave out all overhead.";

#[derive(Debug, Serialize)]
pub struct Report {
    caveat: &'static str,
    command: String,
    machine: Machine,
    /// The parts that have not run, which is none once the command has finished.
    pending: usize,
    pub failures: Vec<String>,
    results: Vec<Section>,
}

#[derive(Debug, Serialize)]
struct Section {
    experiment: Experiment,
    condition: Condition,
    paper: &'static str,
    #[serde(flatten)]
    sweep: Sweep,
    verdicts: Vec<Verdict>,
}

impl Report {
    /// `command` repeats the run.
    pub fn new(command: String, parts: usize) -> Result<Self> {
        let (machine, failures, results) = (Machine::this()?, Vec::new(), Vec::new());
        Ok(Self { caveat: CAVEAT, command, machine, pending: parts, failures, results })
    }

    pub fn add(&mut self, part: &Part, outcome: Result<[Sweep; 2]>) {
        let Part { experiment, condition, .. } = *part;
        let section = |sweep| {
            let verdicts = verdicts(&sweep);
            Section { experiment, condition, paper: claim(experiment), sweep, verdicts }
        };
        self.pending -= 1;
        match outcome {
            Ok(sweeps) => self.results.extend(sweeps.map(section)),
            Err(error) => self.failures.push(format!("{part} failed: {error:#}")),
        }
    }

    pub fn document(&self) -> Result<Document> {
        let mut document = Document::default();
        document.heading(1, TITLE);
        for text in
            [CAVEAT, &self.machine.to_string(), &format!("Command: {}", self.command), READING]
        {
            document.text(text);
        }
        if self.pending > 0 {
            document.text(format!("Unfinished. Parts that have not run: {}.", self.pending));
        }
        self.failures.iter().for_each(|failure| document.text(failure));
        let group = |it: &&Section| (it.condition, !it.has_checkpoints(), it.experiment);
        for (_, sections) in &self.results.iter().sorted_by_key(group).chunk_by(group) {
            for (place, section) in sections.enumerate() {
                if place == 0 {
                    document.heading(2, section.heading());
                    document.text(format!("The paper: {}", section.paper));
                }
                section.report(&mut document)?;
            }
        }
        Ok(document)
    }
}

impl Section {
    fn has_checkpoints(&self) -> bool {
        self.sweep.plan.workload.has_checkpoints()
    }

    fn heading(&self) -> String {
        let stages = if self.has_checkpoints() { "with checkpoints" } else { "never awaiting" };
        format!("{:?}: {stages}, {}", self.experiment, self.condition.description())
    }

    fn report(&self, document: &mut Document) -> Result<()> {
        let Self { experiment, condition, sweep, verdicts, .. } = self;
        let stages = if self.has_checkpoints() { "checkpoints" } else { "no-awaits" };
        let stem = format!("{experiment:?}-{}-{stages}-{condition:?}", sweep.plan.name);
        let circumstances = match condition {
            Condition::Quiet => "",
            Condition::Busy => "Beside one busy process. ",
        };
        document.heading(3, &sweep.plan.name);
        sweep.report(document, &stem.to_lowercase(), circumstances)?;
        if *experiment == Experiment::Responses {
            self.changes(document);
        }
        if verdicts.iter().any(|verdict| !verdict.peers_ahead.is_empty()) {
            self.losses(document);
        } else if sweep.executors().any(|executor| executor.is_peer()) {
            let figures = verdicts.iter().map(|verdict| verdict.figure.name()).unique().join(", ");
            document.text(format!("No peer that ran is ahead in any of: {figures}."));
        }
        Ok(())
    }

    fn changes(&self, document: &mut Document) {
        let row = |verdict: &Verdict| {
            let cell = |against: &Option<Against>| match against {
                Some(Against { peer, change }) => format!("{change} ({peer})"),
                None => "absent".to_owned(),
            };
            let cells = [
                cell(&verdict.against_best_baseline),
                cell(&verdict.against_multi_threaded),
                cell(&verdict.against_best_unprivileged),
                papers_figure(verdict.figure).to_owned(),
            ];
            labels(verdict).chain(cells).collect()
        };
        let headings = [
            "executor",
            "figure",
            "ours",
            "against the best baseline",
            "against the multi-threaded one",
            "against the best unprivileged peer",
            "the paper, not like for like",
        ];
        document.table(headings, 2, self.verdicts.iter().map(row));
    }

    fn losses(&self, document: &mut Document) {
        let row = |verdict: &Verdict| {
            let ahead = verdict.peers_ahead.iter();
            let mut ahead =
                ahead.map(|it| format!("{} {}", it.peer, verdict.figure.cell(it.change.from)));
            [verdict.setting.to_string()]
                .into_iter()
                .chain(labels(verdict))
                .chain([ahead.join(", ")])
                .collect()
        };
        let headings = [self.sweep.plan.axis.name(), "executor", "figure", "ours", "peers ahead"];
        let losses = self.verdicts.iter().filter(|verdict| !verdict.peers_ahead.is_empty());
        document.text("Where a peer wins:");
        document.table(headings, headings.len(), losses.map(row));
    }
}

fn labels(verdict: &Verdict) -> impl Iterator<Item = String> {
    let Verdict { executor, figure, value, simulated, .. } = verdict;
    let value = figure.cell(*value) + if *simulated { " (simulated)" } else { "" };
    [executor.to_string(), figure.name().to_owned(), value].into_iter()
}

fn papers_figure(figure: Figure) -> &'static str {
    match figure {
        CombinedMissedPercent => "-29.7%; -13.7% against the multi-threaded one",
        FastestP50Us => "21 to 14 ms (-33.3%)",
        FastestP99Us => "49 to 28 ms (-42.9%)",
        _ => "",
    }
}

fn claim(experiment: Experiment) -> &'static str {
    match experiment {
        Experiment::Responses => {
            "under stress, fewer missed deadlines and shorter responses than its two baselines. \
             Here the slowest DAG's figures show what rate-monotonic order costs."
        }
        Experiment::Caps => "asymmetric caps against symmetric ones give -40.8%.",
        Experiment::Workers => "gains up to 8 workers, of 4, 6, 8 and 10.",
        Experiment::Load => "degrades gracefully from 0.5 to 1.5 of capacity.",
        Experiment::Deadlines => "degrades gracefully with deadlines scaled from 1.2 to 0.8.",
    }
}
