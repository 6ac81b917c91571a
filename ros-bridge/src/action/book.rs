//! An action server's goals, from their acceptance until their results are forgotten.

use super::{Action, Outcome, status};
use crate::replies::Replies;
use r2r::ServiceRequest;
use r2r::action_msgs::msg::{GoalInfo, GoalStatus, GoalStatusArray};
use r2r::action_msgs::srv::CancelGoal;
use r2r::unique_identifier_msgs::msg::UUID;
use redag::sync::LatestSender;
use std::time::{Duration, Instant};

/// Further goals are rejected.
const MOST_ACTIVE: usize = 1024;

/// A result is kept for a client that asks late, until it is this old or this many are newer.
const RESULT_LIFE: Duration = Duration::from_secs(60);
const MOST_RESULTS: usize = 256;

pub(super) struct Book<A: Action> {
    results: Replies<A::GetResult>,
    /// Oldest first.
    entries: Vec<Entry<A>>,
}

struct Entry<A: Action> {
    info: GoalInfo,
    status: i8,
    phase: Phase<A>,
    askers: Vec<ServiceRequest<A::GetResult>>,
}

enum Phase<A: Action> {
    Waiting(A::Goal),
    /// With what tells its handler to wind up.
    Running(LatestSender<()>),
    Ended(A::Result, Instant),
}

impl<A: Action> Book<A> {
    pub(super) fn new(results: Replies<A::GetResult>) -> Self {
        Self { results, entries: Vec::new() }
    }

    pub(super) fn has_room_for(&self, id: &UUID) -> bool {
        self.active().count() < MOST_ACTIVE && self.place_of(id).is_none()
    }

    pub(super) fn add(&mut self, info: GoalInfo, goal: A::Goal) {
        let mut excess = (self.entries.len() - self.active().count()).saturating_sub(MOST_RESULTS);
        self.entries.retain(|entry| {
            let Phase::Ended(_, at) = entry.phase else { return true };
            let is_kept = excess == 0 && at.elapsed() < RESULT_LIFE;
            excess = excess.saturating_sub(1);
            is_kept
        });
        let (status, phase) = (status::ACCEPTED, Phase::Waiting(goal));
        self.entries.push(Entry { info, status, phase, askers: Vec::new() });
    }

    /// Hands out a goal that waits, and keeps `stop` for it.
    pub(super) fn start_next(&mut self, stop: LatestSender<()>) -> Option<(UUID, A::Goal)> {
        let entry =
            self.entries.iter_mut().find(|entry| matches!(entry.phase, Phase::Waiting(_)))?;
        entry.status = status::EXECUTING;
        match std::mem::replace(&mut entry.phase, Phase::Running(stop)) {
            Phase::Waiting(goal) => Some((entry.info.goal_id.clone(), goal)),
            _ => None,
        }
    }

    /// `None` is the outcome of a handler that was dropped.
    pub(super) fn end(&mut self, id: &UUID, outcome: Option<Outcome<A::Result>>) {
        let place = self.place_of(id).filter(|&place| self.entries[place].is_active());
        let Some(entry) = place.map(|place| &mut self.entries[place]) else { return };
        let (status, result) = match outcome.unwrap_or(Outcome::Cancelled(Default::default())) {
            Outcome::Succeeded(result) => (status::SUCCEEDED, result),
            Outcome::Cancelled(result) if entry.status == status::CANCELING => {
                (status::CANCELED, result)
            }
            Outcome::Cancelled(result) | Outcome::Aborted(result) => (status::ABORTED, result),
        };
        for asker in entry.askers.drain(..) {
            let _too_late = self
                .results
                .force_send((asker, A::make_result_response_msg(status, result.clone())));
        }
        (entry.status, entry.phase) = (status, Phase::Ended(result, Instant::now()));
    }

    /// Tells each running goal to wind up, and ends each that waits.
    pub(super) fn stop_all(&mut self) {
        self.active_ids().iter().for_each(|id| self.stop(id));
    }

    pub(super) fn end_all(&mut self) {
        self.active_ids().iter().for_each(|id| self.end(id, None));
    }

    /// A request names one goal, those accepted by some time, both, or with neither all of them.
    pub(super) fn cancel(
        &mut self,
        GoalInfo { goal_id, stamp }: &GoalInfo,
    ) -> CancelGoal::Response {
        let (has_id, until) =
            (goal_id.uuid.iter().any(|&byte| byte != 0), (stamp.sec, stamp.nanosec));
        let is_meant = |info: &GoalInfo| match until {
            _ if has_id && info.goal_id == *goal_id => true,
            (0, 0) => !has_id,
            _ => (info.stamp.sec, info.stamp.nanosec) <= until,
        };
        let mut goals_canceling = Vec::new();
        for entry in self.entries.iter_mut().filter(|e| e.is_active() && is_meant(&e.info)) {
            entry.status = status::CANCELING;
            goals_canceling.push(entry.info.clone());
        }
        goals_canceling.iter().for_each(|info| self.stop(&info.goal_id));
        let return_code = match self.place_of(goal_id) {
            _ if !has_id || !goals_canceling.is_empty() => CancelGoal::Response::ERROR_NONE as i8,
            Some(_) => CancelGoal::Response::ERROR_GOAL_TERMINATED as i8,
            None => CancelGoal::Response::ERROR_UNKNOWN_GOAL_ID as i8,
        };
        CancelGoal::Response { return_code, goals_canceling }
    }

    /// Answers now, or when the goal ends.
    pub(super) fn ask_for_result(&mut self, asker: ServiceRequest<A::GetResult>) {
        let place = self.place_of(&A::destructure_result_request_msg(asker.message.clone()));
        let (status, result) = match place.map(|place| &mut self.entries[place]) {
            Some(Entry { status, phase: Phase::Ended(result, _), .. }) => (*status, result.clone()),
            Some(entry) => return entry.askers.push(asker),
            None => (status::UNKNOWN, Default::default()),
        };
        let _too_late =
            self.results.force_send((asker, A::make_result_response_msg(status, result)));
    }

    pub(super) fn statuses(&self) -> GoalStatusArray {
        let status = |e: &Entry<A>| GoalStatus { goal_info: e.info.clone(), status: e.status };
        GoalStatusArray { status_list: self.entries.iter().map(status).collect() }
    }

    fn stop(&mut self, id: &UUID) {
        match self.place_of(id).map(|place| &self.entries[place].phase) {
            Some(Phase::Running(stop)) => stop.set(()),
            _ => self.end(id, None),
        }
    }

    fn active(&self) -> impl Iterator<Item = &Entry<A>> {
        self.entries.iter().filter(|entry| entry.is_active())
    }

    fn active_ids(&self) -> Vec<UUID> {
        self.active().map(|entry| entry.info.goal_id.clone()).collect()
    }

    fn place_of(&self, id: &UUID) -> Option<usize> {
        self.entries.iter().position(|entry| entry.info.goal_id == *id)
    }
}

impl<A: Action> Entry<A> {
    fn is_active(&self) -> bool {
        !matches!(self.phase, Phase::Ended(..))
    }
}
