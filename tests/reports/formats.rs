//! The files that a run saves.

use std::collections::{BTreeMap, BTreeSet};

use mtp_conformance::internals::{
    CaseChange, ChangeKind, ChangedPart, Clause, RunReport, Shard, Verdict, compare, failure, readiness, summary,
};
use quick_xml::events::Event;

use super::sample::{MSTEST, case, mixed, report, saved, uncoloured, with};
use crate::support::assert_has;

const FILES: [&str; 4] = ["junit.xml", "results.trx", "summary.md", "index.html"];

type Element = (String, BTreeMap<String, String>);

/// Each element's path from the root, and its attributes as they were written.
fn elements(xml: &str) -> Vec<Element> {
    let (mut reader, mut path, mut found) = (quick_xml::Reader::from_str(xml), Vec::new(), Vec::new());
    let text = |bytes: &dyn AsRef<str>| bytes.as_ref().to_owned();
    loop {
        let event = reader.read_event().unwrap();
        if let Event::Start(tag) | Event::Empty(tag) = &event {
            path.push(text(&tag.name()));
            let attributes = tag.attributes().map(Result::unwrap).map(|a| (text(&a.key), text(&a.value)));
            found.push((path.join("/"), attributes.collect()));
        }
        match event {
            Event::End(_) | Event::Empty(_) => drop(path.pop()),
            Event::Eof => return found,
            _ => {}
        }
    }
}

fn values<'a>(elements: &'a [Element], name: &str, attribute: &str) -> Vec<&'a str> {
    let named = elements.iter().filter(|(path, _)| path.rsplit('/').next() == Some(name));
    named.map(|(_, attributes)| attributes[attribute].as_str()).collect()
}

/// A report such as `check` writes.
fn checked() -> RunReport {
    let unseen = case("App.dll", "check", &[(Clause::DrainEndHooks, Verdict::NotApplicable)]);
    report([with(unseen, |case| case.judgement.unobservable = vec![Clause::DrainEndHooks])])
}

fn every_format(report: &RunReport) -> Vec<String> {
    FILES.iter().map(|name| saved(report, name)).chain([uncoloured(&summary(report, ""))]).collect()
}

#[test]
fn junit_tells_the_statuses_apart() {
    let junit = elements(&saved(&mixed(), "junit.xml"));
    assert_eq!(values(&junit, "testcase", "name").len(), 5);
    assert_eq!(values(&junit, "failure", "message"), ["FAIL: new failure: drain.end-hooks (fail: test code ran on)"]);
    assert_eq!(values(&junit, "error", "message"), ["NOT RUN: it did not start"]);
    assert_eq!(
        values(&junit, "skipped", "message"),
        ["KNOWN GAP: drain.quiescent", "N/A: the framework has no retries"]
    );
}

#[test]
fn trx_tells_the_statuses_apart() {
    let text = saved(&mixed(), "results.trx");
    let trx = elements(&text);
    assert_eq!(values(&trx, "UnitTestResult", "outcome"), ["Failed", "Failed", "NotExecuted", "Passed", "NotExecuted"]);
    let counters =
        ["total", "executed", "passed", "failed", "notExecuted"].map(|name| values(&trx, "Counters", name)[0]);
    assert_eq!(counters, ["5", "3", "1", "2", "2"]);
    assert_eq!(values(&trx, "UnitTestResult", "duration")[0], "00:00:01.2500000");
    for label in ["FAIL", "NOT RUN", "KNOWN GAP", "N/A"] {
        assert_has(&text, &format!("<Message>{label}: "));
    }
}

#[test]
fn trx_has_the_structure_of_the_real_extensions() {
    let ours = elements(&saved(&report([mixed().cases, checked().cases].concat()), "results.trx"));
    let real = elements(include_str!("extension.trx"));
    let shape = |elements: &[Element]| -> BTreeSet<(String, Vec<String>)> {
        elements.iter().map(|(path, attributes)| (path.clone(), attributes.keys().cloned().collect())).collect()
    };
    assert_eq!(shape(&ours), shape(&real));
    let sections = |elements: &[Element]| -> Vec<String> {
        elements.iter().map(|(path, _)| path.clone()).filter(|path| path.matches('/').count() == 1).collect()
    };
    assert_eq!(sections(&ours), sections(&real));
    for (name, fixed) in [
        ("TestRun", "xmlns"),
        ("TestList", "id"),
        ("UnitTestResult", "testType"),
        ("UnitTestResult", "testListId"),
        ("UnitTestResult", "outcome"),
    ] {
        assert_eq!(BTreeSet::from_iter(values(&ours, name, fixed)), BTreeSet::from_iter(values(&real, name, fixed)));
    }
    // Readers join the three sections on these IDs.
    let ids = values(&ours, "UnitTestResult", "testId");
    assert_eq!(BTreeSet::from_iter(&ids).len(), 6);
    assert_eq!([&ids, &ids], [&values(&ours, "UnitTest", "id"), &values(&ours, "TestEntry", "testId")]);
    assert_eq!(values(&ours, "UnitTestResult", "executionId"), values(&ours, "Execution", "id"));
}

