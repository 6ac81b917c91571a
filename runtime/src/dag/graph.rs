//! A DAG's shape and declared costs, which serve to run it, to draw it and to analyse it.

use super::progress::StageId;
use super::settings::Settings;
use crate::analysis::Cost;
use crate::text::on_one_line;
use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

#[derive(Clone, Debug, Default)]
pub(super) struct Graph {
    /// Each comes after its predecessors.
    pub(super) stages: Vec<Vertex>,
}

#[derive(Clone, Debug)]
pub(super) struct Vertex {
    /// As `dag/stage`.
    pub(super) name: Arc<str>,
    pub(super) predecessors: Vec<StageId>,
    pub(super) cost: Option<Cost>,
    pub(super) owns_thread: bool,
    /// Its value is a `Result`.
    pub(super) gives_result: bool,
}

impl Graph {
    pub(super) fn declared_cost(&self, stage: StageId, settings: &Settings) -> Option<Cost> {
        // A trigger only hands an event on, unless it is known to do more.
        let is_trigger = settings.trigger == Some(stage);
        let usual = if is_trigger { Some(Cost::new(Duration::ZERO)) } else { settings.cost };
        self.stages[stage].cost.or(usual)
    }

    /// The name of a stage whose errors nobody would see.
    pub(super) fn unread_result(&self) -> Option<&str> {
        let read: HashSet<_> = self.stages.iter().flat_map(|stage| &stage.predecessors).collect();
        let mut stages = self.stages.iter().enumerate();
        let (_, stage) = stages.find(|(id, stage)| stage.gives_result && !read.contains(id))?;
        Some(&stage.name)
    }

    pub(super) fn to_dot(&self, dag: &str, trigger: Option<StageId>) -> String {
        let mut lines = vec![format!("digraph {} {{", quoted(dag))];
        lines.push(format!("  label={}; labelloc=t; rankdir=LR; node [shape=box];", quoted(dag)));
        for (id, Vertex { name, predecessors, cost, owns_thread, .. }) in
            self.stages.iter().enumerate()
        {
            let own =
                name.strip_prefix(dag).and_then(|rest| rest.strip_prefix('/')).unwrap_or(name);
            let cost = cost.map(|cost| format!(r#" + "\n{:?}""#, cost.work)).unwrap_or_default();
            let look = match () {
                () if trigger == Some(id) => ", shape=cds",
                () if *owns_thread => ", peripheries=2",
                () => "",
            };
            lines.push(format!("  {id} [label={}{cost}{look}];", quoted(own)));
            lines.extend(predecessors.iter().map(|from| format!("  {from} -> {id};")));
        }
        lines.join("\n") + "\n}\n"
    }
}

/// Graphviz reads backslash escapes and HTML entities in a label.
fn quoted(text: &str) -> String {
    format!(
        "\"{}\"",
        on_one_line(text).replace('\\', r"\\").replace('"', "\\\"").replace('&', "&amp;")
    )
}
