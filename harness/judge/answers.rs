//! Answers the three questions of `check` in sentences, from its history and the verdicts on that.

use super::prerequisites::Prerequisites;
use super::warmth::{self, Cause};
use crate::contract::answer::{Answer, Question, Reason, YesOrNo};
use crate::contract::clause::{Capability, Clause};
use crate::contract::verdict::{Ruling, Verdict};
use crate::history::{Comparison, History, Uid};
use crate::text::count;

pub(super) fn about(history: &History, rulings: &[Ruling], negotiated: &[Capability]) -> Vec<Answer> {
    let is_binding =
        |clause: Clause| clause.binds_today() || clause.capability().is_some_and(|it| negotiated.contains(&it));
    let broken: Vec<_> = rulings.iter().filter(|it| it.verdict == Verdict::Fail && is_binding(it.id)).collect();
    if !history.header.is_of_a_check() || history.inapplicable.is_some() && broken.is_empty() {
        return vec![];
    }
    let answer = |question, (is, reasons)| Answer { question, is, reasons };
    vec![
        answer(Question::Protocol, protocol(history, rulings, &broken)),
        answer(Question::WarmHost, warm_host(history)),
        answer(Question::Reuse, reuse(history, &broken)),
    ]
}

fn protocol(history: &History, rulings: &[Ruling], broken: &[&Ruling]) -> (YesOrNo, Vec<Reason>) {
    let (is, mut reasons) = match rulings.iter().find(|ruling| ruling.verdict == Verdict::Unknown) {
        _ if !broken.is_empty() => (YesOrNo::No, broken.iter().map(|ruling| failure(ruling)).collect()),
        Some(unknown) => (YesOrNo::NotKnown, vec![format!("The check did not finish: {}.", unknown.reason).into()]),
        None => {
            let words = "Every test has a UID of its own, and every run was served. Each test that ran got a last \
                         state, and its UID selected it in the same process and in a new one.";
            (YesOrNo::Yes, vec![words.into()])
        }
    };
    let mut prerequisites = Vec::from_iter(Prerequisites::of(history).all(history));
    prerequisites.sort();
    reasons.extend(listed(
        "These tests ran unselected, each before a selected one. That is no fault if that one depends on them:",
        prerequisites.into_iter().map(|test| name(history, test).to_owned()),
    ));
    reasons.extend(history.notes.iter().map(Reason::from));
    (is, reasons)
}

fn listed(text: &str, items: impl Iterator<Item = String>) -> Option<Reason> {
    Some(Reason { text: text.to_owned(), items: items.collect() }).filter(|reason| !reason.items.is_empty())
}

fn name(history: &History, test: Uid) -> &str {
    history.names_of(test).next().unwrap_or_default()
}

fn failure(ruling: &Ruling) -> Reason {
    let mut letters = ruling.reason.chars();
    let reason: String = letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect();
    let text = format!("{reason} ({}). {}", ruling.id, advice(ruling.id));
    Reason { text: text.trim_end().to_owned(), items: ruling.tests.clone() }
}

/// What in a user's own tests can break a clause.
fn advice(clause: Clause) -> &'static str {
    match clause {
        Clause::RunUidsUnique => "A client cannot tell such tests apart. Give each of them a name of its own.",
        Clause::RunSelectionExact | Clause::RunLastState => {
            "This may be a fault of the framework, or of a test whose name is not unique or is made from data that \
             changes, such as a random value or the time."
        }
        Clause::RpcOneResponse => {
            "A test, or selecting it, may crash the host or exhaust its memory. Read the app's output. If the app \
             really needs more memory, raise --max-memory."
        }
        Clause::RpcRequestServed => "The history has the error's text.",
        Clause::ProcessExits => "A test may have left a foreground thread running.",
        _ => "",
    }
}

