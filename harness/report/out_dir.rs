//! The output folder. A manifest lists what the harness wrote there, and nothing else is ever removed or replaced.

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Seek, Write};
use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::file::REPORT_JSON;
use super::{ReportError, RunReport, html, json, junit, summary, trx};

/// One JSON string a line, so that a line which a kill cut short names no file. It is also the folder's lock.
const MANIFEST: &str = ".mtp-conformance";

/// Where a report is written before it takes its name.
const DRAFT: &str = ".mtp-conformance.draft";

/// Makes one format, given the report and its folder.
type Render = fn(&RunReport, &Path) -> io::Result<String>;

/// `report.json` comes first: if the disk fills up, it is the one from which the others can be made.
const FORMATS: [(&str, Render); 5] = [
    (REPORT_JSON, |report, _| json::render(report)),
    ("junit.xml", |report, _| junit::render(report)),
    ("results.trx", |report, _| trx::render(report)),
    ("summary.md", |report, _| Ok(summary::render(report))),
    ("index.html", html::render),
];

/// A folder of reports, histories and logs, locked until it is dropped.
#[derive(Debug)]
pub struct OutDir {
    path: PathBuf,
    manifest: Mutex<Manifest>,
}

#[derive(Debug)]
struct Manifest {
    file: File,
    written: BTreeSet<PathBuf>,
    /// What an earlier run wrote, until it is removed.
    earlier: Option<BTreeSet<PathBuf>>,
}

impl OutDir {
    /// Creates and locks the folder. What an earlier run wrote there stays until this one writes a file, so
    /// that a run which never starts loses nothing.
    pub fn open(path: impl AsRef<Path>) -> Result<OutDir, ReportError> {
        let path = path.as_ref();
        let unusable = |cause| match ReportError::writing(path, cause) {
            ReportError::Unwritable { path, cause } => ReportError::Unusable { path, cause },
            full => full,
        };
        if path.is_file() {
            return Err(unusable(io::Error::other("it is a file")));
        }
        fs::create_dir_all(path).map_err(unusable)?;
        // An earlier run's manifest can be writable in a folder that no longer is.
        tempfile::tempfile_in(path).and_then(|mut probe| probe.write_all(b"\n")).map_err(unusable)?;

        if path.join(MANIFEST).is_symlink() {
            return Err(ReportError::Foreign(path.join(MANIFEST)));
        }
        let file = File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(path.join(MANIFEST))
            .map_err(unusable)?;
        file.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => ReportError::Busy(path.to_owned()),
            TryLockError::Error(cause) => unusable(cause),
        })?;
        let earlier = listed(&file).map_err(unusable)?;
        let in_the_way = |name: &&str| !earlier.contains(Path::new(name)) && path.join(name).symlink_metadata().is_ok();
        let foreign = FORMATS.iter().map(|format| format.0).find(in_the_way);
        let manifest = Mutex::new(Manifest { file, written: BTreeSet::new(), earlier: Some(earlier) });
        let out = OutDir { path: path.to_owned(), manifest };
        foreign.map_or(Ok(out), |name| Err(ReportError::Foreign(path.join(name))))
    }

    /// The folder, as it was named.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Creates a file and its folders. A file of this run is emptied; anybody else's is an error.
    pub fn create(&self, relative: impl AsRef<Path>) -> Result<File, ReportError> {
        let path = self.claim(relative.as_ref())?;
        let folder = path.parent().unwrap_or(&self.path);
        fs::create_dir_all(folder)
            .and_then(|()| File::options().read(true).write(true).create(true).truncate(true).open(&path))
            .map_err(|cause| ReportError::writing(&path, cause))
    }

    /// Writes the report in every format. Each file appears whole or not at all.
    pub fn save(&self, report: &RunReport) -> Result<(), ReportError> {
        for (name, render) in FORMATS {
            let (mut draft, draft_path) = (self.create(DRAFT)?, self.path.join(DRAFT));
            let path = self.claim(Path::new(name))?;
            let written = render(report, &self.path).and_then(|text| draft.write_all(text.as_bytes()));
            if let Err(cause) = written.and_then(|()| fs::rename(&draft_path, &path)) {
                let _ = fs::remove_file(&draft_path);
                return Err(ReportError::writing(path, cause));
            }
        }
        Ok(())
    }

    /// Lists a file before it exists, so that no kill can leave one that the next run takes for the user's.
    fn claim(&self, relative: &Path) -> Result<PathBuf, ReportError> {
        let path = inside(&self.path, relative)?;
        let mut manifest = self.manifest();
        if let Some(earlier) = &manifest.earlier {
            let removed = earlier.iter().try_for_each(|stale| self.remove(stale));
            let emptied = removed.and_then(|()| manifest.file.set_len(0)).and_then(|()| manifest.file.rewind());
            emptied.map_err(|cause| ReportError::writing(&self.path, cause))?;
            manifest.earlier = None;
        }
        if !manifest.written.contains(relative) {
            if path.symlink_metadata().is_ok() {
                return Err(ReportError::Foreign(path));
            }
            let line = serde_json::to_string(relative).map_err(io::Error::from);
            line.and_then(|line| manifest.file.write_all((line + "\n").as_bytes()))
                .map_err(|cause| ReportError::writing(&path, cause))?;
            manifest.written.insert(relative.to_owned());
        }
        Ok(path)
    }

    /// Removes a stale file, and the folders that this leaves empty.
    fn remove(&self, relative: &Path) -> io::Result<()> {
        let Some(path) = inside(&self.path, relative).ok().filter(|path| path.is_file()) else { return Ok(()) };
        fs::remove_file(path)?;
        let mut folders = relative.ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty());
        let _not_empty = folders.try_for_each(|folder| fs::remove_dir(self.path.join(folder)));
        Ok(())
    }

    fn manifest(&self) -> MutexGuard<'_, Manifest> {
        self.manifest.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for OutDir {
    fn drop(&mut self) {
        // Closing is not enough: a child that is between fork and exec shares the lock.
        let _ = self.manifest().file.unlock();
    }
}

/// `relative` under `root`, unless it could lead out: by `..`, as an absolute path or through a link.
pub(super) fn inside(root: &Path, relative: &Path) -> Result<PathBuf, ReportError> {
    let mut path = root.to_owned();
    for component in relative.components() {
        path.push(component);
        if !matches!(component, Component::Normal(_)) || path.is_symlink() {
            return Err(ReportError::Escapes(relative.to_owned()));
        }
    }
    Ok(path)
}

fn listed(mut manifest: &File) -> io::Result<BTreeSet<PathBuf>> {
    let mut bytes = Vec::new();
    manifest.read_to_end(&mut bytes)?;
    Ok(bytes.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()).collect())
}
