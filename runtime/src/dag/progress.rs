//! How far the jobs in flight have got: which stages have their inputs, and which hold permits.
//!
//! Jobs are numbered here as they begin. Each stage does them in that order, so they also end in it.

use super::path::Path;
use crate::monitor::Run;
use crate::scheduler::{Reading, Time};
use std::collections::VecDeque;

pub(super) type StageId = usize;

#[derive(Debug, Default)]
struct Node {
    /// One entry for each edge.
    successors: Vec<StageId>,
    /// A source has one, which is the release.
    inputs: u32,
    /// The number of the job that it does next, or is doing.
    job: u64,
    /// It holds a permit and has not started.
    has_turn: bool,
    /// That of its job up to `ready_at`.
    path: Path,
    /// For how many nanoseconds its job waited for a worker before it began.
    lead_in: u64,
    ready_at: Time,
    granted_at: Time,
    started_at: Option<Time>,
}

/// The moment at which stages may have become ready, and the path that led to it.
#[derive(Clone, Copy)]
pub(super) struct Moment<'a> {
    pub(super) now: Time,
    pub(super) path: &'a Path,
}

/// Methods add the stages whose turn has come to `granted`, for the caller to wake after it has
/// unlocked.
#[derive(Debug)]
pub(super) struct Progress {
    nodes: Vec<Node>,
    sources: Vec<StageId>,
    /// The stage that only hands an event on, and so needs no permit.
    trigger: Option<StageId>,
    max_in_flight: usize,
    /// For each stage, a ring of how many inputs each job has given it.
    arrived: Vec<u32>,
    /// For each job in flight, how many stages have not finished it.
    unfinished: VecDeque<usize>,
    ended: u64,
    free_permits: usize,
    /// Stages that have their inputs and wait for a permit: the oldest job's first, then in order.
    waiting: VecDeque<StageId>,
}

