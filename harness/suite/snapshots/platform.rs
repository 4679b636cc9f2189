//! A system or an asset has the snapshots of Linux and the newest asset, and its own only where its hosts differ.

use std::env::consts::OS;

use serde_json::Value;

use super::Scope;
use crate::contract::messages::SentMessage;
use crate::report::CaseReport;
use crate::targets::is_net_framework;

/// In a folder's name, this joins the client and each part of the platform: `builtin+net462`.
pub(super) const PLUS: char = '+';
const WINDOWS: &str = "windows";

/// Notes where a case has just run. `framework` is that of its host.
pub fn set_platform(case: &mut CaseReport, framework: Option<&str>) {
    let asset =
        framework.and_then(|it| if is_net_framework(it) { Some("net462") } else { (it == "net8.0").then_some(it) });
    case.platform = asset.into_iter().chain((OS != "linux").then_some(OS)).map(str::to_owned).collect();
    if OS == WINDOWS {
        case.judgement.messages.iter_mut().for_each(|messages| without_carriage_returns(messages));
    }
}

impl Scope {
    pub(super) fn is_of_a_platform(&self) -> bool {
        self.client.contains(PLUS)
    }

    pub(super) fn is_of_windows(&self) -> bool {
        self.client.split(PLUS).skip(1).any(|part| part == WINDOWS)
    }
}

/// On Windows, some line ends in a host's text are CRLF where they are LF elsewhere. Neither side of a comparison keeps them.
pub(super) fn without_carriage_returns(messages: &mut [SentMessage]) {
    for value in messages.iter_mut().flat_map(|message| message.members.values_mut()) {
        if let Value::String(text) = value {
            *text = text.replace("\r\n", "\n");
        }
    }
}
