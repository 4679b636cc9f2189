//! `tap`, with the test as the client.

use std::env::consts::EXE_SUFFIX;
use std::io::{BufReader, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::{fs, thread};

use mtp_conformance::internals::{ByteLimit, CaseStatus, Header, History, RecordedConnection, Recorder, RunReport};
use mtp_conformance::process::Launch;
use mtp_conformance::wire::proposed::Offer;
use mtp_conformance::wire::{Frame, RequestId, Stream, encode, method};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::host::{Mode, NOISE, WITNESS, read_message};
use crate::orphans::Witness;
use crate::support::{Sandbox, assert_has, exits_with};

pub fn trials() -> Vec<libtest_mimic::Trial> {
    trials![
        no_byte_changes_and_the_exit_code_is_the_hosts,
        no_byte_changes_past_the_limit_of_a_history,
        #[cfg(unix)]
        signals_reach_the_host_and_its_death_reaches_the_client,
        hosts_that_run_at_once_each_get_a_history_and_reports,
        a_killed_tap_takes_its_host_along_and_leaves_a_history_to_judge,
        an_installed_tap_passes_other_commands_through_and_can_be_removed,
        bad_commands_are_usage_errors,
    ]
}

/// Starts a tap as the official client starts a host.
fn start(sandbox: &Sandbox, host: Launch) -> (Child, std::net::TcpListener) {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port().to_string();
    let mut command = sandbox.harness("tap --");
    command.arg(host.program).args(host.args).args(["--server", "--client-port", &port, "--no-banner"]);
    (command.envs(host.env).stdin(Stdio::piped()).spawn().unwrap(), listener)
}

fn initialized(sandbox: &Sandbox, host: Launch) -> (Child, TcpStream) {
    let (tap, listener) = start(sandbox, host);
    let mut socket = listener.accept().unwrap().0;
    let request = encode::request(&RequestId::Number(1), method::INITIALIZE, encode::initialize_params(Offer::ALL));
    socket.write_all(&request.bytes()).unwrap();
    assert_eq!(read_message(&mut BufReader::new(&socket)).unwrap()["id"], 1);
    (tap, socket)
}

fn folders(sandbox: &Sandbox) -> Vec<PathBuf> {
    fs::read_dir(sandbox.path("reports/tap")).unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn no_byte_changes_and_the_exit_code_is_the_hosts() {
    let odd = "content-length:  9\r\nX-Other: 1\r\n\r\n{ \"é\"\n: }Content-Length: 3\r\n\r\n[\n]".as_bytes();
    let mut random = fastrand::Rng::with_seed(1);
    let no_frames: Vec<u8> = std::iter::repeat_with(|| random.u8(..)).take(1 << 20).collect();
    for tail in [no_frames, b"Content-Length: 5\r\n\r\nab".to_vec(), Frame::new(vec![b'x'; 3 << 20]).bytes().to_vec()] {
        let (sandbox, sent) = (Sandbox::new(), [odd, &tail].concat());
        let (mut tap, listener) = start(&sandbox, Mode::Echoes.launch());
        tap.stdin.take().unwrap().write_all(b"\0\xfe\x1b[1m\r\n").unwrap();
        let (socket, mut received) = (listener.accept().unwrap().0, vec![]);
        thread::scope(|scope| {
            scope.spawn(|| (&socket).write_all(&sent).and_then(|()| socket.shutdown(Shutdown::Write)).unwrap());
            (&socket).read_to_end(&mut received).unwrap();
        });
        assert!(received == sent, "sent {} bytes, and received {}", sent.len(), received.len());
        let output = tap.wait_with_output().unwrap();
        assert_eq!(
            (output.status.code(), &*output.stdout, &*output.stderr),
            (Some(7), &b"\0\xfe\x1b[1m\r\n"[..], NOISE)
        );
    }
}

fn no_byte_changes_past_the_limit_of_a_history() {
    let (file, sent) = (tempfile::NamedTempFile::new().unwrap(), encode::exit().bytes().repeat(100));
    let recorder = Recorder::new(file.reopen().unwrap(), Header { open_ended: true, ..Header::default() });
    let mut received = vec![];
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
        let ((mut host, host_end), (mut client, client_end)) = (Stream::pair(), Stream::pair());
        RecordedConnection::splice(&recorder, 1, host_end, client_end, ByteLimit::RecordUpTo(sent.len() as u64 / 10));
        client.write.write_all(&sent).await.unwrap();
        client.write.shutdown().await.unwrap();
        host.read.read_to_end(&mut received).await.unwrap();
    });
    assert_eq!(received, sent);
    let history = History::load(file.path()).unwrap();
    assert_eq!(history.hosts[0].frames_received, 10);
    assert_has(history.lost.unwrap(), "passed the limit");
}

