//! What a rule says about a history.

use serde::{Deserialize, Serialize};
use strum::Display;

use crate::contract::answer::{Answer, Question, YesOrNo};
use crate::contract::clause::{Capability, Clause};
use crate::contract::messages::SentMessage;

/// The position of an event in its history, from 1.
pub type Seq = u64;

/// A verdict. Several combine into the least: one failure outweighs any number of passes.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Verdict {
    Fail,
    /// The harness lost evidence, or a scenario did not exercise a clause that it names.
    Unknown,
    /// Exercised and kept.
    Pass,
    NotApplicable,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ruling {
    pub id: Clause,
    pub verdict: Verdict,
    /// Why, for every verdict but a pass. It has nothing that varies between runs.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub reason: String,
    /// The events that show a failure, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub events: Vec<Seq>,
    /// The names of the user's own tests that a failure is about. They come from a host: escape them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tests: Vec<String>,
}

/// Who an event belongs to in a sequence diagram.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Lane {
    ToHost,
    ToClient,
    /// A call or an outcome in the client.
    Client,
    /// Something that happened to the host's process or connection.
    Host,
    /// An event from fixture code.
    Code,
    Harness,
}

/// One event, in words. The text may come from a host: escape it wherever it is shown.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Line {
    pub seq: Seq,
    /// The host that it concerns, from 1, or 0 for none.
    pub host: u32,
    pub lane: Lane,
    /// What happened, such as `response id=3, error -32800`.
    pub text: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Judgement {
    pub clauses: Vec<Ruling>,
    /// Why the whole case does not apply, such as a role that the framework lacks.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub not_applicable: Option<String>,
    /// The host capabilities that the client asked for.
    pub offered: Vec<Capability>,
    /// The host capabilities that both sides agreed on.
    pub negotiated: Vec<Capability>,
    #[serde(default)]
    pub stop_requested: bool,
    /// Whether a run included the fixtures' test that is retried.
    #[serde(default)]
    pub ran_retries: bool,
    /// The clauses that this history has no means to show: it has no fixture events, or none of the client's calls.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unobservable: Vec<Clause>,
    /// What `check` found out about a user's app.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub answers: Vec<Answer>,
    /// What happened, with nothing that varies between runs.
    pub transcript: Vec<String>,
    /// What the hosts sent. Only a case with the fixtures has this, and no report of version 0.1 does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub messages: Option<Vec<SentMessage>>,
    /// The events in order. Of a long history: the first, the last, and every one that a ruling cites.
    pub events: Vec<Line>,
}

impl Judgement {
    pub fn ruling(&self, clause: Clause) -> Option<&Ruling> {
        self.clauses.iter().find(|ruling| ruling.id == clause)
    }

    pub fn failures(&self) -> impl Iterator<Item = Clause> {
        self.clauses.iter().filter(|ruling| ruling.verdict == Verdict::Fail).map(|ruling| ruling.id)
    }

    /// Why the case fails whatever it is compared with: a host broke a capability that it had negotiated, a
    /// verdict is unknown, or a warm host gave other results. `run`, `compare`, `check` and `judge` all ask here.
    pub fn unacceptable(&self) -> Vec<String> {
        let broken = self.negotiated.iter().filter_map(|&capability| {
            let clauses = self.failures().filter(|clause| clause.capability() == Some(capability));
            let clauses = clauses.map(Clause::id).collect::<Vec<_>>().join(", ");
            (!clauses.is_empty()).then(|| format!("the host negotiated {capability} and broke it: {clauses}"))
        });
        let unknown = self.clauses.iter().find(|ruling| ruling.verdict == Verdict::Unknown);
        let differs = self.answers.iter().any(|it| it.question == Question::WarmHost && it.is == YesOrNo::No);
        broken
            .chain(differs.then(|| "a warm host does not give the same results as a fresh one".to_owned()))
            .chain(unknown.map(|ruling| format!("the verdict on {} is unknown: {}", ruling.id, ruling.reason)))
            .collect()
    }
}

/// Whether the client of these cases asks for a host's capability. In some cases the harness speaks to the host
/// itself, and those count only if there are no others.
pub fn client_asks_for<'a>(cases: impl Iterator<Item = &'a Judgement>, capability: Capability) -> bool {
    let spoke = |ruling: &Ruling| ruling.id == Clause::ClientWellFormed && ruling.verdict != Verdict::NotApplicable;
    let (through_client, direct): (Vec<_>, Vec<_>) = cases.partition(|case| case.clauses.iter().any(spoke));
    let counted = if through_client.is_empty() { direct } else { through_client };
    counted.iter().any(|case| case.offered.contains(&capability))
}
