//! Joins the shards of one run into one report.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::file::folder_of;
use super::out_dir::inside;
use super::text::list;
use super::totals::name;
use super::{OutDir, ReportError, RunReport, Shard, plain};
use crate::targets::Provenance;

struct SavedShard {
    dir: PathBuf,
    shard: Shard,
    report: RunReport,
}

/// Checks that `dirs` are exactly the shards of one run, and copies their histories and logs to the folder `out`.
///
/// The report is not saved yet.
pub fn merge(dirs: &[impl AsRef<Path>], out: impl AsRef<Path>) -> Result<(RunReport, OutDir), ReportError> {
    let mut parts = dirs.iter().map(|dir| SavedShard::load(dir.as_ref())).collect::<Result<Vec<_>, _>>()?;
    parts.sort_by_key(|part| part.shard.index);
    check(&parts).map_err(|why| ReportError::Merge(plain(&why)))?;
    let out = out.as_ref();
    if let Some(part) = parts.iter().find(|part| fs::canonicalize(&part.dir).ok() == fs::canonicalize(out).ok()) {
        return Err(ReportError::Merge(format!("--out would replace {}: name another folder", part.name())));
    }

    let mut files = BTreeMap::new();
    for part in &parts {
        for relative in part.evidence()? {
            let source = inside(&part.dir, &relative)?;
            files.insert(relative, source);
        }
    }
    let out = OutDir::open(out)?;
    for (relative, path) in files {
        let mut source = File::open(&path).map_err(|cause| ReportError::Unreadable { path, cause })?;
        let mut copy = out.create(&relative)?;
        io::copy(&mut source, &mut copy).map_err(|cause| ReportError::writing(out.path().join(relative), cause))?;
    }
    Ok((join(parts), out))
}

impl SavedShard {
    fn load(path: &Path) -> Result<SavedShard, ReportError> {
        let report = RunReport::load(path)?;
        let no_shard = || ReportError::Merge(format!("{} is not a shard: it was run without --shard", path.display()));
        let shard = report.shard.ok_or_else(no_shard)?;
        Ok(SavedShard { dir: folder_of(path), shard, report })
    }

    fn name(&self) -> String {
        format!("shard {}/{} in {}", self.shard.index, self.shard.count, self.dir.display())
    }

    /// Each history, and the files beside it that share its stem: `x.jsonl`, `x.host-1.log`.
    ///
    /// The manifest cannot serve as the list, since CI systems drop hidden files from artifacts.
    fn evidence(&self) -> Result<BTreeSet<PathBuf>, ReportError> {
        let mut files = BTreeSet::new();
        let mut stems = BTreeMap::<&Path, BTreeSet<_>>::new();
        for history in self.report.cases.iter().filter_map(|case| case.history.as_deref()).map(Path::new) {
            if !inside(&self.dir, history)?.is_file() {
                let why = format!("{} lacks {}: copy its whole folder", self.name(), history.display());
                return Err(ReportError::Merge(plain(&why)));
            }
            stems.entry(history.parent().unwrap_or(history)).or_default().extend(stem(history));
        }
        for (folder, stems) in stems {
            let path = self.dir.join(folder);
            let entries = fs::read_dir(&path).and_then(Iterator::collect::<io::Result<Vec<_>>>);
            let entries = entries.map_err(|cause| ReportError::Unreadable { path, cause })?;
            let beside = entries.iter().filter(|entry| entry.path().is_file()).map(|e| folder.join(e.file_name()));
            files.extend(beside.filter(|file| stem(file).is_some_and(|stem| stems.contains(&stem))));
        }
        Ok(files)
    }
}

fn stem(file: &Path) -> Option<&str> {
    file.file_name()?.to_str()?.split('.').next()
}

