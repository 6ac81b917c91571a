//! A node's parameter values, and the rules for changing them.

use super::values::{self, Change, Flat};
use crate::error::catch;
use crate::shared::lock;
use redag::sync::LatestSender;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::sync::Mutex;
use toml::Table;

pub(crate) const SIM_TIME: &str = "use_sim_time";

pub(crate) struct Store {
    /// From `--ros-args`.
    given: Vec<Change>,
    uses_sim_time: bool,
    declared: Mutex<Option<Declared>>,
}

/// Turns a tree into the user's struct and, if `is_wanted` agrees, validates and publishes that.
/// Returns the struct as a tree again.
type Commit = Box<dyn FnMut(Table, &mut dyn FnMut(&Flat) -> Refusable) -> Refusable<Table> + Send>;

type Refusable<T = ()> = Result<T, String>;

struct Declared {
    tree: Table,
    commit: Commit,
}

impl Store {
    pub(crate) fn new(mut given: Vec<Change>, uses_sim_time: bool) -> Self {
        given.retain(|(name, _)| name != SIM_TIME);
        Self { given, uses_sim_time, declared: Mutex::default() }
    }

    /// Returns the names that were given and that `P` does not have.
    pub(super) fn declare<P: Default + Serialize + DeserializeOwned + Send + Sync + 'static>(
        &self,
        sender: LatestSender<P>,
        mut validate: impl FnMut(&P) -> Refusable + Send + 'static,
    ) -> Refusable<Vec<String>> {
        let mut slot = lock(&self.declared);
        if slot.is_some() {
            return Err("it has parameters already; nest both structs in one".to_owned());
        }
        let commit: Commit = Box::new(move |tree, is_wanted| {
            let typed: P = tree.try_into().map_err(on_one_line)?;
            let tree = Table::try_from(&typed).map_err(on_one_line)?;
            is_wanted(&values::flatten(tree.clone())?)?;
            catch(|| validate(&typed)).flatten()?;
            sender.set(typed);
            Ok(tree)
        });
        let tree = Table::try_from(P::default()).map_err(on_one_line)?;
        let (mut declared, mut unknown) = (Declared { tree, commit }, Vec::new());
        declared.apply(&self.given, &mut |flat| {
            unknown.extend(unknown_among(&self.given, flat).cloned());
            Ok(())
        })?;
        *slot = Some(declared);
        Ok(unknown)
    }

    /// Makes all of the changes, or none.
    pub(super) fn set(&self, mut changes: Vec<Change>) -> Refusable {
        // Loading a whole parameter file sets it to what it is.
        changes.retain(|change| *change != (SIM_TIME.to_owned(), Some(self.uses_sim_time.into())));
        if changes.iter().any(|(name, _)| name == SIM_TIME) {
            return Err(format!("{SIM_TIME} can only be set as the node starts"));
        }
        let before = self.values();
        let mut check = |flat: &Flat| {
            let unset = changes.iter().filter(|(_, value)| value.is_none()).map(|(name, _)| name);
            let mut unknown = unknown_among(&changes, flat)
                .chain(unset.filter(|name| !before.contains_key(*name)));
            unknown.next().map_or(Ok(()), |name| Err(format!("there is no parameter {name:?}")))
        };
        match &mut *lock(&self.declared) {
            Some(declared) if !changes.is_empty() => declared.apply(&changes, &mut check),
            _ => check(&Flat::new()),
        }
    }

    pub(super) fn values(&self) -> Flat {
        let mut tree = lock(&self.declared).as_ref().map(|d| d.tree.clone()).unwrap_or_default();
        tree.insert(SIM_TIME.to_owned(), self.uses_sim_time.into());
        values::flatten(tree).expect("it was flattened before it was kept")
    }
}

impl Declared {
    fn apply(
        &mut self,
        changes: &[Change],
        check: &mut dyn FnMut(&Flat) -> Refusable,
    ) -> Refusable {
        let mut tree = self.tree.clone();
        changes.iter().for_each(|change| values::change(&mut tree, change));
        self.tree = (self.commit)(tree, &mut |flat| {
            // serde turns a number that is too large for an `f32` into infinity.
            let overflows = |(name, value): &&Change| {
                value.as_ref().and_then(toml::Value::as_float).is_some_and(f64::is_finite)
                    && flat.get(name).is_some_and(|kept| kept.double_value.is_infinite())
            };
            changes
                .iter()
                .find(overflows)
                .map_or_else(|| check(flat), |(name, _)| Err(format!("{name} is too large")))
        })?;
        Ok(())
    }
}

/// serde ignores a field that it does not know, so such a name is missing from the result.
fn unknown_among<'a>(changes: &'a [Change], result: &Flat) -> impl Iterator<Item = &'a String> {
    let set = changes.iter().filter(|(_, value)| value.is_some());
    set.map(|(name, _)| name).filter(|name| !result.contains_key(*name))
}

fn on_one_line(error: impl ToString) -> String {
    error.to_string().trim().replace('\n', " ")
}
