//! A sweep as tables, notes and plots.

use super::caps::Asymmetry;
use super::{Axis, Figure, Outcome, Point, Sweep, plots};
use crate::document::Document;
use crate::output;
use anyhow::Result;
use itertools::Itertools;

impl Sweep {
    /// Adds it to `document`. The plots' files start with `stem`, and their subtitles with
    /// `circumstances`.
    pub fn report(&self, document: &mut Document, stem: &str, circumstances: &str) -> Result<()> {
        let workload = &self.plan.workload;
        let [fastest, slowest] =
            [workload.fastest(), workload.slowest()].map(|place| &workload.dags[place].name);
        document.text(format!(
            "{} The fastest DAG is {fastest:?} and the slowest {slowest:?}. \
             The combined miss rate is the mean over all DAGs.",
            self.method()
        ));
        if let Axis::Caps { dags, .. } = self.plan.axis {
            let [first, second] = dags.map(|place| &workload.dags[place].name);
            document.text(format!("The caps are max_active of {first:?} and of {second:?}."));
        }
        self.figures(document);
        self.refusals(document);
        if !self.asymmetry.is_empty() {
            document.text("The combined miss rate with symmetric caps and with asymmetric ones:");
            let headings = ["executor", "how", "pairs", "symmetric", "asymmetric", "change"];
            let rows = |one| asymmetry_rows(one, self.points[0].method());
            document.table(headings, 3, self.asymmetry.iter().flat_map(rows));
        }
        for (name, plot) in plots::plots(self, circumstances)? {
            document.plot(format!("{stem}-{name}"), plot);
        }
        Ok(())
    }

    /// A sentence on how the figures were had.
    pub fn method(&self) -> String {
        let plan = &self.plan;
        let stages = match plan.workload.has_checkpoints() {
            true => "With checkpoints",
            false => "Stages never await",
        };
        let workers = match plan.axis {
            Axis::Workers(_) => String::new(),
            _ => format!(" workers: {};", plan.workload.workers),
        };
        let method = |point: &Point| match (point.simulated, plan.rounds) {
            (true, _) => "simulated in virtual time".to_owned(),
            (false, 1) => "measured once".to_owned(),
            (false, rounds) => format!("measured in {rounds} rounds"),
        };
        let methods = self.points.iter().map(method).dedup().join(", or ");
        format!("{stages};{workers} {:?} of releases, {methods}.", plan.window)
    }

    fn figures(&self, document: &mut Document) {
        let row = |(point, outcome): (&Point, &Outcome)| {
            let yields = output::yes_or_no(outcome.yields);
            let labels = [&point.setting.to_string(), &outcome.executor.to_string(), yields];
            let labels = labels.into_iter().chain([point.method()]).map(str::to_owned);
            labels
                .chain(outcome.figures.iter().map(|(figure, &value)| figure.cell(value)))
                .collect()
        };
        let labels = [self.plan.axis.name(), "executor", "yields", "how"];
        let headings = labels.into_iter().chain(Figure::ALL.map(Figure::name));
        document.table(headings, labels.len(), self.outcomes().map(row));
    }

    fn refusals(&self, document: &mut Document) {
        let notes = self.points.iter().flat_map(|point| output::refusals(&point.refused));
        for note in notes.unique() {
            let has_note = |point: &&Point| output::refusals(&point.refused).contains(&note);
            let settings = self.points.iter().filter(has_note).map(|at| at.setting).collect_vec();
            document.text(match settings.len() == self.points.len() {
                true => note,
                false => {
                    format!("At {} {}, {note}", self.plan.axis.name(), settings.iter().join(", "))
                }
            });
        }
    }
}

fn asymmetry_rows(asymmetry: &Asymmetry, method: &str) -> [Vec<String>; 2] {
    let Asymmetry { executor, best_symmetric, best_asymmetric, best, mean } = asymmetry;
    let best_pairs = format!("best: {best_symmetric}, against {best_asymmetric}");
    [(best_pairs, best), ("mean of all".to_owned(), mean)].map(|(pairs, change)| {
        let [from, to] = [change.from, change.to].map(|it| Figure::CombinedMissedPercent.cell(it));
        vec![executor.to_string(), method.to_owned(), pairs, from, to, change.to_string()]
    })
}
