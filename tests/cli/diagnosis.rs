//! The options for looking into a failure, and for a version that has no snapshots.

#[cfg(unix)]
use std::io::{BufRead, BufReader};

use crate::support::{Sandbox, assert_has};

const RUN: &str = "run --target mstest@4.5.3 --scenario protocol/fast-test --out out";

#[cfg(unix)]
#[test]
fn a_debugged_host_names_its_process_and_waits() {
    let sandbox = Sandbox::new();
    sandbox.expect("run --target mstest@4.5.3 --scenario zero-results --debug", 2, &["3 are selected"]);
    let mut run = sandbox.harness(&format!("{RUN} --debug")).spawn().unwrap();
    let mut lines = BufReader::new(run.stderr.take().unwrap()).lines().map(Result::unwrap);
    let id = lines.find_map(|line| Some(line.strip_prefix("The host is process ")?.split_once(',')?.0.to_owned()));
    let waiting = format!("Waiting for debugger to attach... Process Id: {}", id.unwrap());
    while !sandbox.read("out/mstest@4.5.3/protocol/fast-test.log").contains(&waiting) {
        assert!(run.try_wait().unwrap().is_none());
        std::thread::yield_now();
    }
    // A debugger looks for the host in its own temporary folder.
    let mut files = std::fs::read_dir(sandbox.path("")).unwrap();
    assert!(files.any(|file| file.unwrap().file_name().to_string_lossy().starts_with("clr-debug-pipe")));
    crate::support::send(mtp_conformance::process::Signal::SIGINT, &run);
    assert_eq!(run.wait().unwrap().code(), Some(130));
}

#[test]
fn the_diagnostic_log_is_kept_and_changes_no_result() {
    let sandbox = Sandbox::new();
    sandbox.expect(&format!("{RUN} --target mstest@3.11.1 --diagnostic"), 0, &[]);
    for target in ["mstest@4.5.3", "mstest@3.11.1"] {
        assert_has(sandbox.read(&format!("out/{target}/protocol/fast-test.diag")), "testing/runTests");
    }
}

#[test]
fn further_arguments_reach_the_host() {
    let sandbox = Sandbox::new();
    sandbox.expect(&format!("{RUN} -- --no-such-option"), 1, &["process.connects", "fast-test -- ARGS"]);
    assert_has(sandbox.read("out/mstest@4.5.3/protocol/fast-test.log"), "no-such-option");
}

#[test]
fn without_snapshots_only_a_requirement_or_a_broken_capability_fails() {
    let sandbox = Sandbox::new();
    let run = "run --target mstest@3.11.1 --client official --scenario protocol/stopped-run";
    sandbox.expect(&format!("{run} --snapshots ."), 1, &["no snapshot"]);
    sandbox.expect(&format!("{run} --no-snapshots"), 0, &[]);
    sandbox.expect(&format!("{run} --no-snapshots --require drain"), 1, &["does not advertise"]);
    let lying =
        "run --target reference --scenario protocol/stopped-run --no-snapshots -- --fault skips-end-hook-when-stopped";
    sandbox.expect(lying, 1, &["negotiated drain and broke it"]);
}
