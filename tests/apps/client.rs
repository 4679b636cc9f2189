//! A small client that does what its arguments say, mistakes included.

use std::env;
use std::io::{BufReader, Write};
use std::net::TcpListener;
use std::process::{Command, Stdio, exit};

use mtp_conformance::wire::proposed::Offer;
use mtp_conformance::wire::{Frame, RequestId, RunId, encode, method};
use serde_json::{Value, json};

use crate::host::read_message;

/// The client's command line, without that of its host. `steps` has commas between its words.
pub fn command(steps: &str) -> [String; 3] {
    [env::current_exe().unwrap().display().to_string(), "client".to_owned(), steps.to_owned()]
}

/// Is a client, if this process was started by [`command`]. It exits with code 7.
pub fn serve_if_asked() {
    let arguments: Vec<String> = env::args().collect();
    let [_, role, steps, program, arguments @ ..] = &arguments[..] else { return };
    if role != "client" {
        return;
    }
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port().to_string();
    let mut host = Command::new(program);
    let mut host =
        host.args(arguments).args(["--server", "--client-port", &port]).stdout(Stdio::null()).spawn().unwrap();
    let socket = listener.accept().unwrap().0;
    let (mut input, send) = (BufReader::new(&socket), |frame: Frame| (&socket).write_all(&frame.bytes()).unwrap());
    let mut last = RequestId::Number(0);
    for (number, step) in (1..).zip(["initialize", "wait"].into_iter().chain(steps.split(','))) {
        let mut request = |method: &str, params: Value| {
            last = RequestId::Number(number);
            send(encode::request(&last, method, params));
        };
        match step {
            "initialize" => request(method::INITIALIZE, encode::initialize_params(Offer::default())),
            "run" => request(method::RUN, json!({ "runId": RunId::random() })),
            "misplace" => request(method::RUN, json!({ "runId": RunId::random(), "testCases": [{ "uid": "0" }] })),
            "wait" => while read_message(&mut input).unwrap()["id"] != json!(last) {},
            "stop" => send(encode::cancel(&last)),
            "exit" => send(encode::exit()),
            "kill" => host.kill().unwrap(),
            _ => panic!("there is no step {step}"),
        }
    }
    host.wait().unwrap();
    exit(7)
}
