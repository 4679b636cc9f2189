//! Acts on the traits that `adapter/NodeTagger.cs` puts on nodes, and removes them.

use serde::Deserialize;
use serde_json::Value;

use crate::wire::{Frame, encode};

const TRAIT: &str = "mstest-drain.mark";
/// As MTP's serializer spells it.
const CANCELLED: &str = "canceled";

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Mark {
    /// The test's turn came after the stop, so nothing is said of it.
    LeftOut,
    /// The stop ended the test, or kept its next attempt or row from starting.
    Cancelled,
    /// MSTest may have left code running.
    Abandoned,
}

/// An update that had marks, and what they said.
#[derive(Debug, Default)]
pub(super) struct Marked {
    /// The update for the client, unless none of it is left.
    pub update: Option<Frame>,
    /// Whether the stop cost any work.
    pub cut_short: bool,
    /// The name of a test whose code may still be running.
    pub abandoned: Option<String>,
}

/// Applies the marks of a frame, if it may have any. Most have none, and are not parsed here.
pub(super) fn apply(frame: &Frame) -> Option<Marked> {
    memchr::memmem::find(frame.body(), TRAIT.as_bytes())?;
    let mut message: Value = serde_json::from_slice(frame.body()).ok()?;
    let changes = message.pointer_mut("/params/changes")?.as_array_mut()?;
    let mut marked = Marked::default();
    changes.retain_mut(|change| {
        let Some(node) = change.get_mut("node") else { return true };
        let marks = take_marks(node);
        if marks.contains(&Mark::Cancelled) {
            node["execution-state"] = CANCELLED.into();
        }
        if marks.contains(&Mark::Abandoned) {
            marked.abandoned.get_or_insert_with(|| node["display-name"].as_str().unwrap_or_default().to_owned());
        }
        marked.cut_short |= marks.iter().any(|&mark| mark != Mark::Abandoned);
        !marks.contains(&Mark::LeftOut)
    });
    marked.update = (!changes.is_empty()).then(|| encode::frame(&message));
    Some(marked)
}

fn take_marks(node: &mut Value) -> Vec<Mark> {
    let Some(traits) = node.get_mut("traits").and_then(Value::as_array_mut) else { return vec![] };
    let mut marks = vec![];
    traits.retain(|it| Mark::deserialize(&it[TRAIT]).map(|mark| marks.push(mark)).is_err());
    if traits.is_empty() {
        node.as_object_mut().map(|node| node.remove("traits"));
    }
    marks
}
