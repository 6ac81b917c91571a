//! The paths through the runtime that threads of different priority share.

use futures::FutureExt;
use redag::time::sleep;
use redag::{DagHandle, Handle, Priority};
use std::future::{pending, poll_fn};
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, mpsc};
use std::task::{Poll, Waker};
use std::time::Duration;

const PERIOD: Duration = Duration::from_millis(1);
const FAST: Priority = Priority::from_period(PERIOD);
const BETWEEN: Priority = Priority::from_period(Duration::from_millis(100));
pub const SLOW: Priority = Priority::from_period(Duration::from_secs(1));

#[derive(Clone, Copy, Debug)]
pub enum Path {
    Spawn,
    Wake,
    Timers,
    Statistics,
    Steering,
    Dags,
}

pub struct Shared {
    pub runtime: Handle,
    /// Jobs of a fork-join DAG in the top lane.
    pub jobs: Arc<AtomicU64>,
    /// Sleeps of a task in the top lane, which other threads also wake.
    pub naps: Arc<AtomicU64>,
    dag: DagHandle,
    napper: Waker,
}

impl Shared {
    pub fn start(runtime: &Handle) -> Arc<Self> {
        // With a level for each lane, none moves while the test runs.
        for level in [SLOW, BETWEEN] {
            runtime.spawn_with_priority(level, pending::<()>());
        }
        let (jobs, naps) = <(Arc<AtomicU64>, Arc<AtomicU64>)>::default();
        let mut dag = runtime.dag("fast").period(PERIOD).max_active(1);
        let [left, right] = ["left", "right"].map(|name| dag.source(name, async |_| ()));
        let counted = jobs.clone();
        dag.stage("join", (&left, &right), async move |_| counted.fetch_add(1, SeqCst));

        let (counted, (send_waker, waker)) = (naps.clone(), mpsc::channel());
        runtime.spawn_with_priority(FAST, async move {
            send_waker.send(poll_fn(|cx| Poll::Ready(cx.waker().clone())).await).unwrap();
            loop {
                sleep(PERIOD).await;
                counted.fetch_add(1, SeqCst);
            }
        });
        let (dag, napper) = (dag.spawn().unwrap(), waker.recv().unwrap());
        Arc::new(Self { runtime: runtime.clone(), jobs, naps, dag, napper })
    }

    pub fn use_path(&self, path: Path) {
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

    pub fn use_every_path(&self) {
        use Path::*;
        [Spawn, Wake, Timers, Statistics, Steering, Dags]
            .into_iter()
            .for_each(|path| self.use_path(path));
    }
}
