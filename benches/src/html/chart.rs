//! What the charts share: the canvas, the colours and the lettering.

use crate::executors::Executor;
use anyhow::Result;
use maud::{Markup, PreEscaped, html};
use plotters::chart::MeshStyle;
use plotters::coord::Shift;
use plotters::coord::combinators::WithKeyPoints;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

pub type Canvas<'a> = DrawingArea<SVGBackend<'a>, Shift>;

pub const INK: RGBColor = RGBColor(34, 34, 34);
const GRID: RGBColor = RGBColor(228, 228, 228);
pub const DEADLINE: RGBColor = RGBColor(200, 20, 30);

/// Times further apart than this factor get a log axis.
pub const WIDEST_LINEAR: f64 = 20.0;

pub fn svg(size: (u32, u32), draw: impl FnOnce(&Canvas) -> Result<()>) -> Result<Markup> {
    let mut text = String::new();
    {
        let canvas = SVGBackend::with_string(&mut text, size).into_drawing_area();
        draw(&canvas)?;
        canvas.present()?;
    }
    Ok(PreEscaped(text))
}

/// An executor has the same colour on every page. None is red, which is the deadline's.
pub fn colour(executor: Executor) -> RGBColor {
    match executor {
        Executor::Redag => RGBColor(0, 114, 178),
        Executor::RedagTraced => RGBColor(150, 170, 200),
        Executor::RedagNice => RGBColor(86, 180, 233),
        Executor::RedagNiceNoSlices => RGBColor(120, 210, 200),
        Executor::RedagRealtime => RGBColor(51, 34, 136),
        Executor::Tokio => RGBColor(140, 86, 75),
        Executor::TokioTimerfd => RGBColor(196, 156, 120),
        Executor::Smol => RGBColor(150, 60, 190),
        Executor::Threads => RGBColor(153, 153, 51),
        Executor::ThreadsFifo => RGBColor(20, 80, 40),
        Executor::RclcppSingle => RGBColor(120, 120, 120),
        Executor::RclcppMulti => RGBColor(230, 159, 0),
        Executor::RclcppEvents => RGBColor(204, 121, 167),
        Executor::RclcppFifo => RGBColor(0, 158, 115),
    }
}

pub fn hex(RGBColor(red, green, blue): RGBColor) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

pub fn background(colour: RGBColor) -> String {
    format!("background:{}", hex(colour))
}

pub fn key(colour: RGBColor, label: &str) -> Markup {
    html! { span.key { i style=(background(colour)) {} (label) } }
}

fn font() -> TextStyle<'static> {
    ("sans-serif", 15).into_font().into()
}

/// plotters would label only the powers of ten, of which there may be just one.
pub fn log_axis(least: f64, most: f64) -> WithKeyPoints<LogCoord<f64>> {
    let range = least / 1.3..most * 1.3;
    let decades = (range.end / range.start).log10();
    let steps: &[f64] = if decades < 2.7 { &[1.0, 2.0, 5.0] } else { &[1.0] };
    let powers = (0..24).step_by((decades / 8.0).ceil() as usize).map(|power| 10f64.powi(power));
    let ticks = powers.flat_map(|power| steps.iter().map(move |step| step * power));
    let ticks = ticks.filter(|tick| range.contains(tick)).collect();
    range.log_scale().with_key_points(ticks)
}

/// A light grid, with lines only at the labels.
pub fn mesh<'m, 'a, 'b, X: Ranged, Y: Ranged, DB: DrawingBackend>(
    mesh: &'m mut MeshStyle<'a, 'b, X, Y, DB>,
) -> &'m mut MeshStyle<'a, 'b, X, Y, DB> {
    mesh.light_line_style(TRANSPARENT).max_light_lines(0).bold_line_style(GRID).label_style(font())
}

pub fn label(canvas: &Canvas, text: &str, at: (i32, i32), side: HPos, ink: RGBColor) -> Result<()> {
    let style = font().color(&ink).pos(Pos::new(side, VPos::Center));
    Ok(canvas.draw_text(text, &style, at)?)
}

/// A dashed line from `top` down to `bottom`.
pub fn mark(canvas: &Canvas, (x, top): (i32, i32), bottom: i32, ink: RGBColor) -> Result<()> {
    let ends = [(x, top), (x, bottom)];
    Ok(canvas.draw(&plotters::element::DashedPathElement::new(ends, 8, 5, ink.stroke_width(2)))?)
}
