//! Figures against a setting, with a panel for each figure and a line for each executor.

use super::chart::{self, Canvas, INK};
use super::plot::{Key, WIDTH};
use anyhow::{Context, Result};
use itertools::Itertools;
use maud::Markup;
use plotters::coord::ranged1d::{AsRangedCoord, ValueFormatter};
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

pub const HEIGHT: u32 = 290;

pub struct Panel<'a> {
    pub title: &'a str,
    pub setting: &'a str,
    /// Only times may get a log axis.
    pub is_time: bool,
    /// Gives a figure its unit.
    pub spell: &'a dyn Fn(f64) -> String,
    pub lines: Vec<(&'a Key, Vec<(f64, f64)>)>,
}

impl Panel<'_> {
    /// Half as wide as a plot.
    pub fn svg(&self) -> Result<Markup> {
        let figures = || self.points().map(|point| point.1);
        let (least, most) = (figures().fold(f64::MAX, f64::min), figures().fold(1.0, f64::max));
        let is_log = self.is_time && least > 0.0 && most / least > chart::WIDEST_LINEAR;
        chart::svg((WIDTH / 2, HEIGHT), |canvas| {
            match is_log {
                true => self.draw(canvas, chart::log_axis(least, most))?,
                false => self.draw(canvas, 0.0..most * 1.05)?,
            }
            let title = format!("{}{}", self.title, if is_log { ", log axis" } else { "" });
            chart::label(canvas, &title, (70, 14), HPos::Left, INK)
        })
    }

    fn points(&self) -> impl Iterator<Item = &(f64, f64)> {
        self.lines.iter().flat_map(|(_, points)| points)
    }

    fn draw<Y>(&self, canvas: &Canvas, figures: Y) -> Result<()>
    where
        Y: AsRangedCoord<Value = f64, CoordDescType: ValueFormatter<f64>>,
    {
        let settings = self.points().map(|point| point.0);
        let (least, most) = settings.minmax().into_option().context("no executor ran")?;
        let margin = if most > least { most - least } else { most } / 20.0;
        let mut plot = ChartBuilder::on(canvas)
            .margin_top(28)
            .margin_right(20)
            .x_label_area_size(44)
            .y_label_area_size(70)
            .build_cartesian_2d(least - margin..most + margin, figures)?;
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
        Ok(())
    }
}
