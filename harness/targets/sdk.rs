//! Finds an installation of .NET by its folders, so that a warm run starts no process.

use std::cmp::Reverse;
use std::env::consts::EXE_EXTENSION;
use std::path::{Path, PathBuf};
use std::{env, fs};

use super::runtime::Runtime;
use super::{NuGetVersion, TargetError, checkout};
use crate::process::Launch;

/// The oldest SDK that compiles the fixtures. `scripts/sdk` has it too.
const OLDEST_SDK: u32 = 10;
const OLDEST_RUNTIME: u32 = 8;

#[derive(Clone, Debug)]
pub(super) struct Sdk {
    pub root: PathBuf,
    pub version: NuGetVersion,
    pub framework: String,
    pub runtime: Runtime,
}

impl Sdk {
    pub fn find(framework: Option<&str>) -> Result<Sdk, TargetError> {
        if let Some(framework) = framework.filter(|framework| is_net_framework(framework)) {
            let framework = framework.trim().to_ascii_lowercase();
            return Ok(Sdk { framework, runtime: Runtime::for_net_framework()?, ..Sdk::find(None)? });
        }
        let wanted = framework.map(major_of).transpose()?;
        roots().find_map(|root| Sdk::at(&root, wanted)).ok_or_else(|| TargetError::NoSdk {
            sdk: wanted.unwrap_or_default().max(OLDEST_SDK),
            runtime: wanted.map_or("its".to_owned(), |major| format!("the .NET {major}.0")),
        })
    }

    /// An SDK that builds for the wanted version of .NET, or else for the newest one that it can also run.
    fn at(root: &Path, wanted: Option<u32>) -> Option<Sdk> {
        let sdks: Vec<_> = versions(root.join("sdk"), "dotnet.dll").filter(|sdk| sdk.major() >= OLDEST_SDK).collect();
        let newest_sdk = sdks.iter().max()?.major();
        let runtimes = versions(root.join("shared/Microsoft.NETCore.App"), "System.Runtime.dll");
        let usable = runtimes.filter(|runtime| (OLDEST_RUNTIME..=newest_sdk).contains(&runtime.major()));
        let runtime = usable.filter(|runtime| wanted.is_none_or(|wanted| wanted == runtime.major())).max()?;
        let major = runtime.major();

        // The SDK of the framework's own version needs no reference packs from a feed.
        let able = sdks.into_iter().filter(|sdk| sdk.major() >= major);
        let version = able.max_by_key(|sdk| (Reverse(sdk.major()), sdk.clone()))?;
        Some(Sdk {
            root: root.to_owned(),
            version,
            framework: format!("net{major}.0"),
            runtime: Runtime::Dotnet(runtime),
        })
    }

    pub fn launch(&self) -> Launch {
        launch(&self.root)
    }

    /// Starts an app that this has built into `folder`.
    pub fn launch_app(&self, folder: &Path, assembly: &str) -> Launch {
        let (file, dotnet) = (|extension| folder.join(format!("{assembly}.{extension}")), self.launch());
        match &self.runtime {
            Runtime::Dotnet(_) => Launch { args: vec![file("dll").into()], ..dotnet },
            Runtime::NetFramework => Launch { program: file("exe"), ..dotnet },
            Runtime::Mono { program, .. } => {
                Launch { program: program.clone(), args: vec![file("exe").into()], ..dotnet }
            }
        }
    }
}

/// Whether it names one of the versions of .NET Framework that MSTest runs on.
pub fn is_net_framework(framework: &str) -> bool {
    ["net462", "net47", "net471", "net472", "net48", "net481"]
        .iter()
        .any(|it| it.eq_ignore_ascii_case(framework.trim()))
}

/// The first `dotnet` that has a runtime, of whatever version, with no arguments.
pub fn any_dotnet() -> Option<Launch> {
    roots().find(|root| root.join("shared").is_dir()).map(|root| launch(&root))
}

