//! What the bridge is meant to reach, and whether it did.

use super::case::Contender::{Redag, Spin, Tokio};
use super::case::{Case, Scenario};
use super::report::{Figures, Row};
use crate::spread::Spread;
use serde::Serialize;
use std::fmt;

#[derive(Serialize)]
pub struct Verdict {
    pub target: &'static str,
    pub limit: Limit,
    pub figure: f64,
    pub is_met: bool,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Limit {
    AtMost(f64),
    AtLeast(f64),
}

/// A verdict on each target whose scenarios ran.
pub fn judge(rows: &[Row]) -> Vec<Verdict> {
    use Limit::{AtLeast, AtMost};
    use Scenario::{Clouds, Idle, Load};

    // Of a peer that ran both ways, the better counts.
    let best = |scenario, contender, pick: fn(&Spread) -> f64| {
        let ways = rows.iter().filter(|row| row.case == Case { scenario, contender });
        let figures = ways.filter_map(|row| match &row.figures {
            Figures::Latency(latency) => Some(pick(&latency.ticks.latency_us)),
            _ => None,
        });
        figures.min_by(f64::total_cmp)
    };
    let p50 = |scenario, contender| best(scenario, contender, |spread| spread.p50);
    let p99 = |scenario, contender| best(scenario, contender, |spread| spread.p99);
    let ratio = |a: Option<f64>, b: Option<f64>| Some(a? / b?);

    let mut verdicts = Vec::new();
    let mut add = |target, limit, figure: Option<f64>| {
        verdicts.extend(figure.map(|figure| Verdict::new(target, limit, figure)));
    };
    add("idle: p50, redag ÷ spin", AtMost(1.3), ratio(p50(Idle, Redag), p50(Idle, Spin)));
    add("idle: p50, redag ÷ tokio", AtMost(1.0), ratio(p50(Idle, Redag), p50(Idle, Tokio)));
    add("clouds: redag's p99 ÷ idle", AtMost(2.0), ratio(p99(Clouds, Redag), p99(Idle, Redag)));
    add("clouds: p99, spin ÷ redag", AtLeast(5.0), ratio(p99(Clouds, Spin), p99(Clouds, Redag)));
    add("load: p99, tokio ÷ redag", AtLeast(3.0), ratio(p99(Load, Tokio), p99(Load, Redag)));
    for row in rows.iter().filter(|row| row.case.contender == Redag) {
        match &row.figures {
            // Ticks are easily fast beside clouds that never come.
            Figures::Latency(latency) => {
                let clouds = latency.clouds.as_ref();
                let lost = clouds.map(|clouds| 100.0 * clouds.lost as f64 / clouds.sent as f64);
                add("clouds: % of them lost", AtMost(1.0), lost);
            }
            Figures::Frozen(frozen) => {
                let figure = frozen.during.response_us.p99 / frozen.before.response_us.p99;
                add("frozen: p99, during ÷ before", AtMost(1.5), Some(figure));
            }
            Figures::Quiet(quiet) => add("quiet: CPU %", AtMost(1.0), Some(quiet.cpu_percent)),
            Figures::Flood(flood) => {
                add("flood: growth in MiB", AtMost(1.0), Some(flood.growth_kb as f64 / 1024.0));
                add("flood: seconds to exit", AtMost(1.0), Some(flood.exit_ms / 1e3));
            }
        }
    }
    verdicts
}

impl Verdict {
    fn new(target: &'static str, limit: Limit, figure: f64) -> Self {
        let is_met = match limit {
            Limit::AtMost(most) => figure <= most,
            Limit::AtLeast(least) => figure >= least,
        };
        Self { target, limit, figure, is_met }
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AtMost(most) => write!(f, "at most {most}"),
            Self::AtLeast(least) => write!(f, "at least {least}"),
        }
    }
}
