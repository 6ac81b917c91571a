//! Reading a DAG's statistics, and finding the causes of its misses.

use super::{Control, RunningJob, State};
use crate::dag::blame::{Finding, Window};
use crate::dag::path::Path;
use crate::monitor::{Blame, DagStats, Delay, Distributions, Ending};
use crate::scheduler::{TaskInfo, Time};
use std::time::Duration;

/// How long a DAG must have got nowhere for its misses to be explained before its job ends. Until
/// then, a worker that the OS is not running would look like a stage that does not await.
const STALLED_AFTER: Duration = Duration::from_millis(100);

impl Control {
    pub(in crate::dag) fn stats(&self) -> DagStats {
        let mut recent = Distributions::new();
        let mut distributions = self.distributions.lock();
        let mut state = self.state.lock();
        state.ledger.swap_recent(&mut recent);
        let mut stats = self.counts_of(&mut state);
        drop(state);
        distributions.add(&recent);
        distributions.fill_in(&mut stats);
        stats
    }

    /// The statistics without their percentiles, which cost far more.
    pub(in crate::dag) fn counts(&self) -> DagStats {
        self.counts_of(&mut self.state.lock())
    }

    /// When a job that is running, and that nothing may ever wake, will count as stalled.
    pub(in crate::dag) fn stalls_at(&self) -> Option<Time> {
        let state = self.state.lock();
        let at = state.running.front()?.release.deadline().plus(STALLED_AFTER);
        Some(at).filter(|&at| at > self.scheduler.clock.now())
    }

    pub(in crate::dag) fn reset_stats(&self) {
        let (mut recent, fresh) = (Distributions::new(), Distributions::new());
        let mut distributions = self.distributions.lock();
        let mut state = self.state.lock();
        let now = self.catch_up(&mut state);
        let in_flight = state.running.len() as u64 + state.releases.waiting(now).0;
        let _forgotten = state.ledger.reset(now, in_flight, &mut recent);
        state.running.iter_mut().for_each(|job| job.skipped = 0);
        state.releases.forget_history();
        drop(state);
        *distributions = fresh;
    }

    fn counts_of(&self, state: &mut State) -> DagStats {
        let now = self.catch_up(state);
        let mut stats = state.ledger.read(state.releases.skipped_since_begun(), now);
        let missed_before = stats.missed;
        for RunningJob { release, .. } in &state.running {
            stats.count(Ending::InFlight, *release, now);
        }
        state.releases.add_to(&mut stats, now);
        stats.priority = self.priority(state);
        let running: Duration = stats.stages.iter().map(|stage| stage.running).sum();
        stats.utilisation = running.div_duration_f64(stats.elapsed.max(Duration::from_nanos(1)));

        let misses = state.ledger.unexplained() + stats.missed - missed_before;
        if let Some((delay, worst)) =
            (misses > 0).then(|| self.cause_of_stall(state, now)).flatten()
        {
            stats.blame(Blame { misses, delay, worst });
        }
        stats
    }

    /// To be called as `job` ends, with its path if it got to its last stage.
    pub(super) fn explain(&self, state: &mut State, job: &RunningJob, path: &Path, now: Time) {
        let (window, allowed) = (self.window(state, job.wanted_since, now), job.release.allowed);
        let without_skips = allowed.min(state.releases.period());
        // It would have been on time, had it not queued behind the job before it.
        let is_only_behind = job.wanted_since > job.release.at
            && job.skipped == 0
            && now.since(job.wanted_since) <= without_skips;
        let finding = match &state.last_cause {
            Some(inherited) if is_only_behind => inherited.clone(),
            // No job before it has missed, so a burst is to blame, and whatever took most.
            None if is_only_behind => {
                let waited =
                    Duration::from_nanos(path.waiting_for_worker + path.waiting_for_permit);
                window.cause_of(path, waited, state.ledger.stages())
            }
            _ => {
                let is_late = now > job.release.deadline() || job.ending == Some(Ending::Expired);
                let budget = if is_late { allowed } else { without_skips };
                window.cause_of(
                    path,
                    budget.saturating_sub(job.slack_of_cut()),
                    state.ledger.stages(),
                )
            }
        };
        state.ledger.explain(state.last_cause.insert(finding).clone());
    }

    pub(super) fn cause_of_stall(&self, state: &State, now: Time) -> Option<Finding> {
        let since = match state.running.front() {
            Some(job) => job.wanted_since,
            None => state.releases.wanted_since()?.max(state.free_since),
        };
        let stalled = Some(now.since(since)).filter(|&stalled| stalled >= STALLED_AFTER)?;
        let window = self.window(state, since, now);
        let waiting = window.cause_of_wait(stalled, stalled, (stalled, since));
        let (lane, stretches) =
            (self.scheduler.lane_of(window.priority), self.scheduler.stretches());
        let kept = stretches.iter().filter(|stretch| stretch.lane == lane).count();
        // With every worker kept, nothing fires the timer that a stage may be awaiting.
        let is_blocked =
            matches!(waiting.0, Delay::Blocked { .. }) && kept >= self.scheduler.workers_in(lane);
        let own = state.progress.started().filter_map(|(stage, at)| {
            let (task, stats) = (self.task(stage), &state.ledger.stages()[stage]);
            let stretch =
                stretches.iter().find(|stretch| std::ptr::eq::<TaskInfo>(&*stretch.task, task));
            let [running, waited] = task.meter.so_far();
            let awaiting = now.since(at).saturating_sub(running + waited);
            let running = match stretch {
                _ if stats.owns_thread => running + awaiting,
                Some(stretch) => running + self.scheduler.time_in(stretch, now),
                None => running,
            };
            let is_asleep = stretch.is_none() && !task.is_queued() && !is_blocked;
            match stats.name.clone() {
                stage if running >= stalled / 2 => Some((Delay::OwnWork { stage }, running)),
                stage if is_asleep && awaiting >= stalled / 2 => {
                    Some((Delay::Awaiting { stage }, awaiting))
                }
                _ => None,
            }
        });
        Some(own.max_by_key(|&(_, time)| time).unwrap_or(waiting))
    }

    fn window(&self, state: &State, from: Time, to: Time) -> Window<'_> {
        Window { scheduler: &self.scheduler, priority: self.priority(state), from, to }
    }
}

impl RunningJob {
    /// A job that was cut off at its deadline would have needed more than it shows.
    fn slack_of_cut(&self) -> Duration {
        if self.ending == Some(Ending::Expired) { self.release.allowed / 4 } else { Duration::ZERO }
    }
}
