//! What version 0.1.0 stored still opens. It wrote the files in `tests/released`, which must never be refreshed.

use std::fs;
use std::path::Path;

use mtp_conformance::internals::{BuildOptions, Builder, RunReport};
use serde_json::Value;

use crate::support::Sandbox;

fn sample(name: &str) -> String {
    fs::read_to_string(Path::new("tests/released").join(name)).unwrap()
}

#[test]
fn a_history_is_judged() {
    let sandbox = Sandbox::new();
    sandbox.write("old.jsonl", sample("history.jsonl"));
    sandbox.expect("judge old.jsonl", 0, &["pass           run.end-marker", "pass           drain.quiescent"]);
}

#[test]
fn a_report_opens_whole_and_is_no_baseline_for_the_wire() {
    let (sandbox, text) = (Sandbox::new(), sample("report.json"));
    sandbox.write("old/report.json", &text);
    let mut reopened = serde_json::to_value(RunReport::load(sandbox.path("old")).unwrap()).unwrap();
    for case in reopened["cases"].as_array_mut().unwrap() {
        let is_stopped = case["scenario"] == "protocol/stopped-run";
        let derived = ["stop_requested", "ran_retries"].map(|field| case.as_object_mut().unwrap().remove(field));
        assert_eq!(derived, [Some(is_stopped.into()), Some(false.into())]);
    }
    assert_eq!(reopened, serde_json::from_str::<Value>(&text).unwrap());

    sandbox.expect("compare old old", 0, &["no behaviour changed", "Both reports have 2 cases"]);
    sandbox.expect("run --target reference --scenario zero-results/no-tests,protocol/stopped-run --out new", 0, &[]);
    sandbox.expect("compare old new", 1, &["recorded on one side only: run both with one version"]);
}

#[test]
fn snapshots_open_and_accept_adds_the_wire_to_them() {
    let sandbox = Sandbox::new();
    let [run_again, untouched] = ["zero-results__no-tests", "protocol__stopped-run"]
        .map(|name| format!("snapshots/reference/builtin/all/{name}.snap"));
    [&run_again, &untouched].into_iter().for_each(|file| sandbox.write(file, sample(file)));
    let run = "run --target reference --scenario zero-results/no-tests --snapshots snapshots";
    sandbox.expect(run, 1, &["does not say what the host sends", "--accept"]);
    sandbox.expect(&format!("{run} --accept"), 0, &["messages.snap"]);
    sandbox.expect(run, 0, &[]);
    assert_eq!(sandbox.read(&untouched), sample(&untouched));
}

#[test]
fn a_target_file_builds() {
    let builder = Builder::new(BuildOptions::default());
    let target = builder.resolve("tests/released/own-target/target.toml@6.3.1").unwrap();
    assert_eq!(builder.build(&target).unwrap().provenance.name, "my-nunit@6.3.1");
}
