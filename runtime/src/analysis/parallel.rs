//! The bound that holds because the job's longest chain waits only while the workers are full.
//!
//! ```text
//! t = len + min over h of ( (vol - len) / c + I / a,   I / (a - w + 1) if w <= c )
//! ```
//!
//! Competing work is cut into *shares* that each fill at most one worker. A share is paid for either
//! by its work, in `I`, or by giving a worker up to it: the `h` largest leave `a = m - h` workers, of
//! which the job can use `c`. `docs/analysis.md` has the shares, and why this is sound.

use super::Preempting;
use super::bounds::{Blocker, Budget, Parts, Subject, TooHard};
use super::model::{ENDLESS, Ticks};
use std::cmp::Reverse;

/// The rounds between two leaps. A window that only just outgrows its demand creeps by a tick at a time.
const ROUNDS: u32 = 16;

pub(super) struct Parallel<'a> {
    subject: &'a Subject<'a>,
    bounds: &'a [Ticks],
    length: Ticks,
}

/// `count` equal shares.
#[derive(Clone, Copy)]
struct Shares {
    work: Ticks,
    count: usize,
    owner: Owner,
}

#[derive(Clone, Copy)]
enum Owner {
    Rival(usize),
    Blocker(Blocker),
}

/// One way to pay for the shares.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    delay: Ticks,
    /// How much of that is the job's own work off its chain.
    own: Ticks,
    given_up: usize,
}

impl<'a> Parallel<'a> {
    /// `None` where it does not apply.
    pub(super) fn new(subject: &'a Subject<'a>, bounds: &'a [Ticks]) -> Option<Self> {
        let Subject { model, own, rivals, .. } = subject;
        let resumes = match model.preempting {
            Preempting::Immediately => model.overhead.saturating_mul(own.starts_above).min(ENDLESS),
            Preempting::AtAwaits => 0,
        };
        let are_counted = resumes == 0 || rivals.iter().all(|&rival| bounds[rival] < ENDLESS);
        (model.workers > 1 && are_counted).then_some(Self {
            subject,
            bounds,
            length: own.length + resumes,
        })
    }

    /// The shortest window that holds all of the demand, unless that is longer than `limit`.
    pub(super) fn solve(&self, limit: Ticks, budget: &Budget) -> Result<Option<Ticks>, TooHard> {
        let (mut window, mut shares) = (self.length, Vec::new());
        let mut demand = |window, jobs_at| {
            budget.spend(4 * (self.subject.rivals.len() + self.subject.model.workers))?;
            self.fill(&mut shares, window, jobs_at);
            Ok(self.length + self.best(&shares).delay)
        };
        for round in 1_u32.. {
            if window > limit {
                break;
            }
            let mut next = demand(window, window)?;
            if next <= window {
                return Ok(Some(window));
            }
            if round % ROUNDS == 0 {
                // With no further jobs the demand is concave, so it falls below the window just once.
                let (mut short, mut enough) = (window, limit + 1);
                while enough - short > 1 {
                    let middle = short.midpoint(enough);
                    if demand(middle, window)? <= middle {
                        enough = middle;
                    } else {
                        short = middle;
                    }
                }
                next = next.max(enough);
            }
            window = next;
        }
        Ok(None)
    }

    pub(super) fn parts(&self, window: Ticks) -> Parts {
        let mut shares = Vec::new();
        self.fill(&mut shares, window, window);
        let Candidate { delay, own, mut given_up } = self.best(&shares);
        for share in &mut shares {
            let gone = share.count.min(given_up);
            (share.count, given_up) = (share.count - gone, given_up - gone);
        }
        let work = |share: &Shares| share.work * share.count as Ticks;
        let (mut left, mut work_left) = (delay - own, shares.iter().map(work).sum::<Ticks>());
        let mut parts = Parts { own: self.length + own, ..Parts::default() };
        // In proportion, so that the parts add up.
        for share in shares.iter().filter(|share| work(share) > 0) {
            let part = ((left as f64 * (work(share) as f64 / work_left as f64)) as Ticks).min(left);
            let part = if work(share) == work_left { left } else { part };
            (left, work_left) = (left - part, work_left - work(share));
            match share.owner {
                Owner::Rival(rival) => parts.interference.push((rival, part)),
                Owner::Blocker(blocker) => parts.blocking.push((blocker, part)),
            }
        }
        parts
    }

    /// The shares in `window`, largest first, of the jobs that a window of `jobs_at` can hold.
    fn fill(&self, shares: &mut Vec<Shares>, window: Ticks, jobs_at: Ticks) {
        let Subject { model, own, rivals, blockers } = self.subject;
        // How often the job can begin to wait again, and so meet new lower stretches.
        let mut new_waits = own.forks_on(model.workers);
        shares.clear();
        for &place in rivals {
            let (rival, bound) = (&model.dags[place], self.bounds[place]);
            let count = rival.most_workers(model.workers);
            let mut work = ENDLESS;
            if bound == ENDLESS {
                new_waits = ENDLESS;
            } else {
                // Its first job as late as its bound allows, and the rest as early as they can be.
                let (workers, volume) = (count as Ticks, rival.volume);
                let reach = |window| workers * window + (workers * bound).saturating_sub(volume);
                let whole_jobs = reach(jobs_at) / (workers * rival.period);
                let rest = reach(window) - whole_jobs * workers * rival.period;
                work = whole_jobs
                    .saturating_mul(volume)
                    .saturating_add(volume.min(rest))
                    .div_ceil(workers);
                if !blockers.is_empty() {
                    new_waits += (1 + rival.forks_on(model.workers))
                        * (jobs_at + bound).div_ceil(rival.period);
                }
            }
            shares.push(Shares { work: work.min(ENDLESS), count, owner: Owner::Rival(place) });
        }
        if !own.can_await {
            new_waits = new_waits.min(own.stages - 1);
        }
        for (rank, &blocker) in blockers.iter().enumerate() {
            // The job itself held a worker just before each new wait.
            let times = if rank + 1 == model.workers { 1 } else { 1 + new_waits };
            let work = blocker.stretch.saturating_mul(times).min(ENDLESS);
            shares.push(Shares { work, count: 1, owner: Owner::Blocker(blocker) });
        }
        shares.sort_by_key(|share| Reverse(share.work));
    }

    fn best(&self, shares: &[Shares]) -> Candidate {
        let (own, workers) = (self.subject.own, self.subject.model.workers);
        let off_chain = own.volume - own.length;
        let mut work: Ticks = shares.iter().map(|share| share.work * share.count as Ticks).sum();
        let mut largest =
            shares.iter().flat_map(|share| std::iter::repeat_n(share.work, share.count));
        let mut best = Candidate { delay: ENDLESS, own: 0, given_up: 0 };
        for given_up in 0..workers {
            let left = workers - given_up;
            let usable = if own.cap >= own.width { left } else { own.cap.min(left) };
            let (a, c) = (left as Ticks, usable as Ticks);
            if work < ENDLESS {
                let delay = (off_chain * a + work * c).div_ceil(a * c);
                best = best.min(Candidate { delay, own: off_chain.div_ceil(c), given_up });
                if own.width <= usable {
                    let delay = work.div_ceil(a - own.width as Ticks + 1);
                    best = best.min(Candidate { delay, own: 0, given_up });
                }
            }
            let Some(share) = largest.next() else { break };
            work -= share;
        }
        best
    }
}
