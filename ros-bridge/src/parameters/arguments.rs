//! The parameters that `--ros-args` gives a node.
//!
//! r2r takes a file's section only if its key is `/**` or the node's exact name. ROS also allows
//! nested namespaces, no leading slash and other wildcards, so those sections are read here.

use super::values::{self, Change};
use crate::shared::lock;
use serde_yaml_ng::Value as Yaml;
use std::collections::BTreeMap;
use std::error::Error;
use toml::Value;

pub(crate) struct Arguments {
    /// Of two with one name, the later counts.
    pub(crate) given: Vec<Change>,
    /// To be logged once there is a logger.
    pub(crate) warnings: Vec<String>,
}

impl Arguments {
    pub(crate) fn of(node: &r2r::Node, full_name: &str) -> Self {
        let arguments = Vec::from_iter(std::env::args());
        let after = |flags: &'static [&str]| {
            arguments.windows(2).filter(|pair| flags.contains(&&*pair[0])).map(|pair| &*pair[1])
        };
        // Each parameter that a section which r2r passes over is the last to set.
        let (mut missed, mut warnings) = (BTreeMap::new(), Vec::new());
        for path in after(&["--params-file"]) {
            let entries = read(path).unwrap_or_else(|error| {
                let used = format!("only the keys `/**` and `{full_name}` of {path} are used");
                warnings.push(format!("{used}: {error}"));
                Vec::new()
            });
            for Entry { section, name, value } in entries {
                if is_taken_by_r2r(&section, full_name) {
                    missed.remove(&name);
                } else if matches(&parts(&section), &parts(full_name)) {
                    missed.insert(name, value);
                }
            }
        }
        for (target, _) in after(&["-p", "--param"]).filter_map(|rule| rule.split_once(":=")) {
            let (section, name) = target.split_once(':').unwrap_or(("/**", target));
            if is_taken_by_r2r(section, full_name) {
                missed.remove(name);
            }
        }

        let taken = lock(&node.params);
        let taken =
            taken.iter().map(|(name, p)| (name.clone(), values::from_argument(p.value.clone())));
        let given = taken.chain(missed.into_iter().map(|(name, value)| (name, Some(value))));
        Self { given: given.collect(), warnings }
    }
}

struct Entry {
    section: String,
    name: String,
    value: Value,
}

/// A file's parameters, in its own order.
fn read(path: &str) -> Result<Vec<Entry>, Box<dyn Error>> {
    let file: Yaml = serde_yaml_ng::from_str(&std::fs::read_to_string(path)?)?;
    let entry = |(keys, value): (Vec<&str>, &Yaml)| {
        let split = keys.iter().position(|&key| key == "ros__parameters")?;
        let (section, name) = (keys[..split].join("/"), keys[split + 1..].join("."));
        Some(Value::try_from(value).map(|value| Entry { section, name, value }))
    };
    Ok(leaves(Vec::new(), &file).into_iter().filter_map(entry).collect::<Result<_, _>>()?)
}

/// Every value that is not a mapping, with the keys that lead to it.
fn leaves<'a>(keys: Vec<&'a str>, tree: &'a Yaml) -> Vec<(Vec<&'a str>, &'a Yaml)> {
    let Yaml::Mapping(mapping) = tree else { return vec![(keys, tree)] };
    let under =
        |(key, tree): (&'a Yaml, _)| Some(leaves([&keys[..], &[key.as_str()?]].concat(), tree));
    mapping.iter().filter_map(under).flatten().collect()
}

fn is_taken_by_r2r(section: &str, full_name: &str) -> bool {
    ["/**", "**", full_name].contains(&section) || full_name.rsplit('/').next() == Some(section)
}

fn parts(name: &str) -> Vec<&str> {
    name.split('/').filter(|part| !part.is_empty()).collect()
}

/// `*` stands for one part of a name, and `**` for any number.
fn matches(pattern: &[&str], name: &[&str]) -> bool {
    match pattern.split_first() {
        None => name.is_empty(),
        Some((&"**", rest)) => (0..=name.len()).any(|skipped| matches(rest, &name[skipped..])),
        Some((&part, rest)) => name
            .split_first()
            .is_some_and(|(&own, name)| ["*", own].contains(&part) && matches(rest, name)),
    }
}
