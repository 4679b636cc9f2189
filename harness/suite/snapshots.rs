//! Snapshots: what each case is expected to show. They are insta's files, at
//! `FAMILY/CLIENT/FROM/SCENARIO__VARIANT.snap`, and each holds from its version until a later one.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use include_dir::{Dir, include_dir};
use semver::Version;

use crate::report::name::{family, version};
use crate::scenarios;
use crate::verdict::{Judgement, Verdict};

static BUNDLED: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/scenarios/snapshots");
const HEADER: &str = "---\nsource: scenarios/main.rs\n---\n";
/// The folder of a family that has no versions.
const UNVERSIONED: &str = "all";
const EXTENSION: &str = ".snap";

/// Where a snapshot belongs. Keys of one case sort together, by version.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    family: String,
    client: String,
    scenario: String,
    from: Option<Version>,
}

impl Key {
    /// The key that a new snapshot of this case gets. A prerelease counts as its release, and a client's
    /// version is left out.
    pub fn of(target: &str, client: &str, scenario: &str) -> Key {
        let from = version(target).map(|it| Version::new(it.major, it.minor, it.patch));
        Key {
            family: family(target).to_owned(),
            client: family(client).to_owned(),
            scenario: scenario.to_owned(),
            from,
        }
    }

    /// The folder of its file, within the snapshots' folder.
    pub fn folder(&self) -> PathBuf {
        let from = self.from.as_ref().map_or_else(|| UNVERSIONED.to_owned(), Version::to_string);
        [&self.family, &self.client, &from].iter().collect()
    }

    /// The name of its file, without the extension.
    pub fn name(&self) -> String {
        self.scenario.replace('/', "__")
    }

    /// Its file, within the snapshots' folder.
    pub fn path(&self) -> PathBuf {
        self.folder().join(self.name() + EXTENSION)
    }

    fn parse(path: &Path) -> Option<Key> {
        let parts: Vec<&str> = path.iter().map(|part| part.to_str()).collect::<Option<_>>()?;
        let [family, client, from, file] = parts[..] else { return None };
        let key = Key::of(&format!("{family}@{from}"), client, &file.strip_suffix(EXTENSION)?.replace("__", "/"));
        (key.path() == path && key.scenario.contains('/')).then_some(key)
    }

    fn is_same_case(&self, other: &Key) -> bool {
        (&self.family, &self.client, &self.scenario) == (&other.family, &other.client, &other.scenario)
    }
}

/// A set of snapshots.
#[derive(Clone, Debug, Default)]
pub struct Snapshots {
    texts: BTreeMap<Key, String>,
    /// Snapshot files whose path is no key.
    misplaced: Vec<PathBuf>,
}

impl Snapshots {
    /// The snapshots that this binary was built with.
    pub fn bundled() -> Snapshots {
        let (mut snapshots, mut folders) = (Snapshots::default(), vec![&BUNDLED]);
        while let Some(folder) = folders.pop() {
            folders.extend(folder.dirs());
            for file in folder.files().filter(|file| is_snapshot(file.path())) {
                snapshots.add(file.path(), file.contents_utf8().unwrap_or_default());
            }
        }
        snapshots
    }

