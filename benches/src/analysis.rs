//! Analyses a workload file.

use crate::workload::{Dag, Workload};
use anyhow::{Result, bail};
use clap::{Args, ValueEnum};
use redag::analysis::{Analysis, Cost, DagAnalysis, DagModel, Preempting, System, Verdict};
use serde_json::{Value, json};
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

#[derive(Args)]
pub struct Options {
    /// The workload: a TOML file, or the name of a built-in one such as three-rates
    file: PathBuf,
    /// How redag preempts
    #[arg(long, default_value = "await-points")]
    preemption: Mode,
    /// The most that it costs to start or resume a stage, such as 20us
    #[arg(long, default_value = "0s", value_parser = crate::workload::parse_duration)]
    overhead: Duration,
    /// The most by which a release is noticed late, such as 100us
    #[arg(long, default_value = "0s", value_parser = crate::workload::parse_duration)]
    jitter: Duration,
    /// Searches for the `max_active` values with the most slack, and analyses those instead
    #[arg(long)]
    suggest_caps: bool,
    /// Prints JSON instead of a table
    #[arg(long)]
    json: bool,
}

/// With `nice` the kernel decides who runs, so nothing can be bounded.
#[derive(Clone, Copy, ValueEnum)]
enum Mode {
    AwaitPoints,
    Realtime,
}

pub fn run(options: &Options) -> Result<String> {
    let mut system = describe(&Workload::load(&options.file)?, options);
    let (analysis, mut text) = if options.suggest_caps {
        let caps = system.best_caps()?;
        system.dags.iter_mut().zip(caps.max_active).for_each(|(dag, cap)| dag.max_active = cap);
        let suggestion = suggestion(&system, caps.is_exhaustive);
        (caps.analysis, suggestion)
    } else {
        (system.analyze()?, String::new())
    };
    text += &analysis.to_string();
    if options.json {
        text = crate::output::json(&to_json(&system, &analysis));
    }
    match analysis.dags.iter().filter(|dag| dag.bound().is_none()).count() {
        0 => Ok(text),
        unbounded => {
            writeln!(std::io::stdout(), "{text}")?;
            bail!("no bound was found for {unbounded} of {} DAGs", analysis.dags.len())
        }
    }
}

fn describe(workload: &Workload, options: &Options) -> System {
    let preempting = match options.preemption {
        Mode::AwaitPoints => Preempting::AtAwaits,
        Mode::Realtime => Preempting::Immediately,
    };
    let mut system = System::new(workload.workers, preempting);
    system.overhead = options.overhead;
    system.dags.extend(workload.dags.iter().map(|dag| model(dag, options.jitter)));
    system
}

fn model(dag: &Dag, jitter: Duration) -> DagModel {
    let mut model = DagModel::new(&dag.name, dag.period);
    (model.deadline, model.max_active, model.jitter) = (dag.deadline, dag.max_active, jitter);
    for stage in &dag.stages {
        let mut cost = Cost::new(stage.work);
        if let Some(stretch) = stage.checkpoint.filter(|&stretch| stretch < stage.work) {
            let awaits = (stage.work.as_nanos() - 1) / stretch.as_nanos();
            cost = cost.longest_stretch(stretch).most_awaits(awaits as u64);
        }
        model.stage(&stage.name, cost, &stage.after);
    }
    model
}

fn suggestion(system: &System, is_exhaustive: bool) -> String {
    let line = |dag: &DagModel| match dag.max_active {
        Some(cap) => format!("  {:?}: max_active = {cap}\n", dag.name),
        None => format!("  {:?}: no cap\n", dag.name),
    };
    let which = if is_exhaustive { "of all" } else { "that a local search found" };
    format!("The best caps {which}:\n{}\n", String::from_iter(system.dags.iter().map(line)))
}

fn to_json(system: &System, analysis: &Analysis) -> Value {
    let dags = system.dags.iter().zip(&analysis.dags).map(|(model, dag)| dag_to_json(model, dag));
    json!({
        "workers": analysis.workers,
        "utilisation": analysis.utilisation,
        "schedulable": analysis.is_schedulable(),
        "dags": Value::from_iter(dags),
    })
}

fn dag_to_json(model: &DagModel, dag: &DagAnalysis) -> Value {
    let micros = |time: Duration| time.as_nanos() as f64 / 1e3;
    let by_name = |parts: &[(Arc<str>, Duration)]| {
        Value::from_iter(parts.iter().map(|(name, time)| (&**name, micros(*time))))
    };
    let demand = dag.demand.as_ref();
    json!({
        "name": &*dag.name,
        "max_active": model.max_active,
        "utilisation": dag.utilisation,
        "deadline_us": micros(dag.deadline),
        "bound_us": dag.bound().map(micros),
        "slack_us": dag.slack().map(micros),
        "jitter_us": demand.map(|demand| micros(demand.jitter)),
        "own_us": demand.map(|demand| micros(demand.own)),
        "interference_us": demand.map(|demand| by_name(&demand.interference)),
        "blocking_us": demand.map(|demand| by_name(&demand.blocking)),
        "not_covered": match &dag.verdict {
            Verdict::NotCovered(reasons) => &reasons[..],
            _ => &[],
        },
        "remedies": Value::from_iter(dag.remedies.iter().map(ToString::to_string)),
    })
}
