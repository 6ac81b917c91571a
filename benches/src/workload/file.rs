//! A workload file as it is written.

use serde::Deserialize;
use std::time::Duration;
use toml::{Spanned, Value};
use unicode_normalization::UnicodeNormalization;

const LONGEST: Duration = Duration::from_secs(3600);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WorkloadFile {
    pub workers: Spanned<usize>,
    pub checkpoint: Option<Span>,
    #[serde(default)]
    pub dag: Vec<DagTable>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DagTable {
    pub name: Spanned<Name>,
    pub period: Spanned<Span>,
    pub deadline: Option<Span>,
    pub max_active: Option<Spanned<usize>>,
    #[serde(default)]
    pub stages: Vec<StageTable>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StageTable {
    pub name: Spanned<Name>,
    pub work: Span,
    #[serde(default)]
    pub after: Vec<Spanned<Name>>,
    pub checkpoint: Option<Span>,
}

/// With its accents composed, so that names which look the same are the same.
#[derive(Clone, Deserialize)]
#[serde(from = "String")]
pub struct Name(pub String);

impl From<String> for Name {
    fn from(text: String) -> Self {
        Self(text.nfc().collect())
    }
}

/// A duration with its unit, from 1 ns to an hour.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "Value")]
pub struct Span(pub Duration);

impl TryFrom<Value> for Span {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        const REMEDY: &str = r#"write a number and a unit in quotes, such as "20ms" or "50us""#;
        let Value::String(text) = value else {
            return Err(format!("the duration {value} has no unit; {REMEDY}"));
        };
        match parse_duration(&text) {
            Ok(span) if !span.is_zero() && span <= LONGEST => Ok(Self(span)),
            Ok(_) => Err(format!("the duration {text:?} must be above zero and at most an hour")),
            Err(error) => Err(format!("{text:?} is not a duration ({error}); {REMEDY}")),
        }
    }
}

pub fn parse_duration(text: &str) -> Result<Duration, humantime::DurationError> {
    // Keyboards give the Greek letter as often as the micro sign.
    humantime::parse_duration(&text.replace('\u{3bc}', "\u{b5}"))
}
