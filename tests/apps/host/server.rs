//! The part of the host that speaks the protocol.

use std::collections::HashMap;
use std::env;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::exit;

use mtp_conformance::wire::{Frame, encode, method};
use serde_json::{Value, json};

use super::{FAILS_ON, HOSTILE_NAME, Mode, TESTS, hang};

fn is_due_to_fail() -> bool {
    let variable = env::var(FAILS_ON).unwrap();
    let (file, pattern) = variable.rsplit_once(' ').unwrap();
    let mut counter = std::fs::File::options().append(true).create(true).open(file).unwrap();
    let earlier = counter.metadata().unwrap().len() as usize;
    counter.write_all(b".").unwrap();
    pattern.as_bytes().get(earlier) == Some(&b'1')
}

/// Takes far more than any test allows, and then waits.
fn allocate() -> ! {
    let _taken = std::hint::black_box(vec![1_u8; 300 << 20]);
    hang()
}

pub struct Server {
    mode: Mode,
    socket: TcpStream,
    /// The changes that [`Mode::Replays`] has sent for some tests in a state.
    batches: HashMap<(Vec<usize>, &'static str), String>,
    /// The tests that this process has run, in order.
    ran: Vec<usize>,
}

impl Server {
    pub fn new(mode: Mode, socket: TcpStream) -> Server {
        Server { mode, socket, batches: HashMap::new(), ran: vec![] }
    }

    pub fn serve(mut self) -> io::Result<()> {
        let mut input = BufReader::new(self.socket.try_clone()?);
        let (mut unanswered, mut requests) = (None, vec![]);
        loop {
            let message = read_message(&mut input)?;
            let (id, params) = (&message["id"], &message["params"]);
            let is_valid = params["runId"].as_str().is_some_and(|id| id.parse::<uuid::Uuid>().is_ok());
            let error = |code: i32| json!({ "code": code, "message": "" });
            requests.push(message["method"].clone());
            let count = |name: &str| requests.iter().filter(|method| **method == name).count();
            match message["method"].as_str().unwrap() {
                method::RUN if self.mode == Mode::NeedsADiscovery && count(method::DISCOVER) == 0 => {}
                method::RUN if self.mode == Mode::NeverAnswersWhenWarm && count(method::RUN) == 2 => {
                    self.report(params, true)?
                }
                method::INITIALIZE => {
                    let capabilities = json!({ "testing": { "cancellationDrain": self.mode == Mode::FeignsDrain } });
                    self.respond(
                        id,
                        "result",
                        json!({ "processId": std::process::id(), "capabilities": capabilities }),
                    )?;
                }
                method::EXIT if self.mode == Mode::NeverExits => hang(),
                method::EXIT => return Ok(()),
                method::DISCOVER | method::RUN if !is_valid => self.respond(id, "error", error(-32602))?,
                method::RUN if self.mode == Mode::StuckAtOnce => {}
                method::RUN if self.mode == Mode::RefusesSelections && params["tests"].is_array() => {
                    self.respond(id, "error", error(-32603))?;
                }
                method::RUN if params["tests"].is_null() && matches!(self.mode, Mode::Slow | Mode::CutsAFrame) => {
                    self.report(&json!({ "runId": params["runId"], "tests": [{ "uid": "0" }, { "uid": "1" }] }), true)?;
                    if self.mode == Mode::CutsAFrame {
                        self.socket.write_all(b"Content-Length: 100000\r\n\r\n")?;
                    }
                    unanswered = Some(message.clone());
                }
                name @ (method::DISCOVER | method::RUN) => {
                    self.report(params, name == method::RUN)?;
                    self.update(params, Value::Null)?;
                    if self.mode != Mode::EndsWithoutResponse {
                        self.respond(id, "result", json!({}))?;
                    }
                }
                method::CANCEL => {
                    if let Some(run) = unanswered.take() {
                        self.update(&run["params"], Value::Null)?;
                        self.respond(&run["id"], "error", error(-32800))?;
                    }
                }
                _ if self.mode == Mode::LeavesAtProbes && (id.is_string() || !params.to_string().is_ascii()) => exit(1),
                _ => self.respond(id, "error", error(-32601))?,
            }
        }
    }

