//! Builders of reports.

use std::fs;

use mtp_conformance::contract::clause::{Capability, Clause};
use mtp_conformance::contract::verdict::{Judgement, Lane, Line, Ruling, Verdict};
pub use mtp_conformance::report::terminal::uncoloured;
use mtp_conformance::report::{CaseReport, CaseStatus, OutDir, Package, Provenance, RunReport};

pub const MSTEST: &str = "mstest@4.5.3";

/// A case with these verdicts, which is a known gap if one of them is a failure.
pub fn case(target: &str, scenario: &str, verdicts: &[(Clause, Verdict)]) -> CaseReport {
    let ruling = |&(id, verdict): &(Clause, Verdict)| match verdict {
        Verdict::Pass => Ruling { id, verdict, reason: String::new(), events: vec![] },
        _ => Ruling { id, verdict, reason: "test code ran on".into(), events: vec![9, 16, 18] },
    };
    let line = |seq, lane, text: &str| Line { seq, host: 1, lane, text: text.into() };
    let fails = verdicts.iter().any(|&(_, verdict)| verdict == Verdict::Fail);
    CaseReport {
        target: target.into(),
        client: "builtin".into(),
        scenario: scenario.into(),
        status: if fails { CaseStatus::KnownGap } else { CaseStatus::Conforms },
        problems: vec![],
        snapshot_diff: None,
        history: Some(format!("{target}/{scenario}.jsonl")),
        rerun: format!("mtp-conformance run --target {target} --scenario {scenario}"),
        duration_ms: 1250,
        judgement: Judgement {
            clauses: verdicts.iter().map(ruling).collect(),
            offered: vec![Capability::Drain],
            stop_requested: true,
            transcript: vec!["run".into(), "stop".into(), "error -32800".into()],
            events: vec![
                line(9, Lane::ToHost, "$/cancelRequest id=3"),
                line(16, Lane::ToClient, "response id=3, error -32800"),
                line(17, Lane::Client, "run stopped"),
                line(18, Lane::Code, "marker IgnoresToken.ended"),
            ],
            ..Judgement::default()
        },
    }
}

pub fn with(mut case: CaseReport, change: impl FnOnce(&mut CaseReport)) -> CaseReport {
    change(&mut case);
    case
}

pub fn draining(case: CaseReport) -> CaseReport {
    with(case, |case| case.judgement.negotiated = vec![Capability::Drain])
}

pub fn not_run(case: CaseReport) -> CaseReport {
    let problems = vec!["it did not start".into()];
    CaseReport { status: CaseStatus::NotRun, problems, history: None, judgement: Judgement::default(), ..case }
}

pub fn report(cases: impl Into<Vec<CaseReport>>) -> RunReport {
    let cases = cases.into();
    let mut names: Vec<_> = cases.iter().map(|case| case.target.clone()).collect();
    names.dedup();
    let built = |name: String| Provenance {
        prototype: name.starts_with("mstest-drain"),
        framework: Some("net10.0".into()),
        sdk: Some("10.0.401".into()),
        packages: vec![Package { id: "MSTest.TestAdapter".into(), version: "4.5.3".into(), sha512: "aGFzaA==".into() }],
        name,
    };
    RunReport { targets: names.into_iter().map(built).collect(), cases, ..RunReport::start() }
}

/// One case of each status.
pub fn mixed() -> RunReport {
    report([
        case(MSTEST, "a/conforms", &[(Clause::RunIdExact, Verdict::Pass)]),
        case(MSTEST, "a/gap", &[(Clause::DrainQuiescent, Verdict::Fail)]),
        with(case(MSTEST, "a/red", &[(Clause::DrainEndHooks, Verdict::Fail)]), |case| {
            case.status = CaseStatus::Failed;
            case.problems = vec!["it differs from its snapshot".into()];
            case.snapshot_diff = Some("-drain.end-hooks pass\n+drain.end-hooks fail\n".into());
        }),
        not_run(case(MSTEST, "a/not-run", &[])),
        with(case(MSTEST, "a/no-role", &[]), |case| {
            case.status = CaseStatus::NotApplicable;
            case.judgement.not_applicable = Some("the framework has no retries".into());
        }),
    ])
}

/// One of the files that saving a report writes.
pub fn saved(report: &RunReport, name: &str) -> String {
    let dir = tempfile::tempdir().unwrap();
    OutDir::open(&dir).unwrap().save(report).unwrap();
    fs::read_to_string(dir.path().join(name)).unwrap()
}
