//! async-task as loom sees it.
//!
//! loom cannot see async-task's atomics. The real crate still does the work here, and each of its
//! state changes is preceded by a read-modify-write of one loom atomic for that task. loom then
//! tries those changes in every order, and knows that they synchronise.

use async_task::{ScheduleInfo, WithInfo};
use loom::sync::atomic::{AtomicUsize, Ordering::AcqRel};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};

#[derive(Clone, Default)]
struct Echo(Arc<AtomicUsize>);

impl Echo {
    fn change(&self) {
        self.0.fetch_add(1, AcqRel);
    }

    fn wrap(&self, waker: Waker) -> Waker {
        Arc::new(EchoingWaker(self.clone(), waker)).into()
    }
}

struct EchoingWaker(Echo, Waker);

impl Wake for EchoingWaker {
    fn wake(self: Arc<Self>) {
        self.0.change();
        self.1.wake_by_ref();
    }
}

pub(crate) struct Runnable<M>(async_task::Runnable<(M, Echo)>);

impl<M> Runnable<M> {
    pub(crate) fn metadata(&self) -> &M {
        &self.0.metadata().0
    }

    pub(crate) fn waker(&self) -> Waker {
        self.0.metadata().1.wrap(self.0.waker())
    }

    pub(crate) fn run(self) {
        self.0.metadata().1.change();
        self.0.run();
    }
}

pub(crate) struct Task<T, M>(async_task::Task<T, (M, Echo)>);

impl<T, M> Task<T, M> {
    pub(crate) fn metadata(&self) -> &M {
        &self.0.metadata().0
    }

    pub(crate) fn is_finished(&self) -> bool {
        self.0.metadata().1.change();
        self.0.is_finished()
    }

    pub(crate) fn detach(self) {
        self.0.metadata().1.change();
        self.0.detach();
    }
}

impl<T, M> Future for Task<T, M> {
    type Output = T;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<T> {
        self.0.metadata().1.change();
        Pin::new(&mut self.0).poll(cx)
    }
}

pub(crate) fn new_task<M, F>(
    metadata: M,
    make: impl FnOnce(&M) -> F,
    schedule: impl Fn(Runnable<M>, ScheduleInfo) + Send + Sync + 'static,
) -> (Runnable<M>, Task<F::Output, M>)
where
    M: Send + Sync + 'static,
    F: Future<Output: Send + 'static> + Send + 'static,
{
    let echoing = |(metadata, echo): &(M, Echo)| {
        let (mut future, echo) = (Box::pin(make(metadata)), echo.clone());
        std::future::poll_fn(move |cx| {
            let poll =
                future.as_mut().poll(&mut Context::from_waker(&echo.wrap(cx.waker().clone())));
            echo.change();
            poll
        })
    };
    let schedule = WithInfo(move |runnable, info| schedule(Runnable(runnable), info));
    let builder = async_task::Builder::new().metadata((metadata, Echo::default()));
    let (runnable, task) = builder.spawn(echoing, schedule);
    (Runnable(runnable), Task(task))
}
