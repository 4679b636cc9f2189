//! Tries one mutant, with as few cases as it takes.

use std::cmp::Reverse;
use std::fs;
use std::path::Path;

use mtp_conformance_base::report::CaseStatus;

use crate::Result;
use crate::sites::{Assemblies, Site, TARGETS};
use crate::state::{Fate, Fates};
use crate::suite::{Baseline, Case, Suite};

/// How many of the likeliest cases run before the rest, one at a time.
const LIKELY_CASES: usize = 3;

/// The cases that reach a site. First come those that have killed in its method, then those that have killed most,
/// and then those that reach most code for their time.
pub fn cases_for<'a>(site: &Site, baseline: &'a [Baseline], fates: &Fates) -> Vec<&'a Case> {
    let kills = |case: &Case, method: &str| {
        let in_method = fates.iter().filter(|(id, _)| id.starts_with(method));
        in_method.filter(|(_, fate)| matches!(fate, Fate::Killed(killer) if killer == case)).count()
    };
    let mut reaching: Vec<_> = baseline.iter().filter(|it| it.reaches.contains(&site.probe())).collect();
    reaching.sort_by_cached_key(|it| {
        let sites_a_minute = it.reaches.len() as u64 * 60_000 / it.duration_ms.max(1);
        Reverse((kills(&it.case, &site.method), kills(&it.case, ""), sites_a_minute))
    });
    reaching.into_iter().map(|it| &it.case).collect()
}

/// The case that kills the mutant, if one does.
pub fn killer(suite: &Suite, assemblies: &Assemblies, site: &Site, cases: &[&Case]) -> Result<Option<Case>> {
    if cases.is_empty() {
        return Ok(None);
    }
    let folder = tempfile::Builder::new().prefix("mtp-mutant-").tempdir()?;
    assemblies.write_mutant(site, folder.path())?;
    let trial = Trial { suite, site, overlay: folder.path(), out: &folder.path().join("out") };
    let (likely, rest) = cases.split_at(cases.len().min(LIKELY_CASES));
    let by_target = TARGETS.map(|target| rest.iter().copied().filter(|case| case.target == target).collect());
    for batch in likely.iter().map(|&case| vec![case]).chain(by_target) {
        if let Some(killer) = trial.first_killer(batch)? {
            return Ok(Some(killer));
        }
    }
    Ok(None)
}

struct Trial<'a> {
    suite: &'a Suite,
    site: &'a Site,
    overlay: &'a Path,
    out: &'a Path,
}

impl Trial<'_> {
    /// The cases are all on one target.
    fn first_killer(&self, mut pending: Vec<&Case>) -> Result<Option<Case>> {
        while let Some(target) = pending.first().map(|case| case.target.clone()) {
            let scenarios = pending.iter().map(|case| case.scenario.as_str());
            let run = self.suite.run(self.overlay, &target, scenarios, &["--fail-fast", "--jobs=4"], self.out)?;
            if run.passed {
                break;
            }
            let failed: Vec<_> = run.cases.iter().filter(|case| case.status == CaseStatus::Failed).collect();
            if failed.is_empty() {
                return Err(format!("the run failed, but no case did:\n{}", run.printed).into());
            }
            for case in failed.iter().map(|case| Case { target: target.clone(), scenario: case.scenario.clone() }) {
                if self.fails_alone(&case)? {
                    return Ok(Some(case));
                }
                eprintln!("note: with {}, {target} {} failed, but not again alone", self.site.id(), case.scenario);
            }
            pending.retain(|case| {
                run.cases.iter().any(|it| it.scenario == case.scenario && it.status == CaseStatus::NotRun)
            });
        }
        Ok(None)
    }

    fn fails_alone(&self, case: &Case) -> Result<bool> {
        let run = self.suite.run(self.overlay, &case.target, [case.scenario.as_str()], &[], self.out)?;
        for history in run.cases.iter().filter_map(|case| Some(self.out.join(case.history.as_ref()?))) {
            let evidence = [fs::read(history.with_extension("log"))?, fs::read(history)?].concat();
            if String::from_utf8_lossy(&evidence).contains("InvalidProgramException") {
                return Err("the mutant is not valid IL".into());
            }
        }
        Ok(!run.passed && run.cases.iter().any(|case| case.status == CaseStatus::Failed))
    }
}
