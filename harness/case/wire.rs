//! What a scenario can do on the wire itself: speak without a client, inject, pause and cut.

use bytes::Bytes;
use serde_json::Value;

use super::inbox::Inbox;
use super::{Case, Result, RunPlan, ScenarioHost, ScenarioRun};
use crate::client::Connections;
use crate::contract::driver::RequestKind;
use crate::history::{Comparison, Event, Intervention, Origin, Side, Wait};
use crate::relay::Traffic;
use crate::relay::{HostReader, RecordedConnection};
use crate::wire::proposed::Offer;
use crate::wire::{Frame, Pause, RequestId, RunParams, encode, method};

/// The harness's own requests are numbered from here, clear of any client's.
const FIRST_OWN_ID: i64 = 1_000_000;

impl Case<'_> {
    /// Starts the fixture host with no client, and says nothing to it.
    pub async fn connect(&self) -> Result<ScenarioHost<'_>> {
        self.connect_with(&[], &[]).await
    }

    /// Like [`Case::connect`], with further arguments and environment variables.
    pub async fn connect_with(&self, arguments: &[&str], variables: &[(&str, &str)]) -> Result<ScenarioHost<'_>> {
        let mut app = variables.iter().fold(self.setup.app.clone(), |app, (name, value)| app.env(name, value));
        app.args.extend(arguments.iter().map(Into::into));
        let host = self.prepare_app(&app).await?;
        let (resources, inbox) = (host.resources.clone(), host.inbox.clone());
        // A user's app may send gigabytes, of which the history has all that is needed.
        let inbox = self.setup.has_fixtures.then_some(inbox);
        tokio::spawn(async move {
            let Ok((_, Connections { first, second })) = resources.connect().await else { return };
            let of_a_controllers_child = async {
                if let Ok(second) = second.await {
                    Inbox::fill(inbox.clone(), second).await;
                }
            };
            tokio::join!(Inbox::fill(inbox.clone(), first), of_a_controllers_child);
        });
        host.expect(Wait::Connect, |host| host.connected.or(host.gone()).is_some()).await?;
        Ok(host)
    }

    /// Starts the fixture host with no client, and initialises it.
    pub async fn initialize(&self) -> Result<ScenarioHost<'_>> {
        self.initialize_with(encode::initialize_params(Offer::ALL)).await
    }

    /// Starts the fixture host with no client, and initialises it with these parameters.
    pub async fn initialize_with(&self, params: Value) -> Result<ScenarioHost<'_>> {
        let host = self.connect().await?;
        host.request(method::INITIALIZE, params.clone())?.completion().await?;
        if let Some(answered) = host.read(|host| host.controller_answered) {
            host.expect(Wait::Connect, |host| host.connected > Some(answered) || host.exited.is_some()).await?;
            host.request(method::INITIALIZE, params)?.completion().await?;
        }
        Ok(host)
    }
}

impl ScenarioHost<'_> {
    pub fn new_id(&self) -> RequestId {
        self.nth_new_id(0)
    }

    /// An ID for the request that will follow `skipped` further ones.
    pub fn nth_new_id(&self, skipped: usize) -> RequestId {
        RequestId::Number(FIRST_OWN_ID + (self.read(|host| host.requests.len()) + skipped) as i64)
    }

    pub fn request(&self, method: &str, params: Value) -> Result<ScenarioRun<'_>> {
        self.send_request(&encode::request(&self.new_id(), method, params))
    }

    /// Sends a run or a discovery of the harness's own.
    pub fn start_on_the_wire(&self, RunPlan { kind, run_id, tests, roles, .. }: RunPlan) -> Result<ScenarioRun<'_>> {
        self.assign_test_roles(roles);
        let params = RunParams { run_id: run_id.to_string(), tests, filter: None };
        let method = if kind == RequestKind::Run { method::RUN } else { method::DISCOVER };
        self.send_request(&encode::request(&self.new_id(), method, params))
    }

    pub fn send_request(&self, frame: &Frame) -> Result<ScenarioRun<'_>> {
        self.send_in_pieces(frame, frame.bytes())
    }

    /// Writes `bytes`, which complete the request in `frame` and may be only part of it, or more.
    pub fn send_in_pieces(&self, frame: &Frame, bytes: Bytes) -> Result<ScenarioRun<'_>> {
        let (link, request) = (self.link()?, self.read(|host| host.requests.len()));
        self.record(Side::Host, frame);
        if !bytes.is_empty() {
            link.to_host.send_bytes(bytes);
        }
        Ok(ScenarioRun { host: self, request, call: None })
    }

    pub fn send(&self, frame: &Frame) -> Result {
        self.record(Side::Host, frame);
        self.link().map(|link| link.to_host.send(frame))
    }

    /// Says that the runs which follow are the fresh side of a comparison.
    pub fn begin_fresh_side(&self, comparison: Comparison) {
        self.case.recorder.record(self.resources.id, Origin::Harness, Event::Fresh(comparison));
    }

    pub fn begin_warm_side(&self) {
        self.case.recorder.record(self.resources.id, Origin::Harness, Event::Warm);
    }

    /// Says that the next frame to the host is invalid on purpose.
    pub fn provoke(&self) {
        self.case.recorder.record(self.resources.id, Origin::Harness, Event::Provoking);
    }

    /// Sends the client a frame that the host never wrote.
    pub fn inject(&self, frame: &Frame) -> Result {
        self.record(Side::Client, frame);
        self.link().map(|link| link.to_client.send(frame))
    }

    /// Keeps what the host writes from the client, until the pause is dropped. It is still recorded.
    pub fn pause_delivery(&self) -> Result<Pause> {
        self.link().map(|link| link.to_client.pause())
    }

    /// Keeps what the client writes from the host, a close included, until the pause is dropped.
    pub fn pause_requests(&self) -> Result<Pause> {
        self.link().map(|link| link.to_host.pause())
    }

    pub fn host_reader(&self) -> Result<&HostReader> {
        self.link().map(|link| &link.host_reader)
    }

    /// Ends the stream that the client reads, after these last bytes.
    pub fn cut_to_client(&self, last: Bytes) -> Result {
        self.intervene(Intervention::CutToClient);
        let to_client = &self.link()?.to_client;
        to_client.send_bytes(last);
        to_client.close();
        Ok(())
    }

    /// Makes whatever the client writes from now on go nowhere.
    pub async fn break_writes(&self) -> Result {
        self.intervene(Intervention::BreakWrites);
        let from_client = &self.link()?.from_client;
        from_client.abort();
        while !from_client.is_finished() {
            tokio::task::yield_now().await;
        }
        Ok(())
    }

    /// Closes the host's connection, as if the client had died.
    pub async fn hang_up(&self) -> Result {
        self.until_idle().await;
        self.intervene(Intervention::HangUp);
        self.link().map(|link| link.to_host.close())
    }

    fn record(&self, to: Side, frame: &Frame) {
        self.case.recorder.traffic(self.resources.id, Origin::Harness, to, &Traffic::Frame(frame));
    }

    fn link(&self) -> Result<&RecordedConnection> {
        self.resources.link.get().map_or_else(|| self.case.missed(self.resources.id, "the host connect"), Ok)
    }
}
