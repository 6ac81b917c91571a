//! Chooses the plots that show a sweep.

use super::Figure::{self, *};
use super::{Axis, Outcome, Point, Sweep};
use crate::executors::Executor;
use crate::html::lines::{self, Panel};
use crate::html::{Caption, HeatMap, Key, Plot, cdf, colour};
use anyhow::Result;
use itertools::Itertools;

/// Each with a name that tells it from the others. `circumstances` join the subtitles.
pub fn plots(sweep: &Sweep, circumstances: &str) -> Result<Vec<(String, Plot)>> {
    let caption = |subject: &str| Caption {
        title: format!("{}: {subject}", sweep.plan.name),
        subtitle: format!("{circumstances}{}", sweep.method()),
        footnotes: footnotes(sweep),
    };
    let (axis, workload) = (&sweep.plan.axis, &sweep.plan.workload);
    let by_setting = |subject, figures| {
        Ok(vec![("lines".to_owned(), lines(sweep, figures, &caption(subject))?)])
    };
    let misses = [CombinedMissedPercent, FastestMissedPercent];
    match axis {
        Axis::AsWritten => {
            let (point, dag) = (&sweep.points[0], &workload.dags[workload.fastest()]);
            let curves = point.executors.iter().map(|outcome| {
                (key(outcome.executor, point.simulated), &outcome.fastest_responses)
            });
            let subject = format!("response times of the fastest DAG, {}", dag.name);
            Ok(vec![("cdf".to_owned(), cdf::plot(dag, curves, &caption(&subject))?)])
        }
        Axis::Caps { dags, caps } => {
            let map = |executor: Executor| {
                let outcomes = sweep.outcomes().filter(|(_, one)| one.executor == executor);
                let map = HeatMap {
                    axes: dags.map(|dag| format!("cap of {}", workload.dags[dag].name)),
                    values: caps.clone(),
                    cells: outcomes.map(|(_, outcome)| cell(outcome)).collect(),
                };
                let subject = format!("combined miss rate and the fastest DAG's p99 on {executor}");
                Ok((executor.to_string(), map.plot(&caption(&subject))?))
            };
            let ran_everywhere = |&executor: &Executor| {
                sweep.points.iter().all(|point| point.figure(executor, FastestP99Us).is_some())
            };
            sweep.executors().filter(ran_everywhere).map(map).collect()
        }
        Axis::Workers(_) => by_setting("response times by workers", [FastestP99Us, SlowestP99Us]),
        Axis::Load(_) => by_setting("missed deadlines by load", misses),
        Axis::Deadlines(_) => by_setting("missed deadlines by deadline scale", misses),
    }
}

fn footnotes(sweep: &Sweep) -> Vec<String> {
    let refused = sweep.points.iter().flat_map(|point| &point.refused);
    let absent = refused.map(|refusal| refusal.executor).sorted().dedup();
    let absent = absent.filter(|executor| !sweep.executors().contains(executor)).join(", ");
    Vec::from_iter((!absent.is_empty()).then(|| format!("Did not run: {absent}")))
}

fn cell(Outcome { figures, .. }: &Outcome) -> (f64, [String; 2]) {
    let text = [CombinedMissedPercent, FastestP99Us].map(|figure| figure.cell(figures[&figure]));
    (figures[&CombinedMissedPercent], text)
}

fn key(executor: Executor, is_simulated: bool) -> Key {
    let label = match (is_simulated, executor.is_privileged()) {
        (true, _) => format!("{executor} (simulated)"),
        (false, true) => format!("{executor} (privileged)"),
        (false, false) => executor.to_string(),
    };
    Key { label, colour: colour(executor), is_dashed: is_simulated }
}

/// No line joins a measured point to a simulated one.
fn lines(sweep: &Sweep, figures: [Figure; 2], caption: &Caption) -> Result<Plot> {
    let kinds = sweep.outcomes().map(|(point, outcome)| (outcome.executor, point.simulated));
    let kinds = kinds.sorted().dedup().collect_vec();
    let keys = kinds.iter().map(|&(executor, simulated)| key(executor, simulated)).collect_vec();
    let panel = |figure: Figure| {
        let line = |&(executor, simulated)| {
            let at = |point: &Point| point.setting.number().zip(point.figure(executor, figure));
            sweep
                .points
                .iter()
                .filter(|point| point.simulated == simulated)
                .filter_map(at)
                .collect()
        };
        let panel = Panel {
            title: figure.name(),
            setting: sweep.plan.axis.name(),
            is_time: figure.is_time(),
            spell: &|value| figure.tick(value),
            lines: keys.iter().zip(kinds.iter().map(line)).collect(),
        };
        panel.svg()
    };
    let panels: Vec<_> = figures.into_iter().map(panel).try_collect()?;
    Ok(caption.around(&panels, lines::HEIGHT, &keys))
}
