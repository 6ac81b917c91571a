//! Wakers that threads of different OS priority can share.
//!
//! async-task marks a task as scheduled and then queues it, and ignores other wakes in between. A
//! thread of low priority that is preempted there would keep the task from running, whoever else
//! wakes it. With a lock around both steps, the next waker lends that thread its priority.

use super::TaskInfo;
use std::sync::Arc;
use std::task::{Wake, Waker};

struct Inheriting {
    task: Arc<TaskInfo>,
    waker: Waker,
}

impl Wake for Inheriting {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        let _waking = self.task.waking.lock();
        self.waker.wake_by_ref();
    }
}

impl TaskInfo {
    /// Turns async-task's waker for this task into the one to use. One lane needs no lock.
    pub(crate) fn waker(self: &Arc<Self>, waker: Waker) -> Waker {
        match self.scheduler.has_several_lanes() {
            true => Arc::new(Inheriting { task: self.clone(), waker }).into(),
            false => waker,
        }
    }
}
