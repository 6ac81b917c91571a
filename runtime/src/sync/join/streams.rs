//! What a join can take as its inputs, and where their typed values wait.

use crate::fault::drop_each;
use futures::stream::{self, BoxStream};
use futures::{Stream, StreamExt};
use std::collections::VecDeque;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

/// The inputs of [`all`](super::all) or [`any`](super::any): a tuple of 2 to 8 streams, or a `Vec`.
#[diagnostic::on_unimplemented(
    note = "a join takes a tuple or `Vec` of streams that are `Send + 'static`, \
            and whose items are `Send + Sync`"
)]
pub trait Streams {
    /// One message of each stream.
    type Items;
    /// For each stream, an `Option<Arc<_>>` of its newest message.
    type Newest;

    /// Returns a type that cannot be named, which also seals the trait.
    #[doc(hidden)]
    fn taken(self) -> Box<dyn Stores<Self::Items>>;

    #[doc(hidden)]
    fn kept(self) -> Box<dyn Stores<(usize, Self::Newest)>>;
}

/// The inputs of [`by_stamp`](super::by_stamp): [`Streams`] of `(Duration, message)`.
#[diagnostic::on_unimplemented(
    note = "each stream must give `(Duration, message)`, as `stream.map(|m| (m.stamp, m))` does"
)]
pub trait StampedStreams {
    /// One message of each stream, without its timestamp.
    type Items;

    #[doc(hidden)]
    fn stamped(self) -> Box<dyn Stores<Self::Items>>;
}

/// The values of all inputs.
pub trait Stores<T>: Send {
    fn get(&mut self, input: usize) -> Option<&mut dyn AnyStore>;
    fn item(&mut self, fired: usize) -> T;
}

pub trait AnyStore {
    /// Stores the stream's next value, and returns its timestamp.
    fn poll_read(&mut self, cx: &mut Context<'_>) -> Poll<Option<Duration>>;
    fn drop_oldest(&mut self, count: usize);
    fn close(&mut self);
}

/// One stream, and the values that were read from it, oldest first.
struct Store<T> {
    stream: BoxStream<'static, (Duration, T)>,
    values: VecDeque<T>,
    /// Whether the oldest value has fired an item, for a join that keeps its values.
    has_fired: bool,
}

impl<T: Send + 'static> Store<T> {
    fn stamped(stream: impl Stream<Item = (Duration, T)> + Send + 'static) -> Self {
        Self { stream: stream.boxed(), values: VecDeque::new(), has_fired: false }
    }

    fn plain(stream: impl Stream<Item = T> + Send + 'static) -> Self {
        Self::stamped(stream.map(|value| (Duration::ZERO, value)))
    }

    fn take(&mut self) -> T {
        self.values.pop_front().expect("a join fires only with a message of each input")
    }
}

impl<T> Drop for Store<T> {
    fn drop(&mut self) {
        drop_each(self.values.drain(..));
    }
}

impl<T> Store<Arc<T>> {
    fn share(&mut self, fires: bool) -> Option<Arc<T>> {
        self.has_fired |= fires;
        self.values.front().filter(|_| self.has_fired).cloned()
    }
}

impl<T: Send + 'static> AnyStore for Store<T> {
    fn poll_read(&mut self, cx: &mut Context<'_>) -> Poll<Option<Duration>> {
        self.stream.poll_next_unpin(cx).map(|item| {
            let (timestamp, value) = item?;
            self.values.push_back(value);
            Some(timestamp)
        })
    }

    fn drop_oldest(&mut self, count: usize) {
        drop_each(self.values.drain(..count));
    }

    fn close(&mut self) {
        *self = Self::stamped(stream::empty());
    }
}

/// Stores whose values move into an item.
struct Taken<S>(S);

/// Stores whose newest values are shared with each item.
struct Kept<S>(S);

impl<T: Send + 'static> Stores<Vec<T>> for Taken<Vec<Store<T>>> {
    fn get(&mut self, input: usize) -> Option<&mut dyn AnyStore> {
        Some(self.0.get_mut(input)?)
    }

    fn item(&mut self, _: usize) -> Vec<T> {
        self.0.iter_mut().map(Store::take).collect()
    }
}

