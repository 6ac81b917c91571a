//! The three runtimes behind one interface, so that each case is written once.

use futures::{FutureExt, Stream};
use std::sync::Arc;
use std::time::Duration;

pub const HOUR: Duration = Duration::from_secs(3600);

/// A handle to a runtime.
pub trait Subject: Clone + Send + Sync + 'static {
    const NAME: &str;
    type Sender<T: Send + 'static>: Clone + Send + Sync + 'static;

    /// The runtime stops when the second part is dropped.
    fn start(workers: usize) -> (Self, impl Sized);
    fn spawn<T: Send + 'static, F: Future<Output = T> + Send + 'static>(
        &self,
        task: F,
    ) -> impl Future<Output = T> + Send + use<Self, T, F>;
    fn detach(&self, task: impl Future<Output = ()> + Send + 'static);
    fn channel<T: Send + 'static>(
        &self,
        capacity: usize,
    ) -> (Self::Sender<T>, impl Stream<Item = T> + Send + Unpin + use<Self, T>);
    fn send<T: Send + 'static>(to: &Self::Sender<T>, value: T) -> impl Future<Output = ()> + Send;
    fn yield_now() -> impl Future<Output = ()> + Send;
    fn sleep(span: Duration) -> impl Future<Output: Send> + Send;
    fn unblock(&self, call: fn()) -> impl Future<Output = ()> + Send;

    /// Runs `task` on a worker, and waits for it.
    fn run<T: Send + 'static>(&self, task: impl Future<Output = T> + Send + 'static) -> T {
        futures::executor::block_on(self.spawn(task))
    }
}

/// Calls `$case::<S>($argument, ...)` for each runtime.
macro_rules! on_each {
    ($case:ident($($argument:expr),*)) => {{
        $case::<$crate::subjects::Redag>($($argument),*);
        $case::<$crate::subjects::Tokio>($($argument),*);
        $case::<$crate::subjects::Smol>($($argument),*);
    }};
}
pub(crate) use on_each;

#[derive(Clone)]
pub struct Redag(pub redag::Handle);

impl Subject for Redag {
    const NAME: &str = "redag";
    type Sender<T: Send + 'static> = redag::sync::LosslessSender<T>;

    fn start(workers: usize) -> (Self, impl Sized) {
        let runtime = redag::Runtime::builder().workers(workers).build().unwrap();
        // The monitor times tasks only once there is a DAG, as there is in any real program.
        runtime.spawn_periodic(HOUR, async |_| ());
        (Self(runtime.handle().clone()), runtime)
    }

    fn spawn<T: Send + 'static, F: Future<Output = T> + Send + 'static>(
        &self,
        task: F,
    ) -> impl Future<Output = T> + Send + use<T, F> {
        self.0.spawn(task).map(Result::unwrap)
    }

    fn detach(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.0.spawn(task);
    }

    fn channel<T: Send + 'static>(
        &self,
        capacity: usize,
    ) -> (Self::Sender<T>, impl Stream<Item = T> + Send + Unpin + use<T>) {
        self.0.lossless(capacity)
    }

    fn send<T: Send + 'static>(to: &Self::Sender<T>, value: T) -> impl Future<Output = ()> + Send {
        to.send(value).map(drop)
    }

    fn yield_now() -> impl Future<Output = ()> + Send {
        redag::yield_now()
    }

    fn sleep(span: Duration) -> impl Future<Output: Send> + Send {
        redag::time::sleep(span)
    }

    fn unblock(&self, call: fn()) -> impl Future<Output = ()> + Send {
        self.0.spawn_blocking(call).map(Result::unwrap)
    }
}

#[derive(Clone)]
pub struct Tokio(pub tokio::runtime::Handle);

impl Subject for Tokio {
    const NAME: &str = "tokio";
    type Sender<T: Send + 'static> = tokio::sync::mpsc::Sender<T>;

    fn start(workers: usize) -> (Self, impl Sized) {
        // Without the I/O driver, which would only slow it down here.
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        let runtime = builder.worker_threads(workers).enable_time().build().unwrap();
        (Self(runtime.handle().clone()), runtime)
    }

    fn spawn<T: Send + 'static, F: Future<Output = T> + Send + 'static>(
        &self,
        task: F,
    ) -> impl Future<Output = T> + Send + use<T, F> {
        self.0.spawn(task).map(Result::unwrap)
    }

    fn detach(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.0.spawn(task);
    }

    fn channel<T: Send + 'static>(
        &self,
        capacity: usize,
    ) -> (Self::Sender<T>, impl Stream<Item = T> + Send + Unpin + use<T>) {
        let (sender, mut receiver) = tokio::sync::mpsc::channel(capacity);
        (sender, futures::stream::poll_fn(move |cx| receiver.poll_recv(cx)))
    }

    fn send<T: Send + 'static>(to: &Self::Sender<T>, value: T) -> impl Future<Output = ()> + Send {
        to.send(value).map(drop)
    }

    fn yield_now() -> impl Future<Output = ()> + Send {
        tokio::task::yield_now()
    }

    fn sleep(span: Duration) -> impl Future<Output: Send> + Send {
        tokio::time::sleep(span)
    }

    fn unblock(&self, call: fn()) -> impl Future<Output = ()> + Send {
        self.0.spawn_blocking(call).map(Result::unwrap)
    }
}

#[derive(Clone)]
pub struct Smol(Arc<smol::Executor<'static>>);

impl Subject for Smol {
    const NAME: &str = "async-executor";
    type Sender<T: Send + 'static> = smol::channel::Sender<T>;

    fn start(workers: usize) -> (Self, impl Sized) {
        struct Threads(smol::channel::Sender<()>, Vec<std::thread::JoinHandle<()>>);
        impl Drop for Threads {
            fn drop(&mut self) {
                self.0.close();
                self.1.drain(..).for_each(|thread| thread.join().unwrap());
            }
        }
        let (executor, (stop, stopped)) =
            (Arc::new(smol::Executor::new()), smol::channel::unbounded());
        let threads = (0..workers).map(|_| {
            let (executor, stopped) = (executor.clone(), stopped.clone());
            std::thread::spawn(move || _ = smol::future::block_on(executor.run(stopped.recv())))
        });
        let threads = Threads(stop, threads.collect());
        (Self(executor), threads)
    }

    fn spawn<T: Send + 'static, F: Future<Output = T> + Send + 'static>(
        &self,
        task: F,
    ) -> impl Future<Output = T> + Send + use<T, F> {
        self.0.spawn(task)
    }

    fn detach(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.0.spawn(task).detach();
    }

    fn channel<T: Send + 'static>(
        &self,
        capacity: usize,
    ) -> (Self::Sender<T>, impl Stream<Item = T> + Send + Unpin + use<T>) {
        let (sender, receiver) = smol::channel::bounded(capacity);
        (sender, Box::pin(receiver))
    }

    fn send<T: Send + 'static>(to: &Self::Sender<T>, value: T) -> impl Future<Output = ()> + Send {
        to.send(value).map(drop)
    }

    fn yield_now() -> impl Future<Output = ()> + Send {
        smol::future::yield_now()
    }

    fn sleep(span: Duration) -> impl Future<Output: Send> + Send {
        smol::Timer::after(span)
    }

    fn unblock(&self, call: fn()) -> impl Future<Output = ()> + Send {
        smol::unblock(call)
    }
}
