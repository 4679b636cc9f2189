//! A family's file: the packages, properties and C# folders that make a host of one framework.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use include_dir::{Dir, include_dir};
use serde::Deserialize;

use super::project::{Files, embedded};
use super::{NuGetVersion, TargetError};

static FAMILIES: Dir = include_dir!("$CARGO_MANIFEST_DIR/../dotnet-targets/families");
pub(super) static FIXTURES: Dir = include_dir!("$CARGO_MANIFEST_DIR/../fixtures");

/// Stands for the target's version among a family's packages.
pub(super) const VERSION: &str = "{version}";

/// The keys are described in `docs/adding-a-target.md`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Family {
    pub name: String,
    pub package: String,
    pub oldest: Option<NuGetVersion>,
    tests: Vec<PathBuf>,
    #[serde(default)]
    sources: Vec<PathBuf>,
    #[serde(default)]
    pub hooks: Vec<String>,
    #[serde(default)]
    pub prototype: bool,
    #[serde(default)]
    pub drain: bool,
    /// The first format's way to ask for drain, through a process that has since moved into the package.
    relay: Option<Relay>,
    #[serde(default)]
    pub packages: BTreeMap<String, String>,
    #[serde(default)]
    pub properties: BTreeMap<String, String>,
    #[serde(default)]
    pub environment: BTreeMap<String, String>,
    #[serde(skip)]
    pub test_files: Files,
    #[serde(skip)]
    pub source_files: Files,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Relay {
    DrainRelay,
}

impl Family {
    pub fn built_in() -> impl Iterator<Item = Family> {
        let folder = |path: &Path| {
            let folder = path.strip_prefix("../../fixtures").ok().and_then(|name| FIXTURES.get_dir(name));
            folder.map(embedded).ok_or(io::ErrorKind::NotFound.into())
        };
        let family = move |text| Family::parse(text, folder).expect("the built-in families are valid");
        FAMILIES.files().filter_map(|file| file.contents_utf8()).map(family)
    }

    pub fn load(file: &Path) -> Result<Family, TargetError> {
        let text = fs::read_to_string(file).map_err(|cause| cause.to_string());
        text.and_then(|text| Family::parse(&text, |folder| read_sources(&file.with_file_name("").join(folder))))
            .map_err(|problem| TargetError::TargetFile { file: file.to_owned(), problem })
    }

    fn parse(text: &str, read: impl Fn(&Path) -> io::Result<Files>) -> Result<Family, String> {
        let mut family: Family = toml::from_str(text).map_err(|error| error.to_string())?;
        family.name.make_ascii_lowercase();
        family.drain |= family.relay.take().is_some();
        family.check()?;
        let read_all = |folders: &[PathBuf]| {
            let mut all = Files::new();
            for (index, folder) in folders.iter().enumerate() {
                let files = read(folder).map_err(|cause| format!("cannot read the folder {folder:?}: {cause}"))?;
                if files.is_empty() {
                    return Err(format!("the folder {folder:?} has no .cs file"));
                }
                all.extend(files.into_iter().map(|(path, bytes)| (Path::new(&index.to_string()).join(path), bytes)));
            }
            Ok(all)
        };
        Ok(Family { test_files: read_all(&family.tests)?, source_files: read_all(&family.sources)?, ..family })
    }

    /// These names end up in paths, and as the names of XML elements and variables.
    fn check(&self) -> Result<(), String> {
        let plain = |name: &str| {
            name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
                && name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
        };
        let names = [&self.name, &self.package]
            .into_iter()
            .chain(self.packages.keys())
            .chain(self.properties.keys())
            .chain(self.environment.keys());
        if let Some(name) = names.chain(&self.hooks).find(|name| !plain(name)) {
            return Err(format!("{name:?} must start with a letter, and have only letters, digits, `.`, `_` and `-`"));
        }
        let exact = |version: &str| version == VERSION || version.parse::<NuGetVersion>().is_ok();
        match self.packages.iter().find(|(_, version)| !exact(version)) {
            Some((id, version)) => Err(format!("{id} needs an exact version or \"{VERSION}\", not {version:?}")),
            None if self.tests.is_empty() => Err("`tests` names no folder".to_owned()),
            None => Ok(()),
        }
    }
}

/// The C# files under a folder, without what a build or an editor has left there.
fn read_sources(folder: &Path) -> io::Result<Files> {
    let mut files = Files::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let (path, name) = (entry.path(), PathBuf::from(entry.file_name()));
        if matches!(name.as_os_str().as_encoded_bytes(), b"bin" | b"obj" | [b'.', ..]) {
            continue;
        }
        if entry.file_type()?.is_dir() {
            files.extend(read_sources(&path)?.into_iter().map(|(inner, bytes)| (name.join(inner), bytes)));
        } else if name.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("cs")) {
            files.insert(name, fs::read(path)?);
        }
    }
    Ok(files)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_of_the_first_format_that_names_the_relay_gets_the_package() {
        let parse = |line| {
            let text = format!("name = 'mine'\npackage = 'MSTest.TestAdapter'\ntests = ['tests']\n{line}");
            Family::parse(&text, |_| Ok(Files::from([("Tests.cs".into(), vec![])])))
        };
        assert_eq!(parse("relay = 'drain-relay'").unwrap(), parse("drain = true").unwrap());
        assert!(parse("relay = 'another'").unwrap_err().contains("expected `drain-relay`"));
    }
}
