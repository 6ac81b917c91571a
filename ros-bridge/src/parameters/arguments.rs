//! The parameters that `--ros-args` gives a node.
//!
//! r2r takes a file's section only if its key is `/**` or the node's exact name. ROS also allows
//! nested namespaces, no leading slash and other wildcards, so those sections are read here.

use super::values::{self, Change};
use crate::shared::lock;
use toml::{Table, Value};

pub(crate) fn given_to(node: &r2r::Node, full_name: &str) -> Vec<Change> {
    let known = lock(&node.params);
    let known =
        known.iter().map(|(name, p)| (name.clone(), values::from_argument(p.value.clone())));
    let mut given = Vec::from_iter(known);

    let arguments = Vec::from_iter(std::env::args());
    let after = |flags: &'static [&str]| {
        arguments.windows(2).filter(|pair| flags.contains(&&*pair[0])).map(|pair| &*pair[1])
    };
    let name_in = |rule: &str| Some(rule.split_once(":=")?.0.rsplit(':').next()?.to_owned());
    let on_command_line = Vec::from_iter(after(&["-p", "--param"]).filter_map(name_in));
    for path in after(&["--params-file"]) {
        let file = std::fs::read_to_string(path).map_err(|error| error.to_string());
        match file.and_then(|text| serde_yaml_ng::from_str(&text).map_err(|e| e.to_string())) {
            Ok(file) => {
                let missed = missed_by_r2r(file, full_name).into_iter();
                let missed = missed.filter(|(name, _)| !on_command_line.contains(name));
                given.extend(missed.map(|(name, value)| (name, Some(value))));
            }
            Err(error) => {
                log::warn!("only the keys `/**` and `{full_name}` of {path} are used: {error}")
            }
        }
    }
    given
}

fn missed_by_r2r(file: Table, full_name: &str) -> Vec<(String, Value)> {
    let name = Vec::from_iter(full_name.split('/').skip(1));
    let mut found = Vec::new();
    for (path, value) in values::leaves(file) {
        let Some(split) = path.iter().position(|key| key == "ros__parameters") else { continue };
        let key = path[..split].join("/");
        let is_known = ["/**", "**", full_name].contains(&&*key) || name.last() == Some(&&*key);
        if !is_known
            && matches(&Vec::from_iter(key.split('/').filter(|part| !part.is_empty())), &name)
        {
            found.push((path[split + 1..].join("."), value));
        }
    }
    found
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
