//! Setting and cancelling timers.

use crate::case::{Case, timed};
use crate::subjects::{HOUR, Redag, Subject, Tokio, on_each};
use criterion::Criterion;
use std::hint::black_box;
use std::pin::pin;
use std::time::Duration;

pub fn all(criterion: &mut Criterion) {
    for others in [3, 10_000] {
        let case = &mut Case(criterion, "set and cancel a sleep", format!("among {others}"));
        on_each!(set_and_cancel(case, others));
    }
    let case = &mut Case(criterion, "timeout", "of a ready future".into());
    case.time_task(2, async |_: Redag, count| {
        for number in 0..count {
            black_box(redag::time::timeout(HOUR, async { number }).await.unwrap());
        }
        count
    });
    case.time_task(2, async |_: Tokio, count| {
        for number in 0..count {
            black_box(tokio::time::timeout(HOUR, async { number }).await.unwrap());
        }
        count
    });
}

fn set_and_cancel<S: Subject>(case: &mut Case<'_>, others: u64) {
    let far_off = |number: u64| HOUR + Duration::from_millis(number * 7919 % 60_000);
    let set_others = |subject: &S| {
        for number in 0..others {
            subject.detach(async move { _ = S::sleep(far_off(number)).await });
        }
    };
    case.time_after(2, set_others, |_, count| {
        timed(count, async move {
            for number in 0..count {
                assert!(futures::poll!(pin!(S::sleep(far_off(number)))).is_pending());
            }
            count
        })
    });
}
