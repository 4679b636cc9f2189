//! Turns a history into verdicts, a transcript and the events worth showing.

mod rules;
pub(crate) mod transcript;

use std::collections::HashSet;

use crate::contract::clause::Capability;
use crate::contract::verdict::{Judgement, Seq};
use crate::history::{History, Host};

/// How many events a report keeps from each end of a long history.
const KEPT_EVENTS: usize = 100;

/// Judges a history. Live and saved runs both come here, with a history read from its file.
pub fn judge(history: History) -> Judgement {
    let clauses = rules::rule_on(&history);
    let transcript = transcript::of(&history);
    let capabilities = |drain: fn(&Host) -> bool, finality: fn(&Host) -> bool| {
        let each = [(Capability::Drain, drain), (Capability::Finality, finality)].into_iter();
        each.filter(|(_, has)| history.hosts.iter().any(has)).map(|(capability, _)| capability).collect()
    };
    let offered = capabilities(|host| host.offer.drain, |host| host.offer.finality);
    let negotiated = capabilities(|host| host.negotiated.drain, |host| host.negotiated.finality.is_some());

    let cited: HashSet<Seq> = clauses.iter().flat_map(|ruling| &ruling.events).copied().collect();
    let middle = KEPT_EVENTS..history.lines.len().saturating_sub(KEPT_EVENTS);
    let events = history.lines.into_iter().enumerate();
    let events =
        events.filter(|(at, line)| !middle.contains(at) || cited.contains(&line.seq)).map(|(_, line)| line).collect();
    let messages = if history.inapplicable.is_some() { vec![] } else { history.messages.finish() };
    let messages = history.header.markers.then_some(messages);
    Judgement { clauses, not_applicable: history.inapplicable, offered, negotiated, transcript, messages, events }
}
