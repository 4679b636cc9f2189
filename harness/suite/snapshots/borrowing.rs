//! The `dotnet` client must do what the built-in one does, so it has that client's snapshots. It runs in another
//! process, though, and there are two things that the harness then cannot show.

use super::snapshot::normalised;
use super::{Scope, Snapshot};
use crate::contract::driver::AbortCause;
use crate::history::Intervention;
use crate::process::Exit;
use crate::report::BUILTIN;
use crate::targets::DOTNET;

/// In a transcript, this is followed by how a host's process ended.
const ENDED: &str = "ended with ";

impl Scope {
    /// The scope whose snapshots apply wherever this one has none of its own.
    pub(super) fn lender(&self) -> Option<Scope> {
        (self.client == DOTNET).then(|| Scope { client: BUILTIN.to_owned(), ..self.clone() })
    }
}

impl Snapshot {
    /// What the same behaviour looks like in `actual`, a case whose client has a process of its own.
    pub(super) fn through_a_driver(&self, actual: &Snapshot) -> Snapshot {
        let summary = with_unseen_exits(&with_unnoticed_write_failure(&self.summary), &actual.summary);
        Snapshot { summary, messages: self.messages.clone() }
    }

    /// This case, with the summary of `lent` if that shows the same behaviour, so that it is not stored twice.
    pub(super) fn borrowing_from(self, lent: Option<Snapshot>) -> Snapshot {
        let is_same = |lent: &Snapshot| normalised(&lent.through_a_driver(&self).summary) == normalised(&self.summary);
        match lent.filter(is_same) {
            Some(Snapshot { summary, .. }) => Snapshot { summary, ..self },
            None => self,
        }
    }
}

/// Only a host's parent sees its exit code. The harness is still the parent of a host that it speaks to directly.
fn with_unseen_exits(expected: &str, actual: &str) -> String {
    let unseen = Exit::Unseen.to_string();
    let mut actual_exits = actual.lines().filter_map(|line| line.split_once(ENDED)).map(|(_, exit)| exit);
    let line_by_line = expected.lines().map(|line| match line.split_once(ENDED) {
        Some((start, _)) if actual_exits.next() == Some(&unseen) => format!("{start}{ENDED}{unseen}\n"),
        _ => format!("{line}\n"),
    });
    line_by_line.collect()
}

/// Over a socket, a write that goes nowhere seems to succeed, which leaves the client only its deadline.
fn with_unnoticed_write_failure(expected: &str) -> String {
    if !expected.contains(&Intervention::BreakWrites.to_string()) {
        return expected.to_owned();
    }
    expected.replace(&format!("({})", AbortCause::Transport), &format!("({})", AbortCause::Deadline))
}
