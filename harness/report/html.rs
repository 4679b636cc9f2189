//! `index.html`: one file that works offline. The page holds each text once, and its script draws a case when opened.

use std::collections::HashMap;
use std::io;

use askama::Template;
use serde_json::{Value, json};

use super::subject::{Reuse, Standing, Subject, shares, tally};
use super::text::{count, list};
use super::{CaseReport, Report, Status, plain};
use crate::contract::clause::{Class, Clause};
use crate::contract::verdict::Verdict;

#[derive(Template)]
#[template(path = "index.html")]
struct Page<'a> {
    report: &'a Report,
    subjects: &'a [Subject<'a>],
    tally: String,
    groups: Vec<(&'static str, Vec<Row>)>,
    data: String,
}

/// One clause of the matrix, with a cell for each subject.
struct Row {
    clause: Clause,
    cells: Vec<Cell>,
}

struct Cell {
    status: Status,
    text: String,
    meaning: String,
    /// Whether there are cases to list.
    judged: bool,
}

pub(super) fn render(report: &Report) -> io::Result<String> {
    let subjects = report.subjects();
    let columns: Vec<_> = subjects.iter().map(Subject::standings).collect();
    let row = |clause| {
        let cells = columns.iter().map(|column| cell(column.iter().find(|standing| standing.clause == clause)));
        Row { clause, cells: cells.collect() }
    };
    let classes = [
        (Class::Shipped, "Shipped: today's protocol"),
        (Class::Proposed, "Proposed: cancel and drain"),
        (Class::Client, "Client"),
        (Class::Consumer, "Consumer"),
    ];
    let groups = classes.map(|(class, title)| (title, Clause::all().filter(|c| c.class() == class).map(row).collect()));
    let page =
        Page { report, subjects: &subjects, tally: tally(&report.cases), groups: groups.into(), data: data(&subjects) };
    page.render().map_err(io::Error::other)
}

fn cell(standing: Option<&Standing>) -> Cell {
    let idle = |status, text: &str, meaning: &str| Cell {
        status,
        text: text.to_owned(),
        meaning: meaning.to_owned(),
        judged: false,
    };
    let Some(standing) = standing else { return idle(Status::NotRun, "⊘", "not run") };
    let (status, sign, words) = match (standing.verdict, standing.example().0.status) {
        _ if standing.is_unobservable() => return idle(Status::NotApplicable, "○", "not observable"),
        (Verdict::NotApplicable, _) => return idle(Status::NotApplicable, "–", "not exercised"),
        (Verdict::Pass, _) => (Status::Conforms, '✓', "kept"),
        (Verdict::Unknown, _) => (Status::Red, '?', "unknown"),
        (Verdict::Fail, Status::Red) => (Status::Red, '✕', "broken, and not only in known gaps,"),
        (Verdict::Fail, _) => (Status::KnownGap, '▲', "a known gap"),
    };
    let cases = standing.cases.len();
    Cell {
        status,
        text: format!("{sign} {cases}"),
        meaning: format!("{words} in {}", count(cases, "case")),
        judged: true,
    }
}

impl Page<'_> {
    /// The statuses that a subject has, each with its number of cases.
    fn shares(&self, subject: &Subject) -> Vec<(Status, usize)> {
        shares(subject.cases.iter().copied()).into_iter().filter(|&(_, number)| number > 0).collect()
    }

    fn reuse(&self, subject: &Subject) -> (Status, String, String) {
        let reuse = subject.reuse();
        let status = match reuse {
            Reuse::Yes { .. } => Status::Conforms,
            Reuse::No { .. } => Status::KnownGap,
            Reuse::NotTested | Reuse::Undecided | Reuse::Unseen => Status::NotApplicable,
        };
        let words = reuse.to_string();
        let (answer, why) = words.split_once(". ").unwrap_or((&words, ""));
        (status, answer.to_owned(), why.to_owned())
    }

    fn unobservable(&self, subject: &Subject) -> String {
        list(subject.unobservable())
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
fn data(subjects: &[Subject]) -> String {
    let mut texts = Texts::default();
    let cases = subjects.iter().enumerate().flat_map(|(index, s)| s.cases.iter().map(move |case| (index, case)));
    let cases: Vec<_> = cases.map(|(subject, case)| case_data(subject, case, &mut texts)).collect();
    let titles: Vec<_> = subjects.iter().map(|subject| plain(&subject.title())).collect();
    let says: serde_json::Map<_, _> = Clause::all().map(|c| (c.id().to_owned(), c.says().into())).collect();
    let labels: serde_json::Map<_, _> = Status::ALL.iter().map(|s| (s.to_string(), s.label().into())).collect();
    let mut data = json!({ "subjects": titles, "says": says, "labels": labels, "texts": texts.all });
    data["cases"] = Value::Array(cases);
    data.to_string().replace('<', "\\u003c")
}

fn case_data<'a>(subject: usize, case: &'a CaseReport, texts: &mut Texts<'a>) -> Value {
    let judgement = &case.judgement;
    let lines = |text: &str| text.lines().map(plain).collect::<Vec<_>>();
    let faults: Vec<_> = case.faults().map(|r| json!([r.id, r.verdict, plain(&r.reason), r.events])).collect();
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
