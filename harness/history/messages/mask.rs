//! Replaces what varies between runs with its shape. A value of another shape is left as it is, and so shows.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use crate::contract::messages::Members;

/// A run of one character that is longer than this is counted, and not spelled out.
const LONGEST_RUN: usize = 100;

/// What to mask in any text, in order.
static SHAPES: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    let shapes = [
        // A folder's name may have spaces, but a slash after a space begins another path.
        (r#"(^|[ \n'"(=])(?:/|[A-Za-z]:\\)(?:[^\n:"<>| ]| +[^\n:"<>| /])*[/\\]"#, "${1}<folder>/"),
        (r"2[0-9]{3}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(?:\.[0-9]+)?(?:Z|[+-][0-9]{2}:[0-9]{2})", "<time>"),
        (r"[0-9]{2}:[0-9]{2}:[0-9]{2}\.[0-9]+", "<time span>"),
        (r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", "<guid>"),
        (r"(?-u:\b)[0-9a-f]{64}(?-u:\b)", "<64 hex digits>"),
        (r"(?m)^Threads: [0-9]+, [^\n]*", "<state of the thread pool>"),
        (r"[^ \n'/]+_[0-9]{12,}\.diag", "<name of the diagnostic log>"),
        (r"(port '?)[0-9]+", "${1}<number>"),
    ];
    shapes.into_iter().map(|(pattern, mask)| (regex(pattern), mask)).collect()
});
static STACK_TRACE: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"(?m)(?:(?:^[ \t]*| {2,})at [^ \n(]+ ?\(|^--- End of )[^\n]*(?:\n[ \t]*(?:at |---)[^\n]*)*")
});
static FIXTURE_FRAME: LazyLock<Regex> = LazyLock::new(|| regex(r"at (Fixtures\.[^ \n(]+)"));
static VERSION: LazyLock<Regex> =
    LazyLock::new(|| regex(r"[0-9]+(?:\.[0-9]+){2,3}(?:-[0-9A-Za-z.-]*[0-9A-Za-z])?(?:\+[0-9A-Za-z.-]*[0-9A-Za-z])?"));

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the patterns are valid")
}

/// The members of a JSON value. An empty list or object is a member too.
pub(super) fn flattened(value: Value) -> Members {
    let (mut members, mut pending) = (Members::new(), vec![(String::new(), value)]);
    while let Some((path, value)) = pending.pop() {
        let child = |name: &str| if path.is_empty() { name.to_owned() } else { format!("{path}/{name}") };
        match value {
            Value::Object(object) if !object.is_empty() => {
                // Names are escaped much as in a JSON pointer, so that neither nesting nor an index can pass for one.
                let escaped = |name: String| name.replace('~', "~0").replace('/', "~1").replace('[', "~2");
                pending.extend(object.into_iter().map(|(name, value)| (child(&escaped(name)), value)));
            }
            Value::Array(items) if !items.is_empty() => {
                pending.extend(items.into_iter().enumerate().map(|(at, item)| (child(&format!("[{at}]")), item)));
            }
            leaf => _ = members.insert(path, leaf),
        }
    }
    members
}

/// A member's value, masked. Nothing in a case can have taken longer than its `elapsed_ms`.
pub(super) fn value(path: &str, value: &Value, elapsed_ms: f64) -> Value {
    let is_duration = |number: f64| path.ends_with("-ms") && (0.0..=elapsed_ms).contains(&number);
    match value {
        Value::Number(number) if number.as_f64().is_some_and(is_duration) => "<milliseconds>".into(),
        // The protocol's version does not vary with the packages'.
        Value::String(_) if path.ends_with("protocolVersion") => value.clone(),
        Value::String(it) => text(it).into(),
        _ => value.clone(),
    }
}

pub(super) fn text(text: &str) -> String {
    let text = with_runs_counted(text);
    // Which frames a stack has depends on the runtime, and on which tasks had completed when they were awaited.
    let mut text = STACK_TRACE
        .replace_all(&text, |stack: &Captures| match FIXTURE_FRAME.captures(&stack[0]) {
            Some(frame) => format!("<stack trace through {}>", &frame[1]),
            None => "<stack trace>".to_owned(),
        })
        .into_owned();
    for (shape, mask) in SHAPES.iter() {
        text = shape.replace_all(&text, *mask).into_owned();
    }
    let version = |found: &Captures| if &found[0] == "127.0.0.1" { "127.0.0.1" } else { "<version>" };
    VERSION.replace_all(&text, version).into_owned()
}

fn with_runs_counted(text: &str) -> String {
    let (mut counted, mut rest) = (String::new(), text);
    while let Some(first) = rest.chars().next() {
        let (run, after) = rest.split_at(rest.len() - rest.trim_start_matches(first).len());
        match run.len() / first.len_utf8() {
            length if length > LONGEST_RUN => counted += &format!("<{length} times {first}>"),
            _ => counted += run,
        }
        rest = after;
    }
    counted
}
