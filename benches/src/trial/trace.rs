//! Notes when stages ran, and keeps those around the worst job, in bounded memory.
//!
//! Which job is worst is known only at the end. So when the notes are full, it keeps the newest,
//! those around the worst job so far, and those around the most overdue jobs that still wait.

use crate::recorder::nth_release;
use crate::workload::Workload;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

/// The stage runs that a timeline shows before and after the job's release.
const BEFORE: usize = 100;
const AFTER: usize = 800;
const NEWEST: usize = 1 << 13;
const MOST_OVERDUE: usize = 4;
/// More than `forget` can keep: the newest, and for each job its runs and one more of each stage.
const CAPACITY: usize = 1 << 16;

/// One run of a stage. All times count from the start of the trial.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub dag: usize,
    pub stage: usize,
    pub job: u64,
    pub start: Duration,
    pub end: Duration,
    /// Whether the run that ended just before it has been forgotten.
    follows_gap: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Job {
    pub dag: usize,
    pub index: u64,
    pub release: Duration,
    pub deadline: Duration,
    pub end: Duration,
    /// A later job if this one was skipped, and none if the run was cut off first.
    pub answered_by: Option<u64>,
}

impl Job {
    /// In nanoseconds, and negative if it was early.
    pub fn lateness(&self) -> i128 {
        self.end.as_nanos() as i128 - self.deadline.as_nanos() as i128
    }
}

#[derive(Debug)]
pub struct Timeline {
    pub job: Job,
    pub window: Range<Duration>,
    pub spans: Vec<Span>,
    /// Whether stage runs in the window may have been forgotten.
    pub has_gaps: bool,
}

#[derive(Debug)]
pub struct Trace {
    workload: Arc<Workload>,
    /// In order of their ends.
    ended: Vec<Span>,
    /// By DAG and stage.
    running: Vec<Vec<Option<Span>>>,
    /// Each DAG's oldest unanswered release.
    waiting: Vec<Option<u64>>,
    worst: Option<Job>,
}

impl Trace {
    pub fn new(workload: Arc<Workload>) -> Self {
        Self {
            ended: Vec::with_capacity(CAPACITY),
            running: workload.dags.iter().map(|dag| vec![None; dag.stages.len()]).collect(),
            waiting: vec![Some(0); workload.dags.len()],
            worst: None,
            workload,
        }
    }

    pub fn begin(&mut self, dag: usize, stage: usize, job: u64, now: Duration) {
        let span = Span { dag, stage, job, start: now, end: now, follows_gap: false };
        self.running[dag][stage] = Some(span);
    }

    pub fn end(&mut self, dag: usize, stage: usize, now: Duration) {
        if self.ended.len() >= CAPACITY {
            self.forget(now);
        }
        self.ended.extend(self.running[dag][stage].take().map(|span| Span { end: now, ..span }));
    }

    /// Job `by` has ended. Of the releases that it answers, the oldest is the latest.
    pub fn answer(&mut self, dag: usize, by: u64, end: Duration, still_waiting: Option<u64>) {
        if let Some(job) = self.waiting_job(dag, end) {
            self.consider(Job { answered_by: Some(by), ..job });
        }
        self.waiting[dag] = still_waiting;
    }

    /// Jobs that still wait end at `cut_off`, as they do in the table.
    pub fn timeline(&mut self, cut_off: Duration) -> Timeline {
        self.waiting_jobs(cut_off).into_iter().for_each(|job| self.consider(job));
        let job = self.worst.expect("every DAG has a release, which is answered or waits");

        // A deadline that is far off would squeeze the job into a sliver.
        let response = job.end.saturating_sub(job.release);
        let allowed = job.deadline - job.release;
        let is_near = response.is_zero() || allowed <= response * 20;
        let length = if is_near { response.max(allowed) } else { response };
        let margin = (length / 8).max(Duration::from_nanos(1));
        let limits = self.limits_around(job.release);
        let from = job.release.saturating_sub(margin).max(limits.start);
        let to = (job.release + length + margin).min(limits.end);

        let running = self.running.iter().flatten().flatten();
        let all =
            self.ended.iter().copied().chain(running.map(|&span| Span { end: cut_off, ..span }));
        let spans = all.filter(|span| span.end >= from && span.start < to);
        let is_gap = |(at, span): (usize, &Span)| {
            span.follows_gap && span.end > from && (at == 0 || self.ended[at - 1].end < to)
        };
        let has_gaps = self.ended.iter().enumerate().any(is_gap);
        Timeline { job, window: from..to, spans: spans.collect(), has_gaps }
    }

    fn consider(&mut self, job: Job) {
        if self.worst.is_none_or(|worst| job.lateness() > worst.lateness()) {
            self.worst = Some(job);
        }
    }

    fn waiting_job(&self, dag: usize, end: Duration) -> Option<Job> {
        let (index, timing) = (self.waiting[dag]?, &self.workload.dags[dag]);
        let release = nth_release(timing.period, index);
        let deadline = release.saturating_add(timing.deadline);
        Some(Job { dag, index, release, deadline, end, answered_by: None })
    }

    fn waiting_jobs(&self, end: Duration) -> Vec<Job> {
        (0..self.waiting.len()).filter_map(|dag| self.waiting_job(dag, end)).collect()
    }

    /// The widest window around `release` that has few enough stage runs to draw.
    fn limits_around(&self, release: Duration) -> Range<Duration> {
        let at = self.ended.partition_point(|span| span.end <= release);
        let from = at.checked_sub(BEFORE).map_or(Duration::ZERO, |first| self.ended[first].end);
        from..self.ended.get(at + AFTER).map_or(Duration::MAX, |last| last.end)
    }

    fn forget(&mut self, now: Duration) {
        let mut jobs = self.waiting_jobs(now);
        jobs.sort_by_key(|job| job.deadline);
        jobs.truncate(MOST_OVERDUE);
        jobs.extend(self.worst);
        let windows: Vec<_> = jobs.iter().map(|job| self.limits_around(job.release)).collect();
        let (mut left, mut is_gap) = (self.ended.len(), false);
        self.ended.retain_mut(|span| {
            left -= 1;
            let is_in = |window: &Range<_>| span.end >= window.start && span.start <= window.end;
            let is_kept = left < NEWEST || windows.iter().any(is_in);
            span.follows_gap |= is_gap;
            is_gap = !is_kept;
            is_kept
        });
    }
}