impl<T: Send + Sync + 'static> Stores<(usize, Vec<Option<Arc<T>>>)> for Kept<Vec<Store<Arc<T>>>> {
    fn get(&mut self, input: usize) -> Option<&mut dyn AnyStore> {
        Some(self.0.get_mut(input)?)
    }

    fn item(&mut self, fired: usize) -> (usize, Vec<Option<Arc<T>>>) {
        let stores = self.0.iter_mut().enumerate();
        (fired, stores.map(|(input, store)| store.share(input == fired)).collect())
    }
}

impl<S: Stream<Item: Send + Sync> + Send + 'static> Streams for Vec<S> {
    type Items = Vec<S::Item>;
    type Newest = Vec<Option<Arc<S::Item>>>;

    fn taken(self) -> Box<dyn Stores<Self::Items>> {
        Box::new(Taken(Vec::from_iter(self.into_iter().map(Store::plain))))
    }

    fn kept(self) -> Box<dyn Stores<(usize, Self::Newest)>> {
        Box::new(Kept(Vec::from_iter(self.into_iter().map(|s| Store::plain(s.map(Arc::new))))))
    }
}

impl<T: Send + 'static, S: Stream<Item = (Duration, T)> + Send + 'static> StampedStreams
    for Vec<S>
{
    type Items = Vec<T>;

    fn stamped(self) -> Box<dyn Stores<Vec<T>>> {
        Box::new(Taken(Vec::from_iter(self.into_iter().map(Store::stamped))))
    }
}

macro_rules! tuple_streams {
    ($($S:ident $T:ident $at:tt)*) => {
        impl<$($T: Send + 'static),*> Stores<($($T,)*)> for Taken<($(Store<$T>,)*)> {
            fn get(&mut self, input: usize) -> Option<&mut dyn AnyStore> {
                [$(&mut self.0.$at as &mut dyn AnyStore),*].into_iter().nth(input)
            }

            fn item(&mut self, _: usize) -> ($($T,)*) {
                ($(self.0.$at.take(),)*)
            }
        }

        impl<$($T: Send + Sync + 'static),*> Stores<(usize, ($(Option<Arc<$T>>,)*))>
            for Kept<($(Store<Arc<$T>>,)*)>
        {
            fn get(&mut self, input: usize) -> Option<&mut dyn AnyStore> {
                [$(&mut self.0.$at as &mut dyn AnyStore),*].into_iter().nth(input)
            }

            fn item(&mut self, fired: usize) -> (usize, ($(Option<Arc<$T>>,)*)) {
                (fired, ($(self.0.$at.share(fired == $at),)*))
            }
        }

        impl<$($S: Stream<Item: Send + Sync> + Send + 'static),*> Streams for ($($S,)*) {
            type Items = ($($S::Item,)*);
            type Newest = ($(Option<Arc<$S::Item>>,)*);

            fn taken(self) -> Box<dyn Stores<Self::Items>> {
                Box::new(Taken(($(Store::plain(self.$at),)*)))
            }

            fn kept(self) -> Box<dyn Stores<(usize, Self::Newest)>> {
                Box::new(Kept(($(Store::plain(self.$at.map(Arc::new)),)*)))
            }
        }

        impl<$($T: Send + 'static, $S: Stream<Item = (Duration, $T)> + Send + 'static),*>
            StampedStreams for ($($S,)*)
        {
            type Items = ($($T,)*);

            fn stamped(self) -> Box<dyn Stores<Self::Items>> {
                Box::new(Taken(($(Store::stamped(self.$at),)*)))
            }
        }
    };
}

tuple_streams!(S0 T0 0 S1 T1 1);
tuple_streams!(S0 T0 0 S1 T1 1 S2 T2 2);
tuple_streams!(S0 T0 0 S1 T1 1 S2 T2 2 S3 T3 3);
tuple_streams!(S0 T0 0 S1 T1 1 S2 T2 2 S3 T3 3 S4 T4 4);
tuple_streams!(S0 T0 0 S1 T1 1 S2 T2 2 S3 T3 3 S4 T4 4 S5 T5 5);
tuple_streams!(S0 T0 0 S1 T1 1 S2 T2 2 S3 T3 3 S4 T4 4 S5 T5 5 S6 T6 6);
tuple_streams!(S0 T0 0 S1 T1 1 S2 T2 2 S3 T3 3 S4 T4 4 S5 T5 5 S6 T6 6 S7 T7 7);
