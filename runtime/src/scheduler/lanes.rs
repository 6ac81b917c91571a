//! Which lane serves which priority level.
//!
//! Lane 0 is the lowest. With several lanes it serves plain priority alone, the highest levels in
//! use get a lane each, and the rest share lane 1.

use super::Priority;
use std::collections::BTreeMap;
use std::ops::{Bound, RangeBounds};

pub(crate) type LaneId = usize;

/// The levels that a lane serves: those above `floor`, up to and including `ceiling`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Span {
    pub(super) floor: Priority,
    pub(super) ceiling: Priority,
}

impl RangeBounds<Priority> for Span {
    fn start_bound(&self) -> Bound<&Priority> {
        Bound::Excluded(&self.floor)
    }

    fn end_bound(&self) -> Bound<&Priority> {
        Bound::Included(&self.ceiling)
    }
}

/// Which lanes are used while there are more lanes than levels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fill {
    /// The lowest, and a level moves down only when it must. A poll stays on the lane where it
    /// began, so moving its level down would leave it in the way of the level that moves in.
    FromBottom,
    /// The highest, for lanes that get weaker against other processes as they get lower. Here
    /// newcomers do move levels down, so the top lane is kept free for the highest priority.
    FromTop,
}

#[derive(Debug)]
pub(crate) struct LaneMap {
    /// Never falls from one lane to the next. An unused lane repeats the ceiling below it.
    ceilings: Vec<Priority>,
    /// How many live tasks each level above plain has.
    tasks: BTreeMap<Priority, usize>,
    /// `None` when lane 0 serves every level.
    fill: Option<Fill>,
}

impl LaneMap {
    pub(crate) fn new(lanes: usize, fill: Fill) -> Self {
        let mut map = Self {
            ceilings: vec![Priority::HIGHEST; lanes],
            tasks: BTreeMap::new(),
            fill: (lanes > 1).then_some(fill),
        };
        map.assign(None);
        map
    }

    pub(super) fn len(&self) -> usize {
        self.ceilings.len()
    }

    pub(super) fn levels(&self) -> Vec<Priority> {
        self.tasks.keys().copied().collect()
    }

    pub(super) fn lane_of(&self, priority: Priority) -> LaneId {
        self.ceilings.partition_point(|&ceiling| ceiling < priority)
    }

    pub(super) fn span(&self, lane: LaneId) -> Span {
        let floor = lane.checked_sub(1).map_or(Priority::NONE, |below| self.ceilings[below]);
        Span { floor, ceiling: self.ceilings[lane] }
    }

    /// Counts a task at `priority`, and says whether any lane's span has changed.
    pub(super) fn add_task(&mut self, priority: Priority) -> bool {
        if self.fill.is_none() || priority == Priority::PLAIN {
            return false;
        }
        let tasks = self.tasks.entry(priority).or_default();
        *tasks += 1;
        *tasks == 1 && self.assign(Some(priority))
    }

    /// Undoes [`LaneMap::add_task`], and says whether any lane's span has changed.
    pub(super) fn remove_task(&mut self, priority: Priority) -> bool {
        let Some(tasks) = self.tasks.get_mut(&priority) else {
            return false;
        };
        *tasks -= 1;
        *tasks == 0 && self.tasks.remove(&priority).is_some() && self.assign(None)
    }

    /// Gives every level to lane 0 for good.
    pub(super) fn merge(&mut self) {
        self.fill = None;
        self.tasks.clear();
        self.ceilings.fill(Priority::HIGHEST);
    }

    fn assign(&mut self, newcomer: Option<Priority>) -> bool {
        let Some(fill) = self.fill else {
            return false;
        };
        let top_lane = self.len() - 1;
        let kept = Some(Priority::HIGHEST).filter(|_| fill == Fill::FromTop);
        let in_use = self.tasks.keys().rev().copied().filter(|&level| Some(level) != kept);
        let levels: Vec<_> = kept.into_iter().chain(in_use).take(top_lane).collect();
        let mut ceilings = vec![Priority::PLAIN; self.len()];
        let mut lane = 0;
        for (levels_above, &level) in levels.iter().enumerate().rev() {
            let highest_free = top_lane - levels_above;
            lane = match fill {
                Fill::FromTop => highest_free,
                Fill::FromBottom if newcomer == Some(level) => lane + 1,
                Fill::FromBottom => self.lane_of(level).clamp(lane + 1, highest_free),
            };
            ceilings[lane..].fill(level);
        }
        ceilings[top_lane] = Priority::HIGHEST;
        std::mem::replace(&mut self.ceilings, ceilings) != self.ceilings
    }
}
