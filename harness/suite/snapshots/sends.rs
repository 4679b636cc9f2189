//! The text of what a case sends. A message that is the target's usual one of its kind is only named.
//!
//! ```text
//! end marker ×3, initialize response, test passed
//! telemetry testsrun ×2 with "params/metrics/total failed": 1
//! ```

use serde_json::Value;

use crate::contract::messages::{Members, SentMessage, member_text, members_beyond};

/// Between a message's kind and the members in which it is not the usual one.
const WITH: &str = " with \"";
/// The value of a member that only the usual message has.
const WITHOUT: &str = "<no such member>";
const WIDTH: usize = 116;

/// The lines for a case's messages. `usual` gives the usual message of a kind.
pub(super) fn encode(messages: &[SentMessage], usual: impl Fn(&str) -> Members) -> String {
    let (mut named, mut unusual) = (Vec::<String>::new(), vec![]);
    for SentMessage { kind, count, members, .. } in messages {
        let label = if *count == 1 { kind.clone() } else { format!("{kind} ×{count}") };
        let changed: Vec<String> = members_beyond(&usual(kind), members, WITHOUT).iter().map(member_text).collect();
        match named.last_mut() {
            _ if !changed.is_empty() => unusual.push(format!("{label} with {}", changed.join(", "))),
            Some(line) if line.len() + label.len() < WIDTH => *line += &format!(", {label}"),
            _ => named.push(label),
        }
    }
    named.into_iter().chain(unusual).map(|line| line + "\n").collect()
}

/// The messages that [`encode`] was given.
pub(super) fn decode(text: &str, usual: impl Fn(&str) -> Members) -> serde_json::Result<Vec<SentMessage>> {
    let mut messages = vec![];
    for line in text.lines() {
        let (labels, changed) = match line.split_once(WITH) {
            Some((label, members)) => (label, parse_members(&format!("\"{members}"))?),
            None => (line, Members::new()),
        };
        for label in labels.split(',').map(str::trim) {
            let (kind, count) = label.split_once(" ×").unwrap_or((label, "1"));
            let mut members = usual(kind);
            for (name, value) in &changed {
                _ = if value == WITHOUT { members.remove(name) } else { members.insert(name.clone(), value.clone()) };
            }
            messages.push(SentMessage {
                kind: kind.to_owned(),
                count: serde_json::from_str(count)?,
                members,
                event: None,
            });
        }
    }
    messages.sort_by_cached_key(|it| (it.kind.clone(), Value::from_iter(it.members.clone()).to_string()));
    Ok(messages)
}

pub(super) fn encode_members(members: &Members) -> String {
    members.iter().map(|member| member_text(member) + "\n").collect()
}

/// Reads members that stand one on each line, or with commas between them.
pub(super) fn parse_members(text: &str) -> serde_json::Result<Members> {
    serde_json::from_str(&format!("{{{}}}", text.lines().collect::<Vec<_>>().join(",")))
}
