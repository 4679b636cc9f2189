//! The messages of a host that has no client, as they were written. The history's index keeps only what rules need.

use serde_json::Value;
use tokio::sync::watch;

use super::{Result, RunPlan, ScenarioHost};
use crate::history::{Intervention, Wait};
use crate::process;
use crate::wire::{Frame, FrameReader, Stream, encode};

#[derive(Default)]
pub(super) struct Inbox {
    messages: Vec<Value>,
    is_closed: bool,
}

impl Inbox {
    /// Reads a connection to its end, into the inbox if there is one.
    pub(super) async fn fill(inbox: Option<watch::Sender<Inbox>>, stream: Stream) {
        // The unused writer must outlive the reading, or the host would see a hang-up.
        let Stream { read, write: _open } = stream;
        let Some(inbox) = inbox else { return process::drain(read, None).await };
        let mut frames = FrameReader::new(read);
        while let Ok(Some(frame)) = frames.next().await {
            inbox.send_modify(|inbox| inbox.messages.extend(serde_json::from_slice(frame.body()).ok()));
        }
        inbox.send_modify(|inbox| inbox.is_closed = true);
        process::drain(frames.into_rest().1, None).await;
    }
}

pub struct Reaction {
    pub responses: Vec<Value>,
    pub still_answers: bool,
}

impl ScenarioHost<'_> {
    /// Discovers every test, and returns the nodes of the tests with all of their members.
    pub async fn discover_whole_nodes(&self) -> Result<Vec<Value>> {
        let (start, discovery) = (self.received(), self.start_on_the_wire(RunPlan::discovery())?);
        discovery.completion().await?;
        self.receives(Wait::Progress, start, is_response).await?;
        let inbox = self.inbox.borrow();
        let changes = inbox.messages[start..].iter().filter_map(|it| it["params"]["changes"].as_array()).flatten();
        Ok(changes.map(|change| &change["node"]).filter(|node| node["node-type"] == "action").cloned().collect())
    }

    /// Writes `frame`'s body under `headers`, or under the usual ones, and then a request that shows whether the host
    /// still answers. The protocol does not say what such a frame does, so no clause judges the host from here on.
    pub async fn probe(&self, frame: &Frame, headers: Option<&str>) -> Result<Reaction> {
        self.intervene(Intervention::InvalidFrames);
        let start = self.received();
        self.provoke();
        let bytes = headers.map_or_else(|| frame.bytes(), |it| [it.as_bytes(), frame.body()].concat().into());
        self.send_in_pieces(frame, bytes)?;
        let body: Value = serde_json::from_slice(frame.body()).unwrap_or_default();
        if body.get("id").is_some() && body.get("method").is_some() {
            self.receives(Wait::Signal, start, is_response).await?;
        }
        let id = self.new_id();
        let is_its_answer = |message: &Value| is_response(message) && message["id"] == serde_json::json!(id);
        self.send(&encode::request(&id, encode::UNKNOWN_METHOD, serde_json::json!({})))?;
        let still_answers = self.receives(Wait::Signal, start, is_its_answer).await?;
        let inbox = self.inbox.borrow();
        let responses = inbox.messages[start..].iter().filter(|it| is_response(it) && !is_its_answer(it));
        Ok(Reaction { responses: responses.cloned().collect(), still_answers })
    }

    /// Gives a host that may be leaving the time to do so, and kills it otherwise. Says how it ended by itself.
    pub async fn leaves_or_is_killed(&self) -> Result<Option<process::Exit>> {
        self.until(Wait::Signal, |host| host.exited.is_some()).await?;
        let exit = self.read(|host| host.exited.map(|(_, exit)| exit));
        if exit.is_none() {
            self.kill().await?;
        }
        Ok(exit)
    }

    /// Every test node that the host has sent, with all of its members.
    pub fn whole_nodes(&self) -> Vec<Value> {
        let inbox = self.inbox.borrow();
        let changes = inbox.messages.iter().filter_map(|it| it["params"]["changes"].as_array()).flatten();
        changes.map(|change| change["node"].clone()).collect()
    }

    /// The text of every warning that the host has sent to the client's log.
    pub fn warnings(&self) -> Vec<String> {
        let inbox = self.inbox.borrow();
        let warnings = inbox.messages.iter().map(|it| &it["params"]).filter(|params| params["level"] == "Warning");
        warnings.filter_map(|params| params["message"].as_str().map(str::to_owned)).collect()
    }

    fn received(&self) -> usize {
        self.inbox.borrow().messages.len()
    }

    /// Waits for a message, from position `start` on, and says whether it came.
    async fn receives(&self, wait: Wait, start: usize, is_wanted: impl Fn(&Value) -> bool) -> Result<bool> {
        let has_come = |inbox: &Inbox| inbox.messages[start..].iter().any(&is_wanted);
        let mut changes = self.inbox.subscribe();
        tokio::select! {
            _ = changes.wait_for(|inbox| inbox.is_closed || has_come(inbox)) => {}
            expired = self.until(wait, |_| false) => expired.map(drop)?,
        }
        Ok(has_come(&self.inbox.borrow()))
    }
}

fn is_response(message: &Value) -> bool {
    message.get("method").is_none()
}
