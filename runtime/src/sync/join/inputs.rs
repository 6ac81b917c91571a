//! A join's inputs: reads them in order of arrival, and keeps track of the messages that it holds.

use super::bell::Bell;
use super::streams::Stores;
use super::{Rule, matching};
use crate::scheduler::{Priority, context, give_way};
use crate::sync::Stamp;
use crate::sync::trail::{Feed, Trail};
use fixedbitset::FixedBitSet;
use smallvec::SmallVec;
use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

pub(super) enum Read {
    /// This input holds one more message.
    From(usize, Trail),
    GaveWay,
    Nothing,
}

/// What is known of a message, whose value is in its input's store.
#[derive(Clone, Copy)]
struct Entry {
    timestamp: Duration,
    stamp: Stamp,
    /// Its stamp is only the time at which it was read.
    is_vague: bool,
}

struct Input {
    waker: Waker,
    /// Oldest first.
    held: VecDeque<Entry>,
    /// Read from the stream, to learn whether it comes before the other inputs' next.
    next: Option<Entry>,
    trail: Trail,
    /// Where its last message came from.
    source: Feed,
    has_ended: bool,
}

pub(super) struct Inputs<T> {
    stores: Box<dyn Stores<T>>,
    inputs: Vec<Input>,
    bell: Bell,
    /// Those that may have a next message, which has not been read.
    unknown: FixedBitSet,
    /// The priority and the runtime's address at the last read.
    reader: Option<(Priority, usize)>,
    /// Those with a next message, by its arrival and then by the order of reading.
    ready: BinaryHeap<Reverse<(Instant, u64, usize)>>,
    serial: u64,
    /// How many inputs hold a message.
    holding: usize,
    ended: usize,
    /// The input whose message made the last item.
    fired: usize,
    /// What has happened since the join's reader was last told.
    news: Trail,
}

impl<T> Inputs<T> {
    pub(super) fn new(mut stores: Box<dyn Stores<T>>) -> Self {
        let count = (0..).take_while(|&input| stores.get(input).is_some()).count();
        let bell = Bell::new(count);
        let input = |place| {
            let (held, next, trail, source, has_ended) = Default::default();
            Input { waker: bell.waker_for(place), held, next, trail, source, has_ended }
        };
        let (inputs, unknown) =
            ((0..count).map(input).collect(), FixedBitSet::with_capacity(count));
        let (reader, ready, serial, holding, ended, fired, news) = Default::default();
        Self { stores, inputs, bell, unknown, reader, ready, serial, holding, ended, fired, news }
    }

    /// Takes in the message that arrived first.
    pub(super) fn read(&mut self, cx: &mut Context<'_>, rule: Rule) -> Read {
        if give_way::to_scheduler() {
            return Read::GaveWay;
        }
        // An input's timer moves to another priority or runtime only when it is polled.
        let runtime = context::with_role(|role| Arc::as_ptr(role.scheduler()).addr());
        let reader = (context::priority(), runtime.unwrap_or(0));
        if self.reader.replace(reader) != Some(reader) {
            self.unknown.insert_range(..);
        }
        self.bell.answer(&mut self.unknown, cx.waker());
        while let Some(place) = self.unknown.minimum() {
            if !self.look_ahead(place) {
                return Read::GaveWay;
            }
            self.unknown.remove(place);
        }
        let Some(place) = self.take_first_ready(rule) else {
            return Read::Nothing;
        };
        self.unknown.insert(place);
        let input = &mut self.inputs[place];
        let entry = input.next.take();
        self.holding += usize::from(input.held.is_empty());
        input.held.extend(entry);
        let is_vague = entry.is_some_and(|entry| entry.is_vague);
        Read::From(
            place,
            Trail {
                stamp: entry.map(|entry| entry.stamp),
                is_vague,
                source: Some(input.source),
                ..Trail::default()
            },
        )
    }

    fn take_first_ready(&mut self, rule: Rule) -> Option<usize> {
        let mut held_back = SmallVec::<[_; 8]>::new();
        let first = loop {
            match self.ready.pop() {
                Some(next @ Reverse((.., place))) if self.is_held_back(place, rule) => {
                    held_back.push(next)
                }
                next => break next,
            }
        };
        self.ready.extend(held_back);
        first.map(|Reverse((.., place))| place)
    }

    /// Whether one more message of a lossless input would push out one that may yet be matched.
    fn is_held_back(&self, place: usize, rule: Rule) -> bool {
        let (Rule::ByStamp { depth, .. }, input) = (rule, &self.inputs[place]) else {
            return false;
        };
        input.source.is_lossless
            && input.held.len() >= depth
            && input.held.front().is_some_and(|oldest| !self.is_passed(oldest, rule))
    }

    /// Whether some input has gone too far on for `entry` to be matched.
    fn is_passed(&self, entry: &Entry, rule: Rule) -> bool {
        let Rule::ByStamp { tolerance, .. } = rule else { return false };
        let mut oldest = self.inputs.iter().filter_map(|input| input.held.front());
        oldest.any(|other| other.timestamp.saturating_sub(entry.timestamp) > tolerance)
    }

