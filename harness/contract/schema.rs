//! Checks messages against `docs/contract.schema.json`.

use std::sync::LazyLock;

use jsonschema::Validator;
use jsonschema::json::JsonText;
use regex::Regex;
use serde_json::{Value, json};

const SCHEMA: &str = include_str!("../../docs/contract.schema.json");

static FROM_CLIENT: LazyLock<Validator<JsonText>> = LazyLock::new(|| compile("fromClient"));
static FROM_HOST: LazyLock<Validator<JsonText>> = LazyLock::new(|| compile("fromHost"));
/// A position in a list of tests, which varies with a host's batching.
static POSITION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("^(/params/(tests|changes))/[0-9]+").expect("it is valid"));

/// Checks a message that a client sent. The error says where it is wrong, and never quotes it.
pub fn check_from_client(body: &str) -> Result<(), String> {
    check(&FROM_CLIENT, body)
}

/// Checks a message that a host sent. The error says where it is wrong, and never quotes it.
pub fn check_from_host(body: &str) -> Result<(), String> {
    check(&FROM_HOST, body)
}

fn compile(definition: &str) -> Validator<JsonText> {
    let schema: Value = serde_json::from_str(SCHEMA).expect("the schema is JSON");
    let root =
        json!({ "$schema": schema["$schema"], "$ref": format!("#/$defs/{definition}"), "$defs": schema["$defs"] });
    jsonschema::options_for().build(&root).expect("the schema is valid")
}

/// The text is checked in place: a tree of it would take ten times the frame's size, and most of the time of `judge`.
fn check(validator: &Validator<JsonText>, body: &str) -> Result<(), String> {
    // A frame is recorded as one only if it is JSON, so nothing but its depth can fail here.
    let document = JsonText::parse(body.as_bytes()).map_err(|_| "it nests more than 128 levels deep".to_owned())?;
    validator.validate(document.root()).map_err(|error| {
        format!("at '{}': {}", POSITION.replace(error.instance_path().as_str(), "$1/*"), error.masked())
    })
}
