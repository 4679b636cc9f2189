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

#[test]
fn a_binary_that_has_left_its_checkout_looks_for_nothing_there() {
    let sandbox = Sandbox::new();
    let moved = sandbox.path(&format!("moved{}", std::env::consts::EXE_SUFFIX));
    // A link, since another test's fork could hold a copy open for writing.
    let built = env!("CARGO_BIN_EXE_mtp-conformance");
    std::fs::hard_link(built, &moved).or_else(|_| std::fs::copy(built, &moved).map(drop)).unwrap();
    let run = |framework: &str| {
        let mut command = std::process::Command::new(&moved);
        command.args(["run", "--target", "mstest@4.5.3", "--framework", framework]).current_dir(sandbox.path(""));
        crate::support::exits_with(
            3,
            command.env("PATH", "").env_remove("DOTNET_ROOT").env_remove("CARGO_MANIFEST_DIR"),
        )
    };
    crate::support::assert_has(run("net8.0"), "with the .NET 8.0 runtime");
    if cfg!(unix) {
        // `scripts/test` has put a Mono into the checkout, unless the machine has its own.
        crate::support::assert_has(run("net462"), "apt-get install mono-complete");
    }
}
