//! Has every host that a client starts go through a tap, by a startup hook of .NET.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::targets::{self, TargetError};

const HOOKS: &str = "DOTNET_STARTUP_HOOKS";
/// Tells the hook which program is the tap.
const TAP: &str = "MTP_CONFORMANCE_TAP";
/// Tell the tap where to record, and how to end the name of its folder.
const OUT: &str = "MTP_CONFORMANCE_TAP_OUT";
const LABEL: &str = "MTP_CONFORMANCE_TAP_LABEL";

/// Where the taps of one client record.
pub struct Destination {
    pub parent: PathBuf,
    /// Ends the name of each host's folder, so that those of another client can be told apart.
    pub label: String,
}

impl Destination {
    /// The destination that a tap has inherited from its client.
    pub fn inherited() -> Option<Destination> {
        Some(Destination { parent: env::var_os(OUT)?.into(), label: env::var(LABEL).ok()? })
    }

    /// Has the hosts of `client` recorded here by the program `tap`.
    pub fn attach(&self, client: &mut Command, tap: &Path) -> Result<(), TargetError> {
        // A build server may outlive the client and keep its environment, so the hook stays in the build cache.
        let mut hooks = OsString::from(targets::portable_library("MtpConformanceTap", include_str!("StartupHook.cs"))?);
        if let Some(others) = env::var_os(HOOKS).filter(|others| !others.is_empty()) {
            hooks.extend([if cfg!(windows) { ";" } else { ":" }.into(), others]);
        }
        client.env(HOOKS, hooks).env(TAP, tap).env(OUT, &self.parent).env(LABEL, &self.label);
        Ok(())
    }

    /// The folders of the hosts that have been recorded, the earliest first.
    pub fn folders(&self) -> Vec<PathBuf> {
        let entries = std::fs::read_dir(&self.parent).into_iter().flatten().flatten();
        let own = entries.filter(|entry| entry.file_name().to_string_lossy().ends_with(&self.label));
        let mut folders: Vec<_> = own.map(|entry| entry.path()).collect();
        folders.sort();
        folders
    }
}
