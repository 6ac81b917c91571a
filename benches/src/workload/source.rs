//! Checks a workload's text, and names the line of each mistake.

use super::file::{DagTable, Name, WorkloadFile};
use super::{Dag, MOST_WORKERS, Stage, Workload};
use anyhow::{Result, anyhow, ensure};
use petgraph::algo::{kosaraju_scc, toposort};
use petgraph::graph::{DiGraph, NodeIndex};
use std::collections::{HashMap, HashSet};
use std::time::Duration;
use toml::Spanned;

const MOST_STAGES: usize = 10_000;
const SHORTEST_PERIOD: Duration = Duration::from_micros(1);

/// A file's text, kept to give errors their line.
pub struct Source<'a>(pub &'a str);

impl Source<'_> {
    pub fn parse(&self) -> Result<Workload> {
        let WorkloadFile { workers, checkpoint, dag: tables } =
            toml::from_str(self.0).map_err(|error| self.syntax_error(error))?;
        if !(1..=MOST_WORKERS).contains(workers.get_ref()) {
            return Err(self.error(&workers, format!("`workers` must be from 1 to {MOST_WORKERS}")));
        }
        ensure!(!tables.is_empty(), "it has no DAG; add a [[dag]] table");
        let stages: usize = tables.iter().map(|table| table.stages.len()).sum();
        ensure!(stages <= MOST_STAGES, "it has {stages} stages, and the limit is {MOST_STAGES}");
        self.places(tables.iter().map(|table| &table.name), "DAG")?;
        let dags = tables.iter().map(|table| self.dag(table, checkpoint.map(|span| span.0)));
        Ok(Workload { workers: workers.into_inner(), dags: dags.collect::<Result<_>>()? })
    }

    fn dag(&self, table: &DagTable, checkpoint: Option<Duration>) -> Result<Dag> {
        let (name, period) = (&table.name.get_ref().0, table.period.get_ref().0);
        if table.stages.is_empty() {
            return Err(self.error(&table.name, format!("DAG {name:?} has no stages; add one")));
        }
        if period < SHORTEST_PERIOD {
            return Err(self.error(&table.period, "a period must be at least 1us".to_owned()));
        }
        if let Some(cap) = table.max_active.as_ref().filter(|cap| *cap.get_ref() == 0) {
            return Err(self.error(cap, "`max_active` must be at least 1, or left out".to_owned()));
        }
        let graph = self.graph(table)?;
        let order = self.order(table, &graph)?;
        let place: HashMap<_, _> = order.iter().copied().zip(0..).collect();
        let stages = order.iter().map(|&node| {
            let stage = &table.stages[node.index()];
            let after = graph.neighbors_directed(node, petgraph::Incoming).map(|from| place[&from]);
            Stage {
                name: stage.name.get_ref().0.clone(),
                work: stage.work.0,
                checkpoint: stage.checkpoint.map(|span| span.0).or(checkpoint),
                after: after.collect(),
                is_sink: graph.neighbors(node).next().is_none(),
            }
        });
        Ok(Dag {
            name: name.clone(),
            period,
            deadline: table.deadline.map_or(period, |span| span.0),
            other_deadlines: Vec::new(),
            max_active: table.max_active.clone().map(Spanned::into_inner),
            stages: stages.collect(),
        })
    }

    fn graph(&self, table: &DagTable) -> Result<DiGraph<(), ()>> {
        let places = self.places(table.stages.iter().map(|stage| &stage.name), "stage")?;
        let mut graph = DiGraph::new();
        let nodes: Vec<_> = table.stages.iter().map(|_| graph.add_node(())).collect();
        for (stage, &node) in table.stages.iter().zip(&nodes) {
            let mut seen = HashSet::new();
            for predecessor in stage.after.iter().filter(|name| seen.insert(&name.get_ref().0)) {
                let (dag, name) = (&table.name.get_ref().0, &predecessor.get_ref().0);
                let place = places.get(name.as_str()).ok_or_else(|| {
                    let problem =
                        format!("unknown predecessor {name:?}; name a stage of DAG {dag:?}");
                    self.error(predecessor, problem)
                })?;
                graph.add_edge(nodes[*place], node, ());
            }
        }
        Ok(graph)
    }

    fn order(&self, table: &DagTable, graph: &DiGraph<(), ()>) -> Result<Vec<NodeIndex>> {
        if graph.raw_edges().iter().all(|edge| edge.source() < edge.target()) {
            return Ok(graph.node_indices().collect());
        }
        toposort(graph, None).map_err(|_| {
            let is_cycle =
                |group: &Vec<_>| group.len() > 1 || graph.contains_edge(group[0], group[0]);
            let mut cycle = kosaraju_scc(graph).into_iter().find(is_cycle).expect("sorting failed");
            cycle.sort();
            let names: Vec<_> = cycle.iter().map(|node| &table.stages[node.index()].name).collect();
            let shown: Vec<_> = names.iter().take(10).map(|name| &name.get_ref().0).collect();
            self.error(
                names[0],
                format!("a cycle runs through {shown:?}; remove one `after` in it"),
            )
        })
    }

    /// Each name's place, or an error at the first that is repeated.
    fn places<'a>(
        &self,
        names: impl Iterator<Item = &'a Spanned<Name>>,
        kind: &str,
    ) -> Result<HashMap<&'a str, usize>> {
        let mut places = HashMap::new();
        for (place, name) in names.enumerate() {
            let text = name.get_ref().0.as_str();
            if text.is_empty() {
                return Err(self.error(name, format!("a {kind}'s name is empty; give it one")));
            }
            if places.insert(text, place).is_some() {
                return Err(self.error(name, format!("duplicate {kind} name {text:?}; rename one")));
            }
        }
        Ok(places)
    }

    /// Text pasted from a page has spaces that look right in the line which toml quotes.
    fn syntax_error(&self, error: toml::de::Error) -> anyhow::Error {
        let line = error.span().map(|span| last_line(&self.0.as_bytes()[..span.start]));
        let text = line.and_then(|line| self.0.lines().nth(line - 1)).unwrap_or_default();
        match text.contains('\u{a0}') {
            true => anyhow!("{error}that line has a no-break space; TOML takes only plain ones"),
            false => error.into(),
        }
    }

    fn error<T>(&self, at: &Spanned<T>, problem: String) -> anyhow::Error {
        anyhow!("line {}: {problem}", last_line(&self.0.as_bytes()[..at.span().start]))
    }
}

pub fn last_line(text: &[u8]) -> usize {
    text.split(|&byte| byte == b'\n').count()
}
