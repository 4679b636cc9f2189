//! From a target's name to a command that starts its host: families, feeds, the SDK, builds and their cache.

mod artifact;
mod cache;
mod client_library;
mod dotnet;
mod drain_package;
mod error;
mod family;
mod feed;
mod host;
mod inputs;
pub mod name;
mod nuget_config;
mod official;
mod overlay;
mod portable;
mod project;
mod provenance;
mod restore;
mod runtime;
mod sdk;
mod target;
mod version;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

pub use self::artifact::BuildArtifact;
pub use self::client_library::{ClientLibrary, DOTNET};
pub use self::dotnet::Failure;
pub use self::drain_package::DrainPackage;
pub use self::error::TargetError;
use self::family::Family;
use self::feed::Feeds;
pub use self::nuget_config::feeds_of_checkout;
pub use self::official::Official;
pub use self::overlay::Overlay;
pub use self::portable::portable_library;
pub use self::project::{BuiltProject, Project};
pub use self::provenance::{Assets, Package, Provenance};
pub use self::runtime::mono;
use self::sdk::Sdk;
pub use self::sdk::any_dotnet;
pub use self::sdk::is_net_framework;
pub use self::target::{Target, defaults, dotnet_defaults, matrix, official_defaults};
pub use self::version::NuGetVersion;
use crate::process::Launch;

/// The target that is part of the harness, and needs no SDK.
const REFERENCE: &str = "reference";
pub(crate) const PLATFORM: &str = "Microsoft.Testing.Platform";

/// The checkout that this binary was built from, if it still is there or Cargo runs it from there. On another machine,
/// anyone may own that folder.
fn checkout() -> Option<&'static Path> {
    let this_crate = Path::new(env!("CARGO_MANIFEST_DIR"));
    let checkout = this_crate.parent()?;
    let is_run_by_cargo =
        std::env::var_os("CARGO_MANIFEST_DIR").is_some_and(|folder| checkout == folder || this_crate == folder);
    let is_inside = || std::env::current_exe().is_ok_and(|binary| binary.starts_with(checkout));
    (is_run_by_cargo || is_inside()).then_some(checkout)
}

#[derive(Clone, Debug, Default)]
pub struct BuildOptions {
    /// NuGet folders and URLs, the first of which wins. With none, the default feeds are used.
    pub feeds: Vec<String>,
    /// A version of MTP to use in place of the one that a framework brings.
    pub mtp: Option<NuGetVersion>,
    pub framework: Option<String>,
    pub harness: PathBuf,
}

#[derive(Clone, Debug)]
pub struct Built {
    pub provenance: Provenance,
    pub app: Launch,
    pub empty: Launch,
    /// Has a folder for each of the two hosts. `reference` has none.
    folder: Option<PathBuf>,
}

impl Built {
    /// The folder with the assemblies of the host that has the fixture tests. `reference` has none.
    pub fn app_folder(&self) -> Option<PathBuf> {
        self.folder.as_ref().map(|folder| folder.join(host::APP))
    }
}

/// Resolves and builds targets. Builds may overlap, within a process and between processes.
#[derive(Debug)]
pub struct Builder {
    options: BuildOptions,
    /// The built-in families, and those whose files have been named to [`Builder::resolve`].
    families: Mutex<BTreeMap<String, Family>>,
}

impl Builder {
    /// Checks nothing yet: a run of `reference` alone needs neither feeds nor an SDK.
    pub fn new(options: BuildOptions) -> Builder {
        let families = Family::built_in().map(|family| (family.name.clone(), family)).collect();
        Builder { options, families: Mutex::new(families) }
    }

    /// The target that `FAMILY[@VERSION]` or `FILE.toml[@VERSION]` names.
    pub fn resolve(&self, name: &str) -> Result<Target, TargetError> {
        let (family, version) = target::split(name)?;
        if family.eq_ignore_ascii_case(REFERENCE) {
            return match version {
                None => Ok(Target { family: REFERENCE.to_owned(), version: None }),
                Some(_) => Err(TargetError::Usage(format!("`{REFERENCE}` is part of the harness and has no versions"))),
            };
        }
        let family = if target::is_file(family) { self.load(Path::new(family))? } else { self.family(family)? };
        let version = self.version(&family, version)?;
        Ok(Target { family: family.name, version: Some(version) })
    }