#[cfg(unix)]
fn signals_reach_the_host_and_its_death_reaches_the_client() {
    use std::os::unix::process::ExitStatusExt;

    use mtp_conformance::process::Signal::{self, *};

    use crate::support::send;
    let sandbox = Sandbox::new();
    let signalled = |trap: &str, signal: Signal| {
        // Unlike `read`, `wait` cannot miss a signal that comes just before it.
        let script = format!("ulimit -c 0; {trap} tail -f /dev/null & echo; wait");
        let (mut tap, _listener) = start(&sandbox, Launch::new("/bin/sh", ["-c", &script]));
        tap.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        send(signal, &tap);
        tap.wait().unwrap()
    };
    for signal in [SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2] {
        assert_eq!(signalled(&format!("trap 'exit 42' {};", signal as i32), signal).code(), Some(42), "{signal}");
    }
    assert_eq!(signalled("", SIGTERM).signal(), Some(SIGTERM as i32));
    let (mut tap, _listener) = start(&sandbox, Launch::new("/bin/sh", ["-c", "ulimit -c 0; kill -ABRT $$"]));
    assert_eq!(tap.wait().unwrap().signal(), Some(SIGABRT as i32));
}

fn hosts_that_run_at_once_each_get_a_history_and_reports() {
    let sandbox = Sandbox::new();
    let taps: Vec<_> = (0..3).map(|_| initialized(&sandbox, Mode::Ordinary.launch())).collect();
    for (number, (mut tap, mut socket)) in taps.into_iter().enumerate() {
        if number == 0 {
            socket.write_all(&encode::notification(method::CANCEL, serde_json::json!({})).bytes()).unwrap();
        }
        socket.write_all(&encode::exit().bytes()).unwrap();
        assert_eq!(tap.wait().unwrap().code(), Some(0));
    }
    let status = |folder: PathBuf| {
        let report: RunReport = serde_json::from_slice(&fs::read(folder.join("report.json")).unwrap()).unwrap();
        assert!(folder.join(report.cases[0].history.as_ref().unwrap()).is_file());
        report.cases[0].status
    };
    let mut statuses: Vec<_> = folders(&sandbox).into_iter().map(status).collect();
    statuses.sort();
    assert_eq!(statuses, [CaseStatus::Failed, CaseStatus::Conforms, CaseStatus::Conforms]);
}

fn a_killed_tap_takes_its_host_along_and_leaves_a_history_to_judge() {
    let (sandbox, witness) = (Sandbox::new(), Witness::new());
    let (mut tap, _socket) = initialized(&sandbox, Mode::NeverExits.launch().env(WITNESS, witness.port()));
    tap.kill().and_then(|()| tap.wait()).unwrap();
    witness.family().assert_gone();
    let history = folders(&sandbox)[0].join("history.jsonl");
    assert_has(exits_with(0, sandbox.harness("judge").arg(history)), "pass           rpc.one-response");
}

fn an_installed_tap_passes_other_commands_through_and_can_be_removed() {
    let (sandbox, original, name) =
        (Sandbox::new(), Mode::Ordinary.launch().program, format!("bin/My $Tests{EXE_SUFFIX}"));
    let (app, files) = (sandbox.path(&name), || fs::read_dir(sandbox.path("bin")).unwrap().count());
    fs::create_dir(sandbox.path("bin")).unwrap();
    // Another test's fork could hold a file that this process wrote open, and it could then not be executed.
    exits_with(0, Command::new(&original).arg("copy").arg(&app));
    for _ in 0..2 {
        exits_with(0, &mut sandbox.harness("tap --install 'bin/My $Tests.dll'"));
    }
    assert_eq!(exits_with(5, Command::new(&app).args(["echo", "a b", "--help"])), "<a b><--help>");
    assert_eq!(folders(&sandbox).len(), 0);
    exits_with(5, Command::new(&app).args(["echo", "--server", "--client-port", &Witness::new().port()]));
    assert_eq!(folders(&sandbox).len(), 1);

    let uninstall = format!("tap --uninstall '{name}'");
    exits_with(0, &mut sandbox.harness(&uninstall));
    assert!(fs::read(&app).unwrap() == fs::read(&original).unwrap());
    assert_eq!(files(), 1);
    assert_has(exits_with(2, &mut sandbox.harness(&uninstall)), "not tapped");

    // A build writes the executable again, over the tap.
    exits_with(0, &mut sandbox.harness("tap --install 'bin/My $Tests.dll'"));
    sandbox.write(&name, "built again");
    exits_with(0, &mut sandbox.harness(&uninstall));
    assert_eq!((sandbox.read(&name).as_str(), files()), ("built again", 1));
}

fn bad_commands_are_usage_errors() {
    let (sandbox, client) = (Sandbox::new(), Witness::new());
    sandbox.write("file", "");
    let port = client.port();
    for (arguments, why) in [
        (&["--", "true"][..], "--client-port"),
        (&["--", "true", "--client-host", "elsewhere.invalid", "--client-port", &port], "on loopback"),
        (&["--", "./missing", "--client-port", &port], "cannot start ./missing"),
        (&["--out", "file", "--", "true", "--client-port", &port], "name another --out"),
        (&["--install", "file"], "no executable"),
    ] {
        assert_has(exits_with(2, sandbox.harness("tap").args(arguments)), why);
    }
    assert_eq!(folders(&sandbox).len(), 0);
}
