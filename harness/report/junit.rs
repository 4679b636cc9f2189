//! `junit.xml`. A failed case is a failure, one that did not run an error, and a known gap is skipped.

use std::io;
use std::time::Duration;

use quick_junit::{NonSuccessKind, Property, TestCase, TestCaseStatus, TestSuite};

use super::test_list::{self, ListedTest};
use super::{CaseStatus, RunReport};

pub(super) fn render(report: &RunReport) -> io::Result<String> {
    let mut junit = quick_junit::Report::new(test_list::title(report));
    junit.set_timestamp(test_list::started(report)).set_time(Duration::from_millis(report.duration_ms));
    // JUnit has no properties of a whole run, so the first suite carries them.
    let mut properties = test_list::properties(report);
    for suite in test_list::suites(report) {
        let mut tests = TestSuite::new(&suite.name);
        tests.add_properties(properties.drain(..).map(|(name, value)| Property::new(name, value)));
        tests.add_test_cases(suite.entries.iter().map(|entry| test_case(&suite.name, entry)));
        junit.add_test_suite(tests);
    }
    junit.to_string().map_err(io::Error::other)
}

fn test_case(suite: &str, entry: &ListedTest) -> TestCase {
    let mut status = match entry.status {
        CaseStatus::Conforms => TestCaseStatus::success(),
        CaseStatus::Failed => TestCaseStatus::non_success(NonSuccessKind::Failure),
        CaseStatus::NotRun => TestCaseStatus::non_success(NonSuccessKind::Error),
        CaseStatus::KnownGap | CaseStatus::NotApplicable => TestCaseStatus::skipped(),
    };
    status.set_type(entry.result.to_string()).set_message(&entry.message).set_description(&entry.details);
    let mut test = TestCase::new(&entry.name, status);
    test.set_classname(suite).set_time(entry.duration);
    if !entry.output.is_empty() {
        test.set_system_out(&entry.output);
    }
    test
}
