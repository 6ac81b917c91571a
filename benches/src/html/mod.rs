//! The results as one HTML page, which loads nothing and runs no script.

pub mod cdf;
mod chart;
mod destination;
mod document;
mod heat_map;
pub mod lines;
mod plot;
mod tables;
pub mod text;
mod timeline;

pub use chart::colour;
pub use destination::Destination;
pub use document::document;
pub use heat_map::HeatMap;
pub use plot::{Caption, Key, Plot};

use crate::comparison::{Comparison, ExecutorResult};
use crate::output;
use crate::workload::Workload;
use anyhow::Result;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use std::cmp::Reverse;

const MOST_LISTED: usize = 200;
const MOST_DRAWN: usize = 12;

/// `method` is a sentence on how the results were had.
pub fn page(
    name: &str,
    method: &str,
    workload: &Workload,
    comparison: &Comparison,
) -> Result<String> {
    let results = &comparison.executors;
    let (listed, unlisted) = choose(workload, results, MOST_LISTED);
    let (drawn, undrawn) = choose(workload, results, MOST_DRAWN);
    let body = html! {
        h1 { (text::name(name)) }
        p { (method) " Workers: " (workload.workers) "." }

        h2 { "Results" }
        (unlisted)
        (tables::results(results, &listed))
        @for verdict in output::verdicts(comparison) { p { (verdict) } }

        h2 { "Missed deadlines" }
        (undrawn)
        (tables::misses(results, &drawn))

        h2 { "Response times" }
        (undrawn)
        p {
            "The share of releases answered within each time; a dot marks the slowest. "
            "A skipped release lasts until the next job ends, and an unfinished one until "
            "the run is cut off."
        }
        @for result in results {
            (chart::key(chart::colour(result.executor), &result.executor.to_string()))
        }
        div.curves {
            @for &place in &drawn { (cdf::figure(&workload.dags[place], place, results)?) }
        }

        h2 { "Worst job" }
        p {
            "The job that was latest against its deadline, with times from its release. "
            "A bar runs from a stage's start to its end, and includes any time for which "
            "it was preempted."
        }
        (chart::key(timeline::WORST, "the worst job, or the one that ran in its place"))
        (chart::key(timeline::OTHER, "other jobs"))
        @for result in results {
            @if let Some(timeline) = &result.detail.timeline {
                (timeline::figure(result.executor, workload, timeline)?)
            }
        }
    };
    Ok(frame(name, body))
}

fn frame(title: &str, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (text::name(title)) " - redag-bench" }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body { (body) }
        }
    };
    page.into_string()
}

/// The places of at most `most` DAGs, in the file's order, and a note if that is not all.
fn choose(workload: &Workload, results: &[ExecutorResult], most: usize) -> (Vec<usize>, Markup) {
    let (all, fastest) = (workload.dags.len(), workload.fastest());
    let mut places: Vec<_> = (0..all).collect();
    places.sort_by_cached_key(|&place| {
        let dags = results.iter().map(|result| &result.dags[place]);
        let rate = dags.map(|dag| (u128::from(dag.missed) << 64) / u128::from(dag.released)).max();
        (place != fastest, Reverse(rate), workload.dags[place].period)
    });
    places.truncate(most);
    places.sort();
    let note = html! {
        @if all > most {
            p.note {
                "Showing " (most) " of " (all) " DAGs: the fastest, those with the highest miss "
                "rates, and then those with the shortest periods."
            }
        }
    };
    (places, note)
}
