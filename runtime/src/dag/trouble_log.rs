//! Logs what goes wrong in a stage without letting a fast loop flood the log.

use crate::fault;
use crate::monitor::Failure;
use log::Level;
use std::fmt::Display;
use std::time::{Duration, Instant};

const WINDOW: Duration = Duration::from_secs(10);
const MOST_IN_WINDOW: usize = 10;

/// In each window, every cause is logged once, up to a limit. The next line counts the rest.
#[derive(Default)]
pub(super) struct TroubleLog {
    window_start: Option<Instant>,
    causes: Vec<String>,
    unlogged: u64,
}

impl TroubleLog {
    pub(super) fn failure(&mut self, failure: &Failure) {
        // It is the stage's last.
        if failure.job().is_none() {
            self.window_start = None;
        }
        self.log(Level::Error, &failure.cause, failure);
    }

    pub(super) fn warning(&mut self, warning: impl Display) {
        self.log(Level::Warn, &warning, &warning);
    }

    fn log(&mut self, level: Level, cause: &impl Display, line: &impl Display) {
        let now = crate::time::now();
        if self.window_start.is_none_or(|start| now - start >= WINDOW) {
            self.window_start = Some(now);
            self.causes.clear();
        }
        let cause = (self.causes.len() < MOST_IN_WINDOW).then(|| cause.to_string());
        let Some(cause) = cause.filter(|cause| !self.causes.contains(cause)) else {
            self.unlogged += 1;
            return;
        };
        self.causes.push(cause);
        match std::mem::take(&mut self.unlogged) {
            0 => fault::report(level, line),
            count => fault::report(level, format_args!("{line} (after {count} not logged)")),
        }
    }
}
