//! `tap --client` on real hosts, and what `judge` says of a client.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use mtp_conformance::internals::{BuildOptions, Builder};

use crate::client;
use crate::host::Mode;
use crate::projects::{dll, executable};
use crate::support::{Sandbox, assert_has, exits_with};

pub fn trials() -> Vec<libtest_mimic::Trial> {
    trials![
        a_host_is_recorded_by_its_dll_or_its_executable_and_the_exit_code_is_the_clients,
        a_host_that_its_client_kills_goes_too_and_is_not_blamed,
        both_connections_of_every_host_are_recorded,
        other_dotnet_programs_are_left_alone,
        judge_says_what_a_client_did_wrong,
        strykers_own_conversation_passes,
    ]
}

fn dotnet() -> PathBuf {
    Builder::new(BuildOptions::default()).dotnet().unwrap().program
}

fn tapped(sandbox: &Sandbox) -> Command {
    let mut command = sandbox.harness("tap --client --");
    command.env("DOTNET_ROOT", dotnet().parent().unwrap()).env("TESTINGPLATFORM_TELEMETRY_OPTOUT", "1");
    command
}

fn histories(sandbox: &Sandbox) -> Vec<PathBuf> {
    fs::read_dir(sandbox.path("reports/tap")).unwrap().map(|it| it.unwrap().path().join("history.jsonl")).collect()
}

fn a_host_is_recorded_by_its_dll_or_its_executable_and_the_exit_code_is_the_clients() {
    let sandbox = Sandbox::new();
    let by_dll =
        exits_with(7, tapped(&sandbox).args(client::command("run,wait,exit")).arg(dotnet()).arg(dll("xunit-healthy")));
    assert_has(&by_dll, "recorded 1 host in");
    assert_has(&by_dll, "Passed: neither the client nor a host");
    let mistaken =
        exits_with(7, tapped(&sandbox).args(client::command("misplace,wait,exit")).arg(executable("mstest-healthy")));
    assert_has(&mistaken, "recorded 1 host in");
    assert_has(&mistaken, "The client broke client.well-formed: hosts ignore the key `testCases`");
    assert_eq!(histories(&sandbox).len(), 2);
}

fn a_host_that_its_client_kills_goes_too_and_is_not_blamed() {
    let sandbox = Sandbox::new();
    assert_has(
        exits_with(7, tapped(&sandbox).args(client::command("run,kill")).arg(executable("mstest-healthy"))),
        "Passed",
    );
    assert_has(fs::read_to_string(&histories(&sandbox)[0]).unwrap(), r#""exited""#);
}

fn both_connections_of_every_host_are_recorded() {
    let (sandbox, harness) = (Sandbox::new(), env!("CARGO_BIN_EXE_mtp-conformance"));
    let mut command = tapped(&sandbox);
    command.args([harness, "check"]).arg(dll("mstest-healthy")).args(["--", "--report-trx", "--results-directory"]);
    assert_has(exits_with(0, command.arg(sandbox.path("results"))), "recorded 2 hosts in");
    for history in histories(&sandbox).iter().map(|file| fs::read_to_string(file).unwrap()) {
        assert_has(&history, r#""origin":"controller""#);
        assert_has(&history, r#""display-name":"PassesNot""#);
    }
}

fn other_dotnet_programs_are_left_alone() {
    let sandbox = Sandbox::new();
    let listed = exits_with(0, tapped(&sandbox).arg(executable("mstest-healthy")).arg("--list-tests"));
    assert_has(&listed, "PassesNot");
    assert_has(&listed, "started no MTP host");
    let arguments = ["msbuild", "-version", "-property:Ignored=--client-port"];
    assert_has(exits_with(0, tapped(&sandbox).arg(dotnet()).args(arguments)), "started no MTP host");
    assert_has(exits_with(2, tapped(&sandbox).arg("./missing")), "cannot start ./missing");
    assert_eq!(histories(&sandbox).len(), 0);
}

fn judge_says_what_a_client_did_wrong() {
    for (steps, code, says) in [
        ("run,stop,wait,exit", 0, "pass           client.reuse-needs-capability"),
        ("run,stop,wait,run,stop,wait,exit", 1, "client.reuse-needs-capability  a host that was stopped without drain"),
        ("misplace,stop,wait,exit", 1, "the key `testCases`"),
    ] {
        let (sandbox, host) = (Sandbox::new(), Mode::Slow.launch());
        let [program, arguments @ ..] = client::command(steps);
        let mut client = Command::new(program);
        client
            .args(arguments)
            .args([env!("CARGO_BIN_EXE_mtp-conformance"), "tap", "--"])
            .arg(host.program)
            .args(host.args);
        exits_with(7, client.current_dir(sandbox.path("")));
        assert_has(exits_with(code, sandbox.harness("judge").arg(&histories(&sandbox)[0])), says);
    }
}

fn strykers_own_conversation_passes() {
    let history = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/histories/stryker-5.1.0.jsonl");
    assert_has(exits_with(0, Sandbox::new().harness("judge").arg(history)), "pass           client.well-formed");
}
