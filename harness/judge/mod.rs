//! Turns a history into verdicts, a transcript and the events worth showing.

mod answers;
pub(crate) mod prerequisites;
mod rules;
pub(crate) mod transcript;
pub(crate) mod warmth;

use std::collections::HashSet;

use crate::contract::clause::Capability;
use crate::contract::driver::RequestKind;
use crate::contract::fixture::Test;
use crate::contract::verdict::{Judgement, Seq, Verdict};
use crate::history::{History, RecordedHost};

/// How many events a report keeps from each end of a long history.
const KEPT_EVENTS: usize = 100;

/// Judges a history. Live and saved runs both come here, with a history read from its file.
pub fn judge(history: History) -> Judgement {
    let clauses = rules::rule_on(&history);
    let transcript = transcript::of(&history);
    let capabilities = |drain: fn(&RecordedHost) -> bool, finality: fn(&RecordedHost) -> bool| {
        let each = [(Capability::Drain, drain), (Capability::Finality, finality)].into_iter();
        each.filter(|(_, has)| history.hosts.iter().any(has)).map(|(capability, _)| capability).collect()
    };
    let offered = capabilities(|host| host.offer.drain, |host| host.offer.finality);
    let negotiated: Vec<_> = capabilities(|host| host.negotiated.drain, |host| host.negotiated.finality.is_some());
    let answers = answers::about(&history, &clauses, &negotiated);
    let requests = || history.hosts.iter().flat_map(|host| history.requests_to(host));
    let stop_requested = requests().any(|request| request.stop.is_some());
    let ran_retries = history.inapplicable.is_none()
        && requests()
            .any(|request| request.kind() == Some(RequestKind::Run) && request.tests().contains(&Test::Retried));
    let unjudged = clauses.iter().filter(|ruling| ruling.verdict == Verdict::NotApplicable).map(|ruling| ruling.id);
    let unobservable = unjudged.filter(|&clause| rules::why_unobservable(clause, &history).is_some()).collect();

    let cited: HashSet<Seq> = clauses.iter().flat_map(|ruling| &ruling.events).copied().collect();
    let middle = KEPT_EVENTS..history.lines.len().saturating_sub(KEPT_EVENTS);
    let events = history.lines.into_iter().enumerate();
    let events =
        events.filter(|(at, line)| !middle.contains(at) || cited.contains(&line.seq)).map(|(_, line)| line).collect();
    let messages = if history.inapplicable.is_some() { vec![] } else { history.messages.finish() };
    let messages = history.header.markers.then_some(messages);
    Judgement {
        clauses,
        not_applicable: history.inapplicable,
        offered,
        negotiated,
        stop_requested,
        ran_retries,
        unobservable,
        answers,
        transcript,
        messages,
        events,
    }
}