    /// Says whether it is known if the input has a next message.
    fn look_ahead(&mut self, place: usize) -> bool {
        let input = &mut self.inputs[place];
        let Some(store) = self.stores.get(place) else { return true };
        if input.next.is_some() || input.has_ended {
            return true;
        }
        let polled = input.trail.follow(|| store.poll_read(&mut Context::from_waker(&input.waker)));
        self.news.skipped += std::mem::take(&mut input.trail.skipped);
        self.news.unused += std::mem::take(&mut input.trail.unused);
        match polled {
            Poll::Pending => return !input.trail.gave_way,
            Poll::Ready(None) => (input.has_ended, self.ended) = (true, self.ended + 1),
            Poll::Ready(Some(timestamp)) => {
                let Trail { stamp, is_vague, source, .. } = input.trail.take();
                input.source = source.unwrap_or_default();
                let is_vague = is_vague || stamp.is_none();
                let stamp = stamp.unwrap_or_else(|| Stamp::entering(crate::time::now()));
                self.serial += 1;
                input.next = Some(Entry { timestamp, stamp, is_vague });
                self.ready.push(Reverse((stamp.arrival, self.serial, place)));
            }
        }
        true
    }

    /// Drops all but the newest `count` messages that `input` holds.
    pub(super) fn keep_newest(&mut self, input: usize, count: usize) {
        self.news.unused += self.forget(input, count);
    }

    /// If the newest message of `input` completes a set, makes that set each input's oldest.
    pub(super) fn align(&mut self, input: usize, tolerance: Duration) -> bool {
        if !self.all_hold_one() {
            return false;
        }
        let timestamps = |at: usize| self.inputs[at].held.iter().map(|entry| entry.timestamp);
        let set = matching::closest_set(self.inputs.len(), timestamps, input, tolerance);
        for (input, &place) in set.iter().flatten().enumerate() {
            self.keep_newest(input, self.inputs[input].held.len() - place);
        }
        set.is_some()
    }

    /// Makes an item of each input's oldest message.
    pub(super) fn take_oldest(&mut self, fired: usize) -> T {
        let entries = self.inputs.iter_mut().filter_map(|input| input.held.pop_front());
        let combined = entries.reduce(|a, b| Entry {
            stamp: Stamp {
                origin: a.stamp.origin.min(b.stamp.origin),
                arrival: a.stamp.arrival.max(b.stamp.arrival),
            },
            is_vague: a.is_vague || b.is_vague,
            ..a
        });
        self.holding = self.inputs.iter().filter(|input| !input.held.is_empty()).count();
        self.item(fired, combined)
    }

    /// Makes an item of each input's newest message, and keeps those.
    pub(super) fn share(&mut self, fired: usize) -> T {
        self.forget(fired, 1);
        self.item(fired, self.inputs[fired].held.back().copied())
    }

    fn item(&mut self, fired: usize, entry: Option<Entry>) -> T {
        self.fired = fired;
        self.news.stamp = entry.map(|entry| entry.stamp);
        self.news.is_vague = entry.is_some_and(|entry| entry.is_vague);
        self.stores.item(fired)
    }

    /// Lets go of the streams and of every message, which are counted if they `were_unused`.
    pub(super) fn discard_all(&mut self, were_unused: bool) {
        for (place, input) in self.inputs.iter_mut().enumerate() {
            let messages = std::mem::take(&mut input.held).len() + input.next.take().iter().len();
            self.news.unused += if were_unused { messages as u64 } else { 0 };
            self.stores.get(place).into_iter().for_each(|store| store.close());
        }
    }

    fn forget(&mut self, input: usize, keep: usize) -> u64 {
        let held = &mut self.inputs[input].held;
        let count = held.drain(..held.len().saturating_sub(keep)).count();
        self.stores.get(input).into_iter().for_each(|store| store.drop_oldest(count));
        count as u64
    }

    pub(super) fn all_hold_one(&self) -> bool {
        !self.inputs.is_empty() && self.holding == self.inputs.len()
    }

    pub(super) fn all_have_ended(&self) -> bool {
        self.ended == self.inputs.len()
    }

    pub(super) fn one_is_spent(&self, rule: Rule) -> bool {
        let is_spent =
            |input: &Input| input.held.back().is_none_or(|last| self.is_passed(last, rule));
        self.ended > 0 && self.inputs.iter().any(|input| input.has_ended && is_spent(input))
    }

    /// Where the last item came from, as far as a backlog of items is concerned.
    pub(super) fn source(&self, rule: Rule) -> Feed {
        let sources = self.inputs.iter().map(|input| input.source);
        let id = self.inputs.as_ptr().addr();
        match rule {
            Rule::All => Feed { id, depth: 1, is_lossless: false },
            Rule::Any => Feed { id: id + self.fired, ..self.inputs[self.fired].source },
            Rule::ByStamp { .. } => Feed {
                id,
                depth: sources.clone().map(|source| source.depth).min().unwrap_or(1),
                is_lossless: sources.clone().all(|source| source.is_lossless),
            },
        }
    }

    pub(super) fn take_news(&mut self) -> Trail {
        std::mem::take(&mut self.news)
    }
}
