//! What the contract adds to the wire. Upstream may choose other names, so they are gathered here.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
use strum::{Display, EnumString};

use super::Node;

/// The capability, under `capabilities.testing`, for stop and drain.
pub const DRAIN: &str = "cancellationDrain";
/// The capability, under `capabilities.testing`, for finality.
pub const FINALITY: &str = "outcomeFinality";
/// The member of a response's result that contains a [`Completion`].
pub const COMPLETION: &str = "completion";
/// The member of a node that says whether its result is final.
pub const IS_FINAL: &str = "outcome.is-final";

/// One side's `capabilities`. For finality a client says yes or no, and a host names a [`Finality`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, bound(deserialize = "F: DeserializeOwned"))]
pub struct Capabilities<F: Default> {
    /// The namespace of all testing capabilities.
    pub testing: Testing<F>,
}

/// The proposed members of `capabilities.testing`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, bound(deserialize = "F: DeserializeOwned"))]
pub struct Testing<F: Default> {
    /// See [`DRAIN`].
    #[serde(rename = "cancellationDrain", deserialize_with = "known_or_absent")]
    pub drain: bool,
    /// See [`FINALITY`].
    #[serde(rename = "outcomeFinality", deserialize_with = "known_or_absent")]
    pub finality: F,
}

/// Reads a capability. A value of a type that we do not know counts as absent, so that the protocol can grow.
fn known_or_absent<'de, D: Deserializer<'de>, T: DeserializeOwned + Default>(input: D) -> Result<T, D::Error> {
    Ok(serde_json::from_value(serde_json::Value::deserialize(input)?).unwrap_or_default())
}

/// What a client opts in to.
pub type Offer = Testing<bool>;
/// What both sides have agreed on.
pub type Negotiated = Testing<Option<Finality>>;

impl Offer {
    /// Opts in to the whole contract.
    pub const ALL: Offer = Offer { drain: true, finality: true };

    /// What is agreed once a host has answered. A representation that we do not know counts as none.
    pub fn negotiate(self, advertised: Option<&Capabilities<Option<String>>>) -> Negotiated {
        advertised.map_or_else(Negotiated::default, |host| Negotiated {
            drain: self.drain && host.testing.drain,
            finality: host.testing.finality.as_ref().filter(|_| self.finality).and_then(|name| name.parse().ok()),
        })
    }
}

/// How a host says that a result is final.
#[derive(Clone, Copy, Debug, Display, EnumString, PartialEq, Eq)]
#[strum(serialize_all = "kebab-case")]
pub enum Finality {
    /// Every pass and every failure has [`IS_FINAL`].
    Explicit,
    /// Every result is final unless it has `retry.is-superseded` set.
    UnlessSuperseded,
}

/// How a run or a discovery ended, in the host's words.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Completion {
    /// Whether work was cut short.
    pub status: Ended,
    /// Whether the host is quiet, and can serve another request.
    pub reusable: bool,
    /// Why not, for people to read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// The status in a [`Completion`].
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Ended {
    /// All of the work was done, even if a stop was asked for.
    Completed,
    /// A stop cut work short.
    Stopped,
}

/// Whether a result with these two marks is final. Only positive evidence counts.
pub fn is_final(marked_final: Option<bool>, is_superseded: Option<bool>, negotiated: Option<Finality>) -> bool {
    match (marked_final, is_superseded) {
        (Some(false), _) | (_, Some(true)) => false,
        (Some(true), _) | (_, Some(false)) => true,
        (None, None) => negotiated == Some(Finality::UnlessSuperseded),
    }
}

impl Node {
    /// Whether this is a result that no further attempt will replace. Only positive evidence counts.
    pub fn is_final(&self, negotiated: Negotiated) -> bool {
        self.execution_state.is_result() && is_final(self.marked_final, self.is_superseded, negotiated.finality)
    }
}
