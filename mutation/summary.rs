//! Sorts the sampled mutants by their fate, and prints them.

use std::fmt;

use crate::invisible::Invisible;
use crate::sites::Site;
use crate::state::{Fate, Fates};
use crate::suite::Case;

#[derive(Default)]
pub struct Summary<'a> {
    pub killed: usize,
    invisible: usize,
    /// The visible survivors, each with the number of cases that reach it.
    survivors: Vec<(&'a Site, usize)>,
    /// The mutants that were killed although they are listed as invisible, with the list's reason.
    pub wrongly_listed: Vec<(&'a Site, &'a Case, &'a str)>,
    pub undecided: usize,
}

impl<'a> Summary<'a> {
    pub fn of(sample: &[&'a Site], fates: &'a Fates, list: &'a Invisible) -> Summary<'a> {
        let mut summary = Summary::default();
        for &site in sample {
            match (fates.get(&site.id()), list.reason(site)) {
                (Some(Fate::Killed(case)), reason) => {
                    summary.killed += 1;
                    summary.wrongly_listed.extend(reason.map(|reason| (site, case, reason)));
                }
                (_, Some(_)) => summary.invisible += 1,
                (Some(Fate::Survived { cases, .. }), None) => summary.survivors.push((site, *cases)),
                (None, None) => summary.undecided += 1,
            }
        }
        summary.survivors.sort_by_key(|(site, _)| site.id());
        summary
    }
}

impl fmt::Display for Summary<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for in_method in self.survivors.chunk_by(|a, b| a.0.method == b.0.method) {
            writeln!(out, "{}", in_method[0].0.method)?;
            in_method.iter().try_for_each(|&(site, cases)| write_survivor(out, site, cases))?;
            writeln!(out)?;
        }
        for (site, Case { target, scenario }, reason) in &self.wrongly_listed {
            writeln!(out, "Wrong entry: {target} {scenario} kills {}, listed as invisible: {reason}", site.id())?;
        }
        let (killed, invisible, survived) = (self.killed, self.invisible, self.survivors.len());
        let unreached = self.survivors.iter().filter(|&&(_, cases)| cases == 0).count();
        let (visible, all) = (killed + survived, killed + survived + invisible);
        writeln!(
            out,
            "{all} mutants: {killed} killed, {invisible} invisible, {survived} visible survivors ({unreached} not reached)"
        )?;
        writeln!(out, "Killed among the visible: {}", share(killed, visible))?;
        writeln!(out, "Left out as invisible: {}", share(invisible, all))?;
        if self.undecided > 0 {
            writeln!(out, "Not counted, after an error: {}. The next run tries them again.", self.undecided)?;
        }
        Ok(())
    }
}

fn write_survivor(out: &mut fmt::Formatter<'_>, site: &Site, cases: usize) -> fmt::Result {
    let reach = if cases == 0 { "not reached".to_owned() } else { format!("cases that reach it: {cases}") };
    let callee = site.callee.as_ref().map(|callee| format!("; callee {callee}")).unwrap_or_default();
    writeln!(out, "  {} {}: {}", site.offset, site.kind, site.change)?;
    writeln!(out, "    {reach}{callee}")?;
    let mark = |line: &str| if line.starts_with(&site.offset) { '>' } else { ' ' };
    site.context.iter().try_for_each(|line| writeln!(out, "    {} {line}", mark(line)))
}

fn share(part: usize, whole: usize) -> String {
    format!("{part} of {whole} ({:.1}%)", 100.0 * part as f64 / whole.max(1) as f64)
}

#[test]
fn a_listed_survivor_is_left_out_and_a_listed_kill_is_reported() {
    let sites = ["a", "b", "c"].map(|offset| Site { method: "T::M".into(), offset: offset.into(), ..Site::default() });
    let entry = "[[invisible]]\nmethod = 'T::*'\nsites = ['a', 'b']\nreason = 'only logs'";
    let list = Invisible::parse(entry, &sites).unwrap();
    let killed = Fate::Killed(Case { target: "host".into(), scenario: "case".into() });
    let survived = Fate::Survived { suite: "old".into(), cases: 0 };
    assert!(killed.stands_for("new") && survived.stands_for("old") && !survived.stands_for("new"));

    let fates = sites.iter().map(Site::id).zip([killed, survived.clone(), survived]).collect();
    let text = Summary::of(&sites.each_ref(), &fates, &list).to_string();
    assert!(text.contains("Wrong entry: host case kills T::M a"), "{text}");
    assert!(text.contains("1 killed, 1 invisible, 1 visible survivors (1 not reached)"), "{text}");
    assert!(text.contains("visible: 1 of 2 (50.0%)") && text.contains("invisible: 1 of 3 (33.3%)"), "{text}");
    assert!(Invisible::parse(&entry.replace("T::*", "Gone::*"), &sites).is_err());
}
