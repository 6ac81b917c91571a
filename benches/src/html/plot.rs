//! A chart with its title and its key, as an SVG that can stand alone.

use super::{chart, text};
use maud::{Markup, html};
use plotters::style::RGBColor;

pub const WIDTH: u32 = 800;

const MARGIN: u32 = 16;
const TOP: u32 = 54;
const LINE: u32 = 20;
const KEYS_IN_LINE: u32 = 4;

#[derive(Debug)]
pub struct Plot {
    pub title: String,
    pub svg: Markup,
}

/// The words around a chart.
#[derive(Clone, Debug)]
pub struct Caption {
    pub title: String,
    pub subtitle: String,
    pub footnotes: Vec<String>,
}

#[derive(Debug, PartialEq)]
pub struct Key {
    pub label: String,
    pub colour: RGBColor,
    pub is_dashed: bool,
}

impl Caption {
    /// Puts `panels` of `height` side by side. The white card keeps them legible on a dark page.
    pub fn around(&self, panels: &[Markup], height: u32, keys: &[Key]) -> Plot {
        let keys_top = TOP + height + LINE / 2;
        let notes_top = keys_top + LINE * (keys.len() as u32).div_ceil(KEYS_IN_LINE);
        let bottom = notes_top + LINE * self.footnotes.len() as u32;
        let shift = |x, y| format!("translate({x} {y})");
        let svg = html! {
            svg xmlns="http://www.w3.org/2000/svg" width=(WIDTH) height=(bottom)
                viewBox=(format!("0 0 {WIDTH} {bottom}")) font-family="sans-serif" font-size="12"
                fill=(chart::hex(chart::INK))
            {
                title { (text::name(&self.title)) }
                rect width=(WIDTH) height=(bottom) rx="8" fill="#ffffff" {}
                text x=(MARGIN) y="26" font-size="16" font-weight="bold" {
                    (text::short_name(&self.title, 88))
                }
                text x=(MARGIN) y="45" { (text::short_name(&self.subtitle, 135)) }
                @for (place, panel) in (0..).zip(panels) {
                    g transform=(shift(place * WIDTH / panels.len() as u32, TOP)) { (panel) }
                }
                @for (place, key) in (0..).zip(keys) {
                    @let x = MARGIN + place % KEYS_IN_LINE * (WIDTH - MARGIN) / KEYS_IN_LINE;
                    g transform=(shift(x, keys_top + place / KEYS_IN_LINE * LINE)) {
                        line x2="24" stroke=(chart::hex(key.colour)) stroke-width="3"
                            stroke-dasharray=[key.is_dashed.then_some("6 3")] {}
                        text x="30" y="4" { (key.label) }
                    }
                }
                @for (line, note) in (0..).zip(&self.footnotes) {
                    text x=(MARGIN) y=(notes_top + line * LINE + 4) font-style="italic" { (note) }
                }
            }
        };
        Plot { title: self.title.clone(), svg }
    }
}
