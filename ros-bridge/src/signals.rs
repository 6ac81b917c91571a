//! Ctrl-C and SIGTERM.
//!
//! One thread serves the whole process for good, because a handler cannot be taken back. It does the
//! shutdown itself, so that stop hooks run whatever the main thread is doing.

use crate::shared::{Shared, lock, match_thread};
use crate::{Error, Result};
use redag::Priority;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::{flag, low_level};
use std::io;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex, Weak};

/// `None` until the thread is started.
static LISTENERS: Mutex<Option<Vec<Weak<Listener>>>> = Mutex::new(None);

pub(crate) struct Listener {
    shared: Arc<Shared>,
    is_awaited: AtomicBool,
    /// That of a shutdown by a signal, which holds this lock meanwhile.
    outcome: Mutex<Result<()>>,
}

impl Listener {
    pub(crate) fn new(shared: Arc<Shared>) -> Result<Arc<Self>> {
        let mut listeners = lock(&LISTENERS);
        if listeners.is_none() {
            listen(shared.handle.clone())
                .map_err(|e| Error::create("the thread", "ros-signals", e))?;
        }
        let listener =
            Arc::new(Self { shared, is_awaited: false.into(), outcome: Mutex::new(Ok(())) });
        let listeners = listeners.get_or_insert_default();
        listeners.retain(|listener| listener.strong_count() > 0);
        listeners.push(Arc::downgrade(&listener));
        Ok(listener)
    }

    pub(crate) fn leave_the_exit_to_the_caller(&self) {
        self.is_awaited.store(true, SeqCst);
    }

    pub(crate) fn outcome(&self) -> Result<()> {
        std::mem::replace(&mut lock(&self.outcome), Ok(()))
    }
}

fn listen(handle: redag::Handle) -> io::Result<()> {
    let has_come = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        flag::register_conditional_default(signal, has_come.clone())?;
        flag::register(signal, has_come.clone())?;
    }
    let mut signals = Signals::new([SIGINT, SIGTERM])?;
    let serve = move || {
        match_thread(&handle, Priority::HIGHEST);
        drop(handle);
        signals.forever().for_each(shut_down_all);
    };
    std::thread::Builder::new().name("ros-signals".into()).spawn(serve).map(drop)
}

fn shut_down_all(signal: i32) {
    let listeners = Vec::from_iter(lock(&LISTENERS).iter().flatten().filter_map(Weak::upgrade));
    for listener in &listeners {
        let mut outcome = lock(&listener.outcome);
        *outcome = listener.shared.shut_down();
    }
    if !listeners.iter().any(|listener| listener.is_awaited.load(SeqCst)) {
        listeners.iter().filter_map(|l| l.outcome().err()).for_each(|error| log::error!("{error}"));
        crate::logger::flush();
        let _it_does_not_return = low_level::emulate_default_handler(signal);
    }
}
