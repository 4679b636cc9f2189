//! The terminal. Results go to standard output and progress to standard error; a closed pipe is no error.

use std::io::Write;

use crate::report::{CaseReport, CaseStatus};
use indicatif::{ProgressBar, ProgressStyle};

pub(super) fn print(text: &str) {
    let _ = anstream::stdout().lock().write_all(text.as_bytes());
}

pub(super) fn status(line: &str) {
    let _ = writeln!(anstream::stderr().lock(), "{line}");
}

/// A bar on a terminal, and a line for each case in a log.
pub(super) struct CaseProgress(ProgressBar);

impl CaseProgress {
    pub(super) fn new(cases: usize) -> CaseProgress {
        let style = ProgressStyle::with_template("{elapsed:>4} [{bar:24}] {pos}/{len} {wide_msg}");
        let style = style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> ");
        CaseProgress(ProgressBar::new(cases as u64).with_style(style))
    }

    pub(super) fn done(&self, case: &CaseReport) {
        self.0.inc(1);
        let line = format!("{:<14} {}  {}", case.result_name(), case.target, case.scenario);
        if self.0.is_hidden() {
            status(&format!("[{}/{}] {line}", self.0.position(), self.0.length().unwrap_or_default()));
        } else if case.status == CaseStatus::Failed {
            self.0.println(line);
        } else {
            self.0.set_message(line);
        }
    }
}

impl Drop for CaseProgress {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}
