//! A thread that spins one r2r node, and passes on what it takes.
//!
//! r2r cannot interrupt a wait, and creates entities only between waits. So each reader subscribes to
//! a hidden topic of its own, on which a caller rings once its command is queued. That also keeps a
//! node with no entities from spinning, and the wait's timeout makes up for a ring that is lost.

use crate::error::catch;
use crate::shared::{Shared, lock, match_thread};
use crate::{Error, Result};
use futures::{FutureExt, Stream, StreamExt};
use r2r::QosProfile;
use r2r::builtin_interfaces::msg::Time;
use redag::sync::{LosslessSender, Receiver};
use redag::{Handle, Priority};
use std::sync::{Arc, Mutex, OnceLock, mpsc};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

/// The longest wait, and so how late it notices that a server has come or an entity has gone.
pub(crate) const TICK: Duration = Duration::from_millis(50);

/// Passes on what one entity has received. Returns `None` once it is no longer wanted.
pub(crate) type Pump = Box<dyn FnMut(&mut r2r::Node, Turn) -> Option<Flow>>;

#[derive(Clone, Copy)]
pub(crate) struct Turn {
    /// When the messages were taken, on the runtime's clock.
    pub(crate) taken_at: Instant,
    /// The last spin took something too, or a command ran, so this one did not wait.
    pub(crate) is_catching_up: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Flow {
    Idle,
    /// It took something, and there may be more.
    Busy,
}

/// What only the reader's thread touches.
pub(crate) struct Station {
    /// Dropped before the node, whose messages they may have on loan.
    pub(crate) pumps: Vec<Pump>,
    pub(crate) node: r2r::Node,
    is_closed: bool,
}

type Command = Box<dyn FnOnce(&mut Station) + Send>;

pub(crate) struct Reader {
    commands: LosslessSender<Command>,
    doorbell: Mutex<r2r::Publisher<Time>>,
    priority: Priority,
    thread: OnceLock<ThreadId>,
}

/// An item that r2r has put in `stream`. It does that only on this thread, so no waker is needed.
pub(crate) fn take<S: Stream + Unpin>(stream: &mut S) -> Option<S::Item> {
    stream.next().now_or_never()?
}

impl Reader {
    pub(crate) fn start(
        shared: &Shared,
        mut node: r2r::Node,
        priority: Priority,
    ) -> Result<Arc<Self>> {
        let topic = format!("/_redag/wake_{}", r2r::uuid::Uuid::new_v4().simple());
        let qos = QosProfile::default().keep_last(1).best_effort();
        let refused = |cause| Error::refused("the bridge's own topic", &topic, cause);
        let mut rings = node.subscribe::<Time>(&topic, qos.clone()).map_err(refused)?;
        let doorbell = Mutex::new(node.create_publisher(&topic, qos).map_err(refused)?);

        let (commands, inbox) = shared.handle.lossless(16);
        let thread = OnceLock::new();
        let reader = Arc::new(Self { commands, doorbell, priority, thread });
        let (own, handle) = (reader.clone(), shared.handle.clone());
        shared.spawn_reader(reader.clone(), move || {
            let answer: Pump = Box::new(move |_, _| {
                take(&mut rings);
                Some(Flow::Idle)
            });
            own.serve(&handle, Station { pumps: vec![answer], node, is_closed: false }, inbox);
        })?;
        Ok(reader)
    }

    /// Runs `command` between two spins, and waits for it.
    pub(crate) fn call<R: Send + 'static>(
        &self,
        command: impl FnOnce(&mut Station) -> Result<R> + Send + 'static,
    ) -> Result<R> {
        assert!(
            self.thread.get() != Some(&thread::current().id()),
            "a node was used inside its own `with_r2r`, which would wait for ever: \
             use the r2r node there"
        );
        let (reply, replied) = mpsc::sync_channel(1);
        self.post(move |station| _ = reply.send(catch(|| command(station))));
        self.ring();
        replied.recv().map_err(|_| Error::ShutDown)?.unwrap_or_else(|panic| panic!("{panic}"))
    }

    /// Has `command` run within a tick, without waiting or calling the middleware.
    pub(crate) fn post(&self, command: impl FnOnce(&mut Station) + Send + 'static) {
        let _after_shutdown_it_is_dropped = self.commands.force_send(Box::new(command));
    }

    pub(crate) fn close(&self) {
        self.post(|station| station.is_closed = true);
        self.ring();
    }

    fn ring(&self) {
        let _the_timeout_makes_up_for_it = lock(&self.doorbell).publish(&Time::default());
    }

    fn serve(&self, handle: &Handle, mut station: Station, mut inbox: Receiver<Command>) {
        self.thread.get_or_init(|| thread::current().id());
        let mut is_catching_up = false;
        while !station.is_closed {
            if !is_catching_up {
                match_thread(handle, self.priority);
            }
            is_catching_up = catch(|| station.spin(is_catching_up)).unwrap_or(true);
            while let Ok(command) = inbox.try_recv() {
                command(&mut station);
                is_catching_up = true;
            }
        }
        // Dropping a node spins on any publish that is under way, which must be able to finish.
        match_thread(handle, Priority::PLAIN);
    }
}

impl Station {
    /// Says whether there may be more to take.
    fn spin(&mut self, is_catching_up: bool) -> bool {
        self.node.spin_once(if is_catching_up { Duration::ZERO } else { TICK });
        let (turn, mut is_busy) = (Turn { taken_at: redag::time::now(), is_catching_up }, false);
        self.pumps.retain_mut(|pump| {
            pump(&mut self.node, turn).inspect(|&flow| is_busy |= flow == Flow::Busy).is_some()
        });
        is_busy
    }
}
