//! The client against a host that the test scripts, frame by frame.

mod aborts;
mod launching;
mod request_table;
mod runs;

use std::time::Duration;

use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};

use super::{Host, Options, Outcome, Request, Run};
use crate::process::{Launch, Process};
use crate::wire::{FrameReader, RunId, Stream, encode, method};

/// A deadline that no test meets.
const LONG: Duration = Duration::from_secs(3600);
/// After this the host goes and reads give up, so that a broken client fails its test and does not hang it.
const PATIENCE: Duration = Duration::from_secs(20);

/// The host's end of a connection, and a process that stands for the host.
struct ScriptedHost {
    reader: FrameReader<Box<dyn AsyncRead + Send + Unpin>>,
    writer: Box<dyn AsyncWrite + Send + Unpin>,
    process: Process,
}

impl ScriptedHost {
    fn new() -> (ScriptedHost, Stream) {
        let seconds = PATIENCE.as_secs().to_string();
        let waits = if cfg!(windows) {
            Launch::new("ping", ["-n", &seconds, "127.0.0.1"])
        } else {
            Launch::new("sleep", [seconds])
        };
        let process = Process::spawn_logged(&waits, None).unwrap();
        let (ours, theirs) = Stream::pair();
        (ScriptedHost { reader: FrameReader::new(ours.read), writer: ours.write, process }, theirs)
    }

    async fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.writer.write_all(&encode::frame(&message).bytes()).await.unwrap();
    }

    async fn receive(&mut self) -> Value {
        let frame = tokio::time::timeout(PATIENCE, self.reader.next()).await.unwrap();
        serde_json::from_slice(frame.unwrap().unwrap().body()).unwrap()
    }

    async fn update(&mut self, run_id: RunId, nodes: Value) {
        let changes: Vec<Value> = nodes.as_array().unwrap().iter().map(|node| json!({ "node": node })).collect();
        self.send(json!({ "method": method::UPDATE, "params": { "runId": run_id, "changes": changes } })).await;
    }

    async fn answer(&mut self, id: i64, status: &str) {
        self.send(json!({ "id": id, "result": { "completion": { "status": status, "reusable": true } } })).await;
    }

    /// Returns once the client has handled all that was sent, and fails if it has sent anything meanwhile.
    async fn barrier(&mut self) {
        self.send(json!({ "id": "barrier", "method": "client/attachDebugger" })).await;
        let answer = self.receive().await;
        assert_eq!((&answer["id"], &answer["error"]["code"]), (&json!("barrier"), &json!(-32601)), "{answer}");
    }
}

async fn connect_with(testing: Value, options: Options) -> (Host, ScriptedHost) {
    let (mut peer, stream) = ScriptedHost::new();
    peer.send(json!({ "id": 1, "result": { "capabilities": { "testing": testing } } })).await;
    let host = Host::attach(peer.process.clone(), stream, options).await.unwrap();
    assert_eq!(peer.receive().await["method"], method::INITIALIZE);
    (host, peer)
}

async fn connect() -> (Host, ScriptedHost) {
    connect_with(json!({ "cancellationDrain": true, "outcomeFinality": "explicit" }), Options::default()).await
}

/// Starts a request, which the peer reads.
async fn start(host: &Host, peer: &mut ScriptedHost, request: Request) -> Run {
    let run = host.start(request).unwrap();
    assert_eq!(peer.receive().await["params"]["runId"], json!(run.run_id()));
    run
}

fn any_run() -> Request {
    Request::run(RunId::random())
}

fn node(uid: &str, state: &str) -> Value {
    json!({ "uid": uid, "display-name": uid, "node-type": "action", "execution-state": state })
}

fn uids(outcome: &Outcome) -> Vec<&str> {
    outcome.results.iter().map(|node| &*node.uid).collect()
}