    pub fn build(&self, target: &Target) -> Result<Built, TargetError> {
        let harness = &self.options.harness;
        if target.family == REFERENCE {
            return Ok(Built {
                provenance: Provenance { name: target.to_string(), ..Provenance::default() },
                app: Launch::new(harness, ["reference-host"]),
                empty: Launch::new(harness, ["reference-host", "--empty"]),
                folder: None,
            });
        }
        let family = self.family(&target.family)?;
        let version = self.version(&family, target.version.clone())?;
        let sdk = Sdk::find(self.options.framework.as_deref())?;
        if family.drain && is_net_framework(&sdk.framework) {
            return Err(TargetError::Usage(format!("{target} needs .NET 8 or later, as MtpDrain.MSTest does")));
        }
        let drain = family.drain.then(|| DrainPackage::pack(self)).transpose()?;
        let project = host::project(&family, &version, self.options.mtp.as_ref(), drain.as_ref());
        let output = project::build(&project, &sdk, &Feeds::choose(&self.options.feeds)?)?;
        let launch = |app| {
            family.environment.iter().fold(host::launch(&output, app), |host, (name, value)| host.env(name, value))
        };
        let (app, empty) = (launch(host::APP), launch(host::EMPTY));
        let provenance = Provenance { prototype: family.prototype, ..output.provenance };
        Ok(Built { provenance, app, empty, folder: Some(output.folder) })
    }

    /// Builds any project, with the feeds, the pinning and the cache that targets have.
    pub fn build_project(&self, project: &Project) -> Result<BuiltProject, TargetError> {
        project::build(project, &self.sdk()?, &Feeds::choose(&self.options.feeds)?)
    }

    pub fn newest(&self, package: &str) -> Result<NuGetVersion, TargetError> {
        let feeds = Feeds::choose(&self.options.feeds)?.first();
        let newest = match feeds.versions_in_folders(package) {
            Some(versions) => versions.into_iter().max(),
            None => restore::newest(package, &self.sdk()?, &feeds)?,
        };
        newest.ok_or_else(|| TargetError::NoVersion { package: package.to_owned(), feed: feeds.to_string() })
    }

    /// The `dotnet` that builds and runs targets, with no arguments.
    pub fn dotnet(&self) -> Result<Launch, TargetError> {
        Ok(self.sdk()?.launch())
    }

    /// The SDK for all but hosts. Only a host is ever built for .NET Framework.
    fn sdk(&self) -> Result<Sdk, TargetError> {
        Sdk::find(self.options.framework.as_deref().filter(|framework| !is_net_framework(framework)))
    }

    fn version(&self, family: &Family, named: Option<NuGetVersion>) -> Result<NuGetVersion, TargetError> {
        let mtp = self.options.mtp.as_ref().filter(|_| family.package.eq_ignore_ascii_case(PLATFORM));
        let name = &family.name;
        let version = match (named, mtp) {
            (Some(named), Some(mtp)) if named != *mtp => {
                return Err(TargetError::Usage(format!(
                    "the version in {name}@{named} is MTP's, but --mtp says {mtp}: name {name}@{mtp}"
                )));
            }
            (Some(named), _) => named,
            (None, Some(mtp)) => mtp.clone(),
            (None, None) => self.newest(&family.package)?,
        };
        match &family.oldest {
            Some(oldest) if version.without_suffix() < *oldest => {
                Err(TargetError::Usage(format!("{name}@{version} is too old: its fixtures need {oldest} or later")))
            }
            _ => Ok(version),
        }
    }

    fn family(&self, name: &str) -> Result<Family, TargetError> {
        let families = self.families.lock().unwrap_or_else(PoisonError::into_inner);
        let known = families.keys().map(String::as_str).chain([REFERENCE]);
        families.get(&name.to_ascii_lowercase()).cloned().ok_or_else(|| target::unknown(name, known.collect()))
    }

    fn load(&self, file: &Path) -> Result<Family, TargetError> {
        let family = Family::load(file)?;
        let mut families = self.families.lock().unwrap_or_else(PoisonError::into_inner);
        if family.name == REFERENCE || *families.entry(family.name.clone()).or_insert(family.clone()) != family {
            let problem = format!("another target is already named `{}`: choose a new `name`", family.name);
            return Err(TargetError::TargetFile { file: file.to_owned(), problem });
        }
        Ok(family)
    }
}