#[test]
fn junit_and_trx_fail_exactly_when_the_run_does() {
    let green = report(&mixed().cases[..2]);
    let required = RunReport { problems: vec!["drain is required".into()], ..green.clone() };
    let interrupted = RunReport { interrupted: true, ..green.clone() };
    for (report, failures) in [(green, "0"), (required, "1"), (interrupted, "1"), (RunReport::start(), "1")] {
        assert_eq!(report.passed(), failures == "0");
        assert_eq!(values(&elements(&saved(&report, "junit.xml")), "testsuites", "failures"), [failures]);
        let trx = elements(&saved(&report, "results.trx"));
        assert_eq!(values(&trx, "Counters", "failed"), [failures]);
        assert_eq!(values(&trx, "ResultSummary", "outcome"), [if report.passed() { "Completed" } else { "Failed" }]);
    }
}

#[test]
fn every_format_says_what_it_is_a_report_of() {
    let mut partial = report([case("mstest-drain@4.5.3", "a/b", &[])]);
    (partial.interrupted, partial.shard) = (true, Some(Shard { index: 2, count: 3 }));
    partial.problems.push("drain is required".into());
    for text in every_format(&partial) {
        for part in ["was interrupted", "shard 2 of 3", "mstest-drain@4.5.3 (prototype)", "drain is required"] {
            assert_has(&text, part);
        }
    }
    for name in FILES {
        for part in ["MSTest.TestAdapter 4.5.3", "sha512:aGFzaA==", "SDK 11.0.100", &partial.os] {
            assert_has(saved(&partial, name), part);
        }
    }
    for text in every_format(&checked()) {
        assert_has(text.replace("</b>", "").replace('`', ""), "Not observable: drain.end-hooks");
    }
}

#[test]
fn markdown_fits_a_job_summary() {
    let red = |index| with(mixed().cases.remove(2), |case| case.changes[0].actual = vec![format!("{index:20000}")]);
    let text = saved(&report((0..60).map(red).collect::<Vec<_>>()), "summary.md");
    assert!(text.len() < 512 * 1024);
    assert_has(&text, "60 cases have new failures");
    assert_has(&text, "\n\n**Some details are left out");
}

/// Markdown without its code blocks and spans.
fn outside_code(markdown: &str) -> String {
    let (mut rest, mut outside) = (markdown, String::new());
    while let Some(start) = rest.find('`') {
        outside += &rest[..start];
        let inside = rest[start..].trim_start_matches('`');
        let ticks = &rest[start..rest.len() - inside.len()];
        rest = inside.split_once(ticks).expect("code is closed").1;
    }
    outside + rest
}

#[test]
fn hostile_text_stays_text() {
    let evil =
        "EVIL</script><img src=x>]]>&x;\"'\x1b[2J\0\u{ffff}\u{202e}\n::error::\r##vso[x] ##[y] ``` ` | [EVIL](x)";
    let mut hostile = report([with(mixed().cases.remove(2), |case| {
        (case.target, case.scenario, case.rerun) = (format!("mstest@4.5.{evil}"), evil.into(), evil.into());
        (case.snapshot_diff, case.history, case.problems) = (Some(evil.into()), Some(evil.into()), vec![evil.into()]);
        (case.judgement.clauses[0].reason, case.judgement.events[0].text) = (evil.into(), evil.into());
        (case.judgement.transcript, case.changes[0].actual) = (vec![evil.into()], vec![evil.into()]);
        let about = ChangedPart::Message { kind: evil.into(), members: vec![evil.into()] };
        case.changes.push(CaseChange { about, kind: ChangeKind::OtherChange, ..case.changes[0].clone() });
        (case.log, case.snapshot) = (Some(evil.into()), Some(evil.into()));
    })]);
    (hostile.os, hostile.started, hostile.problems) = (evil.into(), evil.into(), vec![evil.into()]);
    (hostile.targets[0].framework, hostile.targets[0].packages[0].id) = (Some(evil.into()), evil.into());
    hostile.accept_commands = vec![evil.into()];
    let baseline = report([case(MSTEST, evil, &[])]);
    let comparison = compare(&baseline, &hostile).unwrap();

    let [junit, trx, markdown, page] = FILES.map(|name| saved(&hostile, name));
    // Only a target that has a real version belongs to a release.
    let mut release = hostile.clone();
    (release.cases[0].target, release.targets[0].name) = (MSTEST.into(), MSTEST.into());
    let markdown = [markdown, comparison.markdown(), readiness(&release, None, &[]).unwrap()];
    let terminal = [failure(&hostile.cases[0], evil), summary(&hostile, evil), comparison.terminal(evil)];
    for text in terminal.iter().chain(&markdown).chain([&junit, &trx, &page]) {
        assert_has(text, "EVIL");
        for live in ["\x1b[2J", "\0", "\r", "\u{ffff}", "\u{202e}", "::error", "##vso[", "##["] {
            assert!(!text.contains(live), "{live:?} in:\n{text}");
        }
    }
    for xml in [&junit, &trx] {
        assert!(!elements(xml).is_empty() && !["<img", "]]>", "&x;"].iter().any(|live| xml.contains(live)), "{xml}");
    }
    assert!(!page.contains("<img") && page.matches("</script>").count() == 3);
    for text in markdown {
        assert!(!outside_code(&text).contains("EVIL"), "{text}");
        assert!(!text.lines().any(|line| line.starts_with('|') && line.contains("| [EVIL]")), "{text}");
    }
}
