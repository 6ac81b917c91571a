//! A stage whose state lives on a thread of its own.
//!
//! The stage's task takes its turns like any other, and awaits the thread's reply for each job. It
//! also starts the thread, which so inherits the policy and the CPUs of the DAG's lane.

use super::control::Control;
use super::inputs::Reader;
use super::outputs::Outputs;
use super::seat::Seat;
use super::stage::{Body, Stage};
use super::{Job, StageError};
use crate::fault::{self, Panic};
use crate::monitor::{Activity, Cause};
use crate::os::{self, ThreadId};
use crate::scheduler::{LaneId, Scheduler, context};
use crate::shim::per_thread;
use crate::sync::{KeepLastSender, Receiver, TryRecvError, keep_last, with_origin};
use crate::task::drive;
use futures::StreamExt;
use std::cell::RefCell;
use std::future::poll_fn;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::task::Poll;
use std::time::Duration;

// On a stage's thread: what its task waits for at the end, and the runtime that it belongs to.
per_thread!(static ALIVE: RefCell<Option<(Arc<Scheduler>, KeepLastSender<Built>)>> = RefCell::new(None));

type Built = Result<ThreadId, Cause>;
type Reply<O> = (Result<Result<O, StageError>, Panic>, Duration);

/// Lets a stage end without its thread, if that is the caller, who is shutting `scheduler` down.
pub(crate) fn excuse_this_thread(scheduler: &Arc<Scheduler>) {
    let is_ours = |(own, _): &mut (_, _)| Arc::ptr_eq(own, scheduler);
    let _excused = ALIVE.try_with(|alive| alive.borrow_mut().take_if(is_ours));
}

pub(super) async fn run<S, I: Send + 'static, O: Send + Sync + 'static>(
    mut seat: Seat,
    (read, outputs): (Reader<(I, Job)>, Outputs<O>),
    build: impl FnOnce() -> Result<S, StageError> + Send + 'static,
    body: impl FnMut(&mut S, I) -> Result<O, StageError> + Send + 'static,
) {
    let (control, scheduler) = (seat.control.clone(), seat.control.scheduler.clone());
    let (alive, mut life) = keep_last(scheduler.clone(), 1);
    let (orders, inbox) = keep_last(scheduler.clone(), 1);
    let (outbox, replies) = keep_last(scheduler.clone(), 1);
    let (own, name, registry) = (scheduler.clone(), seat.name.clone(), seat.registry.clone());
    let lane = context::worker().map(|worker| worker.lane.get());
    let started = seat.registry.background.threads.spawn(&seat.name, move || {
        let _entered = registry.enter();
        ALIVE.with(|slot| slot.replace(Some((own.clone(), alive))));
        // Driven, so that the user's code reads the runtime's clock.
        let served = fault::catch(|| drive(&own, serve(build, body, inbox, outbox)));
        if let Err(panic) = served {
            fault::report_at_end(format_args!("stage {name}"), &panic);
        }
        excuse_this_thread(&own);
    });
    let built = match started {
        Ok(()) => receive(&scheduler, &mut life).await,
        Err(error) => Some(Err(Cause::Error(Arc::new(error)))),
    };

    match built {
        Some(Ok(thread)) => {
            let name = seat.name.clone();
            let took = seat.own_thread.insert(Arc::default()).clone();
            let link = Link { control, name, took, thread, lane, orders, replies };
            let body = Body { call: Link::call, judge: |result| result };
            let stage = Stage { read, body, outputs, is_on_own_thread: true }.run(seat, link, None);
            stage.await;
        }
        Some(Err(cause)) => {
            seat.report(Activity::Building, cause);
            seat.begin_clearing_up();
        }
        // It is shutting the runtime down from inside `build`.
        None => return,
    }
    // The state is dropped by the time that `join` returns.
    receive(&scheduler, &mut life).await;
}

/// The thread's side.
async fn serve<S, I, O>(
    build: impl FnOnce() -> Result<S, StageError>,
    mut body: impl FnMut(&mut S, I) -> Result<O, StageError>,
    mut inbox: Receiver<(I, Job)>,
    outbox: KeepLastSender<Reply<O>>,
) {
    let tell = |built| {
        let _unheard = ALIVE.with(|alive| Some(alive.borrow().as_ref()?.1.push(built)));
    };
    let mut state = match fault::catch(build) {
        Ok(Ok(state)) => state,
        Ok(Err(error)) => return tell(Err(Cause::Error(error.into()))),
        Err(panic) => return tell(Err(Cause::Panic(panic.message()))),
    };
    tell(Ok(ThreadId::of_caller()));
    while let Some((input, job)) = inbox.recv().await {
        if outbox.is_closed() {
            return;
        }
        let start = crate::time::now();
        let result = fault::catch(|| with_origin(job.origin, || body(&mut state, input)));
        fault::shielded(|| drop(outbox.push((result, crate::time::now() - start))));
    }
}

/// The task's side.
struct Link<I, O> {
    control: Arc<Control>,
    name: Arc<str>,
    took: Arc<AtomicU64>,
    thread: ThreadId,
    /// The lane whose policy the thread has.
    lane: Option<LaneId>,
    orders: KeepLastSender<(I, Job)>,
    replies: Receiver<Reply<O>>,
}

impl<I, O> Link<I, O> {
    async fn call(&mut self, order: (I, Job)) -> Result<O, StageError> {
        self.follow_lane();
        self.orders.push(order).map_err(|_| "its thread has ended")?;
        let reply = receive(&self.control.scheduler, &mut self.replies).await;
        let (result, took) = reply.ok_or("its thread has ended")?;
        self.took.store(took.as_nanos() as u64, Relaxed);
        fault::resume(result)
    }

    /// Done from here, since a thread that is too low might never run to raise itself.
    fn follow_lane(&mut self) {
        let lane = context::worker().map(|worker| worker.lane.get());
        if std::mem::replace(&mut self.lane, lane) != lane
            && !self.control.scheduler.is_simulated
            && let Err(error) = os::share_policy_with(self.thread)
        {
            let name = &self.name;
            let warning = format_args!("the thread of {name} keeps its old OS priority: {error}");
            fault::report(log::Level::Warn, warning);
        }
    }
}

/// A simulation stands still while the thread works, so that it repeats exactly.
async fn receive<T>(scheduler: &Arc<Scheduler>, from: &mut Receiver<T>) -> Option<T> {
    if scheduler.is_simulated {
        return drive(scheduler, from.recv());
    }
    // In a task that has been aborted, `recv` alone would give way for ever.
    poll_fn(|cx| match from.try_recv() {
        Err(TryRecvError::Empty) => from.poll_next_unpin(cx),
        taken => Poll::Ready(taken.ok()),
    })
    .await
}
