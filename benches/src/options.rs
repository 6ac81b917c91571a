//! The options that several commands share, and the output that they ask for.

use crate::comparison::Comparison;
use crate::workload::Workload;
use crate::{html, output};
use anyhow::{Result, ensure};
use clap::builder::RangedI64ValueParser;
use clap::{Args, value_parser};
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

#[derive(Args)]
pub struct Common {
    /// The workload: a TOML file, or the name of a built-in one such as three-rates
    pub file: PathBuf,
    /// For how long releases are counted in each run
    #[arg(long, default_value = "10", value_parser = parse_seconds)]
    pub seconds: Duration,
    /// Prints JSON instead of a table
    #[arg(long)]
    pub json: bool,
    /// Also writes the results, with charts, as one HTML page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

impl Common {
    /// Calls `measure` with the workload and whether to trace it, and writes the page if one is
    /// wanted. Returns what `show` makes of the results.
    pub fn report(
        &self,
        method: &str,
        measure: impl FnOnce(Arc<Workload>, bool) -> Result<Comparison>,
        show: fn(&Self, &Comparison) -> String,
    ) -> Result<String> {
        let workload = Arc::new(Workload::load(&self.file)?);
        let destination = self.destination()?;
        let comparison = measure(workload.clone(), destination.is_some())?;
        let method = format!("{:?} of releases, {method}.", self.seconds);
        let page = || html::page(&self.name(), &method, &workload, &comparison);
        write_page(destination, show(self, &comparison), page)
    }

    pub fn name(&self) -> String {
        self.file.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn destination(&self) -> Result<Option<html::Destination<'_>>> {
        let check = |path| html::Destination::check(path, Some(&self.file));
        self.html.as_deref().map(check).transpose()
    }

    pub fn show_one(&self, Comparison { executors, .. }: &Comparison) -> String {
        if self.json { output::json(&executors[0]) } else { output::table(executors) }
    }

    pub fn show_all(&self, comparison: &Comparison) -> String {
        if self.json { output::json(comparison) } else { output::summary(comparison) }
    }
}

/// Writes the page if one is wanted, and hands back the `text` to print.
pub fn write_page(
    destination: Option<html::Destination>,
    text: String,
    page: impl FnOnce() -> Result<String>,
) -> Result<String> {
    if let Some(destination) = destination {
        page()
            .and_then(|page| destination.write(&page))
            // A full disk should not cost the figures of a long run.
            .inspect_err(|_| drop(writeln!(std::io::stdout(), "{text}")))?;
    }
    Ok(text)
}

pub fn rounds_parser() -> RangedI64ValueParser<u32> {
    value_parser!(u32).range(1..=1000)
}

pub fn parse_seconds(text: &str) -> Result<Duration> {
    parse_within(text, 0.001, 86_400.0).map(Duration::from_secs_f64)
}

pub fn parse_within(text: &str, least: f64, most: f64) -> Result<f64> {
    let number = text.parse()?;
    ensure!((least..=most).contains(&number), "it must be from {least} to {most}");
    Ok(number)
}
