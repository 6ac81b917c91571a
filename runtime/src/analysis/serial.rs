//! The bound that holds because at least one worker serves the backlog.
//!
//! ```text
//! t = Q[m] + vol + sum over rivals j of ceil((t + J_j) / T_j) * vol_j
//! ```
//!
//! While work of this priority or higher is pending, some worker runs it, except at the start, when
//! all `m` may be inside lower stretches. The first of those ends within the `m`th longest, `Q[m]`.

use super::Preempting;
use super::bounds::{Blocker, Budget, Parts, Subject, TooHard};
use super::model::{ENDLESS, Shape, Ticks};

pub(super) struct Serial<'a>(pub(super) &'a Subject<'a>);

/// The fraction bits of a utilisation.
const PRECISION: u32 = 62;

impl Serial<'_> {
    /// The shortest window that holds all of the demand, unless that is longer than `limit`.
    pub(super) fn solve(&self, limit: Ticks, budget: &Budget) -> Result<Option<Ticks>, TooHard> {
        let Subject { own, rivals, .. } = self.0;
        let fixed = self.volume(own) + self.blocker().map_or(0, |blocker| blocker.stretch);
        let Some(mut window) = self.least_window(fixed.min(limit + 1)) else { return Ok(None) };
        while window <= limit {
            budget.spend(rivals.len())?;
            let demand =
                rivals.iter().map(|&rival| self.interference(rival, window)).sum::<Ticks>() + fixed;
            if demand <= window {
                return Ok(Some(window));
            }
            window = demand;
        }
        Ok(None)
    }

    pub(super) fn parts(&self, window: Ticks) -> Parts {
        let interference =
            self.0.rivals.iter().map(|&rival| (rival, self.interference(rival, window)));
        let blocking = self.blocker().map(|blocker| (blocker, blocker.stretch));
        Parts {
            own: self.volume(self.0.own),
            interference: interference.collect(),
            blocking: Vec::from_iter(blocking),
        }
    }

    /// No window is enough that the rivals' utilisation alone would fill. Starting there spares a slow
    /// DAG one round for each release of a fast one.
    fn least_window(&self, fixed: Ticks) -> Option<Ticks> {
        let mut free: Ticks = 1 << PRECISION;
        for rival in self.0.rivals.iter().map(|&rival| &self.0.model.dags[rival]) {
            let used = (self.volume(rival).min(rival.period) << PRECISION) / rival.period;
            free = free.checked_sub(used).filter(|&free| free > 0)?;
        }
        Some((fixed << PRECISION) / free)
    }

    fn interference(&self, rival: usize, window: Ticks) -> Ticks {
        let rival = &self.0.model.dags[rival];
        (window + rival.jitter)
            .div_ceil(rival.period)
            .saturating_mul(self.volume(rival))
            .min(ENDLESS)
    }

    /// With immediate preemption, each start also pays for resuming the stage that it displaces.
    fn volume(&self, dag: &Shape) -> Ticks {
        match self.0.model.preempting {
            Preempting::Immediately => dag.volume + dag.stages * self.0.model.overhead,
            Preempting::AtAwaits => dag.volume,
        }
    }

    fn blocker(&self) -> Option<Blocker> {
        self.0.blockers.get(self.0.model.workers - 1).copied()
    }
}
