//! Snapshots: a user's own, and what the bundled ones must show.

use mtp_conformance::internals::{Key, Snapshots, matrix, scenarios};

use crate::support::Sandbox;

#[test]
fn accepting_a_new_failure_is_said_aloud() {
    let sandbox = Sandbox::new();
    let accept = "run --target reference --scenario consumer/naive --snapshots own --accept";
    assert!(!sandbox.expect(accept, 0, &["ACCEPTED"]).contains("WARNING"));

    let file = "own/reference/builtin/all/consumer__naive.snap";
    let gap = "fail consumer.quiet-at-switch: test code ran across a switch";
    sandbox.write(file, sandbox.read(file).replace(gap, "pass consumer.quiet-at-switch"));
    sandbox.expect(accept, 0, &["WARNING  You have accepted a new failure of consumer.quiet-at-switch."]);
}

#[test]
fn own_snapshots_are_accepted_held_against_and_kept_fresh() {
    let sandbox = Sandbox::new();
    let run = "run --target reference --scenario zero-results/no-tests --snapshots 'my snapshots'";
    let (accept, folder) = (format!("{run} --accept"), "my snapshots/reference/builtin/all");
    let file = format!("{folder}/zero-results__no-tests.snap");
    sandbox.write("my snapshots/README.md", "");
    sandbox.expect(run, 1, &["it has no snapshot"]);
    sandbox.expect(&accept, 0, &["ACCEPTED"]);

    let accepted = sandbox.read(&file);
    sandbox.write(&file, format!("\u{feff}{}", accepted.replace('\n', " \r\n")));
    sandbox.expect(run, 0, &[]);

    // A host that does better than its snapshot is red too.
    sandbox.write(&file, format!("{accepted}fail run.end-marker: there was none\n"));
    sandbox.write(&format!("{folder}/gone__scenario.snap"), &accepted);
    sandbox.expect(run, 1, &["expected  fail run.end-marker", "gone__scenario.snap is stale"]);
    sandbox.expect(&accept, 0, &["ACCEPTED", "REMOVED"]);
    assert_eq!(sandbox.read(&file), accepted);
    sandbox.expect(run, 0, &[]);

    let (file, usual) = (format!("{folder}/messages.snap"), r#""result/serverInfo/name": "reference""#);
    let messages = sandbox.read(&file);
    sandbox.write(&file, format!("\u{feff}{}", messages.replace('\n', " \r\n\r\n")));
    sandbox.expect(run, 0, &[]);
    sandbox.write(&file, messages.replace(usual, &usual.replace("reference", "other")));
    sandbox.expect(
        run,
        1,
        &[r#""initialize response" changed"#, r#"expected  "result/serverInfo/name": "other""#, usual],
    );
    sandbox.write(&file, messages.replace(usual, "<<<<<<< ours"));
    sandbox.expect(run, 2, &["messages.snap", "<<<<<<< ours"]);
}

/// The scenario tests hold each real host to this text.
fn bundled(snapshots: &Snapshots, target: &str, scenario: &str) -> String {
    let found = snapshots.expected(&Key::of(target, "builtin", scenario));
    found.unwrap_or_else(|| panic!("{target} has no snapshot of {scenario}")).summary
}

#[test]
fn no_bundled_snapshot_is_stale_or_excuses_the_built_in_client() {
    let snapshots = Snapshots::bundled();
    assert_eq!(snapshots.problems(), [""; 0]);
    assert!(snapshots.edits_towards(&snapshots.accepting([])).is_empty(), "run --accept would tidy them");
    for target in matrix() {
        for scenario in scenarios::all() {
            let text = bundled(&snapshots, &target.to_string(), &scenario.name);
            assert!(!text.contains("fail client."), "{target} {}:\n{text}", scenario.name);
        }
    }
}

#[test]
fn the_consumer_gets_the_proposals_table() {
    let snapshots = Snapshots::bundled();
    for target in ["mstest@4.5.1", "mstest@4.5.3", "mstest-drain@4.5.1", "mstest-drain@4.5.3", "reference"] {
        for (row, first) in [
            ("explicit-final-bail", "Killed"),
            ("bail-disabled", "Killed"),
            ("noncooperative-work", "Killed"),
            ("timeout", "Timeout"),
            ("host-crash", "RuntimeError"),
            ("unannotated-fallback", "Killed"),
            ("initially-failing-test", "Killed"),
        ] {
            let text = bundled(&snapshots, target, &format!("consumer/{row}"));
            let table = format!("mutant 1: {first}\nmutant 2: Survived\nmutant 3: Survived\n");
            assert!(text.ends_with(&table) && !text.contains("fail consumer."), "{target} {row}:\n{text}");
        }
    }
}

#[test]
fn what_targets_share_is_stored_once_and_accepting_one_changes_no_other() {
    let (sandbox, before) = (Sandbox::new(), Snapshots::bundled());
    sandbox.expect("run --target reference --scenario zero-results/no-tests --out out", 0, &[]);
    let mut changed = sandbox.report("out").cases;
    changed[0].judgement.transcript.push("something new".to_owned());
    let after = before.accepting(&changed);
    for target in matrix().iter().map(ToString::to_string) {
        for scenario in scenarios::all() {
            let key = Key::of(&target, "builtin", &scenario.name);
            let is_changed = (&target, &scenario.name) == (&changed[0].target, &changed[0].scenario);
            assert_eq!(before.expected(&key) != after.expected(&key), is_changed, "{target} {}", scenario.name);
        }
    }
    assert!(before.expected(&Key::of("unheard-of@1.0.0", "builtin", "zero-results/no-tests")).is_none());

    let files = Snapshots::default().edits_towards(&before);
    let texts = files.iter().filter_map(|file| Some((file.path.file_name(), file.contents()?)));
    let mut seen = std::collections::HashSet::new();
    assert!(texts.filter(|(_, text)| !text.contains("same as ")).all(|file| seen.insert(file)));
}

#[test]
fn a_platform_stores_only_what_differs_and_follows_all_other_changes() {
    use mtp_conformance::internals::CaseReport;
    let sandbox = Sandbox::new();
    sandbox.expect(
        "run --target reference --scenario zero-results/no-tests,zero-results/empty-selection --out out",
        0,
        &[],
    );
    let plain = |case: &CaseReport| CaseReport { platform: vec![], ..case.clone() };
    let on_mono = |case: &CaseReport| CaseReport { platform: vec!["net462".to_owned()], ..case.clone() };
    let noting = |note: &str, mut case: CaseReport| {
        case.judgement.transcript.push(note.to_owned());
        case
    };
    let cases: Vec<_> = sandbox.report("out").cases.iter().map(plain).collect();
    let (alike, differs) = (on_mono(&cases[0]), noting("only there", on_mono(&cases[1])));

    let before = Snapshots::default().accepting(&cases);
    let with_the_platform = before.accepting([&alike, &differs]);
    assert_eq!(before.edits_towards(&with_the_platform).len(), 1);

    // An asset on a system has what differs for either.
    let on = |platform: &[&str], case| CaseReport { platform: platform.iter().map(|&it| it.into()).collect(), ..case };
    let with_both = with_the_platform.accepting([&on(&["macos"], noting("only on macOS", cases[0].clone()))]);
    for (case, note) in cases.iter().zip(["only on macOS\n", "only there\n"]) {
        let key = Key::of_case(&on(&["net462", "macos"], case.clone()));
        assert!(with_both.expected(&key).unwrap().summary.ends_with(note));
    }

    let changed: Vec<_> = cases.iter().map(|case| noting("everywhere", case.clone())).collect();
    let after = with_the_platform.accepting(&changed);
    let summary = |case| after.expected(&Key::of_case(case)).unwrap().summary;
    assert!(summary(&alike).ends_with("everywhere\n") && summary(&differs).ends_with("only there\n"));
}
