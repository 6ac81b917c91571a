//! What a random system is made of. Times are in milliseconds of a manual clock.

use proptest::collection::vec;
use proptest::prelude::*;

/// When whatever still runs is stopped.
pub const HORIZON: u64 = 60;

#[derive(Clone, Debug)]
pub struct System {
    pub workers: usize,
    pub dags: Vec<Dag>,
}

#[derive(Clone, Debug)]
pub struct Dag {
    pub period: u64,
    pub offset: u64,
    pub max_active: usize,
    pub stops_on_failure: bool,
    pub stages: Vec<Stage>,
    pub commands: Vec<(u64, Command)>,
}

#[derive(Clone, Debug)]
pub struct Stage {
    /// Earlier stages.
    pub required: Vec<usize>,
    pub optional: Vec<usize>,
    /// Each takes a tenth of a millisecond. `true` ends in a yield, and `false` in a checkpoint.
    pub stretches: Vec<bool>,
    /// Job `n` ends as entry `n` does, cyclically.
    pub endings: Vec<Ending>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Value,
    Skip,
    Error,
    Panic,
    Cancelled,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    Pause,
    Resume,
    Stop,
    Abort,
}

pub fn systems() -> impl Strategy<Value = System> {
    let workers = prop_oneof![Just(1), 2..=4_usize];
    (workers, vec(dags(), 1..=4)).prop_map(|(workers, dags)| System { workers, dags })
}

fn dags() -> impl Strategy<Value = Dag> {
    use Command::*;
    let command = prop::sample::select(vec![Pause, Resume, Resume, Stop, Abort]);
    let stages = (1..=6_usize).prop_flat_map(|count| Vec::from_iter((0..count).map(stages)));
    (
        2..=12_u64,
        0..5_u64,
        1..=4_usize,
        prop::bool::weighted(0.15),
        stages,
        vec((0..HORIZON, command), 0..4),
    )
        .prop_map(|(period, offset, max_active, stops_on_failure, stages, commands)| Dag {
            period,
            offset,
            max_active,
            stops_on_failure,
            stages,
            commands,
        })
}

fn stages(earlier: usize) -> impl Strategy<Value = Stage> {
    use Ending::*;
    let inputs =
        |most: usize| prop::sample::subsequence(Vec::from_iter(0..earlier), 0..=most.min(earlier));
    let ending =
        prop_oneof![20 => Just(Value), 2 => Just(Skip), 1 => Just(Error), 1 => Just(Panic)];
    (inputs(3), inputs(1), vec(any::<bool>(), 0..8), vec(ending, 1..8)).prop_map(
        |(required, optional, stretches, endings)| Stage { required, optional, stretches, endings },
    )
}
