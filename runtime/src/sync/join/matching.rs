//! Finds the messages whose timestamps are closest to a new one's.

use smallvec::SmallVec;
use std::time::Duration;

/// A message's distance in time from the new one, and its place in its input.
type Neighbour = Option<(Duration, usize)>;

/// The place in each input of the set that includes the last message of `newcomer` and spans the
/// least time, unless that is more than `tolerance`.
pub(super) fn closest_set<I: Iterator<Item = Duration>>(
    inputs: usize,
    timestamps: impl Fn(usize) -> I,
    newcomer: usize,
    tolerance: Duration,
) -> Option<SmallVec<[usize; 8]>> {
    let (place, pivot) = timestamps(newcomer).enumerate().last()?;
    // Of each input, only the nearest message on either side can be in the tightest set.
    let nearest = |input, distance: &dyn Fn(Duration) -> Option<Duration>| -> Neighbour {
        if input == newcomer {
            return Some((Duration::ZERO, place));
        }
        timestamps(input).enumerate().filter_map(|(at, time)| Some((distance(time)?, at))).min()
    };
    let sides: SmallVec<[_; 8]> = (0..inputs)
        .map(|i| (nearest(i, &|t| pivot.checked_sub(t)), nearest(i, &|t| t.checked_sub(pivot))))
        .collect();

    let set_reaching_back = |reach: Duration| {
        let (mut set, mut ahead) = (SmallVec::new(), Duration::ZERO);
        for &(earlier, later) in &sides {
            match earlier.filter(|&(distance, _)| distance <= reach) {
                Some((_, place)) => set.push(place),
                None => {
                    let (distance, place) = later?;
                    ahead = ahead.max(distance);
                    set.push(place);
                }
            }
        }
        Some((reach + ahead, set))
    };
    let distances = sides.iter().filter_map(|&(earlier, _)| Some(earlier?.0));
    let mut reaches: SmallVec<[_; 8]> = distances.filter(|&reach| reach <= tolerance).collect();
    reaches.sort_unstable();
    reaches.dedup();
    let (span, set) = reaches.into_iter().filter_map(set_reaching_back).min()?;
    (span <= tolerance).then_some(set)
}
