//! Builds C# projects through the cache.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use include_dir::Dir;
use quick_xml::escape::escape;
use walkdir::{DirEntry, WalkDir};

use super::cache::{Cache, CacheEntry, CacheKey, Work, stamp};
use super::dotnet::{self, Dotnet};
use super::error::At;
use super::feed::{self, Feed, Feeds};
use super::restore::{self, Restored};
use super::sdk::Sdk;
use super::{Assets, PLATFORM, Provenance, TargetError};
use crate::process::Launch;

const SOLUTION: &str = "all.slnx";

pub(super) type Files = BTreeMap<PathBuf, Vec<u8>>;

/// Sources to build. Each `.csproj` among them is an app, and needs a folder of its own.
///
/// The files of `dotnet-targets/root` surround them, so a `.csproj` needs little more than its
/// package references, which should be exact: `Version="[1.2.3]"`.
#[derive(Clone, Debug)]
pub struct Project {
    name: String,
    pub(super) files: Files,
}

impl Project {
    /// A project with no files, and its name for errors and provenance.
    pub fn new(name: impl Into<String>) -> Project {
        Project { name: name.into(), files: Files::new() }
    }

    pub fn file(mut self, path: impl Into<PathBuf>, bytes: impl Into<Vec<u8>>) -> Project {
        self.files.insert(path.into(), bytes.into());
        self
    }

    /// Adds the files of an embedded folder, under `path`.
    pub fn folder(self, path: impl AsRef<Path>, folder: &Dir) -> Project {
        embedded(folder).into_iter().fold(self, |project, (file, bytes)| project.file(path.as_ref().join(file), bytes))
    }
}

#[derive(Clone, Debug)]
pub struct BuiltProject {
    pub provenance: Provenance,
    /// Contains a folder for each app, named as its `.csproj` is.
    pub folder: PathBuf,
    sdk: Sdk,
}

impl BuiltProject {
    /// Starts `APP/APP.dll`, or on .NET Framework `APP/APP.exe`.
    pub fn launch(&self, app: &str) -> Launch {
        self.launch_assembly(app, app)
    }

    /// Starts an app whose assembly is not named as its `.csproj` is.
    pub fn launch_assembly(&self, app: &str, assembly: &str) -> Launch {
        self.sdk.launch_app(&self.folder.join(app), assembly)
    }
}

pub(super) fn embedded(folder: &Dir) -> Files {
    let (mut files, mut pending) = (Files::new(), vec![folder]);
    while let Some(next) = pending.pop() {
        pending.extend(next.dirs());
        for file in next.files() {
            files.insert(file.path().strip_prefix(folder.path()).unwrap_or(file.path()).into(), file.contents().into());
        }
    }
    files
}

pub(super) fn build(project: &Project, sdk: &Sdk, feeds: &Feeds) -> Result<BuiltProject, TargetError> {
    let files = all_files(project, sdk);
    let mut sources = CacheKey::default();
    sources.add(env!("CARGO_PKG_VERSION")).add(std::env::consts::OS).add(std::env::consts::ARCH).add(&sdk.framework);
    for (path, bytes) in &files {
        sources.add(path.as_os_str().as_encoded_bytes()).add(bytes);
    }
    let job = Job { name: &project.name, files, request: request(&sources, feeds), sources, cache: Cache::open()? };

    let entry = match job.cache.recall(&job.request) {
        Some(entry) => entry,
        None => {
            let work = job.cache.work(&job.request)?;
            // Whoever held the lock before may have done the work.
            job.cache.recall(&job.request).map_or_else(|| job.run(&work, sdk, feeds), Ok)?
        }
    };
    let provenance = Provenance {
        name: project.name.clone(),
        prototype: false,
        framework: Some(sdk.framework.clone()),
        sdk: Some(sdk.version.to_string()),
        runtime: Some(sdk.runtime.to_string()),
        assets: entry.assets,
        packages: entry.packages,
    };
    Ok(BuiltProject { provenance, folder: job.cache.build(&entry.build), sdk: sdk.clone() })
}

struct Job<'a> {
    name: &'a str,
    files: Files,
    /// The files, and with them the SDK's version.
    sources: CacheKey,
    request: CacheKey,
    cache: Cache,
}

