//! The requests that an ordinary run does not have: a stop, and some that are odd or wrong.

use serde_json::json;

use super::steps::{Checker, RunEnd};
use crate::case::{Result, RunPlan, ScenarioHost};
use crate::history::Uid;
use crate::wire::{Frame, RequestId, RunId, RunParams, encode, method};

const UNKNOWN_METHOD: &str = "testing/noSuchMethod";

impl<'a> Checker<'a> {
    pub async fn probe(self, mut host: ScenarioHost<'a>, tests: &[Uid]) -> Result {
        // With drain, a host must keep the contract wherever the stop lands. This one follows its request at once.
        if host.read(|host| host.negotiated.drain) {
            self.say("Stopping a run");
            let run = host.start_on_the_wire(RunPlan::run(self.case.selection_of(&tests[..1]), []))?;
            run.send_stop_at_once()?;
            if self.finish(&host, run, self.later_limit()).await? == RunEnd::TimedOut {
                return self.case.missed(0, "the response to a stopped run");
            }
            host = self.usable(host).await?;
        }

        self.say("Sending odd and invalid requests");
        for probe in [with_unknown_method, with_malformed_run_id, with_string_id, with_non_ascii_text] {
            if host.send_request(&probe(&host))?.response().await.is_err() {
                host.kill_tree().await?;
            }
            host = self.usable(host).await?;
        }
        self.dismiss(host).await
    }
}

fn with_unknown_method(host: &ScenarioHost<'_>) -> Frame {
    encode::request(&host.new_id(), UNKNOWN_METHOD, json!({}))
}

/// A host that accepts this only discovers.
fn with_malformed_run_id(host: &ScenarioHost<'_>) -> Frame {
    let params = RunParams { run_id: RunId::random().to_string().replace('-', "x"), tests: Some(vec![]), filter: None };
    host.provoke();
    encode::request(&host.new_id(), method::DISCOVER, params)
}

fn with_string_id(_: &ScenarioHost<'_>) -> Frame {
    encode::request(&RequestId::Text("7".to_owned()), UNKNOWN_METHOD, json!({}))
}

/// The text is not escaped, as it would be in any other request.
fn with_non_ascii_text(host: &ScenarioHost<'_>) -> Frame {
    let params = json!({ "text": "żółć 試験 🧪" });
    Frame::new(json!({ "jsonrpc": "2.0", "id": host.new_id(), "method": UNKNOWN_METHOD, "params": params }).to_string())
}