fn warm_host(history: &History) -> (YesOrNo, Vec<Reason>) {
    let (compared, differences) = warmth::differences(history);
    let with = |has_cause: fn(Cause) -> bool, text: &str| {
        let tests = differences.iter().filter(|it| has_cause(it.cause));
        listed(text, tests.map(|it| format!("{}: {}", name(history, it.test), it.sides)))
    };
    let left_behind = with(
        |cause| cause == Cause::StateLeftBehind,
        "These tests differ every time, so they depend on state that an earlier run left behind, such as a static field:",
    );
    let undecided = with(
        |cause| matches!(cause, Cause::Undecided(_)),
        "These tests differed, and the check ended before it could tell why:",
    );
    let flaky = with(
        |cause| cause == Cause::Chance,
        "These tests are flaky: they differed once, and did not repeat that when they were tried again:",
    );
    let outside = with(
        |cause| cause == Cause::OutsideTheProcess,
        "These tests then kept their second result on fresh hosts too. They may leave state outside the process, such as a file:",
    );
    let when_selected = listed(
        "These tests had another result when few were selected, on a new host. They may depend on other tests:",
        warmth::differences_when_selected(history).into_iter().map(|(test, among_all, selected)| {
            format!("{}: {among_all} among all, {selected} when selected", name(history, test))
        }),
    );
    let was_lost = history.hosts.iter().filter(|host| host.comparison == Some(Comparison::First)).any(|host| {
        host.left().is_some() && history.requests_to(host).any(|run| run.kind().is_some() && run.answer().is_none())
    });
    let (is, summary) = match compared - differences.len() {
        _ if left_behind.is_some() => (YesOrNo::No, None),
        _ if undecided.is_some() => (YesOrNo::NotKnown, None),
        _ if was_lost => (YesOrNo::NotKnown, Some("The host did not survive its first two runs.".into())),
        0 if differences.is_empty() => (YesOrNo::NotKnown, Some("No test got a result in a second run.".into())),
        same => {
            let words = format!(
                "{} had the same result in a second run. Skipped tests are not run again.",
                count(same, "test")
            );
            (YesOrNo::Yes, Some(words.into()))
        }
    };
    (is, [summary, left_behind, undecided, flaky, outside, when_selected].into_iter().flatten().collect())
}

fn reuse(history: &History, broken: &[&Ruling]) -> (YesOrNo, Vec<Reason>) {
    const MEANWHILE: &str = "Until then, a tool must kill the host's process tree after a stop, and start a new host.";
    let mut completions =
        history.runs().filter(|run| run.stop_in_time().is_none()).filter_map(|it| it.answer()?.completion.as_ref());
    let not_reusable = completions.find(|completion| !completion.reusable);
    let broken_drain: Vec<_> = broken.iter().filter(|it| it.id.capability() == Some(Capability::Drain)).collect();
    let no = |why: Reason, remedy: &str| (YesOrNo::No, vec![why, format!("{remedy} {MEANWHILE}").into()]);
    if history.runs().next().is_none() {
        (YesOrNo::NotKnown, vec!["The host did not answer `initialize`.".into()])
    } else if !history.hosts.iter().any(|host| host.negotiated.drain) {
        no(
            "The host does not advertise drain, which is the promise to finish a stopped run's tests and cleanups before \
             it answers. So they may be skipped, or still be running."
                .into(),
            "The framework would have to implement drain. If yours is MSTest 4.5, the package MtpDrain.MSTest adds it.",
        )
    } else if !broken_drain.is_empty() {
        let items = broken_drain.iter().map(|ruling| format!("{} ({})", ruling.reason, ruling.id)).collect();
        no(
            Reason { text: "The host advertises drain, and breaks it:".to_owned(), items },
            "Its framework must fix that.",
        )
    } else if let Some(completion) = not_reusable {
        let text = "The host has drain, but calls itself not reusable even after a run that nobody stopped.".to_owned();
        no(Reason { text, items: completion.reason.iter().cloned().collect() }, "Removing that cause would make it so.")
    } else if history.runs().any(|run| run.stop.is_some() && run.answer().is_some()) {
        let words = "The host has drain, and answered a stop as the contract says. Reuse it whenever its response \
                     says that it is reusable.";
        (YesOrNo::Yes, vec![words.into()])
    } else {
        (YesOrNo::NotKnown, vec!["The host has drain, but the check ended before it could stop a run.".into()])
    }
}
