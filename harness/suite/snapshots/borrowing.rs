//! Scopes that have another's snapshots wherever they have none of their own. Each platform is one.
//!
//! The `dotnet` client must do what the built-in one does, so it has that client's snapshots. It runs in another
//! process, though, and there are two things that the harness then cannot show.

use super::platform::{PLUS, without_carriage_returns};
use super::snapshot::normalised;
use super::{Scope, Snapshot};
use crate::contract::driver::AbortCause;
use crate::contract::messages;
use crate::history::Intervention;
use crate::process::Exit;
use crate::report::BUILTIN;
use crate::targets::DOTNET;

/// In a transcript, this is followed by how a host's process ended.
const ENDED: &str = "ended with ";

impl Scope {
    /// The scope whose snapshots apply wherever this one has none of its own.
    pub(super) fn lender(&self) -> Option<Scope> {
        let client = match self.client.rsplit_once(PLUS) {
            _ if self.is_through_a_driver() => self.client.replacen(DOTNET, BUILTIN, 1),
            Some((more_general, _)) => more_general.to_owned(),
            None => return None,
        };
        Some(Scope { client, ..self.clone() })
    }

    /// This scope and all that it borrows from, the nearest first. An asset on a system borrows from each of the two.
    pub(super) fn with_lenders(&self) -> Vec<Scope> {
        let mut scopes = Vec::from_iter(std::iter::successors(Some(self.clone()), Scope::lender));
        if let [_client, _asset, system] = self.client.split(PLUS).collect::<Vec<_>>()[..] {
            let last = scopes.len() - 1;
            scopes.insert(last, Scope { client: format!("{}{PLUS}{system}", scopes[last].client), ..self.clone() });
        }
        scopes
    }

    pub(super) fn is_through_a_driver(&self) -> bool {
        self.client.split(PLUS).next() == Some(DOTNET)
    }
}

impl Snapshot {
    /// What the same behaviour looks like in `actual`, a case whose client has a process of its own.
    pub(super) fn through_a_driver(&self, actual: &Snapshot) -> Snapshot {
        let summary = with_unseen_exits(&with_unnoticed_write_failure(&self.summary), &actual.summary);
        Snapshot { summary, messages: self.messages.clone() }
    }

    /// This case, with each part of `lent` that shows the same behaviour, so that it is not stored twice.
    pub(super) fn borrowing_from(self, scope: &Scope, lent: Option<Snapshot>) -> Snapshot {
        self.following(scope, lent.clone(), lent.as_ref())
    }

    /// This case, with each part of `now` in place of its own where it showed the same as `before`.
    pub(super) fn following(self, scope: &Scope, before: Option<Snapshot>, now: Option<&Snapshot>) -> Snapshot {
        let Some((mut before, now)) = before.zip(now) else { return self };
        if scope.is_through_a_driver() && before.summary != self.summary {
            before = before.through_a_driver(&self);
        }
        before.messages.iter_mut().filter(|_| scope.is_of_windows()).for_each(|it| without_carriage_returns(it));
        let has_same_summary = normalised(&before.summary) == normalised(&self.summary);
        let has_same_messages = match (&before.messages, &self.messages) {
            (Some(before), Some(own)) => messages::changes(before, own).is_empty(),
            _ => false,
        };
        Snapshot {
            summary: if has_same_summary { now.summary.clone() } else { self.summary },
            messages: if has_same_messages { now.messages.clone() } else { self.messages },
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
