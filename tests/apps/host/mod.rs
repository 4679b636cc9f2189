//! A small MTP host, and the ways in which it can be odd or hostile.

mod server;

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::process::{Stdio, exit};
use std::time::Duration;
use std::{env, thread};

use mtp_conformance::process::{Launch, inherited_variables};
use mtp_conformance::wire::{Frame, client_port, encode};
use serde_json::json;
use strum::{Display, EnumString};

use self::server::Server;
#[allow(unused_imports, reason = "the benchmark has no use for it")]
pub use self::server::read_message;

/// The variable with the number of tests.
pub const TESTS: &str = "TEST_HOST_TESTS";
/// The variable that says when a flaky test fails: a file that counts its executions, and a `1` or `0` for each.
pub const FAILS_ON: &str = "TEST_HOST_FAILS_ON";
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
    /// The same, but it then cuts a frame short.
    CutsAFrame,
    /// No run reports anything, or ends.
    StuckAtOnce,
    /// Every test depends on the first, which is therefore run with any selection.
    Prerequisite,
    RefusesSelections,
    DropsFailures,
    /// A UID selects every test whose UID starts with it.
    SelectsByPrefix,
    /// Drops the selected tests that do not come in the order of their discovery.
    NeedsTheSelectionInOrder,
    /// Every run has every test but the explicit one, with those that were selected last.
    RunsTheSelectedLast,
    /// Reports the results of its second run, and never answers it.
    NeverAnswersWhenWarm,
    /// Never answers a run unless it has discovered.
    NeedsADiscovery,
    /// A run that selects the test 37 allocates without end.
    Allocates,
    /// It advertises drain, and never says how a run ended.
    FeignsDrain,
    /// The test 3 fails on those of its executions, in any process, that [`FAILS_ON`] names.
    Flaky,
    /// The test 3 fails if the test 4 has run since it last did, and so never by itself.
    LeavesState,
    /// The test 3 never ends when a process runs it again.
    HangsWhenWarm,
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

/// Is a host if this process was started by [`Mode::launch`], and can stand in for two other small programs.
pub fn serve_if_asked() {
    let arguments: Vec<String> = env::args().skip(2).collect();
    match env::args().nth(1).as_deref() {
        Some("host") => exit(if serve(arguments[0].parse().unwrap()).is_ok() { 0 } else { 3 }),
        Some("copy") => exit(std::fs::copy(env::current_exe().unwrap(), &arguments[0]).map_or(1, |_| 0)),
        Some("echo") => {
            arguments.iter().for_each(|argument| print!("<{argument}>"));
            exit(io::stdout().flush().map_or(1, |()| 5))
        }
        _ => {}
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
            return Server::new(mode, socket).serve();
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
        _ => return Server::new(mode, socket).serve(),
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
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut leaves, 0);
    for command in [stays.env_clear().envs(inherited_variables(WITNESS)), &mut leaves] {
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
