//! What a sweep varies.

use crate::workload::Workload;
use itertools::Itertools;
use serde::Serialize;
use std::fmt;

pub const WORKERS: [usize; 4] = [4, 6, 8, 10];
pub const LOADS: [f64; 5] = [0.5, 0.75, 1.0, 1.25, 1.5];
pub const DEADLINE_SCALES: [f64; 5] = [0.8, 0.9, 1.0, 1.1, 1.2];

/// Its values are in rising order.
#[derive(Clone, Debug)]
pub enum Axis {
    /// A single point.
    AsWritten,
    /// Every pair of `caps`, for the DAGs at two places.
    Caps {
        dags: [usize; 2],
        caps: Vec<usize>,
    },
    Workers(Vec<usize>),
    Load(Vec<f64>),
    Deadlines(Vec<f64>),
}

/// A point on an [`Axis`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Setting {
    AsWritten,
    Caps([usize; 2]),
    Workers(usize),
    Load(f64),
    DeadlineScale(f64),
}

impl Axis {
    /// Each workload to run, and the points that its run answers.
    pub fn variants(&self, workload: &Workload) -> Vec<(Workload, Vec<Setting>)> {
        let vary = |setting| {
            let mut variant = workload.clone();
            match (self, setting) {
                (Self::Caps { dags, .. }, Setting::Caps(caps)) => {
                    for (&dag, cap) in dags.iter().zip(caps) {
                        variant.dags[dag].max_active = Some(cap);
                    }
                }
                (_, Setting::Workers(workers)) => variant.workers = workers,
                (_, Setting::Load(load)) => variant.set_load(load),
                _ => {}
            }
            (variant, vec![setting])
        };
        match self {
            Self::AsWritten => vec![vary(Setting::AsWritten)],
            Self::Caps { caps, .. } => itertools::iproduct!(caps, caps)
                .map(|(&a, &b)| vary(Setting::Caps([a, b])))
                .collect(),
            Self::Workers(all) => all.iter().map(|&count| vary(Setting::Workers(count))).collect(),
            Self::Load(loads) => loads.iter().map(|&load| vary(Setting::Load(load))).collect(),
            Self::Deadlines(scales) => {
                let mut variant = workload.clone();
                variant.set_other_deadlines(scales);
                vec![(variant, scales.iter().copied().map(Setting::DeadlineScale).collect_vec())]
            }
        }
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::AsWritten => "settings",
            Self::Caps { .. } => "caps",
            Self::Workers(_) => "workers",
            Self::Load(_) => "load",
            Self::Deadlines(_) => "deadline scale",
        }
    }
}

impl Setting {
    /// Its place along a line, if it has one.
    pub fn number(self) -> Option<f64> {
        match self {
            Self::AsWritten | Self::Caps(_) => None,
            Self::Workers(workers) => Some(workers as f64),
            Self::Load(number) | Self::DeadlineScale(number) => Some(number),
        }
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self, self.number()) {
            (_, Some(number)) => write!(f, "{number}"),
            (Self::Caps([first, second]), _) => write!(f, "{first} and {second}"),
            _ => f.write_str("own"),
        }
    }
}
