//! The answers of `check` about one app, as text with colour codes.

use super::result::CaseResult;
use super::terminal::{BOLD, WIDTH, block, colour, paint, wrap};
use super::totals::TargetCases;
use super::{CaseReport, plain};
use crate::contract::answer::{Answer, Question, Reason, YesOrNo};

/// How many items of one list are shown. `report.json` has them all.
const ITEMS_SHOWN: usize = 100;

/// The app's name, and then each question with its answer. It ends with a line end.
pub fn answers(case: &CaseReport) -> String {
    let mut lines = vec![paint(BOLD, &case.target)];
    for (number, answer) in (1..).zip(&case.judgement.answers) {
        lines.push(format!(
            "  {number}. {} {}",
            answer.question,
            paint(colour(answer.result()), &format!("{}.", answer.is))
        ));
        for reason in &answer.reasons {
            lines
                .extend(wrap(&plain(&reason.text), WIDTH - 5).iter().map(|line| format!("     {}", line.trim_start())));
            lines.extend(reason.shown_items().iter().map(|item| format!("       - {item}")));
        }
    }
    block(lines)
}

impl Answer {
    /// The result whose colour it has. A host that may not be reused fails no check.
    pub(super) fn result(&self) -> CaseResult {
        match self.is {
            YesOrNo::Yes => CaseResult::Conforms,
            YesOrNo::No if self.question == Question::Reuse => CaseResult::KnownGap,
            YesOrNo::No => CaseResult::NewFailure,
            YesOrNo::NotKnown => CaseResult::NotRun,
        }
    }
}

impl Reason {
    pub(super) fn shown_items(&self) -> Vec<String> {
        let more =
            self.items.len().checked_sub(ITEMS_SHOWN + 1).map(|it| format!("and {} more, in report.json", it + 1));
        self.items.iter().take(ITEMS_SHOWN).map(|item| plain(&format!("{item:.300}"))).chain(more).collect()
    }
}

impl<'a> TargetCases<'a> {
    /// Its one case, if it is a user's app that `check` has answered for.
    pub fn checked_app(&self) -> Option<&'a CaseReport> {
        self.cases.iter().copied().find(|case| !case.judgement.answers.is_empty())
    }
}
