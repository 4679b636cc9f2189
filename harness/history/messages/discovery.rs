//! The nodes that discoveries found. They are recorded once, member by member, and results only as they differ.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde_json::Value;

use super::mask;
use crate::contract::messages::{ABSENT, Members};

/// A test with more rows than this has the numbers in its rows masked, so that they fold into one.
const MAX_ROWS_LISTED: usize = 16;
pub(super) const NAME: &str = "display-name";
const PARENT: &str = "../parent";

/// The first discovered node of each UID, unmasked.
#[derive(Debug, Default)]
pub(super) struct Discovered(HashMap<String, Members>);

pub(super) fn name_of(node: &Members) -> &str {
    node.get(NAME).and_then(Value::as_str).unwrap_or("unnamed")
}

/// A display name without the arguments of a row.
pub(super) fn stem(name: &str) -> &str {
    name.split('(').next().unwrap_or(name).trim_end()
}

impl Discovered {
    pub(super) fn get(&self, uid: &str) -> Option<&Members> {
        self.0.get(uid)
    }

    pub(super) fn add(&mut self, uid: String, node: Members) {
        self.0.insert(uid, node);
    }

    /// A parent's UID is masked like any other, so it is better identified by its name.
    pub(super) fn with_parent_named(&self, mut node: Members) -> Members {
        if let Some(parent) = node.get(PARENT).and_then(Value::as_str).and_then(|uid| self.get(uid)) {
            node.insert(PARENT.to_owned(), format!("<the UID of {}>", name_of(parent)).into());
        }
        node
    }

    /// One member for what all nodes share, and else one for each value, which names the tests that have it.
    pub(super) fn summary(&self) -> Members {
        let mut rows = HashMap::<&str, usize>::new();
        self.0.values().for_each(|node| *rows.entry(stem(name_of(node))).or_default() += 1);
        let mut nodes = BTreeMap::<String, Vec<Members>>::new();
        for node in self.0.values() {
            let is_folded = rows[stem(name_of(node))] > MAX_ROWS_LISTED;
            let mut node = self.with_parent_named(node.clone());
            for (path, value) in &mut node {
                *value = mask::value(path, value, 0.0);
                if let (true, Value::String(text)) = (is_folded, value) {
                    *text = without_numbers(text);
                }
            }
            nodes.entry(name_of(&node).to_owned()).or_default().push(node);
        }

        let names = nodes.iter().map(|(name, same)| match same.len() {
            1 => name.clone(),
            count => format!("{name} ×{count}"),
        });
        let mut summary: Members = names.map(|name| (format!("found {name}"), true.into())).collect();
        let paths: BTreeSet<&String> = nodes.values().flatten().flat_map(Members::keys).collect();
        for path in paths.into_iter().filter(|&path| path != NAME) {
            let mut groups = BTreeMap::<String, (Value, BTreeSet<&str>)>::new();
            for node in nodes.values().flatten() {
                let value = node.get(path).cloned().unwrap_or_else(|| ABSENT.into());
                groups.entry(value.to_string()).or_insert((value, BTreeSet::new())).1.insert(name_of(node));
            }
            let is_shared = groups.len() == 1;
            for (number, (value, names)) in groups.into_values().filter(|(value, _)| value != ABSENT).enumerate() {
                let names = names.into_iter().collect::<Vec<_>>().join(", ");
                let label = if is_shared { path.clone() } else { format!("{path} of {names}") };
                // Two nodes may have one name.
                summary.insert(if summary.contains_key(&label) { format!("{label} ({number})") } else { label }, value);
            }
        }
        summary
    }
}

fn without_numbers(text: &str) -> String {
    let mut characters: Vec<char> = text.chars().map(|it| if it.is_ascii_digit() { '#' } else { it }).collect();
    characters.dedup_by(|a, b| (*a, *b) == ('#', '#'));
    characters.into_iter().collect()
}