    fn report(&mut self, params: &Value, is_run: bool) -> io::Result<()> {
        let mode = self.mode;
        let selection = params["tests"].as_array().filter(|_| mode != Mode::HostileNames);
        let all = || 0..env::var(TESTS).map_or(8, |count| count.parse().unwrap());
        let uids = |tests: &[Value]| Vec::from_iter(tests.iter().map(|test| test["uid"].as_str().unwrap().to_owned()));
        let mut tests: Vec<usize> = match selection.map(|tests| uids(tests)) {
            Some(uids) if mode == Mode::SelectsByPrefix => {
                all().filter(|test| *test != 2 && uids.iter().any(|uid| test.to_string().starts_with(uid))).collect()
            }
            Some(uids) if mode == Mode::RunsTheSelectedLast => {
                let mut tests: Vec<usize> = all().filter(|&test| test != 2).collect();
                tests.sort_by_key(|test| uids.contains(&test.to_string()));
                tests
            }
            Some(uids) if mode == Mode::NeedsTheSelectionInOrder => {
                let mut rest = all();
                uids.iter().filter_map(|uid| rest.find(|test| test.to_string() == *uid)).collect()
            }
            Some(uids) => uids.iter().map(|uid| uid.parse().unwrap()).collect(),
            None => all().collect(),
        };
        if mode == Mode::Prerequisite && is_run && !tests.contains(&0) {
            tests.insert(0, 0);
        }
        if mode == Mode::Replays {
            let state = if is_run { "passed" } else { "discovered" };
            return tests.chunks(1000).try_for_each(|batch| self.replay(&params["runId"], batch, state));
        }
        for batch in tests.chunks(1000) {
            let change = |&test: &usize| {
                let state = if is_run { self.execute(test, selection.is_some()) } else { "discovered" };
                let name = if mode == Mode::HostileNames { HOSTILE_NAME.to_owned() } else { format!("Tést {test}") };
                let parent = test.checked_sub(1).filter(|_| mode == Mode::DeepTree).map(|parent| parent.to_string());
                let node = json!({ "uid": test.to_string(), "display-name": name, "execution-state": state });
                (mode != Mode::DropsFailures || state != "failed").then(|| json!({ "node": node, "parent": parent }))
            };
            let changes = batch.iter().filter_map(change).collect();
            self.update(params, changes)?;
        }
        Ok(())
    }

    /// Returns the test's state.
    fn execute(&mut self, test: usize, is_selected: bool) -> &'static str {
        let last_run_of = |test| self.ran.iter().rposition(|&ran| ran == test);
        let fails = match (test, self.mode) {
            (2, _) if is_selected => exit(9),
            (2, _) => return "skipped",
            (3, Mode::Flaky) => is_due_to_fail(),
            (3, Mode::LeavesState) => last_run_of(4) > last_run_of(3),
            (3, Mode::HangsWhenWarm) if last_run_of(3).is_some() => hang(),
            (37, Mode::Allocates) if is_selected => allocate(),
            _ => test == 1,
        };
        self.ran.push(test);
        if fails { "failed" } else { "passed" }
    }

    fn replay(&mut self, run_id: &Value, tests: &[usize], state: &'static str) -> io::Result<()> {
        let change = |test: &usize| {
            let node = json!({
                "uid": format!("{test:036}"), "display-name": format!("Row ({test})"), "time.duration-ms": 0.0123,
                "location.type": "Scale.Rows", "location.method": "Row(System.Int32)", "location.method-arity": 0,
                "location.file": "/src/Scale/Rows.cs", "location.line-start": 14, "location.line-end": 14,
                "node-type": "action", "execution-state": state,
            });
            json!({ "node": node, "parent": null })
        };
        let batch = self.batches.entry((tests.to_vec(), state));
        let changes = batch.or_insert_with(|| tests.iter().map(change).collect::<Value>().to_string());
        let params = format!(r#"{{"runId":{run_id},"changes":{changes}}}"#);
        self.send(&Frame::new(format!(r#"{{"jsonrpc":"2.0","method":"{}","params":{params}}}"#, method::UPDATE)))
    }

    fn update(&mut self, params: &Value, changes: Value) -> io::Result<()> {
        self.send(&encode::notification(method::UPDATE, json!({ "runId": params["runId"], "changes": changes })))
    }

    fn respond(&mut self, id: &Value, member: &str, value: Value) -> io::Result<()> {
        self.send(&encode::frame(&json!({ "jsonrpc": "2.0", "id": id, member: value })))
    }

    fn send(&mut self, frame: &Frame) -> io::Result<()> {
        let size = if self.mode == Mode::WritesBytewise { 1 } else { usize::MAX };
        frame.bytes().chunks(size).try_for_each(|piece| self.socket.write_all(piece))
    }
}

pub fn read_message(input: &mut impl BufRead) -> io::Result<Value> {
    let mut length = 0;
    for line in input.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()) {
        length = line.strip_prefix("Content-Length: ").map_or(length, |number| number.parse().unwrap());
    }
    Ok(serde_json::from_reader(input.take(length))?)
}
