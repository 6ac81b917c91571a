//! Traces in the Trace Event format, which Perfetto opens.

use super::Trace;
use super::json::in_micros;
use serde::Serializer;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::time::Duration;

const WORKERS: u8 = 1;
const DAGS: u8 = 2;

impl Trace {
    /// Writes the trace as a JSON file that [Perfetto](https://ui.perfetto.dev) opens.
    ///
    /// Each worker has a track of slices. Each DAG has a track of releases, deadlines and misses, and
    /// its jobs as spans.
    ///
    /// # Errors
    ///
    /// Those of `file`.
    pub fn write_json(&self, file: impl std::io::Write) -> std::io::Result<()> {
        let mut file = std::io::BufWriter::new(file);
        serde_json::Serializer::new(&mut file).collect_seq(self.names().chain(self.events()))?;
        std::io::Write::flush(&mut file)
    }

    fn names(&self) -> impl Iterator<Item = Value> {
        let named = |what, pid, tid, name: &str| json!({"ph": "M", "name": what, "pid": pid, "tid": tid, "args": {"name": name}});
        let has_lanes = self.workers.iter().any(|&lane| lane > 0);
        let workers = self.workers.iter().enumerate().map(move |(worker, lane)| {
            let lane = if has_lanes { format!(", lane {lane}") } else { String::new() };
            named("thread_name", WORKERS, worker_track(worker), &format!("worker {worker}{lane}"))
        });
        let jobs = self.jobs.iter().map(|job| (job.dag_id, &job.dag));
        let dags =
            BTreeMap::from_iter(jobs.chain(self.skips.iter().map(|skip| (skip.dag_id, &skip.dag))));
        let dags =
            dags.into_iter().map(move |(id, name)| named("thread_name", DAGS, dag_track(id), name));
        let groups = [(WORKERS, "workers"), (DAGS, "DAGs")];
        groups
            .map(|(pid, name)| named("process_name", pid, 0, name))
            .into_iter()
            .chain(workers)
            .chain(dags)
    }

    fn events(&self) -> impl Iterator<Item = Value> {
        let slices = self.slices.iter().map(|slice| {
            let (ts, dur) = (in_micros(slice.start), in_micros(slice.end - slice.start));
            let tid = worker_track(slice.worker);
            json!({"ph": "X", "name": slice.name, "pid": WORKERS, "tid": tid, "ts": ts, "dur": dur})
        });
        let instant = |name, dag, at, args: Value| {
            let (tid, ts) = (dag_track(dag), in_micros(at));
            json!({"ph": "i", "s": "t", "name": name, "pid": DAGS, "tid": tid, "ts": ts, "args": args})
        };
        // A deadline that is far off would stretch the view until nothing else could be seen.
        let last = self.slices.last().map_or(Duration::MAX, |slice| slice.end);
        let jobs = self.jobs.iter().flat_map(move |job| {
            let mark = |name, at| instant(name, job.dag_id, at, json!({"job": job.index}));
            let span = |phase, at| {
                let id = format!("{}.{}", job.dag_id, job.index);
                json!({"ph": phase, "cat": "job", "id": id, "name": job.dag, "pid": DAGS, "ts": in_micros(at)})
            };
            let events = [
                Some(mark("release", job.release)),
                (job.deadline <= last).then(|| mark("deadline", job.deadline)),
                Some(span("b", job.release)),
                job.end.map(|end| span("e", end)),
                job.end.filter(|_| job.is_miss).map(|end| mark("miss", end)),
            ];
            events.into_iter().flatten()
        });
        let skips = self.skips.iter();
        let skips =
            skips.map(move |s| instant("skipped", s.dag_id, s.at, json!({"releases": s.count})));
        slices.chain(jobs).chain(skips)
    }
}

/// Tracks are threads, whose numbers must differ from each other's and from the processes'.
fn worker_track(worker: usize) -> u64 {
    10 + worker as u64
}

fn dag_track(id: u64) -> u64 {
    1_000_000 + id
}