impl Progress {
    /// Takes each stage's predecessors, all of which come before it.
    pub(super) fn new<'a>(
        stages: impl Iterator<Item = &'a [StageId]>,
        trigger: Option<StageId>,
        permits: usize,
        max_in_flight: usize,
    ) -> Self {
        let (mut nodes, mut sources) = (Vec::<Node>::new(), Vec::new());
        for (stage, predecessors) in stages.enumerate() {
            for &predecessor in predecessors {
                nodes[predecessor].successors.push(stage);
            }
            sources.extend(predecessors.is_empty().then_some(stage));
            let inputs = predecessors.len().max(1) as u32;
            nodes.push(Node { inputs, ..Node::default() });
        }
        Self {
            sources,
            trigger,
            max_in_flight,
            arrived: vec![0; nodes.len() * max_in_flight],
            unfinished: VecDeque::with_capacity(max_in_flight),
            ended: 0,
            free_permits: permits,
            waiting: VecDeque::with_capacity(nodes.len()),
            nodes,
        }
    }

    /// The stage that begins each job once it has a worker. The first to be defined is a source.
    pub(super) fn leader(&self) -> StageId {
        self.trigger.unwrap_or(0)
    }

    /// The first stage that does any work. A job that began before it was free would only grow stale.
    pub(super) fn pacer(&self) -> StageId {
        let first_successor = |trigger: StageId| self.nodes[trigger].successors.first().copied();
        self.trigger.and_then(first_successor).unwrap_or(self.leader())
    }

    /// Whether there is room for another job, and a stage that is free to work on it.
    pub(super) fn can_begin(&self) -> bool {
        let in_flight = self.unfinished.len();
        in_flight < self.max_in_flight && self.place_of(self.pacer()) == in_flight
    }

    /// The job has already `waited` for a worker, which counts as part of each source's run.
    pub(super) fn begin_job(&mut self, now: Time, waited: u64, granted: &mut Vec<StageId>) {
        let job = self.ended + self.unfinished.len() as u64;
        self.unfinished.push_back(self.nodes.len());
        for source in 0..self.sources.len() {
            let source = self.sources[source];
            self.give_input(source, job, Moment { now, path: &Path::default() });
            if self.nodes[source].job == job {
                self.nodes[source].lead_in = waited;
            }
        }
        self.grant_permits(now, granted);
    }

    /// Whether `stage` may start. It says so once for each job.
    #[inline]
    pub(super) fn take_turn(&mut self, stage: StageId, now: Time) -> bool {
        let node = &mut self.nodes[stage];
        if node.has_turn {
            node.started_at = Some(now);
        }
        std::mem::take(&mut node.has_turn)
    }

    /// The stages that have started and not finished, and when they did.
    pub(super) fn started(&self) -> impl Iterator<Item = (StageId, Time)> {
        self.nodes.iter().enumerate().filter_map(|(stage, node)| Some((stage, node.started_at?)))
    }

    /// Completes a stage's `reading` with the waits that only its DAG has seen, and extends the path.
    #[inline]
    pub(super) fn run_of(&self, stage: StageId, mut reading: Reading, now: Time) -> (Run, Path) {
        let Node { path, lead_in, ready_at, granted_at, started_at, .. } = self.nodes[stage];
        let started_at = started_at.unwrap_or(now);
        let unaccounted =
            now.nanos_since(started_at).saturating_sub(reading.running + reading.waiting);
        let awaiting = if reading.sleeps > 0 { unaccounted } else { 0 };
        let first_wait = lead_in + started_at.nanos_since(granted_at);
        let since = Time::from_nanos(started_at.nanos().saturating_sub(first_wait));
        reading.longest_wait = reading.longest_wait.max((first_wait, since));
        reading.waiting += first_wait;
        let run = Run { reading, waiting_for_permit: granted_at.nanos_since(ready_at), awaiting };
        (run, path.after(stage, &run))
    }

    /// The place of the stage's job among those in flight, oldest first.
    #[inline]
    pub(super) fn place_of(&self, stage: StageId) -> usize {
        (self.nodes[stage].job - self.ended) as usize
    }

    /// Returns the stage's permit, and says whether it was the oldest job's last stage.
    pub(super) fn finish(
        &mut self,
        stage: StageId,
        moment: Moment<'_>,
        granted: &mut Vec<StageId>,
    ) -> bool {
        self.free_permits += usize::from(self.trigger != Some(stage));
        let (job, place) = (self.nodes[stage].job, self.place_of(stage));
        for edge in 0..self.nodes[stage].successors.len() {
            self.give_input(self.nodes[stage].successors[edge], job, moment);
        }
        *self.arrived(stage, job) = 0;
        self.nodes[stage].job += 1;
        self.nodes[stage].started_at = None;
        self.queue_if_ready(stage, moment);
        self.grant_permits(moment.now, granted);

        self.unfinished[place] -= 1;
        let has_ended = self.unfinished.pop_front_if(|left| *left == 0).is_some();
        self.ended += u64::from(has_ended);
        has_ended
    }

    fn give_input(&mut self, stage: StageId, job: u64, moment: Moment<'_>) {
        *self.arrived(stage, job) += 1;
        if self.nodes[stage].job == job {
            self.queue_if_ready(stage, moment);
        }
    }

    fn queue_if_ready(&mut self, stage: StageId, Moment { now, path }: Moment<'_>) {
        let Node { job, inputs, .. } = self.nodes[stage];
        if *self.arrived(stage, job) < inputs {
            return;
        }
        let node = &mut self.nodes[stage];
        (node.path, node.lead_in) = (*path, 0);
        (node.ready_at, node.granted_at) = (now, now);
        if self.trigger == Some(stage) {
            node.has_turn = true;
            return;
        }
        let place = self.waiting.partition_point(|&other| self.nodes[other].job <= job);
        self.waiting.insert(place, stage);
    }

    fn arrived(&mut self, stage: StageId, job: u64) -> &mut u32 {
        let slot = if self.max_in_flight == 1 { 0 } else { job % self.max_in_flight as u64 };
        &mut self.arrived[stage * self.max_in_flight + slot as usize]
    }

    fn grant_permits(&mut self, now: Time, granted: &mut Vec<StageId>) {
        while self.free_permits > 0
            && let Some(stage) = self.waiting.pop_front()
        {
            self.free_permits -= 1;
            self.nodes[stage].has_turn = true;
            self.nodes[stage].granted_at = now;
            granted.push(stage);
        }
    }
}
