//! Checks messages against `docs/contract.schema.json`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use jsonschema::Validator;
use serde_json::value::RawValue;
use serde_json::{Value, json};

const SCHEMA: &str = include_str!("../../docs/contract.schema.json");

static FROM_CLIENT: LazyLock<Direction> = LazyLock::new(|| Direction::new("fromClient", "tests", "selected"));
static FROM_HOST: LazyLock<Direction> = LazyLock::new(|| Direction::new("fromHost", "changes", "change"));

/// Checks a message that a client sent. The error says where it is wrong, and never quotes it.
pub fn check_from_client(body: &str) -> Result<(), String> {
    FROM_CLIENT.check(body)
}

/// Checks a message that a host sent. The error says where it is wrong, and never quotes it.
pub fn check_from_host(body: &str) -> Result<(), String> {
    FROM_HOST.check(body)
}

/// The schema of one direction. Each has one list in `params` that can be huge, and whose items are
/// therefore checked one at a time: a tree of the whole would take ten times the frame's size.
struct Direction {
    message: Validator,
    list: &'static str,
    item: Validator,
}

impl Direction {
    fn new(message: &str, list: &'static str, item: &str) -> Direction {
        let schema: Value = serde_json::from_str(SCHEMA).expect("the schema is JSON");
        let compile = |name: &str| {
            let root = json!({ "$ref": format!("#/$defs/{name}"), "$defs": schema["$defs"] });
            jsonschema::draft202012::new(&root).expect("the schema is valid")
        };
        Direction { message: compile(message), list, item: compile(item) }
    }

    fn check(&self, body: &str) -> Result<(), String> {
        let Some(list) = self.list_in(body) else { return validate(&self.message, body, "") };
        let start = list.as_ptr().addr() - body.as_ptr().addr();
        validate(&self.message, &[&body[..start], "[]", &body[start + list.len()..]].concat(), "")?;
        let items: Vec<&RawValue> = serde_json::from_str(list).map_err(|error| error.to_string())?;
        let place = format!("/params/{}/*", self.list);
        items.iter().try_for_each(|item| validate(&self.item, item.get(), &place))
    }

    fn list_in<'a>(&self, body: &'a str) -> Option<&'a str> {
        let member = |object: &'a str, name: &str| {
            Some(serde_json::from_str::<BTreeMap<&str, &RawValue>>(object).ok()?.get(name)?.get())
        };
        member(member(body, "params")?, self.list).filter(|list| list.starts_with('['))
    }
}

fn validate(validator: &Validator, text: &str, place: &str) -> Result<(), String> {
    let value: Value = serde_json::from_str(text).map_err(|_| "it nests more than 128 levels deep".to_owned())?;
    validator.validate(&value).map_err(|error| format!("at '{place}{}': {}", error.instance_path(), error.masked()))
}
