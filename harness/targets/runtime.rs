//! What runs a built app: .NET, .NET Framework on Windows, or Mono in its place elsewhere.

use std::fmt;
use std::path::PathBuf;

use super::error::At;
use super::{NuGetVersion, TargetError, checkout};
use crate::process::{self, Launch};

#[derive(Clone, Debug)]
pub(super) enum Runtime {
    Dotnet(NuGetVersion),
    NetFramework,
    Mono { program: PathBuf, version: String },
}

impl Runtime {
    /// What runs a .NET Framework app on this system.
    pub fn for_net_framework() -> Result<Runtime, TargetError> {
        if cfg!(windows) {
            return Ok(Runtime::NetFramework);
        }
        let program = mono()?;
        let printed = process::run(Launch::new(&program, ["--version=number"]).command()).at(&program)?.stdout;
        Ok(Runtime::Mono { program, version: printed.trim().to_owned() })
    }
}

impl fmt::Display for Runtime {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Runtime::Dotnet(version) => write!(out, ".NET {version}"),
            Runtime::NetFramework => out.write_str(".NET Framework"),
            Runtime::Mono { version, .. } => write!(out, "Mono {version}"),
        }
    }
}

/// The `mono` on `PATH`, or else the checkout's.
pub fn mono() -> Result<PathBuf, TargetError> {
    let own = || checkout().map(|checkout| checkout.join(".mono/bin/mono")).filter(|program| program.is_file());
    which::which("mono").ok().or_else(own).ok_or(TargetError::NoMono)
}
