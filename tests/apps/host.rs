//! A small MTP host, and the ways in which it can be odd or hostile.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::os::unix::process::CommandExt;
use std::process::{Stdio, exit};
use std::time::Duration;
use std::{env, thread};

use mtp_conformance::process::Launch;
use mtp_conformance::wire::{Frame, client_port, encode, method};
use serde_json::{Value, json};
use strum::{Display, EnumString};

/// The variable with the number of tests.
pub const TESTS: &str = "TEST_HOST_TESTS";
/// The variable with the port to which the host, and two children that it then starts, hold a connection.
pub const WITNESS: &str = "TEST_HOST_WITNESS";
/// A test name that means something to HTML, XML, Markdown, a terminal and two CI systems.
pub const HOSTILE_NAME: &str = "</script><b>]]>\u{1b}[2J\u{7}\u{202e}\n::error::x\n##vso[task.complete]![x](//x)";
/// What [`Mode::Echoes`] writes to its standard error.
pub const NOISE: &[u8] = b"\x1b[31m\xff\r\nno line end";

#[derive(Clone, Copy, Debug, Display, EnumString, PartialEq)]
#[strum(serialize_all = "kebab-case")]
pub enum Mode {
    /// Its second test fails, and its third is explicit: that one ends the process if it is ever selected.
    Ordinary,
    /// A run of everything reports two tests, and then goes on until it is stopped.
    Slow,
    /// The same, and it ignores the stop.
    Stuck,
    /// The same, and the stop cuts a frame short, in which the response is then lost.
    CutsAFrame,
    /// No run reports anything, or ends.
    StuckAtOnce,
    /// Every test depends on the first, which is therefore run with any selection.
    Prerequisite,
    RefusesSelections,
    /// Exits at a string ID, and at non-ASCII text in a request that it does not know.
    LeavesAtProbes,
    /// Every test has [`HOSTILE_NAME`], and every run reports all of them.
    HostileNames,
    /// Each test is the child of the one before.
    DeepTree,
    /// For the benchmark: every test passes, in a node like MSTest's, and a batch is put together only once.
    Replays,
    FloodsOutput,
    /// Writes every frame whole, one byte at a time.
    WritesBytewise,
    /// First sends a forged marker to the control channel.
    ForgesMarker,
    /// Connects a second time, before it answers.
    ConnectsTwice,
    NeverConnects,
    ExitsAtOnce,
    NeverAnswers,
    NeverReads,
    NeverExits,
    EndsWithoutResponse,
    FloodsFrames,
    Drips,
    BadHeader,
    EndlessHeader,
    InvalidUtf8,
    DeepNesting,
    HugeLength,
    Truncated,
    /// Copies its input to its output and its connection to itself, and exits with code 7.
    Echoes,
    /// A child of a host.
    Child,
}

impl Mode {
    pub fn launch(self) -> Launch {
        Launch::new(env::current_exe().unwrap(), ["host".to_owned(), self.to_string()])
    }
}

/// Is a host, if this process was started by [`Mode::launch`].
pub fn serve_if_asked() {
    if env::args().nth(1).as_deref() == Some("host") {
        exit(if serve(env::args().nth(2).unwrap().parse().unwrap()).is_ok() { 0 } else { 3 });
    }
}

fn connect(port: impl ToString) -> io::Result<TcpStream> {
    let socket = TcpStream::connect((Ipv4Addr::LOCALHOST, port.to_string().parse().unwrap()))?;
    socket.set_nodelay(true).map(|()| socket)
}

fn hang() -> ! {
    loop {
        thread::park();
    }
}

