//! The stages that ran around one executor's worst job, a row for each.

use super::chart::{self, Canvas, DEADLINE, INK};
use super::text;
use crate::executors::Executor;
use crate::trial::trace::{Job, Span, Timeline};
use crate::workload::Workload;
use anyhow::Result;
use maud::{Markup, html};
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

pub const WORST: RGBColor = RGBColor(213, 94, 0);
pub const OTHER: RGBColor = RGBColor(130, 165, 195);

const MOST_ROWS: usize = 40;
const WIDTH: u32 = 1060;
const ROW: i32 = 18;
const TOP: i32 = 38;
const AXIS: i32 = 28;
const NAMES: i32 = 280;

/// The places of a DAG and of its stage.
type Row = (usize, usize);

pub fn figure(executor: Executor, workload: &Workload, timeline: &Timeline) -> Result<Markup> {
    let Timeline { job, window, has_gaps, .. } = timeline;
    let (rows, all_rows) = rows(workload, timeline);
    let height = TOP + ROW * rows.len() as i32 + AXIS;
    let svg = chart::svg((WIDTH, height as u32), |canvas| draw(canvas, workload, timeline, &rows))?;
    Ok(html! {
        figure {
            figcaption {
                b { (executor) } ": job " (job.index) " of "
                b { bdi { (text::name(&workload.dags[job.dag].name)) } }
                ", released at " (text::duration(job.release)) ", " (fate(job)) "."
            }
            (svg)
            @if rows.len() < all_rows {
                p.note {
                    "Showing " (rows.len()) " of " (all_rows)
                    " stages: this DAG's first, and then the busiest."
                }
            }
            @if window.end < job.end {
                p.note {
                    "Too many stages ran to draw them all, so this shows the first "
                    (text::duration(window.end - job.release)) " after the release."
                }
            }
            @if *has_gaps { p.note { "Some stage runs in this window were not kept." } }
        }
    })
}

fn fate(job: &Job) -> String {
    let response = text::duration(job.end.saturating_sub(job.release));
    let outcome = match job.answered_by {
        Some(by) if by == job.index => "ended".to_owned(),
        Some(by) => format!("was skipped, and job {by} ended"),
        None => "was unfinished when the run was cut off".to_owned(),
    };
    let side = if job.lateness() > 0 { "past" } else { "before" };
    let margin = text::duration(job.end.abs_diff(job.deadline));
    format!("{outcome} after {response}, {margin} {side} its deadline")
}

/// The rows to draw, in the workload's order, and how many there are to choose from.
fn rows(workload: &Workload, Timeline { job, window, spans, .. }: &Timeline) -> (Vec<Row>, usize) {
    // The job's own stages have a row even if they never ran, since that is worth seeing.
    let own = (0..workload.dags[job.dag].stages.len()).map(|stage| (job.dag, stage));
    let mut busy: BTreeMap<_, _> = own.map(|row| (row, Duration::ZERO)).collect();
    for span in spans {
        let time = span.end.min(window.end).saturating_sub(span.start.max(window.start));
        *busy.entry((span.dag, span.stage)).or_default() += time;
    }
    let mut rows: Vec<_> = busy.keys().copied().collect();
    rows.sort_by_key(|row| (row.0 != job.dag, Reverse(busy[row])));
    rows.truncate(MOST_ROWS);
    rows.sort();
    (rows, busy.len())
}

fn draw(canvas: &Canvas, workload: &Workload, timeline: &Timeline, rows: &[Row]) -> Result<()> {
    let Timeline { job, window, spans, .. } = timeline;
    let since_release = |time: Duration| time.as_nanos() as f64 - job.release.as_nanos() as f64;
    let mut plot = ChartBuilder::on(canvas)
        .margin_top(TOP)
        .margin_left(NAMES)
        .margin_right(30)
        .x_label_area_size(AXIS)
        .build_cartesian_2d(since_release(window.start)..since_release(window.end), 0.0..1.0)?;
    chart::mesh(&mut plot.configure_mesh())
        .disable_y_mesh()
        .x_label_formatter(&|&nanos| text::time(nanos))
        .draw()?;
    let x = |time: Duration| {
        plot.backend_coord(&(since_release(time.clamp(window.start, window.end)), 0.0)).0
    };
    let y = |row: usize| TOP + ROW * row as i32;

    for (row, &(place, stage)) in rows.iter().enumerate() {
        let (dag, middle) = (&workload.dags[place], y(row) + ROW / 2);
        if row == 0 || rows[row - 1].0 != place {
            let rule = [(0, y(row)), (x(window.end), y(row))];
            canvas.draw(&PathElement::new(rule, INK.mix(0.3)))?;
            let ink = if place == job.dag { WORST } else { INK };
            chart::label(canvas, &text::short_name(&dag.name, 18), (0, middle), HPos::Left, ink)?;
        }
        let name = text::short_name(&dag.stages[stage].name, 16);
        chart::label(canvas, &name, (NAMES - 8, middle), HPos::Right, INK)?;
    }

    let is_worst =
        |span: &Span| span.dag == job.dag && span.job == job.answered_by.unwrap_or(job.index);
    for span in spans {
        let Ok(row) = rows.binary_search(&(span.dag, span.stage)) else { continue };
        // A pixel short, to part it from the next run, but never too thin to see.
        let (left, right) = (x(span.start), (x(span.end) - 1).max(x(span.start) + 1));
        let colour = if is_worst(span) { WORST } else { OTHER };
        let corners = [(left, y(row) + 3), (right, y(row + 1) - 3)];
        canvas.draw(&Rectangle::new(corners, colour.filled()))?;
    }

    // The labels have a line each, since the marks may coincide.
    let deadline = format!("deadline {}", text::duration(job.deadline - job.release));
    for (time, label, line, ink) in
        [(job.release, "release", 26, INK), (job.deadline, &deadline, 9, DEADLINE)]
    {
        let side = if x(time) > WIDTH as i32 * 2 / 3 { HPos::Right } else { HPos::Left };
        if time > window.end {
            chart::label(canvas, &format!("{label} →"), (x(time), line), side, ink)?;
        } else {
            chart::label(canvas, label, (x(time), line), side, ink)?;
            chart::mark(canvas, (x(time), line + 8), y(rows.len()), ink)?;
        }
    }
    Ok(())
}
