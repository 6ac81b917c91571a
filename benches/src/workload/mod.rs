//! A set of periodic DAGs, read from a file and checked.

mod built_in;
mod file;
mod source;
mod variation;

pub use file::{Name, parse_duration};

use anyhow::{Context, Result, anyhow, bail, ensure};
use source::{Source, last_line};
use std::io::Read;
use std::path::Path;
use std::time::Duration;

const MOST_BYTES: u64 = 4 << 20;
pub const MOST_WORKERS: usize = 1024;

#[derive(Clone, Debug)]
pub struct Workload {
    pub workers: usize,
    /// In the file's order.
    pub dags: Vec<Dag>,
}

#[derive(Clone, Debug)]
pub struct Dag {
    pub name: String,
    pub period: Duration,
    pub deadline: Duration,
    /// The same jobs are judged against these too. No executor schedules by deadline.
    pub other_deadlines: Vec<Duration>,
    pub max_active: Option<usize>,
    /// Each comes after its predecessors, so the first is a source.
    pub stages: Vec<Stage>,
}

#[derive(Clone, Debug)]
pub struct Stage {
    pub name: String,
    pub work: Duration,
    pub checkpoint: Option<Duration>,
    /// Places in [`Dag::stages`].
    pub after: Vec<usize>,
    pub is_sink: bool,
}

impl Workload {
    /// Reads the file at `path`. If there is none, `path` may name a built-in workload.
    pub fn load(path: &Path) -> Result<Self> {
        let read = || {
            if !path.try_exists()? || path.is_dir() {
                return Self::built_in(&path.to_string_lossy());
            }
            let mut bytes = Vec::new();
            std::fs::File::open(path)?.take(MOST_BYTES + 1).read_to_end(&mut bytes)?;
            ensure!(bytes.len() as u64 <= MOST_BYTES, "it is larger than the limit of 4 MiB");
            Self::parse(str::from_utf8(&bytes).map_err(|error| {
                let line = last_line(&bytes[..error.valid_up_to()]);
                anyhow!("line {line}: it is not UTF-8; save it as that")
            })?)
        };
        read().with_context(|| format!("cannot use {}", path.display()))
    }

    pub fn built_in(name: &str) -> Result<Self> {
        let Some(text) = built_in::text(name) else {
            bail!("it is neither a file nor one of the built-in workloads: {}", built_in::names());
        };
        Self::parse(text)
    }

    pub fn parse(text: &str) -> Result<Self> {
        Source(text).parse()
    }

    pub fn stages(&self) -> impl Iterator<Item = &Stage> {
        self.dags.iter().flat_map(|dag| &dag.stages)
    }

    pub fn has_checkpoints(&self) -> bool {
        self.stages().any(|stage| stage.checkpoint.is_some_and(|stretch| stretch < stage.work))
    }

    /// How many workers its work would keep busy.
    pub fn utilisation(&self) -> f64 {
        self.dags
            .iter()
            .flat_map(|dag| dag.stages.iter().map(|stage| stage.work.div_duration_f64(dag.period)))
            .sum()
    }

    /// The place of the DAG with the shortest period.
    pub fn fastest(&self) -> usize {
        (0..self.dags.len()).min_by_key(|&dag| self.dags[dag].period).unwrap_or_default()
    }

    /// The place of the DAG with the longest period. Of equals it is the last, so not the fastest.
    pub fn slowest(&self) -> usize {
        (0..self.dags.len()).max_by_key(|&dag| self.dags[dag].period).unwrap_or_default()
    }
}