    /// The snapshots in a folder.
    pub fn load(root: &Path) -> io::Result<Snapshots> {
        let (mut snapshots, mut folders) = (Snapshots::default(), vec![PathBuf::new()]);
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(root.join(&folder))? {
                let entry = entry?;
                let path = folder.join(entry.file_name());
                if entry.file_type()?.is_dir() {
                    folders.push(path);
                } else if is_snapshot(&path) {
                    let named = |error: io::Error| io::Error::new(error.kind(), format!("{}: {error}", path.display()));
                    snapshots.add(&path, &fs::read_to_string(entry.path()).map_err(named)?);
                }
            }
        }
        Ok(snapshots)
    }

    /// The snapshot that holds for a case, and its key.
    pub fn expected(&self, key: &Key) -> Option<(&Key, &str)> {
        let (found, text) = self.texts.range(..=key).next_back()?;
        found.is_same_case(key).then_some((found, text))
    }

    /// Writes a case's snapshot into `root`, unless one that says the same already holds for it.
    pub fn accept(&mut self, root: &Path, key: Key, text: String) -> io::Result<bool> {
        if self.expected(&key).is_some_and(|(_, expected)| agree(expected, &text)) {
            return Ok(false);
        }
        fs::create_dir_all(root.join(key.folder()))?;
        fs::write(root.join(key.path()), format!("{HEADER}{text}"))?;
        self.texts.insert(key, normalised(&text));
        Ok(true)
    }

    /// The files that say nothing, each with the reason.
    pub fn stale(&self) -> Vec<(PathBuf, &'static str)> {
        let mut earlier: Option<(&Key, &String)> = None;
        let stale = self.texts.iter().filter_map(|(key, text)| {
            let repeats = earlier.replace((key, text)).is_some_and(|it| it.0.is_same_case(key) && it.1 == text);
            match scenarios::all().iter().any(|scenario| scenario.name == key.scenario) {
                false => Some((key.path(), "there is no such scenario")),
                true => repeats.then(|| (key.path(), "it repeats the one for an earlier version")),
            }
        });
        stale.collect()
    }

    /// Deletes the stale files from `root`.
    pub fn remove_stale(&mut self, root: &Path) -> io::Result<Vec<PathBuf>> {
        let stale: Vec<PathBuf> = self.stale().into_iter().map(|(path, _)| path).collect();
        stale.iter().try_for_each(|path| fs::remove_file(root.join(path)))?;
        self.texts.retain(|key, _| !stale.contains(&key.path()));
        Ok(stale)
    }

    /// The snapshot files that are not at `FAMILY/CLIENT/FROM/NAME__VARIANT.snap`.
    pub fn misplaced(&self) -> &[PathBuf] {
        &self.misplaced
    }

    fn add(&mut self, path: &Path, contents: &str) {
        let text = normalised(contents);
        let body =
            text.strip_prefix("---\n").and_then(|rest| rest.split_once("---\n")).map_or(&*text, |(_, body)| body);
        match Key::parse(path) {
            Some(key) => drop(self.texts.insert(key, body.to_owned())),
            None => self.misplaced.push(path.to_owned()),
        }
    }
}

/// The text of a case's snapshot: its verdicts without the inapplicable ones, then its transcript.
pub fn text_of(judgement: &Judgement) -> String {
    let with = |verdict| judgement.clauses.iter().filter(move |ruling| ruling.verdict == verdict);
    let reasons =
        with(Verdict::Fail).chain(with(Verdict::Unknown)).map(|it| format!("{} {}: {}", it.verdict, it.id, it.reason));
    let passes: Vec<&str> = with(Verdict::Pass).map(|ruling| ruling.id.id()).collect();
    let groups = passes.chunk_by(|a, b| a.split('.').next() == b.split('.').next());
    let passes = groups.map(|group| format!("pass {}", group.join(" ")));
    let transcript = judgement.transcript.iter().map(|line| crate::report::plain(line));
    let text: Vec<String> = reasons.chain(passes).chain([String::new()]).chain(transcript).collect();
    format!("{}\n", text.join("\n").trim())
}

/// The one comparer: two snapshots agree but for line ends, blank lines and trailing spaces.
pub fn agree(expected: &str, actual: &str) -> bool {
    normalised(expected) == normalised(actual)
}

/// A unified diff of two snapshots.
pub fn diff(names: (&str, &str), expected: &str, actual: &str) -> String {
    let (expected, actual) = (normalised(expected), normalised(actual));
    similar::TextDiff::from_lines(&expected, &actual).unified_diff().header(names.0, names.1).to_string()
}

fn normalised(text: &str) -> String {
    let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim_end).filter(|line| !line.is_empty());
    lines.flat_map(|line| [line, "\n"]).collect()
}

fn is_snapshot(path: &Path) -> bool {
    path.to_string_lossy().ends_with(EXTENSION)
}
