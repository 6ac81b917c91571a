//! How a figure differs from a baseline's.

use serde::Serialize;
use std::fmt;

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Change {
    pub from: f64,
    pub to: f64,
    /// A change from zero has none.
    pub percent: Option<f64>,
}

impl Change {
    pub fn new(from: f64, to: f64) -> Self {
        Self { from, to, percent: (from > 0.0).then(|| 100.0 * (to - from) / from) }
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.percent {
            Some(percent) => write!(f, "{percent:+.1}%"),
            None if self.to > 0.0 => f.write_str("up from 0"),
            None => f.write_str("both 0"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_from_zero_is_no_percentage() {
        let changes = [(49.0, 28.0), (2.0, 3.0), (2.0, 0.0), (0.0, 0.0), (0.0, 1.0)];
        assert_eq!(
            changes.map(|(from, to)| Change::new(from, to).to_string()),
            ["-42.9%", "+50.0%", "-100.0%", "both 0", "up from 0"]
        );
    }
}
