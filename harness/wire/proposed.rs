//! What the contract adds to the wire. Upstream may choose other names, so they are gathered here.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
use strum::{Display, EnumString, FromRepr};

use super::{Node, State};

/// The capability, under `capabilities.testing`, for stop and drain.
pub const DRAIN: &str = "cancellationDrain";
/// The capability, under `capabilities.testing`, for finality.
pub const FINALITY: &str = "outcomeFinality";
/// The capability, under `capabilities.testing`, of a host that serves overlapping requests.
pub const ISOLATION: &str = "requestIsolation";
/// The member of a response's result that contains a [`Completion`].
pub const COMPLETION: &str = "completion";
/// The member of a node that says whether its result is final.
pub const IS_FINAL: &str = "outcome.is-final";

/// One side's `capabilities`: a client's [`Offer`], or what a host has [`Advertised`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Capabilities<T: Default> {
    /// The namespace of all testing capabilities.
    pub testing: T,
}

/// What a client opts in to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Offer {
    /// See [`DRAIN`].
    #[serde(rename = "cancellationDrain", deserialize_with = "known_or_absent")]
    pub drain: bool,
    /// See [`FINALITY`].
    #[serde(rename = "outcomeFinality", deserialize_with = "known_or_absent")]
    pub finality: bool,
}

/// What a process says of itself in its response to `initialize`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Advertised {
    /// See [`DRAIN`].
    #[serde(rename = "cancellationDrain", deserialize_with = "known_or_absent")]
    pub drain: bool,
    /// See [`FINALITY`].
    #[serde(rename = "outcomeFinality", deserialize_with = "known_or_absent")]
    pub finality: Option<Finality>,
    /// See [`ISOLATION`].
    #[serde(rename = "requestIsolation", deserialize_with = "known_or_absent")]
    pub isolation: bool,
    /// Whether it is a controller. Some options, such as `--report-trx`, make a test app start itself again as a child.
    /// The parent connects first, and the real host then connects to the same port.
    #[serde(rename = "multipleConnectionProvider", deserialize_with = "known_or_absent")]
    pub is_controller: bool,
}

/// Reads a capability. A value that we do not know counts as absent, so that the protocol can grow.
fn known_or_absent<'de, D: Deserializer<'de>, T: DeserializeOwned + Default>(input: D) -> Result<T, D::Error> {
    let value = serde_json::Value::deserialize(input)?;
    // Serde would read `{"explicit": null}` as the name `explicit`.
    let is_plain = value.is_boolean() || value.is_string();
    Ok(if is_plain { serde_json::from_value(value).unwrap_or_default() } else { T::default() })
}

/// What both sides have agreed on.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Negotiated {
    /// Whether the host drains a stopped request, and says whether it is reusable.
    pub drain: bool,
    /// How the host says that a result is final, if it does.
    pub finality: Option<Finality>,
    /// Whether the host serves requests that overlap. It is never set without `drain`.
    pub isolation: bool,
}

impl Offer {
    /// Opts in to the whole contract.
    pub const ALL: Offer = Offer { drain: true, finality: true };

    /// What is agreed once `initialize` has been answered. A controller's own connection negotiates nothing.
    pub fn negotiate(self, advertised: Advertised) -> Negotiated {
        if advertised.is_controller {
            return Negotiated::default();
        }
        let drain = self.drain && advertised.drain;
        Negotiated {
            drain,
            finality: advertised.finality.filter(|_| self.finality),
            isolation: drain && advertised.isolation,
        }
    }
}

/// How a host says that a result is final.
#[derive(Clone, Copy, Debug, Display, EnumString, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Finality {
    /// Every pass and every failure has [`IS_FINAL`].
    Explicit,
    /// Every result is final unless it has `retry.is-superseded` set.
    UnlessSuperseded,
}

/// Why a host that has negotiated drain did not begin a request. Each value is the code of its error response.
#[derive(Clone, Copy, Debug, Display, FromRepr, PartialEq, Eq)]
#[repr(i64)]
pub enum RefusalReason {
    /// The host does not isolate requests, and has not answered an earlier one.
    #[strum(to_string = "another request is active")]
    RequestActive = -32010,
    /// The host has not answered an earlier request with this run ID. This wins over [`Self::RequestActive`].
    #[strum(to_string = "the run ID is active")]
    RunIdActive = -32011,
    /// An earlier response said not reusable.
    #[strum(to_string = "the host is not reusable")]
    NotReusable = -32012,
    /// The host takes no graph filter, or cannot parse this one.
    #[strum(to_string = "the filter is not supported")]
    FilterUnsupported = -32013,
}

impl RefusalReason {
    /// The reason that an error's code stands for, if any does.
    pub fn from_code(code: i64) -> Option<RefusalReason> {
        RefusalReason::from_repr(code)
    }

    /// The code of the error response.
    pub fn code(self) -> i64 {
        self as i64
    }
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
    /// Whether this is a result that no further attempt will replace. Only positive evidence counts, and a
    /// canceled test has no outcome that could be final.
    pub fn is_final(&self, negotiated: Negotiated) -> bool {
        let has_outcome = self.execution_state.is_outcome() || self.execution_state == State::Skipped;
        has_outcome && is_final(self.marked_final, self.is_superseded, negotiated.finality)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn negotiated(offer: Offer, testing: Value) -> Negotiated {
        offer.negotiate(serde_json::from_value(testing).unwrap())
    }

    #[test]
    fn a_value_that_is_false_or_unknown_is_not_negotiated_and_is_no_error() {
        for value in [json!(false), json!(null), json!("later"), json!(1), json!([true]), json!({ "explicit": null })] {
            let testing = json!({ DRAIN: value, FINALITY: value, ISOLATION: value });
            assert_eq!(serde_json::from_value::<Offer>(testing.clone()).unwrap(), Offer::default(), "{value}");
            assert_eq!(negotiated(Offer::ALL, testing), Negotiated::default(), "{value}");
            let with_drain = negotiated(Offer::ALL, json!({ DRAIN: true, FINALITY: value, ISOLATION: value }));
            assert_eq!(with_drain, Negotiated { drain: true, ..Negotiated::default() }, "{value}");
        }
    }

    #[test]
    fn isolation_counts_only_with_drain() {
        let both = json!({ DRAIN: true, ISOLATION: true });
        assert!(negotiated(Offer::ALL, both.clone()).isolation);
        assert!(!negotiated(Offer { drain: false, finality: true }, both).isolation);
        assert!(!negotiated(Offer::ALL, json!({ ISOLATION: true })).isolation);
    }

    #[test]
    fn a_controller_negotiates_nothing() {
        let testing = json!({ DRAIN: true, FINALITY: "explicit", ISOLATION: true, "multipleConnectionProvider": true });
        assert_eq!(negotiated(Offer::ALL, testing), Negotiated::default());
    }

    #[test]
    fn canceled_is_written_with_one_l_and_read_with_either() {
        assert_eq!(json!(State::Cancelled), "canceled");
        for spelling in ["canceled", "cancelled"] {
            assert_eq!(serde_json::from_value::<State>(json!(spelling)).unwrap(), State::Cancelled);
        }
    }

    #[test]
    fn a_test_with_no_outcome_is_never_final() {
        let negotiated = Negotiated { finality: Some(Finality::UnlessSuperseded), ..Negotiated::default() };
        let is_final = |execution_state| Node { execution_state, ..Node::default() }.is_final(negotiated);
        assert_eq!([State::Passed, State::Error, State::Skipped].map(is_final), [true; 3]);
        assert_eq!([State::Cancelled, State::Discovered, State::InProgress].map(is_final), [false; 3]);
    }
}