/// The first `dotnet` that has an SDK, of whatever version, and the folder of its newest one.
pub(super) fn any_sdk() -> Result<(Launch, PathBuf), TargetError> {
    let newest = |root: PathBuf| {
        let version = versions(root.join("sdk"), "dotnet.dll").max()?;
        Some((launch(&root), root.join("sdk").join(version.to_string())))
    };
    roots().find_map(newest).ok_or(TargetError::NoSdk { sdk: OLDEST_SDK, runtime: "its".to_owned() })
}

fn roots() -> impl Iterator<Item = PathBuf> {
    let path: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    let folders = env::var_os("DOTNET_ROOT").map(PathBuf::from).into_iter().chain(path);
    folders
        .chain(checkout().map(|checkout| checkout.join(".dotnet/lib/dotnet")))
        .filter_map(|folder| Some(dunce::canonicalize(dotnet_in(&folder)).ok()?.parent()?.to_owned()))
}

fn dotnet_in(folder: &Path) -> PathBuf {
    folder.join("dotnet").with_extension(EXE_EXTENSION)
}

fn launch(root: &Path) -> Launch {
    Launch { program: dotnet_in(root), ..Launch::default() }
        .env("DOTNET_ROOT", root)
        .env("DOTNET_CLI_TELEMETRY_OPTOUT", "1")
        .env("TESTINGPLATFORM_TELEMETRY_OPTOUT", "1")
}

fn major_of(framework: &str) -> Result<u32, TargetError> {
    let lower = framework.trim().to_ascii_lowercase();
    let major = lower.strip_circumfix("net", ".0").and_then(|number| number.parse().ok());
    major.filter(|&major| major >= OLDEST_RUNTIME).ok_or_else(|| {
        TargetError::Usage(format!(
            "cannot run the target framework {framework:?}: name net462, or net{OLDEST_RUNTIME}.0 or later, \
             such as net11.0"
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

#[cfg(test)]
mod tests {
    use super::*;

    /// The SDK and the framework that are chosen in an installation with these SDKs and runtimes.
    fn chosen(sdks: &[&str], runtimes: &[&str], wanted: Option<u32>) -> Option<String> {
        let root = tempfile::tempdir().unwrap();
        let sdks = sdks.iter().map(|sdk| format!("sdk/{sdk}/dotnet.dll"));
        let runtimes = runtimes.iter().map(|it| format!("shared/Microsoft.NETCore.App/{it}/System.Runtime.dll"));
        for file in sdks.chain(runtimes).map(|file| root.path().join(file)) {
            fs::create_dir_all(file.parent().unwrap()).and_then(|()| fs::write(file, "")).unwrap();
        }
        Sdk::at(root.path(), wanted).map(|sdk| format!("{} {}", sdk.version, sdk.framework))
    }

    #[test]
    fn the_newest_sdk_builds_for_its_own_framework() {
        let (sdks, runtimes) = (["10.0.401", "11.0.100", "11.0.200"], ["8.0.15", "10.0.12", "11.0.0"]);
        assert_eq!(chosen(&sdks, &runtimes, None).unwrap(), "11.0.200 net11.0");
        assert_eq!(chosen(&sdks, &runtimes, Some(10)).unwrap(), "10.0.401 net10.0");
        assert_eq!(chosen(&sdks, &runtimes, Some(8)).unwrap(), "10.0.401 net8.0");
        assert_eq!(chosen(&sdks[1..], &runtimes[2..], None).unwrap(), "11.0.200 net11.0");
        assert_eq!(chosen(&sdks[..1], &runtimes, None).unwrap(), "10.0.401 net10.0");
    }

    #[test]
    fn an_sdk_without_its_own_runtime_builds_for_the_newest_that_is_there() {
        assert_eq!(chosen(&["11.0.100-rc.1"], &["8.0.15", "10.0.12"], None).unwrap(), "11.0.100-rc.1 net10.0");
        assert_eq!(chosen(&["11.0.100"], &["11.0.0"], Some(10)), None);
        assert_eq!(chosen(&["9.0.300"], &["9.0.5"], None), None);
    }
}
