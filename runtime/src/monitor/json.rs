//! Reports as JSON.

use super::Report;
use serde::Serializer;
use std::fmt::Display;
use std::time::Duration;

pub(super) fn micros<S: Serializer>(time: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64(in_micros(*time))
}

pub(super) fn text<S: Serializer>(value: &Option<impl Display>, to: S) -> Result<S::Ok, S::Error> {
    serde::Serialize::serialize(&value.as_ref().map(ToString::to_string), to)
}

pub(super) fn in_micros(time: Duration) -> f64 {
    time.as_nanos() as f64 / 1e3
}

impl Report {
    /// The report as one line of JSON. Times are in microseconds, under names that end in `_us`.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("it holds only text and numbers")
    }
}
