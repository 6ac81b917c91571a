//! The directory that the report goes to.

use super::report::{Report, TITLE};
use crate::html::{self, Destination};
use crate::output;
use anyhow::{Context, Result};
use std::path::Path;

const JSON: &str = "results.json";
pub const MARKDOWN: &str = "report.md";
const PAGE: &str = "report.html";

#[derive(Debug)]
pub struct Folder<'a>(&'a Path);

impl<'a> Folder<'a> {
    /// Creates it if need be. An earlier report stays until there is something to replace it.
    pub fn check(path: &'a Path) -> Result<Self> {
        std::fs::create_dir_all(path)
            .with_context(|| format!("cannot use {} as the directory for --out", path.display()))?;
        for name in [JSON, MARKDOWN, PAGE] {
            Destination::check(&path.join(name), None)?;
        }
        Ok(Self(path))
    }

    pub fn write(&self, report: &Report) -> Result<()> {
        let write =
            |name: &str, text: &str| Destination::check(&self.0.join(name), None)?.write(text);
        // First, so that the figures are safe whatever happens to the plots.
        write(JSON, &output::json(report))?;
        let document = report.document()?;
        write(MARKDOWN, &document.markdown())?;
        write(PAGE, &html::document(TITLE, &document))?;
        document.plot_files().try_for_each(|(name, svg)| write(&name, svg))
    }
}
