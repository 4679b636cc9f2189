//! The clients that `--client` can name.

use std::path::Path;

use super::SuiteError;
use crate::case::Client;
use crate::process::Launch;
use crate::report::BUILTIN;
use crate::targets::Provenance;
use crate::targets::{self, Builder, ClientLibrary, DOTNET, Target};
use crate::text::{shell, suggestion};

/// A client, before it is built.
#[derive(Clone, Debug, PartialEq)]
pub enum ClientChoice {
    Builtin,
    /// A C# client, through its driver in `fixtures`.
    Library(ClientLibrary),
    Command(Launch),
}

impl ClientChoice {
    /// Reads `builtin`, `dotnet`, `official[@V]`, or a command line.
    pub fn parse(text: &str) -> Result<ClientChoice, SuiteError> {
        if text.trim().eq_ignore_ascii_case(BUILTIN) {
            return Ok(ClientChoice::Builtin);
        }
        if let Some(library) = ClientLibrary::parse(text) {
            return Ok(ClientChoice::Library(library?));
        }
        // A path with spaces needs no further quotes.
        let words = if Path::new(text).is_file() { Some(vec![text.to_owned()]) } else { shell::words(text) };
        match words.as_deref() {
            Some([program, args @ ..]) if which::which(program).is_ok() => {
                Ok(ClientChoice::Command(Launch::new(program, args)))
            }
            _ => Err(SuiteError::Usage(format!(
                "`{text}` is not a client: name `builtin`, `dotnet`, `official[@V]`, or an executable command{}",
                suggestion(text, [BUILTIN, DOTNET, "official"])
            ))),
        }
    }

    /// Its name in reports and snapshots. A command may contain anything, so it is not repeated there.
    pub fn name(&self) -> String {
        match self {
            ClientChoice::Builtin => BUILTIN.to_owned(),
            ClientChoice::Library(library) => library.to_string(),
            ClientChoice::Command(_) => "external".to_owned(),
        }
    }

    pub fn default_targets(&self) -> Vec<Target> {
        match self {
            ClientChoice::Library(ClientLibrary::Dotnet) => targets::dotnet_defaults(),
            ClientChoice::Library(ClientLibrary::Official(_)) => targets::official_defaults(),
            ClientChoice::Builtin | ClientChoice::Command(_) => targets::defaults(),
        }
    }

    /// Makes it ready to start. `harness` is the `mtp-conformance` binary.
    pub fn build(&self, builder: &Builder, harness: &Path) -> Result<(Client, Option<Provenance>), SuiteError> {
        let (driver, provenance) = match self {
            ClientChoice::Builtin => return Ok((Client::Builtin, None)),
            ClientChoice::Library(library) => library.driver(builder).map(|(driver, built)| (driver, Some(built)))?,
            ClientChoice::Command(driver) => (driver.clone(), None),
        };
        Ok((Client::External { driver, stand_in: harness.into() }, provenance))
    }
}
