//! Finds an installation of .NET by its folders, so that a warm run starts no process.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::{env, fs};

use super::{CHECKOUT, NuGetVersion, TargetError};
use crate::process::Launch;

/// The version of .NET that hosts are built for by default, and the oldest SDK. `scripts/sdk` has it too.
pub(super) const DEFAULT_MAJOR: u32 = 10;
const OLDEST_MAJOR: u32 = 8;

#[derive(Clone, Debug)]
pub(super) struct Sdk {
    pub root: PathBuf,
    pub version: NuGetVersion,
    pub framework: String,
}

impl Sdk {
    pub fn find(framework: Option<&str>) -> Result<Sdk, TargetError> {
        let major = framework.map_or(Ok(DEFAULT_MAJOR), major_of)?;
        roots()
            .find_map(|root| Sdk::at(&root, major))
            .ok_or(TargetError::NoSdk { sdk: major.max(DEFAULT_MAJOR), runtime: format!("{major}.0") })
    }

    /// Prefers the SDK of the framework's own version, which needs no reference packs from a feed.
    fn at(root: &Path, major: u32) -> Option<Sdk> {
        versions(root.join("shared/Microsoft.NETCore.App"), "System.Runtime.dll").find(|it| it.major() == major)?;
        let sdks = versions(root.join("sdk"), "dotnet.dll").filter(|sdk| sdk.major() >= major.max(DEFAULT_MAJOR));
        let version = sdks.max_by_key(|sdk| (Reverse(sdk.major()), !sdk.is_prerelease(), sdk.clone()))?;
        Some(Sdk { root: root.to_owned(), version, framework: format!("net{major}.0") })
    }

    pub fn launch(&self) -> Launch {
        launch(&self.root)
    }
}

/// The first `dotnet` that has a runtime, of whatever version, with no arguments.
pub fn any_dotnet() -> Option<Launch> {
    roots().find(|root| root.join("shared").is_dir()).map(|root| launch(&root))
}

fn roots() -> impl Iterator<Item = PathBuf> {
    let path: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    let folders = env::var_os("DOTNET_ROOT").map(PathBuf::from).into_iter().chain(path);
    folders
        .chain([Path::new(CHECKOUT).join(".dotnet/lib/dotnet")])
        .filter_map(|folder| Some(folder.join("dotnet").canonicalize().ok()?.parent()?.to_owned()))
}

fn launch(root: &Path) -> Launch {
    Launch { program: root.join("dotnet"), ..Launch::default() }
        .env("DOTNET_ROOT", root)
        .env("DOTNET_CLI_TELEMETRY_OPTOUT", "1")
        .env("TESTINGPLATFORM_TELEMETRY_OPTOUT", "1")
}

fn major_of(framework: &str) -> Result<u32, TargetError> {
    let lower = framework.trim().to_ascii_lowercase();
    let major = lower.strip_circumfix("net", ".0").and_then(|number| number.parse().ok());
    major.filter(|&major| major >= OLDEST_MAJOR).ok_or_else(|| {
        let why = if lower.starts_with("net4") { " (.NET Framework needs Windows)" } else { "" };
        TargetError::Usage(format!(
            "cannot run the target framework {framework:?}{why}: name net{OLDEST_MAJOR}.0 or later, \
             such as net{DEFAULT_MAJOR}.0"
        ))
    })
}

/// The versions that are installed in a folder. An uninstaller may leave one without its `file`.
fn versions(folder: PathBuf, file: &str) -> impl Iterator<Item = NuGetVersion> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .filter(move |entry| entry.path().join(file).is_file())
        .filter_map(|it| it.file_name().to_str()?.parse().ok())
}
