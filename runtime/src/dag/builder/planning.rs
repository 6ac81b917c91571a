//! Wires a stage of any kind into the graph, and notes how to start it.

use super::DagBuilder;
use crate::dag::error::Problem;
use crate::dag::graph::Vertex;
use crate::dag::inputs::{Reader, Wiring};
use crate::dag::outputs::Outputs;
use crate::dag::seat::Seat;
use crate::dag::stage::{Body, Stage};
use crate::dag::{Inputs, Port, StatefulPort, Step};
use crate::shim::Mutex;
use futures::future::BoxFuture;
use std::any::type_name;
use std::sync::Arc;

impl DagBuilder {
    pub(super) fn add<S, I, O, F, R>(
        &mut self,
        name: &str,
        state: S,
        inputs: I,
        body: Body<F, R, O>,
    ) -> StatefulPort<O, S>
    where
        S: Send + 'static,
        I: Inputs,
        O: Send + Sync + 'static,
        F: for<'a> Step<'a, S, I::Value, R> + Clone + Send + Sync + 'static,
        R: 'static,
    {
        let hook = Arc::new(Mutex::new(None));
        let given = hook.clone();
        let port = self.plan(name, inputs, move |seat, read, outputs| {
            let stage = Stage { read, body, outputs, is_on_own_thread: false };
            let hook = given.lock().take();
            stage.run(seat, state, hook)
        });
        StatefulPort { port, hook }
    }

    /// Adds a stage whose task `start` makes once the DAG is complete.
    pub(super) fn plan<I: Inputs, O: Send + Sync + 'static>(
        &mut self,
        name: &str,
        inputs: I,
        start: impl FnOnce(Seat, Reader<I::Value>, Outputs<O>) -> BoxFuture<'static, ()>
        + Send
        + 'static,
    ) -> Port<O> {
        let mut wiring = Wiring { dag: &self.name, predecessors: Vec::new(), problem: None };
        let read = inputs.connect(&mut wiring);
        let Wiring { predecessors, problem, .. } = wiring;
        problem.into_iter().for_each(|problem| self.note(problem));
        if !self.stage_names.insert(name.to_owned()) {
            self.note(Problem::DuplicateStage(name.to_owned()));
        }
        let dag = self.name.clone();
        let name = if name.is_empty() { dag.clone() } else { format!("{dag}/{name}").into() };
        let port =
            Port { dag, stage: self.stages.len(), name: name.clone(), edges: Arc::default() };
        let own = port.clone();
        let into_future = Box::new(move |seat: Seat| {
            let outputs = Outputs::open(&own, seat.control.settings.max_in_flight);
            start(seat, read, outputs)
        });
        let gives_result = is_result::<O>();
        self.graph.stages.push(Vertex {
            name,
            predecessors,
            cost: None,
            owns_thread: false,
            gives_result,
        });
        self.reminder.set();
        self.stages.push(into_future);
        port
    }

    pub(super) fn note(&mut self, problem: Problem) {
        self.problem.get_or_insert(problem);
    }
}

/// No trait bound can tell, since any other type is allowed too.
fn is_result<T>() -> bool {
    let family = |name: &'static str| name.split('<').next();
    family(type_name::<T>()) == family(type_name::<Result<(), ()>>())
}
