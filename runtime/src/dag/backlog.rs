//! The releases that wait to begin, with a bound for each source.
//!
//! A trigger can merge several channels, and a fast one must not push a rare one's events out.

use crate::monitor::Release;
use crate::scheduler::Time;
use smallvec::SmallVec;
use std::collections::VecDeque;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Source {
    /// Its oldest release is skipped when it has too many. The number tells channels apart.
    KeepLast(usize),
    /// It is not read while it has too many.
    Lossless,
}

#[derive(Debug, Default)]
pub(super) struct Backlog {
    /// Oldest first.
    releases: VecDeque<(Release, Source)>,
    /// Only sources with a release are present.
    counts: SmallVec<[(Source, usize); 2]>,
}

impl Backlog {
    /// Returns the release that has to go, if `source` now has more than `most`.
    pub(super) fn push(
        &mut self,
        release: Release,
        source: Source,
        most: usize,
    ) -> Option<Release> {
        self.releases.push_back((release, source));
        match self.counts.iter_mut().find(|(counted, _)| *counted == source) {
            Some((_, count)) => *count += 1,
            None => self.counts.push((source, 1)),
        }
        if source == Source::Lossless || self.count(source) <= most {
            return None;
        }
        self.remove(self.releases.iter().position(|&(_, from)| from == source)?)
    }

    pub(super) fn pop(&mut self) -> Option<Release> {
        self.remove(0)
    }

    /// Takes out the releases of the sources that `goes` picks.
    pub(super) fn cancel(&mut self, goes: impl Fn(Source) -> bool, mut each: impl FnMut(Release)) {
        self.counts.retain(|&mut (source, _)| !goes(source));
        self.releases.retain(|&(release, source)| goes(source).then(|| each(release)).is_none());
    }

    pub(super) fn oldest(&self) -> Option<Release> {
        self.releases.front().map(|&(release, _)| release)
    }

    pub(super) fn count(&self, source: Source) -> usize {
        self.counts.iter().find(|(counted, _)| *counted == source).map_or(0, |&(_, count)| count)
    }

    /// How many there are and how many are past their deadline, without walking through them.
    pub(super) fn census(&self, now: Time) -> (u64, u64) {
        let late = self.releases.partition_point(|(release, _)| release.deadline() < now);
        (self.releases.len() as u64, late as u64)
    }

    fn remove(&mut self, place: usize) -> Option<Release> {
        let (release, source) = self.releases.remove(place)?;
        self.counts.retain(|(counted, count)| {
            *count -= usize::from(*counted == source);
            *count > 0
        });
        Some(release)
    }
}
