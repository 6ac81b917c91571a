//! The six services through which ROS reads and sets a node's parameters.

use super::store::SIM_TIME;
use super::values::{Flat, from_ros};
use crate::{Node, Publisher, Result, Service};
use futures::StreamExt;
use futures::stream::{BoxStream, select_all};
use r2r::QosProfile;
use r2r::rcl_interfaces::msg::{
    ListParametersResult, Parameter, ParameterDescriptor, ParameterEvent, ParameterValue,
    SetParametersResult,
};
use r2r::rcl_interfaces::srv::{
    DescribeParameters, GetParameterTypes, GetParameters, ListParameters, SetParameters,
    SetParametersAtomically,
};
use std::collections::BTreeSet;

#[derive(Clone)]
struct Desk {
    node: Node,
    events: Publisher<ParameterEvent>,
}

impl Node {
    /// They run on a thread, so that they are answered even when every worker is taken.
    pub(crate) fn serve_parameters(&self) -> Result<()> {
        let events = self.publisher("/parameter_events", QosProfile::parameter_events())?;
        let desk = Desk { node: self.clone(), events };
        let services = [
            desk.serve::<GetParameters::Service>("get_parameters", |desk, request| {
                GetParameters::Response { values: desk.get(&request.names) }
            })?,
            desk.serve::<GetParameterTypes::Service>("get_parameter_types", |desk, request| {
                let types = desk.get(&request.names).iter().map(|value| value.type_).collect();
                GetParameterTypes::Response { types }
            })?,
            desk.serve::<DescribeParameters::Service>("describe_parameters", |desk, request| {
                let values = desk.get(&request.names);
                let descriptors = request.names.into_iter().zip(values).map(describe).collect();
                DescribeParameters::Response { descriptors }
            })?,
            desk.serve::<ListParameters::Service>("list_parameters", |desk, request| {
                ListParameters::Response { result: list(desk.values(), &request) }
            })?,
            desk.serve::<SetParameters::Service>("set_parameters", |desk, request| {
                let results =
                    request.parameters.into_iter().map(|one| desk.set(vec![one])).collect();
                SetParameters::Response { results }
            })?,
            desk.serve::<SetParametersAtomically::Service>(
                "set_parameters_atomically",
                |desk, request| SetParametersAtomically::Response {
                    result: desk.set(request.parameters),
                },
            )?,
        ];
        let closed = self.0.shared.closed();
        let serve_all = || select_all(services).take_until(closed).collect::<()>();
        self.0.shared.spawn_helper("ros-parameters", serve_all)
    }
}

impl Desk {
    /// A stream that answers a request for each of its items.
    fn serve<S: Service>(
        &self,
        name: &str,
        answer: fn(&Self, S::Request) -> S::Response,
    ) -> Result<BoxStream<'static, ()>> {
        let (desk, name) = (self.clone(), format!("~/{name}"));
        let requests = self.node.requests::<S>(&self.node.0.main, &name)?;
        let answered = requests.map(move |mut request| {
            let response = answer(&desk, std::mem::take(&mut request.message));
            desk.node.0.shared.respond(&name, request, response);
        });
        Ok(answered.boxed())
    }

    fn values(&self) -> Flat {
        self.node.0.parameters.values()
    }

    fn get(&self, names: &[String]) -> Vec<ParameterValue> {
        let values = self.values();
        names.iter().map(|name| values.get(name).cloned().unwrap_or_default()).collect()
    }

    fn set(&self, parameters: Vec<Parameter>) -> SetParametersResult {
        let before = self.values();
        let changes = parameters.into_iter().map(|one| (one.name, from_ros(one.value))).collect();
        match self.node.0.parameters.set(changes) {
            Ok(()) => {
                self.announce(before);
                SetParametersResult { successful: true, reason: String::new() }
            }
            Err(reason) => {
                SetParametersResult { successful: false, reason: reason.replace('\0', " ") }
            }
        }
    }

    fn announce(&self, mut before: Flat) {
        let mut event = ParameterEvent::default();
        for (name, value) in self.values() {
            match before.remove(&name) {
                Some(old) if old == value => {}
                Some(_) => event.changed_parameters.push(Parameter { name, value }),
                None => event.new_parameters.push(Parameter { name, value }),
            }
        }
        event
            .deleted_parameters
            .extend(before.into_iter().map(|(name, value)| Parameter { name, value }));
        if event != ParameterEvent::default() {
            let event =
                ParameterEvent { stamp: self.node.now(), node: self.node.name().into(), ..event };
            self.events.publish(&event).unwrap_or_else(|error| log::warn!("{error}"));
        }
    }
}

fn describe((name, value): (String, ParameterValue)) -> ParameterDescriptor {
    let (type_, read_only) = (value.type_, name == SIM_TIME);
    ParameterDescriptor { name, type_, read_only, ..ParameterDescriptor::default() }
}

/// A depth counts the parts of a name that follow its prefix, and 0 stands for any.
fn list(values: Flat, request: &ListParameters::Request) -> ListParametersResult {
    let is_shallow =
        |rest: &str| request.depth == 0 || rest.split('.').count() as u64 <= request.depth;
    let is_under = |name: &str, prefix: &String| {
        let rest = name.strip_prefix(prefix.as_str());
        rest.is_some_and(|rest| rest.is_empty() || rest.strip_prefix('.').is_some_and(is_shallow))
    };
    let names = Vec::from_iter(values.into_keys().filter(|name| match &request.prefixes[..] {
        [] => is_shallow(name),
        prefixes => prefixes.iter().any(|prefix| is_under(name, prefix)),
    }));
    let prefixes =
        BTreeSet::from_iter(names.iter().filter_map(|name| Some(name.rsplit_once('.')?.0)));
    ListParametersResult { prefixes: prefixes.into_iter().map(String::from).collect(), names }
}
