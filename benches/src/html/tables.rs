//! The results as a table, and the miss rates as bars.

use super::{chart, text};
use crate::comparison::ExecutorResult;
use crate::output;
use maud::{Markup, html};

pub fn results(results: &[ExecutorResult], places: &[usize]) -> Markup {
    html! {
        table.results {
            thead { tr { @for heading in output::HEADINGS { th { (heading) } } } }
            @for &place in places {
                tbody {
                    @for result in results {
                        tr {
                            td { (text::name(&result.dags[place].name)) }
                            @for cell in output::cells(place, result) { td { (cell) } }
                        }
                    }
                }
            }
        }
    }
}

pub fn misses(results: &[ExecutorResult], places: &[usize]) -> Markup {
    let rates = |&place: &usize| results.iter().map(move |r| r.dags[place].missed_percent());
    let highest = places.iter().flat_map(rates).fold(0.0, f64::max);
    let full = [1.0, 10.0].into_iter().find(|&full| highest <= full).unwrap_or(100.0);
    html! {
        p { "Jobs that were late, skipped or unfinished. A full bar is " (full) "% of the releases." }
        table.misses {
            @for &place in places {
                tbody {
                    @for (row, result) in results.iter().enumerate() {
                        @let dag = &result.dags[place];
                        tr {
                            td { @if row == 0 { (text::name(&dag.name)) } }
                            td { (result.executor) }
                            td.track { div { @if dag.missed > 0 { (bar(result, dag.missed_percent() / full)) } } }
                            td { (format!("{:.2}% ({} of {})", dag.missed_percent(), dag.missed, dag.released)) }
                        }
                    }
                }
            }
        }
    }
}

fn bar(result: &ExecutorResult, share: f64) -> Markup {
    let background = chart::background(chart::colour(result.executor));
    html! { div.bar style=(format!("width:{:.2}%;{background}", 100.0 * share)) {} }
}
