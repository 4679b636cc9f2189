//! `--client COMMAND`, with the reference client as the driver and the reference host as the target.

use mtp_conformance::internals::{About, Command, DriverReport};

use crate::support::Sandbox;

const RUN: &str = "run --target reference --scenario cooperative-cleanup/held-finally";
const DRIVER: &str = r#"--client "sh 'my driver'""#;

#[test]
fn a_driver_is_held_to_its_own_snapshots_and_to_the_client_clauses() {
    let sandbox = Sandbox::new();
    let script = format!("exec {} reference-client", shlex::try_quote(env!("CARGO_BIN_EXE_mtp-conformance")).unwrap());
    let gated = format!("{RUN} {DRIVER} --require client --snapshots snapshots");
    sandbox.write("my driver", &script);
    sandbox.expect(&format!("{RUN} {DRIVER}"), 1, &["it has no snapshot"]);
    sandbox.expect(&format!("{gated} --accept"), 0, &["client.stop-awaits-terminal"]);
    sandbox.expect(&gated, 0, &["1 case passes"]);

    sandbox.write("my driver", script + " --fault completes-at-the-stop");
    sandbox.expect(&format!("{gated} --accept"), 1, &["--require client is not met: client.stop-awaits-terminal"]);
}

#[test]
fn a_driver_that_does_not_speak_the_protocol_is_never_green() {
    let sandbox = Sandbox::new();
    for (script, reason) in [("exit 0", "closed its output"), ("echo Hello; exec cat", "a line that is no report")] {
        sandbox.write("my driver", script);
        sandbox.expect(&format!("{RUN} {DRIVER} --snapshots snapshots --accept"), 1, &[reason]);
    }
}

#[test]
fn a_client_that_does_not_exist_is_never_replaced() {
    let sandbox = Sandbox::new();
    sandbox.expect(&format!("{RUN} --client oficial"), 2, &["Did you mean `official`?"]);
    sandbox.write("feed/empty", "");
    sandbox.expect(&format!("{RUN} --client official@0.0.1 --feed feed"), 3, &["ServerMode.Client.Sources"]);
}

#[test]
fn the_documented_lines_are_commands_and_reports() {
    let lines = |arrow| include_str!("../../docs/clients.md").lines().filter_map(move |line| line.strip_prefix(arrow));
    let commands = lines("→ ").map(|line| serde_json::from_str::<About<Command>>(line).expect(line));
    let reports = lines("← ").map(|line| serde_json::from_str::<About<DriverReport>>(line).expect(line));
    assert_eq!((commands.count(), reports.count()), (4, 4));
}
