//! The build cache.
//!
//! - `builds/KEY` is a finished build, keyed on content. It appears by one rename.
//! - `requests/KEY` says which build a request led to. Its key takes no reading of packages.
//! - `work/KEY` is where a request is being built, by whoever holds `work/KEY.lock`.
//! - `work/overlay-N` is a build with an overlay. The next run takes the same folder, so they do not add up.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::path::{self, Path, PathBuf};
use std::{env, io};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tempfile::TempDir;

use super::error::At;
use super::{Assets, Package, TargetError};

/// What MSBuild takes for syntax, even in the path of a project.
const MSBUILD_SPECIAL: &str = if cfg!(windows) { ";%'" } else { r#";%'"*?\"# };

#[derive(Clone, Default)]
pub(super) struct CacheKey(Sha256);

impl CacheKey {
    pub fn add(&mut self, value: impl AsRef<[u8]>) -> &mut CacheKey {
        self.0.update(value.as_ref().len().to_le_bytes());
        self.0.update(value);
        self
    }

    /// Adds what changes whenever a file does.
    pub fn add_stamp(&mut self, file: &Path) -> &mut CacheKey {
        let stamp = fs::metadata(file).map(|it| (it.len(), it.modified().ok(), history_of(&it)));
        self.add(format!("{file:?} {:?}", stamp.ok()))
    }

    pub fn name(&self) -> String {
        self.0.clone().finalize()[..16].iter().map(|byte| format!("{byte:02x}")).collect()
    }
}

/// A tool can put a file's modification time back. It cannot do so with the change time, which only Unix shows.
fn history_of(file: &fs::Metadata) -> impl std::fmt::Debug + use<> {
    cfg_select! {
        unix => {{
            use std::os::unix::fs::MetadataExt;
            (file.ino(), file.ctime(), file.ctime_nsec())
        }}
        _ => file.created().ok(),
    }
}

/// What a request led to.
#[derive(Serialize, Deserialize)]
pub(super) struct CacheEntry {
    pub build: String,
    pub packages: Vec<Package>,
    pub assets: Assets,
    /// The files outside its folder that the build read, each with its [`stamp`].
    #[serde(default)]
    pub inputs: BTreeMap<PathBuf, String>,
}

/// A text that changes whenever the file does.
pub(super) fn stamp(file: &Path) -> String {
    CacheKey::default().add_stamp(file).name()
}

pub(super) struct Cache(PathBuf);

/// An empty folder, and the lock on its request. The folder goes first.
pub(super) struct Work {
    folder: TempDir,
    _lock: File,
}

impl Work {
    fn new(parent: &Path, lock: File) -> Result<Work, TargetError> {
        // The compiler of a run that was killed a moment ago may still write, so the folder has a new name.
        let folder = fs::create_dir_all(parent).and_then(|()| TempDir::with_prefix_in("", parent)).at(parent)?;
        Ok(Work { folder, _lock: lock })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

impl Cache {
    pub fn open() -> Result<Cache, TargetError> {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let user = || {
            variable(if cfg!(windows) { "LOCALAPPDATA" } else { "XDG_CACHE_HOME" })
                .or_else(|| Some(env::home_dir()?.join(".cache")))
        };
        let root = variable("MTP_CONFORMANCE_CACHE").or_else(|| Some(user()?.join("mtp-conformance")));
        let root = root.ok_or(TargetError::NoCache).and_then(|root| path::absolute(&root).at(&root))?;
        if let Some(special) = root.to_string_lossy().chars().find(|&c| MSBUILD_SPECIAL.contains(c)) {
            let cause = io::Error::other(format!("MSBuild cannot build in a path with `{special}`"));
            return Err(advise(cause)).at(&root);
        }
        for folder in ["builds", "requests", "work"] {
            fs::create_dir_all(root.join(folder)).map_err(advise).at(&root)?;
        }
        dunce::canonicalize(&root).at(&root).map(Cache)
    }

    pub fn build(&self, name: &str) -> PathBuf {
        self.0.join("builds").join(name)
    }

    pub fn contains(&self, path: &Path) -> bool {
        path.starts_with(&self.0)
    }

    pub fn recall(&self, request: &CacheKey) -> Option<CacheEntry> {
        let entry = fs::read(self.0.join("requests").join(request.name())).ok()?;
        let entry: CacheEntry = serde_json::from_slice(&entry).ok()?;
        let is_current = entry.inputs.iter().all(|(file, then)| stamp(file) == *then);
        (is_current && self.build(&entry.build).is_dir()).then_some(entry)
    }

    pub fn remember(&self, request: &CacheKey, entry: &CacheEntry, work: &Work) -> Result<(), TargetError> {
        let draft = work.path().join("entry.json");
        fs::write(&draft, serde_json::to_vec(entry).at(&draft)?).at(&draft)?;
        fs::rename(&draft, self.0.join("requests").join(request.name())).at(&draft)
    }

    /// Another request may have led to the same build in the meantime, which is as good.
    pub fn publish(&self, folder: &Path, name: &str) -> Result<(), TargetError> {
        let build = self.build(name);
        fs::rename(folder, &build).or_else(|cause| if build.is_dir() { Ok(()) } else { Err(cause) }).at(&build)
    }

    /// Waits until nobody else works on the request.
    pub fn work(&self, request: &CacheKey) -> Result<Work, TargetError> {
        self.sweep();
        let parent = self.0.join("work").join(request.name());
        let path = parent.with_extension("lock");
        let lock = File::create(&path).and_then(|lock| lock.lock().map(|()| lock)).map_err(advise).at(&path)?;
        Work::new(&parent, lock)
    }

    /// The first folder for an overlay that no other run is using. It is beside the builds, so it can link to them.
    pub fn overlay(&self) -> Result<Work, TargetError> {
        self.sweep();
        let mut number = 0;
        loop {
            let parent = self.0.join("work").join(format!("overlay-{number}"));
            let path = parent.with_extension("lock");
            let lock = File::create(&path).map_err(advise).at(&path)?;
            match lock.try_lock() {
                Ok(()) => return Work::new(&parent, lock),
                Err(TryLockError::WouldBlock) => number += 1,
                Err(TryLockError::Error(cause)) => return Err(advise(cause)).at(&path),
            }
        }
    }

    /// Removes what killed runs have left. Whatever stays is only wasted space.
    fn sweep(&self) {
        let folders = fs::read_dir(self.0.join("work")).into_iter().flatten().flatten().map(|entry| entry.path());
        for folder in folders.filter(|path| path.is_dir()) {
            if let Ok(lock) = File::open(folder.with_extension("lock"))
                && lock.try_lock().is_ok()
            {
                let _ = fs::remove_dir_all(folder);
            }
        }
    }
}

fn advise(cause: io::Error) -> io::Error {
    io::Error::new(cause.kind(), format!("{cause}; MTP_CONFORMANCE_CACHE can name another folder for the build cache"))
}
