//! Streams of different rates, combined into one that can [trigger](crate::DagBuilder::trigger) a
//! DAG.
//!
//! | Join | Fires | With |
//! |---|---|---|
//! | [`all`] | when every input has something new | the newest of each |
//! | [`any`] | for each message of any input | the newest of each so far |
//! | [`by_stamp`] | when timestamps agree within a tolerance | one message of each |
//!
//! Each takes a tuple of 2 to 8 [`Stream`]s, or a `Vec` of them. An item arrives when the last of
//! its messages does, and has the oldest of their [origins](super#origin). With [`any`], both are
//! those of the message that fired it.

mod bell;
mod inputs;
mod matching;
mod streams;

pub use streams::{StampedStreams, Streams};

use super::Drain;
use super::trail::{self, Courtesy};
use futures::Stream;
use futures::stream::FusedStream;
use inputs::{Inputs, Read};
use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

/// Fires when every input has a message that has not been used, with the newest of each.
///
/// Older messages, lossless ones too, are dropped and counted. It ends once an input that has ended is used up.
///
/// ```
/// # let runtime = redag::Runtime::builder().build()?;
/// use futures::StreamExt;
///
/// let ((imu, rates), (lidar, scans)) = (runtime.keep_last(1), runtime.keep_last(1));
/// let mut both = redag::sync::join::all((rates, scans));
/// imu.push(0.1)?;
/// imu.push(0.2)?;
/// lidar.push("scan")?;
/// assert_eq!(runtime.block_on(both.next()), Some((0.2, "scan")));
/// assert_eq!(both.dropped(), 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn all<S: Streams>(streams: S) -> Join<S::Items> {
    Join::new(Inputs::new(streams.taken()), Rule::All)
}

/// Fires for each message of any input, in order of arrival.
///
/// An item is the place of the input that fired, and the newest message of each input so far. It
/// ends when all inputs have.
///
/// ```
/// # let runtime = redag::Runtime::builder().build()?;
/// use futures::StreamExt;
///
/// let ((joystick, speeds), (bumper, contacts)) = (runtime.keep_last(1), runtime.keep_last(1));
/// let mut either = redag::sync::join::any((speeds, contacts));
/// joystick.push(0.5)?;
/// assert_eq!(runtime.block_on(either.next()), Some((0, (Some(0.5.into()), None))));
/// bumper.push(true)?;
/// assert_eq!(runtime.block_on(either.next()), Some((1, (Some(0.5.into()), Some(true.into())))));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn any<S: Streams>(streams: S) -> Join<(usize, S::Newest)> {
    Join::new(Inputs::new(streams.kept()), Rule::Any)
}

/// Fires when each input has a message whose timestamps are all within `tolerance` of each other.
///
/// The inputs give `(timestamp, message)`, with timestamps from any common epoch. As in the
/// `ApproximateTimeSynchronizer` of ROS, a message that completes a set fires it at once, with the
/// closest messages that are there; it does not wait for closer ones. A zero tolerance asks for
/// equal timestamps.
///
/// Each input keeps its newest `depth` unmatched messages, which must cover the time by which the
/// others lag. Those that fall out, or are older than a match, are dropped and counted. A
/// [lossless](crate::Handle::lossless) input waits instead, while its oldest may yet be matched.
/// It ends once an input that has ended has nothing left to match.
///
/// ```
/// # let runtime = redag::Runtime::builder().build()?;
/// use futures::StreamExt;
/// use std::time::Duration;
///
/// let ms = Duration::from_millis;
/// let ((camera, images), (lidar, scans)) = (runtime.keep_last(8), runtime.keep_last(8));
/// let mut pairs = redag::sync::join::by_stamp(ms(5), 10, (images, scans));
/// for stamp in [66, 100, 133] {
///     camera.push((ms(stamp), format!("image {stamp}")))?;
/// }
/// lidar.push((ms(98), "scan"))?;
/// assert_eq!(runtime.block_on(pairs.next()), Some(("image 100".to_owned(), "scan")));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Panics
///
/// If `depth` is zero.
#[track_caller]
pub fn by_stamp<S: StampedStreams>(
    tolerance: Duration,
    depth: usize,
    streams: S,
) -> Join<S::Items> {
    assert!(depth > 0, "a join with a depth of 0 could match nothing; pass at least 1");
    Join::new(Inputs::new(streams.stamped()), Rule::ByStamp { tolerance, depth })
}

