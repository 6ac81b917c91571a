//! Holds each mode of redag against the peers.

use crate::executors::Executor::{self, RclcppMulti, RclcppSingle};
use crate::sweep::Figure::{self, *};
use crate::sweep::{Axis, Change, Point, Setting, Sweep};
use serde::Serialize;

#[derive(Debug, Serialize)]
pub struct Verdict {
    pub setting: Setting,
    pub simulated: bool,
    pub executor: Executor,
    pub figure: Figure,
    pub value: f64,
    /// The better of the paper's two baselines, and none unless both ran.
    pub against_best_baseline: Option<Against>,
    pub against_multi_threaded: Option<Against>,
    pub against_best_unprivileged: Option<Against>,
    /// The best first.
    pub peers_ahead: Vec<Against>,
}

#[derive(Debug, Serialize)]
pub struct Against {
    pub peer: Executor,
    #[serde(flatten)]
    pub change: Change,
}

pub fn verdicts(sweep: &Sweep) -> Vec<Verdict> {
    let figures: &[_] = match sweep.plan.axis {
        Axis::AsWritten => &Figure::ALL,
        Axis::Caps { .. } => &[],
        Axis::Workers(_) => &[CombinedMissedPercent, FastestP99Us, SlowestP99Us],
        Axis::Load(_) | Axis::Deadlines(_) => &[CombinedMissedPercent, FastestMissedPercent],
    };
    let ours = sweep.outcomes().filter(|(_, outcome)| !outcome.executor.is_peer());
    itertools::iproduct!(ours, figures)
        .map(|((point, ours), &figure)| {
            verdict(point, ours.executor, figure, ours.figures[&figure])
        })
        .collect()
}

fn verdict(point: &Point, executor: Executor, figure: Figure, value: f64) -> Verdict {
    let peers = || {
        point
            .peers_by(figure)
            .map(|(peer, from)| Against { peer, change: Change::new(from, value) })
    };
    let baselines = [RclcppSingle, RclcppMulti];
    let have_both_run = baselines.iter().all(|&peer| point.figure(peer, figure).is_some());
    Verdict {
        setting: point.setting,
        simulated: point.simulated,
        executor,
        figure,
        value,
        against_best_baseline: peers().find(|it| have_both_run && baselines.contains(&it.peer)),
        against_multi_threaded: peers().find(|it| it.peer == RclcppMulti),
        against_best_unprivileged: peers().find(|it| !it.peer.is_privileged()),
        peers_ahead: peers().filter(|it| it.change.from < value).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sweep::Outcome;
    use Executor::{RclcppEvents, RclcppFifo, Redag};

    /// For redag's p99 of 10: the three comparisons, and the peers that are ahead.
    fn against(peers: &[(Executor, f64)]) -> ([Option<(Executor, f64)>; 3], Vec<Executor>) {
        let outcome = |&(executor, p99)| Outcome {
            executor,
            yields: false,
            figures: [(FastestP99Us, p99)].into(),
            dags: Vec::new(),
            fastest_responses: [].into(),
        };
        let executors = peers.iter().map(outcome).collect();
        let point =
            Point { setting: Setting::AsWritten, simulated: false, executors, refused: Vec::new() };
        let it = verdict(&point, Redag, FastestP99Us, 10.0);
        let all =
            [it.against_best_baseline, it.against_multi_threaded, it.against_best_unprivileged];
        let all = all.map(|one| one.map(|one| (one.peer, one.change.percent.unwrap())));
        (all, it.peers_ahead.iter().map(|ahead| ahead.peer).collect())
    }

    #[test]
    fn each_comparison_has_its_own_peer() {
        let peers =
            [(RclcppSingle, 20.0), (RclcppMulti, 40.0), (RclcppEvents, 8.0), (RclcppFifo, 5.0)];
        let expected = [(RclcppSingle, -50.0), (RclcppMulti, -75.0), (RclcppEvents, 25.0)];
        assert_eq!(against(&peers), (expected.map(Some), vec![RclcppFifo, RclcppEvents]));
    }

    #[test]
    fn nothing_stands_in_for_an_absent_baseline() {
        let expected = [None, None, Some((RclcppSingle, 0.0))];
        assert_eq!(against(&[(RclcppSingle, 10.0)]), (expected, vec![]));
    }
}