impl Job<'_> {
    fn run(&self, work: &Work, sdk: &Sdk, feeds: &Feeds) -> Result<CacheEntry, TargetError> {
        let dotnet = Dotnet { sdk, folder: work.path() };
        self.files.iter().try_for_each(|(file, bytes)| dotnet.write(file, bytes))?;
        let restored = restore::restore(&dotnet, SOLUTION, self.name, feeds)?;

        let mut content = self.sources.clone();
        for Restored { package, .. } in &restored {
            content.add(&package.sha512);
        }
        // Only a build that read no outside file has this name. Any other must run again to show what it reads.
        let (mut build, mut inputs) = (content.name(), BTreeMap::new());
        if !self.cache.build(&build).is_dir() {
            if let Some(failure) = dotnet.build(SOLUTION)? {
                return Err(TargetError::Build { name: self.name.to_owned(), details: failure.details() });
            }
            for file in dotnet.outside_inputs()? {
                inputs.insert(file.clone(), stamp(&file));
                content.add(fs::read(&file).at(&file)?);
            }
            build = content.name();
            self.cache.publish(&work.path().join("out"), &build)?;
        }

        let deployed = assemblies(&self.cache.build(&build));
        let is_source = |package: &Path| package.join("contentFiles/cs").is_dir();
        let loaded = restored.iter().filter(|it| is_source(&it.folder) || supplies(&it.folder, &deployed));
        let platform = restored.iter().find(|restored| restored.package.id.eq_ignore_ascii_case(PLATFORM));
        let assets = platform.map_or_default(|platform| assets(&platform.folder, &deployed));
        let entry =
            CacheEntry { packages: loaded.map(|restored| restored.package.clone()).collect(), assets, build, inputs };
        if !restored.iter().any(|restored| restored.is_volatile(feeds, &self.cache)) {
            self.cache.remember(&self.request, &entry, work)?;
        }
        Ok(entry)
    }
}

fn all_files(project: &Project, sdk: &Sdk) -> Files {
    let apps = project.files.keys().filter(|path| path.extension().is_some_and(|extension| extension == "csproj"));
    let apps: String = apps.map(|app| format!(r#"<Project Path="{}" />"#, escape(app.to_string_lossy()))).collect();
    let solution = (SOLUTION.into(), format!("<Solution>{apps}</Solution>").into());
    dotnet::root_files(sdk).into_iter().chain(project.files.clone()).chain([solution]).collect()
}

/// The sources, and the state of the feeds as far as it shows without reading a package or asking a server.
fn request(sources: &CacheKey, feeds: &Feeds) -> CacheKey {
    let mut key = sources.clone();
    for feed in &feeds.0 {
        match feed {
            Feed::Folder(folder) => key.add(folder.as_os_str().as_encoded_bytes()),
            Feed::Url { url, .. } => key.add(url),
        };
    }
    for file in feeds.files().into_iter().chain(feed::user_config().filter(|_| feeds.0.is_empty())) {
        key.add_stamp(&file);
    }
    key
}

/// Whether a package has the very bytes of a deployed assembly. The `deps.json` file cannot tell:
/// it leaves out what a package's own targets deploy, such as MSTest's adapter.
fn supplies(package: &Path, deployed: &[PathBuf]) -> bool {
    let same = |a: &Path, b: &Path| a.file_name() == b.file_name() && fs::read(a).ok() == fs::read(b).ok();
    assemblies(package).iter().any(|own| deployed.iter().any(|file| same(own, file)))
}

fn assets(package: &Path, deployed: &[PathBuf]) -> Assets {
    let folders = WalkDir::new(package.join("lib")).min_depth(1).max_depth(1).sort_by_file_name();
    let folders: Vec<_> = folders.into_iter().flatten().collect();
    let name = |folder: &DirEntry| folder.file_name().to_string_lossy().into_owned();
    let loaded = folders.iter().find(|folder| supplies(folder.path(), deployed)).map(name);
    Assets { loaded, shipped: folders.iter().map(name).collect() }
}

fn assemblies(folder: &Path) -> Vec<PathBuf> {
    let paths = WalkDir::new(folder).min_depth(1).follow_links(true).into_iter().flatten().map(DirEntry::into_path);
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "dll")).collect()
}
