//! Snapshots as files, in insta's format. A folder `FAMILY/CLIENT/FROM` has `SCENARIO__VARIANT.snap` for the summary
//! of each case, and `messages.snap` for all that its cases send.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use include_dir::{Dir, include_dir};
use walkdir::WalkDir;

use super::snapshot::{normalised, text_diff};
use super::{COMMON, Entry, Scope, Snapshots, sends, sharing};

static BUNDLED: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/scenarios/snapshots");
const HEADER: &str = "---\nsource: scenarios/main.rs\n---\n";
const EXTENSION: &str = ".snap";
const MESSAGES: &str = "messages";

#[derive(Debug)]
pub struct Edit {
    /// The file, within the snapshots' folder.
    pub path: PathBuf,
    before: Option<String>,
    after: Option<String>,
}

impl Edit {
    /// The file's new text, unless it is to be deleted.
    pub fn contents(&self) -> Option<String> {
        self.after.as_ref().map(|text| format!("{HEADER}{text}"))
    }

    /// The change, as the hunks of a unified diff.
    pub fn diff(&self) -> String {
        text_diff(self.before.as_deref().unwrap_or_default(), self.after.as_deref().unwrap_or_default())
    }

    pub fn apply(&self, root: &Path) -> io::Result<()> {
        let path = root.join(&self.path);
        let Some(contents) = self.contents() else { return fs::remove_file(path) };
        fs::create_dir_all(path.with_file_name(""))?;
        fs::write(path, contents)
    }
}

impl Snapshots {
    pub fn bundled() -> Snapshots {
        let (mut snapshots, mut folders) = (Snapshots::default(), vec![&BUNDLED]);
        while let Some(folder) = folders.pop() {
            folders.extend(folder.dirs());
            for file in folder.files().filter(|file| is_snapshot(file.path())) {
                let added = snapshots.add(file.path(), file.contents_utf8().unwrap_or_default());
                added.expect("the bundled snapshots are valid");
            }
        }
        snapshots
    }

    pub fn load(root: &Path) -> io::Result<Snapshots> {
        // The walk alone would take a file for an empty folder.
        fs::read_dir(root)?;
        let mut snapshots = Snapshots::default();
        for entry in WalkDir::new(root).min_depth(1) {
            let entry = entry?;
            let path = entry.path().strip_prefix(root).map_err(io::Error::other)?;
            if !entry.file_type().is_dir() && is_snapshot(path) {
                let named = |error: io::Error| io::Error::new(error.kind(), format!("{}: {error}", path.display()));
                fs::read_to_string(entry.path()).and_then(|text| snapshots.add(path, &text)).map_err(named)?;
            }
        }
        Ok(snapshots)
    }

    /// The changes that turn the files of these snapshots into those of `other`.
    pub fn edits_towards(&self, other: &Snapshots) -> Vec<Edit> {
        let (mut before, mut after) = (self.files(), other.files());
        let paths: BTreeSet<PathBuf> = before.keys().chain(after.keys()).cloned().collect();
        let edits =
            paths.into_iter().map(|path| Edit { before: before.remove(&path), after: after.remove(&path), path });
        edits.filter(|edit| edit.before.as_deref().map(normalised) != edit.after.as_deref().map(normalised)).collect()
    }

    fn files(&self) -> BTreeMap<PathBuf, String> {
        let mut files = BTreeMap::<PathBuf, String>::new();
        for (scope, entries) in &self.entries {
            if entries.is_empty() {
                // Its folder must exist, to show that the common snapshots apply to it.
                files.insert(path_of(scope, &Entry::Sends(String::new())), String::new());
            }
            for (entry, text) in entries {
                let file = files.entry(path_of(scope, entry)).or_default();
                let gap = if file.is_empty() { "" } else { "\n" };
                *file += &match entry {
                    Entry::Summary(_) => text.clone(),
                    Entry::Usual(kind) => format!("{gap}[usual {kind}]\n{text}"),
                    Entry::Sends(scenario) => format!("{gap}[case {scenario}]\n{text}"),
                };
            }
        }
        files
    }

    fn add(&mut self, path: &Path, contents: &str) -> io::Result<()> {
        let lines = contents.trim_start_matches('\u{feff}').lines();
        let text: String = lines.flat_map(|line| [line.trim_end(), "\n"]).collect();
        let header_and_body = text.trim_start().strip_prefix("---\n").and_then(|rest| rest.split_once("---\n"));
        let body = header_and_body.map_or(&*text, |(_, body)| body);
        match place_of(path) {
            Some((scope, MESSAGES)) => self.entries.entry(scope).or_default().extend(sections(body)?),
            Some((scope, name)) if name.contains("__") => {
                self.entries.entry(scope).or_default().insert(Entry::Summary(name.replace("__", "/")), body.to_owned());
            }
            _ => self.misplaced.push(path.to_owned()),
        }
        Ok(())
    }
}

pub(super) fn path_of(scope: &Scope, entry: &Entry) -> PathBuf {
    let name = if let Entry::Summary(scenario) = entry { scenario.replace('/', "__") } else { MESSAGES.to_owned() };
    format!("{}/{name}{EXTENSION}", scope.folder().display()).into()
}

/// A file's scope, and its name without the extension.
fn place_of(path: &Path) -> Option<(Scope, &str)> {
    let parts: Vec<&str> = path.iter().map(|part| part.to_str()).collect::<Option<_>>()?;
    let (scope, file) = match parts[..] {
        [family, client, from, file] => (Scope::of(&format!("{family}@{from}"), client), file),
        _ => (COMMON, *parts.last()?),
    };
    (Some(&*scope.folder()) == path.parent()).then_some((scope, file.strip_suffix(EXTENSION)?))
}

/// The entries of `messages.snap`.
fn sections(body: &str) -> io::Result<Vec<(Entry, String)>> {
    let mut sections: Vec<(Entry, String)> = vec![];
    for line in body.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let heading = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')?.split_once(' '));
        match (heading, sections.last_mut()) {
            (Some(("usual", kind)), _) => sections.push((Entry::Usual(kind.to_owned()), String::new())),
            (Some(("case", scenario)), _) => sections.push((Entry::Sends(scenario.to_owned()), String::new())),
            (None, Some((entry, text))) => {
                let read = match entry {
                    _ if line.starts_with(sharing::SAME_AS) => Ok(()),
                    Entry::Usual(_) => sends::parse_members(line).map(drop),
                    _ => sends::decode(line, |_| Default::default()).map(drop),
                };
                read.map_err(|cause| unreadable(line, &format!("has a member that is not JSON ({cause})")))?;
                text.extend([line, "\n"]);
            }
            _ => return Err(unreadable(line, "is in no [usual KIND] or [case NAME] section")),
        }
    }
    Ok(sections)
}

fn unreadable(line: &str, problem: &str) -> io::Error {
    io::Error::other(format!("the line `{line:.80}` {problem}: restore the file, or delete it"))
}

fn is_snapshot(path: &Path) -> bool {
    path.to_string_lossy().ends_with(EXTENSION)
}
