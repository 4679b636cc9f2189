//! Bad input, help and colour.

use crate::support::{Sandbox, assert_has, exits_with};

#[test]
fn bad_input_has_its_exit_code_and_names_the_fix() {
    let sandbox = Sandbox::new();
    sandbox.write("empty/readme.txt", "");
    sandbox.write("cut/report.json", r#"{"format": 1, "cases": ["#);
    for (arguments, code, says) in [
        ("run --scenario zero-result", 4, "Did you mean `zero-results`?"),
        ("run --target reference --scenario zero-results --scenario nothing*", 4, "no scenario matches `nothing*`"),
        ("run --target reference --scenario zero-results/no-tests --shard 2/2", 4, "Nothing ran"),
        ("run --target mstest@4.5.3 --feed empty", 3, "MSTest.TestAdapter"),
        ("run --target reference --out cut/report.json/out", 2, "Not a directory"),
        ("run --target mstets@4.5.3", 2, "Did you mean `mstest`?"),
        ("run --require drian", 2, "Did you mean `drain`?"),
        ("run --shard 3/2", 2, "I from 1 to N"),
        ("run --target reference --client empty/readme.txt", 2, "an executable command"),
        ("run --jobs 0", 2, "--jobs"),
        ("run --target reference --snapshots nowhere", 2, "--accept starts a new folder"),
        ("explain drain.quiscent", 2, "Did you mean `drain.quiescent`?"),
        ("judge cut/report.json", 2, "does not start with a history's header"),
        ("compare cut cut", 2, "cut/report.json"),
    ] {
        sandbox.expect(arguments, code, &[says]);
    }
}

#[test]
fn it_describes_itself() {
    let sandbox = Sandbox::new();
    sandbox.expect("--help", 0, &["selftest", "130  interrupted"]);
    sandbox.expect("completions bash", 0, &["--require"]);
    sandbox.expect("list --scenario ZERO-RESULTS/", 0, &["zero-results/no-tests"]);
    sandbox.expect("explain Drain.Quiescent", 0, &["cooperative-cleanup/held-finally", "advertises-drain-and-lies"]);
    let clauses: serde_json::Value = serde_json::from_str(&sandbox.expect("clauses --json", 0, &[])).unwrap();
    assert_eq!(clauses[0]["id"], "frame.well-formed");
}

#[test]
fn no_color_turns_colour_off() {
    let sandbox = Sandbox::new();
    let mut run = sandbox.harness("run --target reference --scenario zero-results/no-tests");
    assert_has(exits_with(0, run.env_remove("NO_COLOR").env("CLICOLOR_FORCE", "1")), "\u{1b}[");
    assert!(!exits_with(0, run.env("NO_COLOR", "1")).contains('\u{1b}'));
}
