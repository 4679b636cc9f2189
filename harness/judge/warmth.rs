//! Finds the tests whose result on a warm host differs from that on a fresh one, and tells why.
//!
//! Chance can make any test differ once. A test depends on state left behind only if it differs in the same way in every
//! one of so many further comparisons that a flaky test does so in fewer than 1 of 10,000 checks.

use std::collections::BTreeMap;
use std::fmt;

use crate::contract::driver::RequestKind;
use crate::history::{Comparison, History, RecordedHost, RecordedResult, RecordedRun, Uid};
use crate::wire::State;

/// How often the tests that differed are compared by themselves.
const SUSPECT_ROUNDS: usize = 8;
/// The same for a test that never ended on the warm host. Each such round costs a whole timeout.
const HANG_ROUNDS: usize = 2;
/// How often all the tests are compared again, for a test that differs only among others.
const WHOLE_ROUNDS: usize = 3;

/// A test's results on one side of a comparison. Folded rows give it several.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Results {
    passed: u32,
    failed: u32,
    skipped: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sides {
    pub fresh: Results,
    /// `None` if the harness killed the host first, because the run took too long.
    pub warm: Option<Results>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    StateLeftBehind,
    Chance,
    /// From the second run on, it had the other result on fresh hosts too.
    OutsideTheProcess,
    /// It takes another comparison of this kind to tell.
    Undecided(Comparison),
}

pub struct Difference {
    pub test: Uid,
    pub sides: Sides,
    pub cause: Cause,
}

/// The tests that one host ran on both sides.
type Compared = BTreeMap<Uid, Sides>;

/// How many tests were first compared, and those of them that differed.
pub fn differences(history: &History) -> (usize, Vec<Difference>) {
    let all = |kind| -> Vec<Compared> {
        history.hosts.iter().filter(|host| host.comparison == Some(kind)).map(|host| compared(history, host)).collect()
    };
    let (first, suspects, whole) =
        (all(Comparison::First).pop().unwrap_or_default(), all(Comparison::Suspects), all(Comparison::Whole));
    let differing = first.iter().filter(|(_, sides)| sides.differ());
    let explained = |(&test, &sides)| Difference { test, sides, cause: cause(test, sides, &suspects, &whole) };
    (first.len(), differing.map(explained).collect())
}

/// The tests whose result in the first run differs from that when they were selected, on a host that compared nothing.
pub fn differences_when_selected(history: &History) -> Vec<(Uid, Results, Results)> {
    let first = history.hosts.iter().rfind(|host| host.comparison == Some(Comparison::First));
    let (first, mut later) = (first.map_or_default(|host| compared(history, host)), BTreeMap::new());
    for run in history.runs().filter(|run| run.host.comparison.is_none() && !run.is_interrupted()) {
        results_of(run).into_iter().for_each(|(test, results)| _ = later.entry(test).or_insert(results));
    }
    let both = later.into_iter().filter_map(|(test, selected)| Some((test, first.get(&test)?, selected)));
    let differing = both.filter(|(_, sides, selected)| !sides.differ() && sides.fresh != *selected);
    differing.map(|(test, sides, selected)| (test, sides.fresh, selected)).collect()
}

/// A run's results for each discovered test that it selected.
fn results_of(run: RecordedRun<'_>) -> BTreeMap<Uid, Results> {
    let mut tests = BTreeMap::<Uid, Results>::new();
    let counts = |it: &&RecordedResult| it.state.is_result() && it.is_superseded != Some(true) && run.selects(it.uid);
    for result in run.outcomes.iter().filter(counts) {
        if let Some(test) = run.history.discovered_test_of(result.uid) {
            tests.entry(test).or_default().add(result.state);
        }
    }
    tests
}

fn cause(test: Uid, at_first: Sides, suspects: &[Compared], whole: &[Compared]) -> Cause {
    let rounds = if at_first.warm.is_some() { SUSPECT_ROUNDS } else { HANG_ROUNDS };
    let by_itself: Vec<_> = suspects.iter().take(rounds).map(|round| round.get(&test)).collect();
    let has_stayed_changed =
        |sides: &Option<&Sides>| sides.is_some_and(|it| Some(it.fresh) == at_first.warm && !it.differ());
    if by_itself.array_windows().any(|[one, next]| one != next) {
        Cause::Chance
    } else if by_itself.len() < rounds {
        Cause::Undecided(Comparison::Suspects)
    } else if by_itself[0].is_some_and(Sides::differ) {
        Cause::StateLeftBehind
    } else if whole.first().is_some_and(|round| [round.get(&test), by_itself[0]].iter().all(has_stayed_changed)) {
        Cause::OutsideTheProcess
    } else if whole.iter().any(|round| round.get(&test) != Some(&at_first)) {
        Cause::Chance
    } else if whole.len() < WHOLE_ROUNDS {
        Cause::Undecided(Comparison::Whole)
    } else {
        Cause::StateLeftBehind
    }
}

/// A test that a host leaves out, or dies before, breaks a clause, and says nothing about warmth.
fn compared(history: &History, host: &RecordedHost) -> Compared {
    let mut tests = Compared::new();
    let mut never_ended = vec![];
    for run in history.requests_to(host).filter(|run| run.kind() == Some(RequestKind::Run)) {
        let is_warm = host.warm_from.is_some_and(|at| at < run.sent);
        for (test, results) in results_of(run) {
            let sides = tests.entry(test).or_default();
            if is_warm { sides.warm = Some(results) } else { sides.fresh = results }
        }
        if is_warm && run.answer().is_none() && run.is_interrupted() && host.left().is_none() {
            never_ended.extend(&run.request().selection);
        }
    }
    tests.retain(|test, sides| sides.warm.is_some() || never_ended.iter().any(|selection| selection.contains(test)));
    tests
}

impl Sides {
    fn differ(&self) -> bool {
        self.warm != Some(self.fresh)
    }
}

impl Results {
    fn add(&mut self, state: State) {
        match state {
            State::Passed => self.passed += 1,
            _ if state.is_failure() => self.failed += 1,
            _ => self.skipped += 1,
        }
    }
}

impl fmt::Display for Results {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kinds = [(self.passed, "passed"), (self.failed, "failed"), (self.skipped, "skipped")];
        let kinds: Vec<_> = kinds.into_iter().filter(|&(number, _)| number > 0).collect();
        match kinds[..] {
            [] => out.write_str("no result"),
            [(1, kind)] => out.write_str(kind),
            _ => {
                out.write_str(&kinds.iter().map(|(it, kind)| format!("{it} {kind}")).collect::<Vec<_>>().join(" and "))
            }
        }
    }
}

impl fmt::Display for Sides {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.warm {
            Some(warm) => write!(out, "{} on a fresh host, {warm} on a warm one", self.fresh),
            None => write!(out, "{} on a fresh host, no result within --timeout on a warm one", self.fresh),
        }
    }
}
