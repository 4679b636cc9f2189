//! Messages that the client library would never send.

use mtp_conformance::process::{Exit, Process};
use mtp_conformance::wire::{Frame, FrameReader, Listener, RunId, Stream};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio::time::timeout;

use super::project::app;
use super::user::DEADLINE;

struct RawClient {
    read: FrameReader<Box<dyn AsyncRead + Send + Unpin>>,
    write: Box<dyn AsyncWrite + Send + Unpin>,
    host: Process,
    _results: TempDir,
}

impl RawClient {
    async fn launch() -> RawClient {
        let listener = Listener::bind().await.unwrap();
        let mut command = app("Shop").command();
        command.args(listener.server_arguments(&[])).stdout(std::process::Stdio::null());
        let results = TempDir::new().unwrap();
        command.arg("--results-directory").arg(results.path());
        let host = Process::spawn(command).unwrap().0;
        let Stream { read, write } = timeout(DEADLINE, listener.accept()).await.unwrap().unwrap();
        RawClient { read: FrameReader::new(read), write, host, _results: results }
    }

    async fn send(&mut self, message: Value) {
        self.write.write_all(&Frame::new(message.to_string()).bytes()).await.unwrap();
    }

    /// Sends a request, and returns what comes up to and including its response.
    async fn exchange(&mut self, method: &str, params: Value) -> Vec<Value> {
        self.send(json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params })).await;
        let mut messages: Vec<Value> = vec![];
        while messages.last().is_none_or(|message| message["id"] != 1) {
            let frame = timeout(DEADLINE, self.read.next()).await.unwrap().unwrap().expect("the host hung up");
            messages.push(serde_json::from_slice(frame.body()).unwrap());
        }
        messages
    }

    async fn call(&mut self, method: &str, params: Value) -> Value {
        self.exchange(method, params).await.pop().unwrap()
    }

    async fn initialize(&mut self, drain: Value, finality: Value) -> Value {
        let testing = json!({ "debuggerProvider": false, "cancellationDrain": drain, "outcomeFinality": finality });
        let client = json!({ "name": "test", "version": "1.0.0" });
        let params = json!({ "processId": 1, "clientInfo": client, "capabilities": { "testing": testing } });
        self.call("initialize", params).await["result"]["capabilities"]["testing"].take()
    }
}

fn run_id() -> String {
    RunId::random().to_string()
}

#[tokio::test]
async fn only_a_true_offer_in_the_handshake_that_succeeds_is_negotiated() {
    let mut client = RawClient::launch().await;
    let incomplete = json!({ "capabilities": { "testing": { "cancellationDrain": true, "outcomeFinality": true } } });
    assert_eq!(client.call("initialize", incomplete).await["error"]["code"], -32602);

    let advertised = client.initialize(json!("yes"), json!(false)).await;
    assert_eq!(advertised["supportsDiscovery"], true);
    assert_eq!((advertised.get("cancellationDrain"), advertised.get("outcomeFinality")), (None, None));
    let response = client.call("testing/runTests", json!({ "runId": run_id(), "tests": [] })).await;
    assert_eq!(response["result"], json!({ "attachments": [] }));
}

#[tokio::test]
async fn a_host_that_is_not_reusable_refuses_requests_and_the_platform_s_errors_come_first() {
    let mut client = RawClient::launch().await;
    let advertised = client.initialize(json!(true), json!(null)).await;
    assert_eq!((&advertised["cancellationDrain"], advertised.get("requestIsolation")), (&json!(true), None));

    let discovery = client.exchange("testing/discoverTests", json!({ "runId": run_id() })).await;
    let mut changes = discovery.iter().filter_map(|message| message["params"]["changes"].as_array()).flatten();
    let test = &changes.find(|change| change["node"]["display-name"] == "FirstAttemptTimesOut").unwrap()["node"];
    let response = client.call("testing/runTests", json!({ "runId": run_id(), "tests": [test] })).await;
    assert_eq!(response["result"]["completion"]["reusable"], false);

    assert_eq!(client.call("testing/runTests", json!({ "runId": run_id() })).await["error"]["code"], -32012);
    assert_eq!(client.call("testing/runTests", json!({ "runId": "x" })).await["error"]["code"], -32602);

    client.write.write_all(b"Content-Length: -1\r\n\r\n").await.unwrap();
    assert_eq!(timeout(DEADLINE, client.host.exited()).await.unwrap(), Exit::Code(3));
}
