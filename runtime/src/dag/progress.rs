//! How far a job has got: which stages have their inputs, and which hold permits.

use std::collections::VecDeque;

pub(super) type StageId = usize;

#[derive(Debug)]
struct Node {
    /// One entry for each edge.
    successors: Vec<StageId>,
    inputs: usize,
    missing_inputs: usize,
    /// It holds a permit and has not started.
    has_turn: bool,
}

/// Methods add the stages whose turn has come to `granted`, for the caller to wake after it has
/// unlocked.
#[derive(Debug)]
pub(super) struct Progress {
    nodes: Vec<Node>,
    sources: Vec<StageId>,
    unfinished: usize,
    free_permits: usize,
    /// Stages that have their inputs and wait for a permit, oldest first.
    waiting: VecDeque<StageId>,
}

impl Progress {
    /// Takes each stage's predecessors, all of which come before it.
    pub(super) fn new<'a>(stages: impl Iterator<Item = &'a [StageId]>, permits: usize) -> Self {
        let mut nodes: Vec<Node> = Vec::new();
        for (stage, predecessors) in stages.enumerate() {
            for &predecessor in predecessors {
                nodes[predecessor].successors.push(stage);
            }
            let inputs = predecessors.len();
            nodes.push(Node {
                successors: Vec::new(),
                inputs,
                missing_inputs: inputs,
                has_turn: false,
            });
        }
        Self {
            sources: (0..nodes.len()).filter(|&stage| nodes[stage].inputs == 0).collect(),
            unfinished: 0,
            free_permits: permits,
            waiting: VecDeque::with_capacity(nodes.len()),
            nodes,
        }
    }

    pub(super) fn begin_job(&mut self, granted: &mut Vec<StageId>) {
        self.unfinished = self.nodes.len();
        self.waiting.extend(&self.sources);
        self.grant_permits(granted);
    }

    /// Whether `stage` may start. It says so once for each job.
    pub(super) fn take_turn(&mut self, stage: StageId) -> bool {
        std::mem::take(&mut self.nodes[stage].has_turn)
    }

    /// Returns the stage's permit, and says whether it was the job's last stage.
    pub(super) fn finish(&mut self, stage: StageId, granted: &mut Vec<StageId>) -> bool {
        self.free_permits += 1;
        for edge in 0..self.nodes[stage].successors.len() {
            let successor = self.nodes[stage].successors[edge];
            let node = &mut self.nodes[successor];
            node.missing_inputs -= 1;
            if node.missing_inputs == 0 {
                node.missing_inputs = node.inputs;
                self.waiting.push_back(successor);
            }
        }
        self.grant_permits(granted);
        self.unfinished -= 1;
        self.unfinished == 0
    }

    fn grant_permits(&mut self, granted: &mut Vec<StageId>) {
        while self.free_permits > 0
            && let Some(stage) = self.waiting.pop_front()
        {
            self.free_permits -= 1;
            self.nodes[stage].has_turn = true;
            granted.push(stage);
        }
    }
}
