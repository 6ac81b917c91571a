//! The paths through the scheduler that threads of different priority share.

use crate::scenario::{Counter, FAST, PERIOD, Scenario};
use futures::FutureExt;
use redag::time::sleep;
use redag::{DagHandle, Handle};
use std::future::poll_fn;
use std::sync::{Arc, mpsc};
use std::task::{Poll, Waker};
use std::time::Duration;

#[derive(Clone, Copy, Debug)]
pub enum Path {
    Spawn,
    Wake,
    Timers,
    Statistics,
    Steering,
    Dags,
}

impl Path {
    /// The low side uses this path, and the high thread uses every one.
    pub fn scenario(self, runtime: &Handle) -> Scenario {
        let shared = Shared::start(runtime);
        let (low, high) = (shared.clone(), shared.clone());
        Scenario::new(move || low.use_path(self), move || high.use_every_path())
            .watch("the DAG", &shared.jobs)
            .watch("the task", &shared.naps)
    }
}

struct Shared {
    runtime: Handle,
    /// Jobs of a fork-join DAG in the top lane.
    jobs: Counter,
    /// Sleeps of a task in the top lane, which other threads also wake.
    naps: Counter,
    dag: DagHandle,
    napper: Waker,
}

impl Shared {
    fn start(runtime: &Handle) -> Arc<Self> {
        let (jobs, naps) = <(Counter, Counter)>::default();
        let mut dag = runtime.dag("fast").period(PERIOD).max_active(1);
        let [left, right] = ["left", "right"].map(|name| dag.source(name, async |_| ()));
        let counted = jobs.clone();
        dag.stage("join", (&left, &right), async move |_| counted.add_one());

        let (counted, (send_waker, waker)) = (naps.clone(), mpsc::channel());
        runtime.spawn_with_priority(FAST, async move {
            send_waker.send(poll_fn(|cx| Poll::Ready(cx.waker().clone())).await).unwrap();
            loop {
                sleep(PERIOD).await;
                counted.add_one();
            }
        });
        let (dag, napper) = (dag.spawn().unwrap(), waker.recv().unwrap());
        Arc::new(Self { runtime: runtime.clone(), jobs, naps, dag, napper })
    }

    fn use_path(&self, path: Path) {
        match path {
            Path::Spawn => self.runtime.spawn_with_priority(FAST, async {}).abort(),
            Path::Wake => self.napper.wake_by_ref(),
            Path::Timers => {
                // In a lane this sets and cancels a timer of that lane. Outside one there is none.
                if Handle::try_current().is_some() {
                    assert!(sleep(Duration::from_secs(9)).now_or_never().is_none());
                }
                self.dag.resume();
            }
            Path::Statistics => assert_eq!(&*self.runtime.report().dags[0].name, "fast"),
            Path::Steering => {
                self.dag.set_period(PERIOD);
                assert!(self.dag.join().now_or_never().is_none());
            }
            Path::Dags => {
                let passing = self.runtime.spawn_periodic(PERIOD, |_| async {});
                passing.abort();
                let _either = passing.join().now_or_never();
            }
        }
    }

    fn use_every_path(&self) {
        use Path::*;
        [Spawn, Wake, Timers, Statistics, Steering, Dags]
            .into_iter()
            .for_each(|path| self.use_path(path));
    }
}
