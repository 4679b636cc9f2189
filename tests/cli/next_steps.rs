//! The commands that a failed run prints do what they say, and `compare` can look at a part of two runs.

use crate::support::Sandbox;

const RUN: &str = "run --target reference --scenario zero-results/no-tests,protocol/fast-test --snapshots 'my own'";

#[test]
fn the_printed_commands_show_the_change_again_and_accept_it() {
    let sandbox = Sandbox::new();
    sandbox.expect(&format!("{RUN} --accept"), 0, &["Passed: the snapshots now match this run."]);
    let file = "my own/reference/builtin/all/messages.snap";
    sandbox.write(file, sandbox.read(file).replace("serverInfo/name", "serverInfo/title"));
    let text = sandbox.expect(RUN, 1, &["2 cases: this one"]);
    let after = |words: &str| {
        let rest = text.split_once(words).unwrap_or_else(|| panic!("no {words:?} in:\n{text}")).1;
        rest.trim_start().lines().next().unwrap().trim_start_matches("mtp-conformance ")
    };

    assert!(sandbox.path(after("host log")).is_file());
    let history = sandbox.read(after("history "));
    let event = history.lines().nth(after("    event ").parse().unwrap()).unwrap();
    assert!(event.contains("serverInfo"), "{event}");
    sandbox.expect(after("run the case again:"), 1, &["1 case changed in another way"]);
    sandbox.expect(after("commit the snapshots:"), 0, &["ACCEPTED"]);
    sandbox.expect(RUN, 0, &["Passed: no behaviour changed. 2 cases pass."]);
}

#[test]
fn compare_looks_only_at_the_scenarios_that_are_named() {
    let sandbox = Sandbox::new();
    sandbox.expect(&format!("{RUN} --accept --out two"), 0, &[]);
    sandbox.expect("run --target reference --scenario protocol/fast-test --snapshots 'my own' --out one", 0, &[]);
    sandbox.expect("compare two one", 1, &["zero-results/no-tests", "gone from the candidate"]);
    sandbox.expect("compare two one --scenario protocol", 0, &["Both reports have 1 case."]);
    sandbox.expect("compare two one --scenario 'zero-*'", 1, &["gone from the candidate"]);
    sandbox.expect("compare two one --scenario protocl", 4, &["no scenario in either report", "`protocol`"]);
}
