//! `--overlay`: loose assemblies in place of a host's own.
//!
//! The hosts start from a folder of hard links to the cached build, in which only the replaced files are new.
//! Symbolic links would not do, since `dotnet` follows the app's link back to the cached folder.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use data_encoding::BASE64;
use sha2::{Digest, Sha512};

use super::Package;
use super::cache::{Cache, Work};
use super::error::At;
use super::host::{APP, EMPTY};
use super::{Builder, Built, PLATFORM, Project, TargetError};
use crate::process::{self, Exit};

const LOAD_CHECK: &str = "LoadCheck";

/// The assemblies of a folder, as they were when it was read. Keep it for as long as its hosts run.
pub struct Overlay {
    folder: PathBuf,
    assemblies: BTreeMap<OsString, Assembly>,
    /// The folders that the hosts start from.
    copies: Vec<Work>,
}

struct Assembly {
    bytes: Vec<u8>,
    symbols: Option<Vec<u8>>,
}

impl Overlay {
    /// Reads each `.dll` directly in a folder, and its `.pdb`.
    pub fn read(folder: &Path) -> Result<Overlay, TargetError> {
        let mut overlay = Overlay { folder: folder.to_owned(), assemblies: BTreeMap::new(), copies: vec![] };
        for entry in fs::read_dir(folder).map_err(|cause| overlay.error(cause))? {
            let entry = entry.map_err(|cause| overlay.error(cause))?;
            let path = entry.path();
            if path.extension().is_some_and(|extension| extension == "dll") && path.is_file() {
                let (bytes, symbols) = (fs::read(&path).at(&path)?, fs::read(path.with_extension("pdb")).ok());
                overlay.assemblies.insert(entry.file_name(), Assembly { bytes, symbols });
            }
        }
        if overlay.assemblies.is_empty() {
            return Err(overlay.error("it has no .dll file: name the folder that the assemblies are directly in"));
        }
        Ok(overlay)
    }

    /// Makes the hosts start with these assemblies, and adds them to their provenance. Each assembly must replace one
    /// in at least one of the hosts.
    pub fn apply(&mut self, builder: &Builder, hosts: &mut [Built]) -> Result<(), TargetError> {
        let unused = self.assemblies.keys().filter(|name| !hosts.iter().any(|host| has(host, name)));
        let unused: Vec<_> = unused.map(|name| name.to_string_lossy()).collect();
        if !unused.is_empty() {
            return Err(self.error(format!(
                "{} would replace nothing, since no selected target has an assembly of that name. \
                 Name a folder with only the assemblies to replace.",
                unused.join(", ")
            )));
        }
        hosts.iter_mut().try_for_each(|host| self.apply_to(builder, host))
    }

    fn apply_to(&mut self, builder: &Builder, host: &mut Built) -> Result<(), TargetError> {
        let replaced: Vec<_> = self.assemblies.iter().filter(|(name, _)| has(host, name)).collect();
        let Some(build) = host.folder.clone().filter(|_| !replaced.is_empty()) else { return Ok(()) };
        let copy = Cache::open()?.overlay()?;
        link_tree(&build, copy.path())?;
        for (name, assembly) in &replaced {
            for file in [APP, EMPTY].map(|app| copy.path().join(app).join(name)).iter().filter(|file| file.is_file()) {
                replace(file, Some(&assembly.bytes))?;
                replace(&file.with_extension("pdb"), assembly.symbols.as_deref())?;
            }
            if Path::new(name).file_stem() == Some(PLATFORM.as_ref()) {
                host.provenance.assets.loaded = None;
            }
            host.provenance.packages.push(Package {
                id: name.to_string_lossy().into_owned(),
                version: "overlay".to_owned(),
                sha512: BASE64.encode(&Sha512::digest(&assembly.bytes)),
            });
        }
        self.check_loading(builder, &copy.path().join(APP), replaced.iter().map(|(name, _)| *name))?;

        for launch in [&mut host.app, &mut host.empty] {
            for word in launch.args.iter_mut().chain([launch.program.as_mut_os_string()]) {
                if let Ok(relative) = Path::new(word).strip_prefix(&build) {
                    *word = copy.path().join(relative).into();
                }
            }
        }
        host.folder = Some(copy.path().to_owned());
        self.copies.push(copy);
        Ok(())
    }

    /// Asks the runtime, so that a file which it cannot load is one error, and not a crash in every case.
    fn check_loading<'a>(
        &self,
        builder: &Builder,
        app: &Path,
        names: impl Iterator<Item = &'a OsString>,
    ) -> Result<(), TargetError> {
        let project = Project::new("the check of overlays")
            .file(format!("{LOAD_CHECK}/{LOAD_CHECK}.csproj"), r#"<Project Sdk="Microsoft.NET.Sdk" />"#)
            .file(format!("{LOAD_CHECK}/Program.cs"), include_str!("../../dotnet-targets/LoadCheck.cs"));
        let launch = super::host::launch(&builder.build_project(&project)?, LOAD_CHECK);
        let mut command = launch.command();
        command.arg(app).args(names);
        let checked = process::run(command).at(&launch.program)?;
        if checked.exit == Exit::Code(0) {
            return Ok(());
        }
        Err(self.error(checked.stderr.trim()))
    }

    fn error(&self, problem: impl std::fmt::Display) -> TargetError {
        TargetError::Usage(format!("cannot use the overlay {}: {problem}", self.folder.display()))
    }
}

fn has(host: &Built, assembly: &OsString) -> bool {
    host.app_folder().is_some_and(|folder| folder.join(assembly).is_file())
}

/// Copies only on a file system that has no hard links.
fn link_tree(from: &Path, to: &Path) -> Result<(), TargetError> {
    fs::create_dir_all(to).at(to)?;
    for entry in fs::read_dir(from).at(from)? {
        let name = entry.at(from)?.file_name();
        let (from, to) = (from.join(&name), to.join(&name));
        if !from.is_dir() {
            fs::hard_link(&from, &to).or_else(|_| fs::copy(&from, &to).map(drop)).at(&to)?;
        } else if name != "TestResults" {
            link_tree(&from, &to)?;
        }
    }
    Ok(())
}

/// Removes the link first: writing through it would change the cached build.
fn replace(file: &Path, bytes: Option<&[u8]>) -> Result<(), TargetError> {
    if file.exists() {
        fs::remove_file(file).at(file)?;
    }
    bytes.map_or(Ok(()), |bytes| fs::write(file, bytes).at(file))
}
