//! What the charts share: the canvas, the colours and the lettering.

use crate::executors::Executor;
use anyhow::Result;
use maud::{Markup, PreEscaped, html};
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

pub type Canvas<'a> = DrawingArea<SVGBackend<'a>, Shift>;

pub const INK: RGBColor = RGBColor(34, 34, 34);
pub const GRID: RGBColor = RGBColor(228, 228, 228);
pub const DEADLINE: RGBColor = RGBColor(200, 20, 30);

/// No red, which is the deadline's.
const COLOURS: [RGBColor; 9] = [
    RGBColor(0, 114, 178),
    RGBColor(86, 180, 233),
    RGBColor(120, 120, 120),
    RGBColor(230, 159, 0),
    RGBColor(140, 86, 75),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(51, 34, 136),
    RGBColor(153, 153, 51),
];

pub fn svg(size: (u32, u32), draw: impl FnOnce(&Canvas) -> Result<()>) -> Result<Markup> {
    let mut text = String::new();
    {
        let canvas = SVGBackend::with_string(&mut text, size).into_drawing_area();
        draw(&canvas)?;
        canvas.present()?;
    }
    Ok(PreEscaped(text))
}

/// An executor has the same colour on every page.
pub fn colour(executor: Executor) -> RGBColor {
    COLOURS[executor as usize % COLOURS.len()]
}

pub fn background(RGBColor(red, green, blue): RGBColor) -> String {
    format!("background:#{red:02x}{green:02x}{blue:02x}")
}

pub fn key(colour: RGBColor, label: &str) -> Markup {
    html! { span.key { i style=(background(colour)) {} (label) } }
}

pub fn font() -> TextStyle<'static> {
    ("sans-serif", 15).into_font().into()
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
