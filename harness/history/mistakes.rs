//! Frames from a client that match the schema, and still cannot do what they were meant to do.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::facts::{Method, RecordedHost};
use crate::wire::{Call, Message};

/// What is wrong with sending this message to the host now, if anything is.
pub(super) fn of_client(host: &RecordedHost, message: &Message, json: &str) -> Option<String> {
    let is_initialized = host.requests.iter().any(|request| request.method == Method::Initialize);
    match message {
        Message::Request(id, _) if host.pending.iter().any(|&position| host.requests[position].id == *id) => {
            Some("a request had the ID of one that was not yet answered".to_owned())
        }
        Message::Request(_, Call::Run(_) | Call::Discover(_)) if !is_initialized => {
            Some("a request came before `initialize`".to_owned())
        }
        Message::Request(_, Call::Run(params) | Call::Discover(params))
            if params.tests.is_none() && params.filter.is_none() =>
        {
            let key = misplaced_selection(json)?;
            Some(format!("hosts ignore the key `{key:.60}`, so every test is selected: use `tests` or `filter`"))
        }
        Message::Cancel(id) if !host.requests.iter().rev().any(|request| request.id == *id) => {
            Some("`$/cancelRequest` had an ID that no request had, so it stopped nothing".to_owned())
        }
        _ => None,
    }
}

/// The name of a parameter that has a UID or a list of texts, or is named like a selection.
fn misplaced_selection(json: &str) -> Option<String> {
    #[derive(Deserialize)]
    struct Envelope<'a> {
        #[serde(borrow)]
        params: BTreeMap<String, &'a RawValue>,
    }
    let looks_like_one = |(name, value): &(String, &RawValue)| {
        let is_named_so = ["test", "filter", "select", "uid"].iter().any(|word| name.to_lowercase().contains(word));
        let is_list_of_texts = serde_json::from_str::<Vec<String>>(value.get()).is_ok_and(|list| !list.is_empty());
        value.get().contains(r#""uid""#) || is_list_of_texts || is_named_so && value.get().starts_with(['"', '{', '['])
    };
    serde_json::from_str::<Envelope<'_>>(json).ok()?.params.into_iter().find(looks_like_one).map(|(name, _)| name)
}
