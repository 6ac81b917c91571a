//! What DAGs, tasks and threads share: channels, joins across rates, and a mutex.
//!
//! | To | Use |
//! |---|---|
//! | pass on readings, of which the newest matter most | [`Handle::keep_last`](crate::Handle::keep_last) |
//! | pass on commands, of which none may be lost | [`Handle::lossless`](crate::Handle::lossless) |
//! | let any number of readers sample the current value | [`Handle::latest`](crate::Handle::latest) |
//! | combine several streams | [`join`] |
//! | change shared state in place | [`Mutex`] |
//!
//! Channels come from a runtime because they stamp each message by its clock. Both ends work from
//! plain threads too. Every await here gives way to higher priorities before it takes a value, and
//! loses nothing if it is cancelled.
//!
//! # Origin
//!
//! A message carries the time at which its data entered the system. One that a stage sends has the
//! [origin of that stage's job](crate::Job::origin), and a job that a message
//! [triggers](crate::DagBuilder::trigger) has that message's. So the time of a reading follows it
//! through any number of DAGs. Elsewhere the origin is the time of sending, or what
//! [`with_origin`] says.

mod channel;
mod drain;
mod edge;
mod error;
pub mod join;
mod keep_last;
mod latch;
mod latest;
mod lossless;
mod mutex;
mod receiver;
mod stamp;
pub(crate) mod trail;
mod waiters;

pub(crate) use drain::Drain;
pub(crate) use edge::Edge;
pub use error::{LockError, SendError, TryRecvError, TrySendError};
pub use keep_last::KeepLastSender;
pub(crate) use keep_last::keep_last;
pub(crate) use latch::Latch;
pub(crate) use latest::latest;
pub use latest::{Latest, LatestSender, Sample};
pub use lossless::LosslessSender;
pub(crate) use lossless::lossless;
pub use mutex::{Mutex, Section};
pub use receiver::Receiver;
pub(crate) use stamp::Stamp;
pub use stamp::{with_arrival, with_origin};
