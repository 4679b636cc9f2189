//! What to start, and with which environment.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

use super::system;

/// What an isolated process inherits beyond what any program needs: settings without which .NET may not start, and
/// the tags by which this crate and `MtpDrain.Client` find its descendants.
const ISOLATED_INHERITS: &str =
    "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT DOTNET_ICU_VERSION_OVERRIDE MTP_CONFORMANCE_GROUP_* MTPDRAIN_HOST_*";
/// Under Wine, .NET may need settings of its runtime in order to run at all.
const WINE_INHERITS: &str = "CORECLR_* DOTNET_EnableWriteXorExecute";

/// A command line, with what it adds to the environment.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Launch {
    /// The program.
    pub program: PathBuf,
    /// Its arguments.
    pub args: Vec<OsString>,
    /// Variables to set.
    pub env: Vec<(String, OsString)>,
    /// The working folder, if not the current one.
    pub folder: Option<PathBuf>,
    /// Whether it inherits only the few variables that it needs to start, so that no setting of the caller reaches it.
    #[serde(default)]
    pub is_isolated: bool,
}

impl Launch {
    /// A program and its arguments.
    pub fn new(program: impl Into<PathBuf>, args: impl IntoIterator<Item = impl Into<OsString>>) -> Launch {
        Launch { program: program.into(), args: args.into_iter().map(Into::into).collect(), ..Launch::default() }
    }

    /// Sets a variable.
    pub fn env(mut self, name: &str, value: impl Into<OsString>) -> Launch {
        self.env.push((name.to_owned(), value.into()));
        self
    }

    /// Has the program keep its temporary files in this folder.
    pub fn temporary_files_in(self, folder: &Path) -> Launch {
        system::TEMP_VARIABLES.iter().fold(self, |launch, name| launch.env(name, folder))
    }

    /// The same, as a command that can be started.
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        if self.is_isolated {
            command.env_clear().envs(inherited_variables(ISOLATED_INHERITS));
        }
        command.args(&self.args).envs(self.env.iter().cloned());
        if let Some(folder) = &self.folder {
            command.current_dir(folder);
        }
        command
    }
}

/// This process's variables that any program needs, and those whose names match one of the globs, which have spaces
/// between them.
pub fn inherited_variables(globs: &str) -> impl Iterator<Item = (OsString, OsString)> + use<> {
    let globs = [system::ESSENTIAL_VARIABLES, globs, if is_under_wine() { WINE_INHERITS } else { "" }];
    let globs: Vec<_> =
        globs.iter().flat_map(|it| it.split_whitespace()).map(WildMatch::new_case_insensitive).collect();
    env::vars_os().filter(move |(name, _)| globs.iter().any(|glob| glob.matches(&name.to_string_lossy())))
}

/// Whether this is a Windows program that Wine runs.
pub fn is_under_wine() -> bool {
    cfg!(windows) && env::var_os("WINECONFIGDIR").is_some()
}
