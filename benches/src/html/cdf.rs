//! The distribution of one DAG's response times, with a curve for each executor.

use super::chart::{self, Canvas, DEADLINE};
use super::plot::{Caption, Key, Plot, WIDTH};
use super::text;
use crate::comparison::ExecutorResult;
use crate::workload::Dag;
use anyhow::Result;
use maud::{Markup, html};
use plotters::coord::ranged1d::{AsRangedCoord, ValueFormatter};
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;
use std::collections::BTreeMap;

const SIZE: (u32, u32) = (520, 280);
const PLOT_SIZE: (u32, u32) = (WIDTH, 320);

/// Nanoseconds, and the percentage of the releases that were answered within them.
type Curve = Vec<(f64, f64)>;

pub fn figure(dag: &Dag, place: usize, runs: &[ExecutorResult]) -> Result<Markup> {
    let curve = |result: &ExecutorResult| {
        (chart::colour(result.executor), steps(&result.detail.responses[place]))
    };
    let (svg, is_log) = svg(SIZE, dag, &Vec::from_iter(runs.iter().map(curve)))?;
    Ok(html! {
        figure {
            figcaption {
                b { bdi { (text::name(&dag.name)) } }
                " every " (text::duration(dag.period)) @if is_log { ", log axis" }
            }
            (svg)
        }
    })
}

/// The same with a caption and a key of its own.
pub fn plot<'a>(
    dag: &Dag,
    runs: impl Iterator<Item = (Key, &'a BTreeMap<u64, u64>)>,
    caption: &Caption,
) -> Result<Plot> {
    let curve = |(key, responses): (Key, _)| ((key.colour, steps(responses)), key);
    let (curves, keys): (Vec<_>, Vec<_>) = runs.map(curve).unzip();
    let (svg, is_log) = svg(PLOT_SIZE, dag, &curves)?;
    let mut caption = caption.clone();
    let axis = if is_log { ", on a log axis" } else { "" };
    let note =
        format!("The share of releases answered within each time{axis}. A dot marks the slowest.");
    caption.footnotes.insert(0, note);
    Ok(caption.around(&[svg], PLOT_SIZE.1, &keys))
}

/// The chart, and whether it has a log axis.
fn svg(size: (u32, u32), dag: &Dag, curves: &[(RGBColor, Curve)]) -> Result<(Markup, bool)> {
    let deadline = (dag.deadline.as_nanos() as f64).max(1.0);
    let times = curves.iter().flat_map(|(_, curve)| curve).map(|point| point.0);
    let (least, most) = times.fold((deadline, deadline), |(a, b), time| (a.min(time), b.max(time)));
    let is_log = most / least > chart::WIDEST_LINEAR;
    let svg = chart::svg(size, |canvas| match is_log {
        true => draw(canvas, chart::log_axis(least, most), curves, deadline),
        false => draw(canvas, 0.0..most * 1.05, curves, deadline),
    })?;
    Ok((svg, is_log))
}

/// Leaves out the steps that are too small to see, but never the last.
fn steps(responses: &BTreeMap<u64, u64>) -> Curve {
    let total: u64 = responses.values().sum();
    let (mut curve, mut answered) = (Curve::new(), 0);
    for (&nanos, &count) in responses {
        answered += count;
        let (time, share) = ((nanos as f64).max(1.0), 100.0 * answered as f64 / total as f64);
        let (last_time, last_share) = curve.last().copied().unwrap_or_default();
        if share - last_share >= 0.5 || time > last_time * 1.05 || answered == total {
            curve.extend([(time, last_share), (time, share)]);
        }
    }
    curve
}

fn draw<X>(canvas: &Canvas, times: X, curves: &[(RGBColor, Curve)], deadline: f64) -> Result<()>
where
    X: AsRangedCoord<Value = f64, CoordDescType: ValueFormatter<f64>>,
{
    let mut plot = ChartBuilder::on(canvas)
        .margin_top(24)
        .margin_right(24)
        .x_label_area_size(28)
        .y_label_area_size(48)
        .build_cartesian_2d(times, 0.0..100.0)?;
    chart::mesh(&mut plot.configure_mesh())
        .x_labels(7)
        .y_labels(6)
        .x_label_formatter(&|&nanos| text::time(nanos))
        .y_label_formatter(&|share| format!("{share:.0}%"))
        .draw()?;
    // In reverse, so that redag's is on top.
    for (colour, curve) in curves.iter().rev() {
        plot.draw_series(LineSeries::new(curve.iter().copied(), colour.stroke_width(2)))?;
        plot.draw_series(curve.last().map(|&slowest| Circle::new(slowest, 3, colour.filled())))?;
    }
    let (x, bottom) = plot.backend_coord(&(deadline, 0.0));
    let side = if x > canvas.dim_in_pixel().0 as i32 / 2 { HPos::Right } else { HPos::Left };
    chart::mark(canvas, (x, 18), bottom, DEADLINE)?;
    chart::label(canvas, &format!("deadline {}", text::time(deadline)), (x, 9), side, DEADLINE)
}
