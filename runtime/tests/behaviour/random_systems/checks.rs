//! The promises, as checks on one DAG's events.

use super::plan::{Command, Dag, Ending, HORIZON};
use super::system::{Event, Record};
use crate::rig::ms;
use redag::Job;

/// How each stage's run in one job has ended, if it has.
struct JobRecord {
    job: Job,
    endings: Vec<Option<Ending>>,
}

pub fn all(plan: &Dag, record: &Record) {
    assert!(!record.events.iter().any(|event| matches!(event, Event::Overtook)), "order");
    permits(plan, &record.events);
    hooks(plan, &record.events);
    let jobs = precedence(plan, &record.events);
    time(plan, record, &jobs);
    accounting(plan, record, &jobs);
}

fn permits(plan: &Dag, events: &[Event]) {
    let mut active = 0;
    for event in events {
        match event {
            Event::Start { .. } => active += 1,
            Event::End { .. } => active -= 1,
            _ => {}
        }
        assert!(active <= plan.max_active, "over the cap");
    }
    assert_eq!(active, 0, "a run was neither finished nor dropped");
}

fn hooks(plan: &Dag, events: &[Event]) {
    let mut hooked = vec![false; plan.stages.len()];
    for event in events {
        if let Event::Start { stage, .. } | Event::End { stage, .. } | Event::Hook { stage } =
            *event
        {
            assert!(!hooked[stage], "something followed a stop hook");
            hooked[stage] = matches!(event, Event::Hook { .. });
        }
    }
    assert!(hooked.iter().all(|&ran| ran), "a stop hook did not run");
}

fn precedence(plan: &Dag, events: &[Event]) -> Vec<JobRecord> {
    let mut jobs: Vec<JobRecord> = Vec::new();
    for event in events {
        match event {
            Event::Start { stage, job, inputs, .. } => {
                if jobs.last().is_none_or(|last| last.job != *job) {
                    assert!(jobs.last().is_none_or(|last| last.is_whole(plan)), "jobs overlap");
                    jobs.push(JobRecord { job: *job, endings: vec![None; plan.stages.len()] });
                }
                let (current, own) = (jobs.last().unwrap(), &plan.stages[*stage]);
                assert_eq!(current.endings[*stage], None, "a stage ran twice in one job");
                assert!(current.has_inputs(plan, *stage), "a stage ran without an input");
                for (&from, &value) in own.required.iter().chain(&own.optional).zip(inputs) {
                    assert!(current.is_settled(plan, from), "a stage ran before its predecessor");
                    let gave_value = current.endings[from] == Some(Ending::Value);
                    assert_eq!(value, gave_value.then_some(job.index()), "another job's value");
                }
            }
            Event::End { stage, ending } => {
                jobs.last_mut().unwrap().endings[*stage] = Some(*ending)
            }
            _ => {}
        }
    }
    jobs
}

fn time(plan: &Dag, record: &Record, jobs: &[JobRecord]) {
    for event in &record.events {
        if let Event::Start { job, at, .. } = event {
            assert_eq!(job.release(), record.start + ms(plan.offset + job.index() * plan.period));
            assert!(*at >= job.release(), "a job started early");
        }
    }
    for (previous, job) in jobs.iter().zip(&jobs[jobs.len().min(1)..]).map(|(a, b)| (a.job, b.job))
    {
        let passed_over = job.index().checked_sub(previous.index() + 1).expect("jobs out of order");
        assert_eq!(job.since_previous(), job.release() - previous.release());
        assert!(
            job.skipped() == passed_over || job.skipped() < passed_over && plan.has(Command::Pause)
        );
    }
}

fn accounting(plan: &Dag, Record { stats, .. }: &Record, jobs: &[JobRecord]) {
    let failed = jobs.iter().filter(|job| job.has_failed()).count() as u64;
    let completed =
        jobs.iter().filter(|job| job.is_whole(plan) && !job.has_failed()).count() as u64;
    // An abort from another worker can come between a stage's last event and its return.
    let leeway = u64::from(plan.has(Command::Abort));
    assert!(stats.failed <= failed && stats.completed <= completed, "{stats:?}");
    assert!(stats.failed + stats.completed + leeway >= failed + completed, "{stats:?}");
    assert!(stats.skipped >= jobs.iter().map(|job| job.job.skipped()).sum(), "{stats:?}");
    assert!(stats.missed >= stats.skipped + stats.failed && stats.missed <= stats.released);
    assert_eq!(stats.in_flight, 0);
    if plan.stops_on_failure {
        assert!(
            jobs.iter().rev().skip(1).all(|job| !job.has_failed()),
            "it went on after a failure"
        );
    } else if plan.commands.is_empty() {
        assert!(stats.released > (HORIZON - plan.offset) / plan.period, "releases were lost");
    }
}

impl Dag {
    fn has(&self, command: Command) -> bool {
        self.commands.iter().any(|&(_, given)| given == command)
    }
}

impl JobRecord {
    fn has_inputs(&self, plan: &Dag, stage: usize) -> bool {
        plan.stages[stage].required.iter().all(|&from| self.endings[from] == Some(Ending::Value))
    }

    /// Whether the stage has run, or is certain not to.
    fn is_settled(&self, plan: &Dag, stage: usize) -> bool {
        match self.endings[stage] {
            Some(ending) => ending != Ending::Cancelled,
            None => {
                let required = &plan.stages[stage].required;
                required.iter().all(|&from| self.is_settled(plan, from))
                    && !self.has_inputs(plan, stage)
            }
        }
    }

    fn is_whole(&self, plan: &Dag) -> bool {
        (0..plan.stages.len()).all(|stage| self.is_settled(plan, stage))
    }

    fn has_failed(&self) -> bool {
        self.endings.iter().any(|ending| matches!(ending, Some(Ending::Error | Ending::Panic)))
    }
}