/// Says why the parts, in order, are not one whole run.
fn check(parts: &[SavedShard]) -> Result<(), String> {
    let first = parts.first().ok_or("no shard was named")?;
    let mut targets = BTreeMap::new();
    let mut cases = BTreeMap::new();
    for part in parts {
        let clash = |other: &SavedShard, what: String| Err(format!("{} and {} {what}", other.name(), part.name()));
        if !(1..=part.shard.count).contains(&part.shard.index) {
            return Err(format!("{} has an impossible number", part.name()));
        }
        if part.shard.count != first.shard.count {
            return clash(first, "split the suite differently".to_owned());
        }
        let (ours, theirs) = (&first.report.harness, &part.report.harness);
        if ours != theirs {
            return clash(first, format!("come from different versions of the harness, {ours} and {theirs}"));
        }
        if part.report.selection != first.report.selection {
            return clash(first, "selected different cases: give each the same targets, client and scenarios".into());
        }
        if BTreeSet::from_iter(&part.report.require) != BTreeSet::from_iter(&first.report.require) {
            return clash(first, "required different capabilities: give each the same --require".into());
        }
        if let Some(twin) = parts.iter().find(|other| other.shard == part.shard).filter(|&o| !std::ptr::eq(o, part)) {
            return clash(twin, "are the same shard: name each one once".to_owned());
        }
        for target in &part.report.targets {
            let (owner, known) = *targets.entry(&target.name).or_insert((part, target));
            if let Some(what) = difference(known, target) {
                return clash(owner, format!("built {} with different {what}", target.name));
            }
        }
        for case in &part.report.cases {
            if let Some(owner) = cases.insert((&case.target, &case.client, &case.scenario), part) {
                let case = format!("{} on {}", case.scenario, name(&case.target, &case.client));
                return clash(owner, format!("both contain {case}: give every shard the same selection"));
            }
        }
    }
    let count = first.shard.count;
    let absent = (1..=count).filter(|&index| parts.iter().all(|part| part.shard.index != index));
    match &absent.take(20).map(|index| format!("{index}/{count}")).collect::<Vec<_>>()[..] {
        [] => Ok(()),
        [one] => Err(format!("shard {one} is missing: run it, and name its folder too")),
        many => Err(format!("shards {} are missing: run them, and name their folders too", list(many))),
    }
}

/// The SDK is left out: the machines of one CI pool may differ in its patch level.
fn difference(a: &Provenance, b: &Provenance) -> Option<String> {
    let only = |a: &Provenance, b: &Provenance| a.packages.iter().find(|p| !b.packages.contains(p)).cloned();
    let package = only(a, b).or_else(|| only(b, a)).map(|package| format!("contents of the package {}", package.id));
    package.or_else(|| (a.framework != b.framework).then(|| "target frameworks".to_owned()))
}

fn join(parts: Vec<SavedShard>) -> RunReport {
    let mut reports = parts.into_iter().map(|part| part.report);
    let mut whole = RunReport { shard: None, selection: None, ..reports.next().unwrap_or_default() };
    for part in reports {
        whole.started = whole.started.min(part.started);
        // Shards run side by side.
        whole.duration_ms = whole.duration_ms.max(part.duration_ms);
        whole.interrupted |= part.interrupted;
        whole.accepted |= part.accepted;
        whole.accept_commands.extend(part.accept_commands);
        if !whole.os.contains(&part.os) {
            whole.os = list([whole.os, part.os]);
        }
        whole.problems.extend(Vec::from_iter(part.problems.into_iter().filter(|it| !whole.problems.contains(it))));
        let is_new = |target: &Provenance| whole.targets.iter().all(|known| known.name != target.name);
        whole.targets.extend(Vec::from_iter(part.targets.into_iter().filter(is_new)));
        whole.cases.extend(part.cases);
    }
    whole.accept_commands.sort();
    whole.accept_commands.dedup();
    let position = |name: &str| whole.targets.iter().position(|target| target.name == name);
    whole.cases.sort_by_cached_key(|c| (position(&c.target), c.target.clone(), c.client.clone(), c.scenario.clone()));
    whole
}
