//! `results.trx`. It uses only the outcomes that MTP's own TRX extension writes, which every reader knows.

use std::io;
use std::time::Duration;

use askama::Template;
use chrono::{DateTime, FixedOffset, SecondsFormat, TimeDelta};
use sha2::{Digest, Sha256};
use uuid::{Builder, Uuid};

use super::test_list::{self, ListedTest};
use super::{CaseStatus, RunReport};

#[derive(Template)]
#[template(path = "results.trx", escape = "xml")]
struct Trx<'a> {
    id: Uuid,
    settings: Uuid,
    name: String,
    start: String,
    finish: String,
    tests: Vec<TrxTest<'a>>,
    properties: Vec<(String, String)>,
}

struct TrxTest<'a> {
    id: Uuid,
    execution: Uuid,
    suite: &'a str,
    entry: &'a ListedTest,
    outcome: &'static str,
    duration: String,
    end: String,
}

pub(super) fn render(report: &RunReport) -> io::Result<String> {
    let (start, suites) = (test_list::started(report), test_list::suites(report));
    let mut tests = Vec::from_iter(suites.iter().flat_map(|suite| suite.entries.iter().map(move |it| (suite, it))));
    tests.sort_by_key(|(_, entry)| entry.result);
    let tests = tests.into_iter().map(|(suite, entry)| TrxTest {
        // Readers follow a test from run to run by this ID.
        id: guid(&[&suite.name, &entry.name]),
        execution: guid(&[&report.started, &suite.name, &entry.name]),
        suite: &suite.name,
        entry,
        outcome: match entry.status {
            CaseStatus::Conforms => "Passed",
            CaseStatus::Failed | CaseStatus::NotRun => "Failed",
            CaseStatus::KnownGap | CaseStatus::NotApplicable => "NotExecuted",
        },
        duration: time_span(entry.duration),
        end: after(start, entry.duration),
    });
    let name = test_list::title(report);
    let trx = Trx {
        id: guid(&[&report.started, &name, "run"]),
        settings: guid(&[&report.started, &name, "settings"]),
        name,
        start: after(start, Duration::ZERO),
        finish: after(start, Duration::from_millis(report.duration_ms)),
        tests: tests.collect(),
        properties: test_list::properties(report),
    };
    trx.render().map_err(io::Error::other)
}

impl Trx<'_> {
    fn with(&self, outcome: &str) -> usize {
        self.tests.iter().filter(|test| test.outcome == outcome).count()
    }
}

fn guid(names: &[&str]) -> Uuid {
    let hash = Sha256::digest(names.join("\n"));
    Builder::from_custom_bytes(std::array::from_fn(|index| hash[index])).into_uuid()
}

fn after(start: DateTime<FixedOffset>, duration: Duration) -> String {
    let end = TimeDelta::from_std(duration).ok().and_then(|delta| start.checked_add_signed(delta));
    end.unwrap_or(start).to_rfc3339_opts(SecondsFormat::Millis, true)
}

fn time_span(duration: Duration) -> String {
    let (seconds, ticks) = (duration.as_secs(), duration.subsec_nanos() / 100);
    format!("{:02}:{:02}:{:02}.{ticks:07}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}
