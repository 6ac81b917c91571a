//! Times, names and tables as reports and analyses print them.

use comfy_table::{CellAlignment, Table, presets};
use std::fmt;
use std::time::Duration;

/// A time in two or three digits, such as `30 ms`.
pub(crate) struct Rough(pub(crate) Duration);

impl fmt::Display for Rough {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let units = [(1e9, "s"), (1e6, "ms"), (1e3, "µs")];
        let nanos = self.0.as_nanos() as f64;
        let (size, unit) =
            units.into_iter().find(|&(size, _)| nanos >= size).unwrap_or((1.0, "ns"));
        let tenths = if nanos / size < 100.0 { 10.0 } else { 1.0 };
        write!(f, "{} {unit}", (nanos / size * tenths).round() / tenths)
    }
}

/// A column of names, and figures beside it. `headings` are separated by commas.
pub(crate) fn table(headings: &str, rows: impl Iterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(headings.split(',')).add_rows(rows);
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        if index > 0 {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.trim_fmt()
}

/// Keeps users' text from breaking a table or steering the terminal.
pub(crate) fn on_one_line(text: &str) -> String {
    let escape =
        |c: char| if c.is_control() { c.escape_debug().to_string() } else { c.to_string() };
    text.chars().map(escape).collect()
}
