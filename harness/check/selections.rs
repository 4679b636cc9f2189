//! Selects every test by its UID in a process that has not discovered it, a few tests at a time.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::comparison::FirstRun;
use super::steps::{Checker, RunEnd};
use crate::case::{Result, ScenarioHost};
use crate::history::{History, Uid};

/// An app with no more tests than this has each selected alone.
const GROUPS: usize = 32;
/// The least time that the groups may take beyond that of their tests. A longer suite allows a quarter of its own.
const ALLOWED_OVERHEAD: Duration = Duration::from_secs(10);

impl<'a> Checker<'a> {
    /// Returns the host, unless some selection kills it.
    pub async fn select_in_groups(self, first: &FirstRun) -> Result<Option<ScenarioHost<'a>>> {
        self.say("Selecting them by UID on a new host");
        let mut host = self.case.initialize().await?;
        let mut groups = self.case.read(|history| dealt(history, &first.ran));
        let (began, mut done) = (Instant::now(), 0);
        while let Some(mut group) = groups.pop_front() {
            // Each run repeats the app's set-up. Where that is slow, the remaining groups become one.
            let share = first.took.mul_f64(done as f64 / first.ran.len() as f64);
            let is_behind = began.elapsed() > share + ALLOWED_OVERHEAD.max(first.took / 4);
            if is_behind {
                group.extend(groups.drain(..).flatten());
            }
            host = self.usable(host).await?;
            match self.run(&host, Some(&group), self.later_limit()).await? {
                RunEnd::HostLost => return self.find_fatal_test(group).await.map(|()| None),
                RunEnd::TimedOut => {
                    return self.case.missed(0, "a selection of tests end that had ended in the first run");
                }
                RunEnd::Answered if is_behind || host.read(|host| host.says_not_reusable()) => {}
                RunEnd::Answered => self.question_extra_test(&host, &group).await?,
            }
            done += group.len();
        }
        self.usable(host).await.map(Some)
    }

    /// If the last run reported a test that it had not selected, tries to show that no selected test depends on it: a
    /// discovery lists no prerequisite, and the selected tests that had ended before it need none.
    async fn question_extra_test(self, host: &ScenarioHost<'_>, group: &[Uid]) -> Result {
        let Some(earlier) = self.case.read(selected_before_an_extra_test) else { return Ok(()) };
        if self.discover_among(host, group).await? == RunEnd::Answered && !earlier.is_empty() {
            self.run(host, Some(&earlier), self.later_limit()).await?;
        }
        Ok(())
    }

    /// Halves a selection that kills its host, until the history has a fatal run of one test.
    async fn find_fatal_test(self, mut suspects: Vec<Uid>) -> Result {
        while suspects.len() > 1 {
            self.say(&format!("The host was lost. Looking for the cause among {} tests", suspects.len()));
            let mut fatal = None;
            for half in suspects.chunks(suspects.len().div_ceil(2)) {
                let host = self.case.initialize().await?;
                if self.run(&host, Some(half), self.later_limit()).await? == RunEnd::HostLost {
                    fatal = Some(half.to_vec());
                    break;
                }
                self.dismiss(host).await?;
            }
            suspects = fatal.unwrap_or_default();
        }
        Ok(())
    }
}

/// Deals the tests out in the order of their names, which parts those whose names are equal or start alike. A group
/// is in the reverse of their discovery's order, on which a host may not rely.
fn dealt(history: &History, tests: &[Uid]) -> VecDeque<Vec<Uid>> {
    let mut by_name: Vec<_> = tests.iter().map(|&test| (history.name_of(test), history.text_of(test), test)).collect();
    by_name.sort();
    let mut groups = vec![vec![]; GROUPS.min(tests.len())];
    for (place, (_, _, test)) in by_name.into_iter().enumerate() {
        groups[place % GROUPS].push(test);
    }
    groups.iter_mut().for_each(|group| group.sort_unstable_by_key(|&test| Reverse(test)));
    groups.into()
}

/// If the last run reported a test that it had not selected: the selected tests that had ended before that one.
fn selected_before_an_extra_test(history: &History) -> Option<Vec<Uid>> {
    let run = history.runs().last()?;
    let extra = run.outcomes.iter().position(|result| !run.selects(result.uid))?;
    let mut earlier: Vec<_> =
        run.outcomes[..extra].iter().filter_map(|it| history.discovered_test_of(it.uid)).collect();
    earlier.sort_unstable();
    earlier.dedup();
    Some(earlier)
}
