//! Histories of the reference host, each edited to hold one fault.

use std::fs;
use std::path::Path;

use crate::support::Sandbox;

#[track_caller]
fn judge(name: &str, code: i32, says: &[&str]) {
    let sandbox = Sandbox::new();
    let history = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/histories/{name}.jsonl"));
    sandbox.write("history.jsonl", fs::read(history).unwrap());
    sandbox.expect("judge history.jsonl", code, says);
}

#[test]
fn each_edited_history_fails_for_its_fault() {
    for (name, clause, reason) in [
        ("test-cleanup-twice", "drain.fixture-cleanup", "ran more often than tests did"),
        ("all-cleanup-failures-dropped", "run.cleanup-failure-visible", "no failure was reported"),
        ("timeout-expired-as-passed", "drain.no-fabricated-outcome", "was reported as passed"),
        ("superseded-and-final", "finality.never-revised", "both final and superseded"),
        ("nothing-is-ever-final", "finality.explicit", "marked as not final"),
        ("unstopped-run-drops-test-says-stopped", "stop.status-truthful", "said stopped, but no stop was requested"),
    ] {
        judge(name, 1, &[clause, reason]);
    }
}
