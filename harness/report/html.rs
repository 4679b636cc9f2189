//! `index.html`: one file that works offline. The page stores each text once, and its script draws a case when opened.

use std::collections::HashMap;
use std::io;

use askama::Template;
use serde_json::{Value, json};

use super::text::{count, list};
use super::totals::{ClauseTotal, HostReuse, TargetCases, shares, tally};
use super::{CaseReport, CaseStatus, RunReport, plain};
use crate::contract::clause::{Class, Clause};
use crate::contract::verdict::Verdict;

#[derive(Template)]
#[template(path = "index.html")]
struct HtmlPage<'a> {
    report: &'a RunReport,
    subjects: &'a [TargetCases<'a>],
    tally: String,
    groups: Vec<(&'static str, Vec<MatrixRow>)>,
    data: String,
}

/// One clause of the matrix, with a cell for each subject.
struct MatrixRow {
    clause: Clause,
    cells: Vec<MatrixCell>,
}

struct MatrixCell {
    status: CaseStatus,
    text: String,
    meaning: String,
    /// Whether there are cases to list.
    judged: bool,
}

pub(super) fn render(report: &RunReport) -> io::Result<String> {
    let subjects = report.by_target();
    let columns: Vec<_> = subjects.iter().map(TargetCases::clause_totals).collect();
    let row = |clause| {
        let cells = columns.iter().map(|column| cell(column.iter().find(|total| total.clause == clause)));
        MatrixRow { clause, cells: cells.collect() }
    };
    let classes = [
        (Class::Shipped, "Shipped: today's protocol"),
        (Class::Proposed, "Proposed: cancel and drain"),
        (Class::Client, "Client"),
        (Class::Consumer, "Consumer"),
    ];
    let groups = classes.map(|(class, title)| (title, Clause::all().filter(|c| c.class() == class).map(row).collect()));
    let page = HtmlPage {
        report,
        subjects: &subjects,
        tally: tally(&report.cases),
        groups: groups.into(),
        data: data(&subjects),
    };
    page.render().map_err(io::Error::other)
}

fn cell(total: Option<&ClauseTotal>) -> MatrixCell {
    let idle = |status, text: &str, meaning: &str| MatrixCell {
        status,
        text: text.into(),
        meaning: meaning.into(),
        judged: false,
    };
    let Some(total) = total else { return idle(CaseStatus::NotRun, "⊘", "not run") };
    let (status, sign, words) = match (total.verdict, total.example().0.status) {
        _ if total.is_unobservable() => return idle(CaseStatus::NotApplicable, "○", "not observable"),
        (Verdict::NotApplicable, _) => return idle(CaseStatus::NotApplicable, "–", "not exercised"),
        (Verdict::Pass, _) => (CaseStatus::Conforms, '✓', "met"),
        (Verdict::Unknown, _) => (CaseStatus::Failed, '?', "unknown"),
        (Verdict::Fail, CaseStatus::Failed) => (CaseStatus::Failed, '✕', "broken, and not only in known gaps,"),
        (Verdict::Fail, _) => (CaseStatus::KnownGap, '▲', "a known gap"),
    };
    let (cases, judged) = (total.cases.len(), true);
    MatrixCell {
        status,
        text: format!("{sign} {cases}"),
        meaning: format!("{words} in {}", count(cases, "case")),
        judged,
    }
}

fn reuse_colour(reuse: &HostReuse) -> CaseStatus {
    match reuse {
        HostReuse::Yes { .. } => CaseStatus::Conforms,
        HostReuse::No { .. } => CaseStatus::KnownGap,
        HostReuse::NotTested | HostReuse::Undecided | HostReuse::Unseen => CaseStatus::NotApplicable,
    }
}

/// Texts, each kept once and known by its index.
#[derive(Default)]
struct Texts<'a> {
    indexes: HashMap<&'a str, usize>,
    all: Vec<String>,
}

impl<'a> Texts<'a> {
    fn index(&mut self, text: &'a str) -> usize {
        *self.indexes.entry(text).or_insert_with(|| {
            self.all.push(plain(text));
            self.all.len() - 1
        })
    }
}

/// What the page's script reads, as JSON that cannot end its `script` element.
fn data(subjects: &[TargetCases]) -> String {
    let mut texts = Texts::default();
    let cases = subjects.iter().enumerate().flat_map(|(index, s)| s.cases.iter().map(move |case| (index, case)));
    let cases: Vec<_> = cases.map(|(subject, case)| case_data(subject, case, &mut texts)).collect();
    let titles: Vec<_> = subjects.iter().map(|subject| plain(&subject.title())).collect();
    let says: serde_json::Map<_, _> = Clause::all().map(|c| (c.id().to_owned(), c.says().into())).collect();
    let labels: serde_json::Map<_, _> = CaseStatus::ALL.iter().map(|s| (s.to_string(), s.label().into())).collect();
    let data = json!({ "subjects": titles, "says": says, "labels": labels, "texts": texts.all, "cases": cases });
    data.to_string().replace('<', "\\u003c")
}

fn case_data<'a>(subject: usize, case: &'a CaseReport, texts: &mut Texts<'a>) -> Value {
    let judgement = &case.judgement;
    let lines = |text: &str| text.lines().map(plain).collect::<Vec<_>>();
    let faults: Vec<_> = case.unmet_clauses().map(|r| json!([r.id, r.verdict, plain(&r.reason), r.events])).collect();
    let kept = judgement.clauses.iter().filter(|ruling| ruling.verdict == Verdict::Pass);
    let kept: Vec<_> = kept.map(|ruling| texts.index(ruling.id.id())).collect();
    let transcript: Vec<_> = judgement.transcript.iter().map(|line| texts.index(line)).collect();
    let events = judgement.events.iter();
    let events: Vec<_> =
        events.flat_map(|e| [e.seq, e.host.into(), e.lane as u64, texts.index(&e.text) as u64]).collect();
    json!({
        "subject": subject,
        "scenario": plain(&case.scenario),
        "status": case.status,
        "notes": case.problems.iter().chain(&judgement.not_applicable).flat_map(|note| lines(note)).collect::<Vec<_>>(),
        "diff": case.snapshot_diff.as_deref().map(lines),
        "history": case.history.as_deref().map(plain),
        "rerun": plain(&case.rerun),
        "faults": faults,
        "kept": kept,
        "transcript": transcript,
        "events": events,
    })
}
