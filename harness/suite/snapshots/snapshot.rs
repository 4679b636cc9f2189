//! What one case is expected to show.

use crate::contract::messages::{self, MessageChange, SentMessage};
use crate::contract::verdict::{Judgement, Ruling, Verdict};
use crate::report::plain;

/// All that a case shows and that is the same on every run.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Snapshot {
    /// The verdicts without the inapplicable ones, and then the transcript.
    pub summary: String,
    /// What the hosts sent. A snapshot of version 0.1 does not say.
    pub messages: Option<Vec<SentMessage>>,
}

impl Snapshot {
    pub fn of(judgement: &Judgement) -> Snapshot {
        let with = |verdict| judgement.clauses.iter().filter(move |ruling| ruling.verdict == verdict);
        let faults = with(Verdict::Fail).chain(with(Verdict::Unknown));
        let faults = faults.map(|it| format!("{} {}: {}", it.verdict, it.id, it.reason));
        let passes: Vec<&str> = with(Verdict::Pass).map(|ruling| ruling.id.id()).collect();
        let groups = passes.chunk_by(|a, b| a.split('.').next() == b.split('.').next());
        let passes = groups.map(|group| format!("pass {}", group.join(" ")));
        let transcript = judgement.transcript.iter().map(|line| plain(line));
        let lines: Vec<String> = faults.chain(passes).chain([String::new()]).chain(transcript).collect();
        Snapshot { summary: format!("{}\n", lines.join("\n").trim()), messages: judgement.messages.clone() }
    }

    /// The verdicts, transcript and messages that [`Snapshot::of`] stored.
    pub fn judgement(&self) -> Judgement {
        let mut judgement = Judgement { messages: self.messages.clone(), ..Judgement::default() };
        for line in normalised(&self.summary).lines() {
            match parse_verdicts(line) {
                Some(verdicts) => judgement.clauses.extend(verdicts),
                None => judgement.transcript.push(line.to_owned()),
            }
        }
        judgement
    }

    /// How `actual` differs from this one, as a unified diff, if it does.
    pub fn diff(&self, actual: &Snapshot, names: (&str, &str)) -> Option<String> {
        let summary = text_diff(&self.summary, &actual.summary);
        let messages = match (&self.messages, &actual.messages) {
            (Some(expected), Some(actual)) => {
                messages::changes(expected, actual).iter().map(MessageChange::diff).collect()
            }
            (None, Some(actual)) => format!("@@ messages @@\n+{} that were not recorded\n", actual.len()),
            (_, None) => String::new(),
        };
        let (before, after) = names;
        (!summary.is_empty() || !messages.is_empty()).then(|| format!("--- {before}\n+++ {after}\n{messages}{summary}"))
    }
}

/// Reads `pass CLAUSE CLAUSE`, `fail CLAUSE: REASON` or `unknown CLAUSE: REASON`.
fn parse_verdicts(line: &str) -> Option<Vec<Ruling>> {
    let (head, reason) = line.split_once(": ").unwrap_or((line, ""));
    let (word, clauses) = head.split_once(' ')?;
    let verdict = [Verdict::Pass, Verdict::Fail, Verdict::Unknown].into_iter().find(|it| it.to_string() == word)?;
    let ruling = |id: &str| {
        Some(Ruling { id: id.parse().ok()?, verdict, reason: reason.to_owned(), events: vec![], tests: vec![] })
    };
    // A clause that this version does not have is left out, and the text of the snapshot still differs.
    Some(clauses.split(' ').filter_map(ruling).collect())
}

/// The hunks in which two texts differ, but for line ends, blank lines and trailing spaces.
pub(super) fn text_diff(before: &str, after: &str) -> String {
    let (before, after) = (normalised(before), normalised(after));
    similar::TextDiff::from_lines(&before, &after).unified_diff().to_string()
}

pub(super) fn normalised(text: &str) -> String {
    let lines = text.lines().map(str::trim_end).filter(|line| !line.is_empty());
    lines.flat_map(|line| [line, "\n"]).collect()
}
