//! Between ROS's flat, dotted parameters and a tree that serde can turn into a struct.
//!
//! The tree is TOML's, whose values are ROS's: unlike JSON, it has infinity and tells 1 from 1.0.

use r2r::rcl_interfaces::msg::{ParameterType as Type, ParameterValue};
use std::collections::BTreeMap;
use toml::{Table, Value};

const BOOL: u8 = Type::PARAMETER_BOOL as u8;
const INTEGER: u8 = Type::PARAMETER_INTEGER as u8;
const DOUBLE: u8 = Type::PARAMETER_DOUBLE as u8;
const STRING: u8 = Type::PARAMETER_STRING as u8;
const BYTE_ARRAY: u8 = Type::PARAMETER_BYTE_ARRAY as u8;
const BOOL_ARRAY: u8 = Type::PARAMETER_BOOL_ARRAY as u8;
const INTEGER_ARRAY: u8 = Type::PARAMETER_INTEGER_ARRAY as u8;
const DOUBLE_ARRAY: u8 = Type::PARAMETER_DOUBLE_ARRAY as u8;
const STRING_ARRAY: u8 = Type::PARAMETER_STRING_ARRAY as u8;

pub(super) type Flat = BTreeMap<String, ParameterValue>;

/// A new value for a parameter. `None` unsets it.
pub(crate) type Change = (String, Option<Value>);

/// Every value that is not a table, with the keys that lead to it.
fn leaves(tree: Table) -> Vec<(Vec<String>, Value)> {
    let under = |(key, value): (String, Value)| {
        let mut leaves =
            if let Value::Table(table) = value { leaves(table) } else { vec![(Vec::new(), value)] };
        leaves.iter_mut().for_each(|(path, _)| path.insert(0, key.clone()));
        leaves
    };
    tree.into_iter().flat_map(under).collect()
}

pub(super) fn flatten(tree: Table) -> Result<Flat, String> {
    let convert = |(path, value): (Vec<String>, Value)| {
        let name = path.join(".");
        let unfit = format!("{name} has a type that ROS parameters cannot have");
        Ok((name, to_ros(&value).ok_or(unfit)?))
    };
    leaves(tree).into_iter().map(convert).collect()
}

/// Does nothing if the name leads through something that is not a struct.
pub(super) fn change(tree: &mut Table, (name, value): &Change) {
    const DEEPEST: usize = 32;
    let mut path = Vec::from_iter(name.splitn(DEEPEST, '.'));
    let key = path.pop().unwrap_or_default().to_owned();
    let inner = |table, key| Table::entry(table, key).or_insert(Table::new().into()).as_table_mut();
    if let Some(table) = path.into_iter().try_fold(tree, inner) {
        match value {
            Some(value) => table.insert(key, value.clone()),
            None => table.remove(&key),
        };
    }
}

fn to_ros(value: &Value) -> Option<ParameterValue> {
    fn all<T>(items: &[Value], get: impl Fn(&Value) -> Option<T>) -> Option<Vec<T>> {
        items.iter().map(get).collect()
    }
    let text = |value: &Value| value.as_str().filter(|text| !text.contains('\0')).map(String::from);
    let mut ros = ParameterValue::default();
    let kind;
    match value {
        Value::Boolean(value) => (kind, ros.bool_value) = (BOOL, *value),
        Value::Integer(value) => (kind, ros.integer_value) = (INTEGER, *value),
        Value::Float(value) => (kind, ros.double_value) = (DOUBLE, *value),
        Value::String(_) => (kind, ros.string_value) = (STRING, text(value)?),
        Value::Array(items) => match items.first() {
            Some(Value::Boolean(_)) => {
                kind = BOOL_ARRAY;
                ros.bool_array_value = all(items, Value::as_bool)?;
            }
            Some(Value::Integer(_)) => {
                kind = INTEGER_ARRAY;
                ros.integer_array_value = all(items, Value::as_integer)?;
            }
            Some(Value::Float(_)) => {
                kind = DOUBLE_ARRAY;
                ros.double_array_value = all(items, Value::as_float)?;
            }
            _ => (kind, ros.string_array_value) = (STRING_ARRAY, all(items, text)?),
        },
        Value::Datetime(_) | Value::Table(_) => return None,
    }
    Some(ParameterValue { type_: kind, ..ros })
}

pub(super) fn from_ros(ros: ParameterValue) -> Option<Value> {
    Some(match ros.type_ {
        BOOL => ros.bool_value.into(),
        INTEGER => ros.integer_value.into(),
        DOUBLE => ros.double_value.into(),
        STRING => ros.string_value.into(),
        BYTE_ARRAY => ros.byte_array_value.into(),
        BOOL_ARRAY => ros.bool_array_value.into(),
        INTEGER_ARRAY => ros.integer_array_value.into(),
        DOUBLE_ARRAY => ros.double_array_value.into(),
        STRING_ARRAY => ros.string_array_value.into(),
        _ => return None,
    })
}

/// A value that r2r has read from `--ros-args`.
pub(super) fn from_argument(value: r2r::ParameterValue) -> Option<Value> {
    use r2r::ParameterValue::*;
    Some(match value {
        NotSet => return None,
        Bool(value) => value.into(),
        Integer(value) => value.into(),
        Double(value) => value.into(),
        String(value) => value.into(),
        BoolArray(values) => values.into(),
        ByteArray(values) => values.into(),
        IntegerArray(values) => values.into(),
        DoubleArray(values) => values.into(),
        StringArray(values) => values.into(),
    })
}