#[derive(Clone, Copy, Debug)]
enum Rule {
    All,
    Any,
    ByStamp { tolerance: Duration, depth: usize },
}

/// The stream of [`all`], [`any`] or [`by_stamp`].
///
/// It gives way as [`Receiver::recv`](super::Receiver::recv) does, and keeps the messages that it
/// has read if a wait for its next item is cancelled.
#[must_use = "a join does nothing unless it is read, or triggers a DAG"]
pub struct Join<T> {
    inputs: Inputs<T>,
    rule: Rule,
    courtesy: Courtesy,
    /// The reading since [`Rule::All`] could first have fired.
    could_fire: Drain,
    dropped: u64,
    has_ended: bool,
}

impl<T> Join<T> {
    fn new(inputs: Inputs<T>, rule: Rule) -> Self {
        let (courtesy, could_fire, dropped, has_ended) = Default::default();
        Self { inputs, rule, courtesy, could_fire, dropped, has_ended }
    }

    /// How many messages it has seen dropped, by itself or by the redag channels that it reads.
    pub fn dropped(&self) -> u64 {
        self.dropped
    }

    fn poll_item(&mut self, cx: &mut Context<'_>) -> Poll<Option<T>> {
        if self.courtesy.must_give_way() {
            return trail::give_way(cx);
        }
        let mut unfired = Drain::default();
        loop {
            let (input, trail) = match self.inputs.read(cx, self.rule) {
                Read::From(input, trail) => (input, trail),
                Read::GaveWay => return trail::give_way(cx),
                Read::Nothing => return self.when_all_is_read(),
            };
            match self.rule {
                Rule::All => {
                    self.inputs.keep_newest(input, 1);
                    if self.inputs.all_hold_one() {
                        match self.could_fire.is_enough(&trail) {
                            true => return self.when_all_is_read(),
                            false => continue,
                        }
                    }
                }
                Rule::Any => return Poll::Ready(Some(self.inputs.share(input))),
                Rule::ByStamp { tolerance, depth } => {
                    self.inputs.keep_newest(input, depth);
                    if self.inputs.align(input, tolerance) {
                        return Poll::Ready(Some(self.inputs.take_oldest(input)));
                    }
                }
            }
            if self.is_over() {
                return Poll::Ready(None);
            }
            if unfired.is_enough(&trail) {
                return crate::task::requeue(cx);
            }
        }
    }

    fn when_all_is_read(&mut self) -> Poll<Option<T>> {
        if matches!(self.rule, Rule::All) && self.inputs.all_hold_one() {
            self.could_fire = Drain::default();
            return Poll::Ready(Some(self.inputs.take_oldest(0)));
        }
        if self.is_over() { Poll::Ready(None) } else { Poll::Pending }
    }

    fn is_over(&self) -> bool {
        self.inputs.all_have_ended()
            || !matches!(self.rule, Rule::Any) && self.inputs.one_is_spent(self.rule)
    }
}

impl<T> Stream for Join<T> {
    type Item = T;

    fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<T>> {
        let this = self.get_mut();
        if this.has_ended {
            return Poll::Ready(None);
        }
        let item = this.poll_item(cx);
        if let Poll::Ready(None) = item {
            this.has_ended = true;
            this.inputs.discard_all(!matches!(this.rule, Rule::Any));
        }
        let mut trail = this.inputs.take_news();
        this.dropped += trail.skipped + trail.unused;
        trail.source = matches!(item, Poll::Ready(Some(_))).then(|| this.inputs.source(this.rule));
        if !matches!(this.rule, Rule::Any) {
            trail.unused += std::mem::take(&mut trail.skipped);
        }
        trail.leave();
        this.courtesy.after(item)
    }
}

impl<T> FusedStream for Join<T> {
    fn is_terminated(&self) -> bool {
        self.has_ended
    }
}

impl<T> fmt::Debug for Join<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Join").field("rule", &self.rule).finish_non_exhaustive()
    }
}
