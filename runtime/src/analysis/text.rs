//! An analysis in words.

use super::{Analysis, DagAnalysis, Demand, Remedy, Verdict};
use crate::text::{Rough, on_one_line, table};
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

/// Of a longer list, the rest are only counted.
const MOST_NAMED: usize = 3;

impl fmt::Display for Analysis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let headings = "DAG,CPUs,deadline,bound,slack,jitter,own,interference,blocking";
        f.write_str(&table(headings, self.dags.iter().map(row)))?;
        write!(f, "\nutilisation: {:.3} of {}", self.utilisation, self.workers)?;
        self.dags.iter().try_for_each(|dag| write!(f, "\n{dag}"))
    }
}

fn row(dag: &DagAnalysis) -> Vec<String> {
    let time = |time: Option<Duration>| time.map_or("-".to_owned(), |time| format!("{time:.3?}"));
    let bound = match dag.verdict {
        Verdict::Bounded(bound) => time(Some(bound)),
        Verdict::Unbounded => "none".to_owned(),
        Verdict::NotCovered(_) => "not covered".to_owned(),
    };
    let mut cells = vec![on_one_line(&dag.name), format!("{:.3}", dag.utilisation)];
    cells.extend([time(Some(dag.deadline)), bound, time(dag.slack())]);
    let parts =
        dag.demand.as_ref().map(|d| [d.jitter, d.own, total(&d.interference), total(&d.blocking)]);
    cells.extend((0..4).map(|part| time(parts.map(|parts| parts[part]))));
    cells
}

fn total(parts: &[(Arc<str>, Duration)]) -> Duration {
    parts.iter().map(|&(_, time)| time).fold(Duration::ZERO, Duration::saturating_add)
}

fn some_of(items: impl ExactSizeIterator<Item = String>) -> String {
    let others = items.len().saturating_sub(MOST_NAMED);
    let named = Vec::from_iter(items.take(MOST_NAMED)).join(", ");
    if others == 0 { named } else { format!("{named} and {others} more") }
}

impl fmt::Display for DagAnalysis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = on_one_line(&self.name);
        match &self.verdict {
            Verdict::Bounded(bound) => write!(f, "{name} ends within {}", Rough(*bound))?,
            Verdict::Unbounded => {
                write!(f, "{name} may miss its deadline of {}", Rough(self.deadline))?
            }
            Verdict::NotCovered(reasons) => {
                write!(f, "{name} is not covered:")?;
                return reasons
                    .iter()
                    .take(MOST_NAMED)
                    .try_for_each(|reason| write!(f, "\n  {reason}"));
            }
        }
        f.write_str(if self.is_measured { ", by measured costs" } else { "" })?;
        self.demand.iter().try_for_each(|demand| write!(f, ": {demand}."))?;
        self.remedies
            .iter()
            .try_for_each(|remedy| write!(f, "\n  It would have a bound with {remedy}."))
    }
}

impl fmt::Display for Demand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let part = |(name, time): &(Arc<str>, Duration)| {
            format!("{} ({})", on_one_line(name), Rough(*time))
        };
        write!(f, "{} of its own work", Rough(self.own))?;
        for (what, parts) in
            [("interference from", &self.interference), ("blocking by", &self.blocking)]
        {
            if !parts.is_empty() {
                write!(f, "; {what} {}", some_of(parts.iter().map(part)))?;
            }
        }
        Ok(())
    }
}

impl fmt::Display for Remedy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Checkpoints { stages, every } => {
                let stages = some_of(stages.iter().map(|stage| on_one_line(stage)));
                write!(f, "a checkpoint every {} in {stages}", Rough(*every))
            }
            Self::Cap { dag, max_active: Some(cap) } => {
                write!(f, "max_active({cap}) on {}", on_one_line(dag))
            }
            Self::Cap { dag, max_active: None } => {
                write!(f, "no max_active on {}", on_one_line(dag))
            }
            Self::Realtime { lanes } => {
                write!(f, "Preemption::Realtime, with {lanes} priorities or more")
            }
            Self::Worker => f.write_str("one more worker, on a CPU of its own"),
        }
    }
}
