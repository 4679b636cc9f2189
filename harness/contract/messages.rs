//! Everything that a host sent in one case, member by member, with only what varies between runs masked. Snapshots
//! and `compare` keep this, so that any change on the wire fails them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::contract::verdict::Seq;

/// Stands for a member that a node lacks, and that the test's discovered node has.
pub(crate) const ABSENT: &str = "<absent>";

/// The members of a message, by path, such as `params/level`.
pub type Members = BTreeMap<String, Value>;

/// A message, or a test node, and how often the host sent it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SentMessage {
    /// What it is, such as `runTests response` or `Retried failed`. Several messages may be of one kind.
    pub kind: String,
    pub count: usize,
    /// Its members. A result has only those that differ from the test's discovered node.
    pub members: Members,
    /// The first event that has it. This varies between runs, so no comparison reads it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub event: Option<Seq>,
}

impl PartialEq for SentMessage {
    fn eq(&self, other: &SentMessage) -> bool {
        (&self.kind, self.count, &self.members) == (&other.kind, other.count, &other.members)
    }
}

/// How one kind of message differs between two runs of a case.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct MessageChange {
    pub kind: String,
    /// What only the first run had, one member on each line.
    pub before: Vec<String>,
    /// What only the second run had.
    pub after: Vec<String>,
    /// The names of the members that differ, if both runs sent the message equally often.
    pub members: Vec<String>,
    /// The first event of the second run that has the message.
    pub event: Option<Seq>,
}

/// A member as JSON spells it: `"name": value`.
pub fn member_text((name, value): (&String, &Value)) -> String {
    format!("{}: {value}", Value::from(name.as_str()))
}

/// The members of `members` that `base` does not have, and the text `if_missing` for those that only `base` has.
pub fn members_beyond(base: &Members, members: &Members, if_missing: &str) -> Members {
    let changed = members.iter().filter(|&(name, value)| base.get(name) != Some(value));
    let missing = base.keys().filter(|&name| !members.contains_key(name));
    let missing = missing.map(|name| (name.clone(), if_missing.into()));
    changed.map(|(name, value)| (name.clone(), value.clone())).chain(missing).collect()
}

/// The differences between what a host sent in two runs of a case.
pub fn changes(before: &[SentMessage], after: &[SentMessage]) -> Vec<MessageChange> {
    let mut unmatched: Vec<&SentMessage> = after.iter().filter(|message| !before.contains(message)).collect();
    let mut changes = vec![];
    for old in before.iter().filter(|message| !after.contains(message)) {
        let new = take_successor(old, &mut unmatched);
        let new = new.as_ref();
        changes.push(MessageChange {
            kind: old.kind.clone(),
            before: only_in(Some(old), new),
            after: only_in(new, Some(old)),
            members: new.filter(|new| new.count == old.count).map_or(vec![], |new| differing(old, new)),
            event: new.and_then(|new| new.event),
        });
    }
    changes.extend(unmatched.into_iter().map(|new| MessageChange {
        kind: new.kind.clone(),
        before: only_in(None, Some(new)),
        after: only_in(Some(new), None),
        members: vec![],
        event: new.event,
    }));
    changes
}

/// The names of the members in which two messages differ.
fn differing(old: &SentMessage, new: &SentMessage) -> Vec<String> {
    members_beyond(&old.members, &new.members, ABSENT).into_keys().collect()
}

/// Takes the message that `old` has become. If its copies now differ from one another, as they do when a masked member
/// is renamed and so loses its mask, the first of them stands for all.
fn take_successor(old: &SentMessage, unmatched: &mut Vec<&SentMessage>) -> Option<SentMessage> {
    let of_its_kind = unmatched.iter().copied().filter(|new| new.kind == old.kind);
    let closest = of_its_kind.min_by_key(|new| differing(old, new).len())?;
    let changed = differing(old, closest);
    let is_alike = |new: &SentMessage| new.kind == old.kind && differing(old, new) == changed;
    let copies: usize = unmatched.iter().filter(|new| is_alike(new)).map(|new| new.count).sum();
    if copies == old.count {
        unmatched.retain(|new| !is_alike(new));
        return Some(SentMessage { count: copies, ..closest.clone() });
    }
    unmatched.retain(|&new| new != closest);
    Some(closest.clone())
}

fn only_in(message: Option<&SentMessage>, other: Option<&SentMessage>) -> Vec<String> {
    let Some(message) = message else { return vec!["never sent".to_owned()] };
    let count = other.is_none_or(|other| other.count != message.count).then(|| match message.count {
        1 => "sent once".to_owned(),
        count => format!("sent {count} times"),
    });
    let is_shared = |(name, value): &(&String, &Value)| other.is_some_and(|it| it.members.get(*name) == Some(value));
    count.into_iter().chain(message.members.iter().filter(|member| !is_shared(member)).map(member_text)).collect()
}

impl MessageChange {
    /// The change as lines of a unified diff.
    pub fn diff(&self) -> String {
        let (before, after) = (self.before.iter().map(|it| ('-', it)), self.after.iter().map(|it| ('+', it)));
        let lines: String = before.chain(after).map(|(sign, line)| format!("{sign}{line}\n")).collect();
        format!("@@ {} @@\n{lines}", self.kind)
    }
}
