//! Builders of reports.

use std::fs;

pub use mtp_conformance::internals::uncoloured;
use mtp_conformance::internals::{
    Capability, CaseReport, CaseStatus, Clause, Expectation, Judgement, Lane, Line, OutDir, Package, Provenance,
    Ruling, RunReport, SentMessage, Snapshots, Verdict, decide,
};

pub const MSTEST: &str = "mstest@4.5.3";

/// A case with these verdicts, which is a known gap if one of them is a failure.
pub fn case(target: &str, scenario: &str, verdicts: &[(Clause, Verdict)]) -> CaseReport {
    let ruling = |&(id, verdict): &(Clause, Verdict)| match verdict {
        Verdict::Pass => Ruling { id, verdict, reason: String::new(), events: vec![], tests: vec![] },
        _ => Ruling { id, verdict, reason: "test code ran on".into(), events: vec![9, 16, 18], tests: vec![] },
    };
    let line = |seq, lane, text: &str| Line { seq, host: 1, lane, text: text.into() };
    let fails = verdicts.iter().any(|&(_, verdict)| verdict == Verdict::Fail);
    CaseReport {
        platform: vec![],
        target: target.into(),
        client: "builtin".into(),
        scenario: scenario.into(),
        status: if fails { CaseStatus::KnownGap } else { CaseStatus::Conforms },
        problems: vec![],
        changes: vec![],
        snapshot: None,
        snapshot_diff: None,
        log: Some(format!("{target}/{scenario}.log")),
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

/// The case, once it has been compared with a snapshot of how it was `before`.
pub fn decided(mut case: CaseReport, before: &CaseReport) -> CaseReport {
    // Only the suite's own scenarios can have a snapshot.
    let (name, stand_in) = (case.scenario.clone(), "protocol/stopped-run".to_owned());
    let snapshots = Snapshots::default().accepting([&CaseReport { scenario: stand_in.clone(), ..before.clone() }]);
    case.scenario = stand_in;
    decide(&mut case, Expectation::Snapshot(&snapshots), &[]);
    CaseReport { scenario: name, ..case }
}

/// The case, with a host that sent one message with this member, as event 16.
pub fn sending(case: CaseReport, kind: &str, member: &str) -> CaseReport {
    let members = [(member.to_owned(), true.into())].into();
    let message = SentMessage { kind: kind.into(), count: 1, members, event: Some(16) };
    with(case, |case| case.judgement.messages = Some(vec![message]))
}

/// A run before and after a change. In the order of its cases: a known gap stays, a member is renamed, a clause is
/// fixed, and a clause breaks beside a known gap.
pub fn before_and_after() -> [RunReport; 2] {
    use Verdict::{Fail, Pass};
    let cases = |member, fixed, broken| {
        [
            case(MSTEST, "b/gap", &[(Clause::DrainEndHooks, Fail)]),
            sending(case(MSTEST, "b/renamed", &[(Clause::RunIdExact, Pass)]), "Retried failed", member),
            case(MSTEST, "b/fixed", &[(Clause::RpcStringId, fixed)]),
            case(MSTEST, "b/broken", &[(Clause::DrainQuiescent, Fail), (Clause::DrainEndHooks, broken)]),
        ]
    };
    let (before, after) = (cases("retry.is-superseded", Fail, Pass), cases("retry.is_superseded", Pass, Fail));
    let after: Vec<_> = after.into_iter().zip(&before).map(|(after, before)| decided(after, before)).collect();
    [report(before), RunReport { accept_commands: vec!["mtp-conformance run --accept".into()], ..report(after) }]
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
        framework: Some("net11.0".into()),
        sdk: Some("11.0.100".into()),
        runtime: Some(".NET 11.0.0".into()),
        assets: Default::default(),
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
        decided(
            case(MSTEST, "a/red", &[(Clause::DrainEndHooks, Verdict::Fail)]),
            &case(MSTEST, "a/red", &[(Clause::DrainEndHooks, Verdict::Pass)]),
        ),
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