fn serve(mode: Mode) -> io::Result<()> {
    if let Ok(port) = env::var(WITNESS) {
        start_family(mode, &port)?;
    }
    match mode {
        Mode::NeverConnects | Mode::Child => hang(),
        Mode::ExitsAtOnce => return writeln!(io::stdout(), "Hello, \u{1b}[2JWorld!"),
        Mode::FloodsOutput => (0..256).try_for_each(|_| {
            io::stdout().write_all(&[b'o'; 64 << 10]).and_then(|()| io::stderr().write_all(&[b'e'; 64 << 10]))
        })?,
        Mode::ForgesMarker => forge_marker()?,
        _ => {}
    }
    let port = client_port(&env::args_os().collect::<Vec<_>>()).unwrap();
    let mut socket = connect(port)?;
    let _second = (mode == Mode::ConnectsTwice).then(|| connect(port));
    let log =
        |message: &[u8]| Frame::new([br#"{"jsonrpc":"2.0","method":"client/log","params":"#, message, b"}"].concat());
    match mode {
        Mode::NeverAnswers => drop(io::copy(&mut socket, &mut io::sink())?),
        // A client owes each of these a response, which is as long as its ID.
        Mode::NeverReads => {
            let request = encode::frame(&json!({ "jsonrpc": "2.0", "id": "x".repeat(1 << 20), "method": "client/x" }));
            (0..8).try_for_each(|_| socket.write_all(&request.bytes()))?;
        }
        Mode::FloodsFrames => {
            let frame = log(json!({ "level": "Trace", "message": "x".repeat(256 << 10) }).to_string().as_bytes());
            while socket.write_all(&frame.bytes()).is_ok() {}
        }
        Mode::Drips => {
            socket.write_all(b"Content-Length: 1000000\r\n\r\n")?;
            while socket.write_all(b" ").is_ok() {
                thread::sleep(Duration::from_millis(50));
            }
        }
        Mode::BadHeader => socket.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?,
        Mode::EndlessHeader => socket.write_all(&[b'x'; 1 << 20])?,
        Mode::InvalidUtf8 => socket.write_all(&log(b"\"\xff\xfe\"").bytes())?,
        Mode::DeepNesting => {
            socket.write_all(&log(&[[b'['; 100_000], [b']'; 100_000]].concat()).bytes())?;
            return Server { mode, socket, batches: HashMap::new() }.serve();
        }
        Mode::HugeLength => socket.write_all(b"Content-Length: 99999999999999999999999\r\n\r\n")?,
        Mode::Truncated => {
            socket.write_all(b"Content-Length: 100\r\n\r\n{")?;
            socket.shutdown(std::net::Shutdown::Write)?;
        }
        Mode::Echoes => {
            io::copy(&mut io::stdin(), &mut io::stdout())?;
            io::stderr().write_all(NOISE)?;
            io::copy(&mut &socket, &mut &socket)?;
            exit(7);
        }
        _ => return Server { mode, socket, batches: HashMap::new() }.serve(),
    }
    hang()
}

/// One child stays in the process group, and one leaves it. All end with the test, whatever the harness does.
fn start_family(mode: Mode, port: &str) -> io::Result<()> {
    let mut witness = connect(port)?;
    thread::spawn(move || exit(witness.read(&mut [0]).map_or(1, |_| 1)));
    if mode == Mode::Child {
        return writeln!(io::stdout());
    }
    let (mut stays, mut leaves) = (Mode::Child.launch().command(), Mode::Child.launch().command());
    for command in [stays.env_clear().env(WITNESS, port), leaves.process_group(0)] {
        command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?.stdout.unwrap().read_exact(&mut [0])?;
    }
    Ok(())
}

/// Ends the process if the marker is acknowledged.
fn forge_marker() -> io::Result<()> {
    let marker = r#"{"span":1,"code":"test","name":"Slot1","phase":"started","outcome":"passed","mutant":0,"child":0}"#;
    for line in [format!("{} {marker}\n", uuid::Uuid::new_v4()).into_bytes(), vec![0xff; 100_000]] {
        let mut control = connect(env::var(mtp_conformance::internals::PORT_VARIABLE).unwrap())?;
        if control.write_all(&line).and_then(|()| control.read(&mut [0])).is_ok_and(|length| length > 0) {
            exit(9);
        }
    }
    Ok(())
}

struct Server {
    mode: Mode,
    socket: TcpStream,
    /// The changes that [`Mode::Replays`] has sent for some tests in a state.
    batches: HashMap<(Vec<usize>, &'static str), String>,
}

impl Server {
    fn serve(mut self) -> io::Result<()> {
        let mut input = BufReader::new(self.socket.try_clone()?);
        let mut unanswered = None;
        loop {
            let message = read_message(&mut input)?;
            let (id, params) = (&message["id"], &message["params"]);
            let is_valid = params["runId"].as_str().is_some_and(|id| id.parse::<uuid::Uuid>().is_ok());
            let error = |code: i32| json!({ "code": code, "message": "" });
            match message["method"].as_str().unwrap() {
                method::INITIALIZE => self.respond(id, "result", json!({ "processId": std::process::id() }))?,
                method::EXIT if self.mode == Mode::NeverExits => hang(),
                method::EXIT => return Ok(()),
                method::DISCOVER | method::RUN if !is_valid => self.respond(id, "error", error(-32602))?,
                method::RUN if self.mode == Mode::StuckAtOnce => {}
                method::RUN if self.mode == Mode::RefusesSelections && params["tests"].is_array() => {
                    self.respond(id, "error", error(-32603))?;
                }
                method::RUN
                    if params["tests"].is_null()
                        && matches!(self.mode, Mode::Slow | Mode::Stuck | Mode::CutsAFrame) =>
                {
                    self.report(&json!({ "runId": params["runId"], "tests": [{ "uid": "0" }, { "uid": "1" }] }), true)?;
                    unanswered = (self.mode != Mode::Stuck).then(|| message.clone());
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
                        if self.mode == Mode::CutsAFrame {
                            self.socket.write_all(b"Content-Length: 100000\r\n\r\n")?;
                        }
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
        let mut tests: Vec<usize> = match selection {
            Some(tests) => tests.iter().map(|test| test["uid"].as_str().unwrap().parse().unwrap()).collect(),
            None => (0..env::var(TESTS).map_or(8, |count| count.parse().unwrap())).collect(),
        };
        if mode == Mode::Prerequisite && !tests.contains(&0) {
            tests.insert(0, 0);
        }
        if mode == Mode::Replays {
            let state = if is_run { "passed" } else { "discovered" };
            return tests.chunks(1000).try_for_each(|batch| self.replay(&params["runId"], batch, state));
        }
        let change = |&test: &usize| {
            let state = match test {
                _ if !is_run => "discovered",
                1 => "failed",
                2 if selection.is_some() => exit(9),
                2 => "skipped",
                _ => "passed",
            };
            let name = if mode == Mode::HostileNames { HOSTILE_NAME.to_owned() } else { format!("Tést {test}") };
            let parent = test.checked_sub(1).filter(|_| mode == Mode::DeepTree).map(|parent| parent.to_string());
            json!({ "node": { "uid": test.to_string(), "display-name": name, "execution-state": state }, "parent": parent })
        };
        tests.chunks(1000).try_for_each(|batch| self.update(params, batch.iter().map(change).collect()))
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
