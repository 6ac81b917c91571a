//! Systems that the analysis refuses.

use super::model::{MOST_DAGS, MOST_STAGES, MOST_WORKERS};
use std::sync::Arc;

/// Why a [`System`](super::System) was not analysed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{} cannot be analysed: {flaw}", .dag.as_ref().map_or("the system".into(), |dag| format!("DAG {dag:?}")))]
pub struct AnalysisError {
    pub(super) dag: Option<Arc<str>>,
    pub(super) flaw: Flaw,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum Flaw {
    #[error("it must have 1 to {MOST_WORKERS} workers")]
    Workers,
    #[error("it has more than {MOST_DAGS} DAGs")]
    Dags,
    #[error("it must have 1 to {MOST_STAGES} stages")]
    Stages,
    #[error("its period, deadline and cap must be above zero")]
    Zero,
    #[error("it has a period, a cost or another time of more than 30 days")]
    TooLong,
    #[error("a stage comes before one of its predecessors")]
    Order,
    #[error(
        "its bounds take too long to find, as when the load is very close to the limit or periods \
         are very far apart; shorten the longest deadline, or lighten the load"
    )]
    TooHard,
}
