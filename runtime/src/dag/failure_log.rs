//! Logs a stage's failures without letting a fast loop flood the log.

use crate::fault;
use crate::monitor::Failure;
use std::time::{Duration, Instant};

const WINDOW: Duration = Duration::from_secs(10);
const MOST_IN_WINDOW: usize = 10;

/// In each window, every cause is logged once, up to a limit. The next line counts the rest.
#[derive(Default)]
pub(super) struct FailureLog {
    window_start: Option<Instant>,
    causes: Vec<String>,
    unlogged: u64,
}

impl FailureLog {
    pub(super) fn log(&mut self, failure: &Failure) {
        let now = crate::time::now();
        let is_stop_hook = failure.job.is_none();
        if is_stop_hook || self.window_start.is_none_or(|start| now - start >= WINDOW) {
            self.window_start = Some(now);
            self.causes.clear();
        }
        let cause = (self.causes.len() < MOST_IN_WINDOW).then(|| failure.cause.to_string());
        let Some(cause) = cause.filter(|cause| !self.causes.contains(cause)) else {
            self.unlogged += 1;
            return;
        };
        self.causes.push(cause);
        match std::mem::take(&mut self.unlogged) {
            0 => fault::report(log::Level::Error, failure),
            count => fault::report(
                log::Level::Error,
                format_args!("{failure} (after {count} not logged)"),
            ),
        }
    }
}
