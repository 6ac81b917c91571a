//! Keeps a panic in users' code from spreading, and tells somebody about it.

use crate::shim::catch_unwind;
use pin_project_lite::pin_project;
use std::any::Any;
use std::fmt;
use std::panic::AssertUnwindSafe;
use std::pin::Pin;
use std::task::{Context, Poll};

/// Sends `message` to the logger, or to standard error if there is none, so that no fault is
/// silent.
pub(crate) fn report(level: log::Level, message: impl fmt::Display) {
    shielded(|| match log::max_level() {
        log::LevelFilter::Off => eprintln!("redag: {message}"),
        _ => log::log!(target: "redag", level, "{message}"),
    });
}

/// Runs users' code whose panic has no task or job left to fail. The panic hook still reports it.
pub(crate) fn shielded(action: impl FnOnce()) {
    drop(catch(action));
}

/// A collection would go on dropping while it unwinds, and abort the process at a second panic.
pub(crate) fn drop_each(values: impl IntoIterator) {
    values.into_iter().for_each(|value| shielded(|| drop(value)));
}

pub(crate) fn catch<T>(action: impl FnOnce() -> T) -> Result<T, Panic> {
    catch_unwind(AssertUnwindSafe(action)).map_err(|payload| Panic(Some(payload)))
}

/// Carries on with what [`catch`] gave on another thread, without calling the panic hook again.
pub(crate) fn resume<T>(caught: Result<T, Panic>) -> T {
    caught.unwrap_or_else(|mut panic| {
        std::panic::resume_unwind(panic.take_payload().expect("it is resumed once"))
    })
}

/// Reports the panic of a destructor that ran when `owner` had nothing left to fail.
pub(crate) fn report_at_end(owner: impl fmt::Display, panic: &Panic) {
    report(log::Level::Error, format_args!("{owner} panicked as it ended: {}", panic.message()));
}

/// A caught panic. The payload is `None` only once it has been taken.
#[derive(Debug)]
pub(crate) struct Panic(Option<Box<dyn Any + Send>>);

impl Panic {
    pub(crate) fn message(&self) -> String {
        let payload = self.0.as_deref();
        let literal = payload.and_then(|payload| payload.downcast_ref::<&str>().copied());
        let formatted = || payload?.downcast_ref::<String>().map(String::as_str);
        literal.or_else(formatted).unwrap_or("(not a string)").to_owned()
    }

    pub(crate) fn take_payload(&mut self) -> Option<Box<dyn Any + Send>> {
        self.0.take()
    }
}

impl From<String> for Panic {
    fn from(message: String) -> Self {
        Self(Some(Box::new(message)))
    }
}

impl Drop for Panic {
    fn drop(&mut self) {
        // A payload's destructor can panic too, with a payload of its own, and so on without end.
        for _ in 0..8 {
            let Some(payload) = self.0.take() else { return };
            self.0 = catch_unwind(AssertUnwindSafe(|| drop(payload))).err();
        }
        std::mem::forget(self.0.take());
    }
}

/// Why a contained future gave no output.
#[derive(Debug)]
pub(crate) enum Interrupted {
    Cancelled,
    Panicked(Panic),
}

pin_project! {
    /// Polls a future until it ends, panics or is cancelled, and then drops it.
    /// No panic gets out, not even one from its destructor.
    pub(crate) struct Contained<F> {
        #[pin]
        future: Option<F>,
    }

    impl<F> PinnedDrop for Contained<F> {
        fn drop(this: Pin<&mut Self>) {
            shielded(|| this.project().future.set(None));
        }
    }
}

pub(crate) fn contain<F: Future>(future: F) -> Contained<F> {
    Contained { future: Some(future) }
}

impl<F: Future> Future for Contained<F> {
    type Output = Result<F::Output, Interrupted>;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        self.poll_unless(false, cx)
    }
}

impl<F: Future> Contained<F> {
    pub(crate) fn poll_unless(
        self: Pin<&mut Self>,
        is_cancelled: bool,
        cx: &mut Context<'_>,
    ) -> Poll<Result<F::Output, Interrupted>> {
        let mut this = self.project();
        let future = this.future.as_mut().as_pin_mut().expect("polled after completion");
        let result = if is_cancelled {
            Err(Interrupted::Cancelled)
        } else {
            match catch(|| future.poll(cx)) {
                Ok(Poll::Pending) => return Poll::Pending,
                Ok(Poll::Ready(output)) => Ok(output),
                Err(panic) => Err(Interrupted::Panicked(panic)),
            }
        };
        Poll::Ready(match catch(|| this.future.set(None)) {
            Err(panic) if !matches!(result, Err(Interrupted::Panicked(_))) => {
                shielded(|| drop(result));
                Err(Interrupted::Panicked(panic))
            }
            _ => result,
        })
    }
}
