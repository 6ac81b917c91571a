//! A square of shaded cells, each with its figures written in it.

use super::chart::{self, Canvas, INK};
use super::plot::{Caption, Plot, WIDTH};
use super::text;
use anyhow::Result;
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

const LEFT: i32 = 170;
const TOP: i32 = 46;
const ROW: i32 = 56;
const HOTTEST: RGBColor = RGBColor(240, 120, 40);

#[derive(Debug)]
pub struct HeatMap {
    /// What the rows and the columns vary.
    pub axes: [String; 2],
    /// The same for the rows and the columns.
    pub values: Vec<usize>,
    /// Row by row: the heat, and two lines of text.
    pub cells: Vec<(f64, [String; 2])>,
}

impl HeatMap {
    pub fn plot(&self, caption: &Caption) -> Result<Plot> {
        let height = (TOP + ROW * self.values.len() as i32 + 6) as u32;
        let svg = chart::svg((WIDTH, height), |canvas| self.draw(canvas))?;
        Ok(caption.around(&[svg], height, &[]))
    }

    fn draw(&self, canvas: &Canvas) -> Result<()> {
        let count = self.values.len() as i32;
        let width = (WIDTH as i32 - LEFT - 16) / count;
        let write = |text: &str, at| chart::label(canvas, text, at, HPos::Center, INK);
        write(&text::short_name(&self.axes[0], 22), (LEFT / 2 - 8, TOP + ROW * count / 2))?;
        write(&text::short_name(&self.axes[1], 80), (LEFT + width * count / 2, 14))?;
        for (place, value) in (0..).zip(&self.values) {
            write(&value.to_string(), (LEFT - 12, TOP + ROW * place + ROW / 2))?;
            write(&value.to_string(), (LEFT + width * place + width / 2, TOP - 12))?;
        }
        // At least 1, or a single miss would glow.
        let hottest = self.cells.iter().map(|cell| cell.0).fold(1.0, f64::max);
        for (place, (heat, [upper, lower])) in (0..).zip(&self.cells) {
            let (x, y) = (LEFT + place % count * width, TOP + place / count * ROW);
            let shade = HOTTEST.mix(0.06 + 0.94 * heat / hottest).filled();
            canvas.draw(&Rectangle::new([(x, y), (x + width - 2, y + ROW - 2)], shade))?;
            write(upper, (x + width / 2, y + ROW / 2 - 10))?;
            write(lower, (x + width / 2, y + ROW / 2 + 9))?;
        }
        Ok(())
    }
}
