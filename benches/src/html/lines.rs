//! Figures against a setting, with a panel for each figure and a line for each executor.

use super::chart::{self, Canvas, INK};
use super::plot::{Key, WIDTH};
use anyhow::Result;
use itertools::Itertools;
use maud::Markup;
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

pub const HEIGHT: u32 = 290;

pub struct Panel<'a> {
    pub title: &'a str,
    pub setting: &'a str,
    /// Gives a figure its unit.
    pub spell: &'a dyn Fn(f64) -> String,
    pub lines: Vec<(&'a Key, Vec<(f64, f64)>)>,
}

impl Panel<'_> {
    /// Half as wide as a plot.
    pub fn svg(&self) -> Result<Markup> {
        chart::svg((WIDTH / 2, HEIGHT), |canvas| self.draw(canvas))
    }

    fn draw(&self, canvas: &Canvas) -> Result<()> {
        let points = || self.lines.iter().flat_map(|(_, points)| points);
        let ticks = points().map(|point| point.0).sorted_by(f64::total_cmp).dedup().collect_vec();
        let (least, most) = (ticks[0], ticks[ticks.len() - 1]);
        let margin = if most > least { most - least } else { most } / 20.0;
        let highest = points().map(|point| point.1).fold(1.0, f64::max);
        let mut plot = ChartBuilder::on(canvas)
            .margin_top(28)
            .margin_right(20)
            .x_label_area_size(44)
            .y_label_area_size(70)
            .build_cartesian_2d(least - margin..most + margin, 0.0..highest * 1.05)?;
        chart::mesh(&mut plot.configure_mesh())
            .y_labels(6)
            .x_labels(7)
            .x_desc(self.setting)
            .x_label_formatter(&|setting| ((setting * 1e3).round() / 1e3).to_string())
            .y_label_formatter(&|&figure| (self.spell)(figure))
            .draw()?;
        // In reverse, so that redag's is on top.
        for (key, points) in self.lines.iter().rev() {
            let (stroke, points) = (key.colour.stroke_width(2), points.iter().copied());
            if key.is_dashed {
                plot.draw_series(DashedLineSeries::new(points.clone(), 6, 4, stroke))?;
            } else {
                plot.draw_series(LineSeries::new(points.clone(), stroke))?;
            }
            let dot = if key.is_dashed { stroke } else { key.colour.filled() };
            plot.draw_series(points.map(|point| Circle::new(point, 4, dot)))?;
        }
        chart::label(canvas, self.title, (70, 14), HPos::Left, INK)
    }
}
