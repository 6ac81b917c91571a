//! The most stages of a graph that can run at once.
//!
//! By Dilworth's theorem that is the fewest chains that cover it: its stages, less a maximum matching
//! of stages to ancestors.

use super::StageModel;
use fixedbitset::FixedBitSet;

/// Counting stops at `enough`.
pub(super) fn width(stages: &[StageModel], enough: usize) -> usize {
    let (mut depths, mut at_depth) = (Vec::new(), vec![0; stages.len()]);
    for stage in stages {
        let depth = stage.after.iter().map(|&before| depths[before] + 1).max().unwrap_or(0);
        at_depth[depth] += 1;
        depths.push(depth);
    }
    // The stages of one depth can all run at once, which spares wide and trivial graphs the matching.
    let widest = at_depth.into_iter().max().unwrap_or(0);
    if widest >= enough || widest <= 1 {
        return widest.min(enough);
    }

    let mut ancestors: Vec<FixedBitSet> = Vec::with_capacity(stages.len());
    for stage in stages {
        let mut own = FixedBitSet::with_capacity(stages.len());
        for &before in &stage.after {
            own.union_with(&ancestors[before]);
            own.insert(before);
        }
        ancestors.push(own);
    }
    let mut matching = Matching { ancestors, successor: vec![None; stages.len()] };
    let mut heads = Vec::from_iter(0..stages.len());
    loop {
        let (mut unseen, before) = (FixedBitSet::with_capacity(stages.len()), heads.len());
        unseen.insert_range(..);
        heads.retain(|&head| !matching.extend(head, &mut unseen));
        if heads.len() == before {
            return heads.len().min(enough);
        }
    }
}

struct Matching {
    ancestors: Vec<FixedBitSet>,
    /// The stage that follows each in its chain.
    successor: Vec<Option<usize>>,
}

impl Matching {
    /// Looks for a way to put `head`'s chain behind another, among the `unseen` stages.
    fn extend(&mut self, head: usize, unseen: &mut FixedBitSet) -> bool {
        // Each step is a stage that wants a predecessor, and the one that it would take.
        let mut steps = vec![(head, head)];
        while let Some((wanting, taken)) = steps.last_mut() {
            let open = &self.ancestors[*wanting] & &*unseen;
            let free =
                open.ones().rev().take(NEAREST).find(|&stage| self.successor[stage].is_none());
            let Some(candidate) = free.or(open.maximum()) else {
                steps.pop();
                continue;
            };
            unseen.remove(candidate);
            *taken = candidate;
            match self.successor[candidate] {
                Some(displaced) => steps.push((displaced, displaced)),
                None => {
                    steps
                        .into_iter()
                        .for_each(|(stage, taken)| self.successor[taken] = Some(stage));
                    return true;
                }
            }
        }
        false
    }
}

/// How many of the latest ancestors are tried before any chain is disturbed.
const NEAREST: usize = 64;
