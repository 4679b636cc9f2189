//! The clients that `--client` can name.

use std::path::Path;

use super::Error;
use crate::case::Client;
use crate::process::Launch;
use crate::report::Provenance;
use crate::targets::Builder;

/// A client, before it is built.
#[derive(Clone, Debug, PartialEq)]
pub enum ClientChoice {
    /// The library in this crate.
    Builtin,
    /// Someone's own driver.
    Command(Launch),
}

impl ClientChoice {
    /// Reads `builtin`, or a command line.
    pub fn parse(text: &str) -> Result<ClientChoice, Error> {
        if text.trim().eq_ignore_ascii_case("builtin") {
            return Ok(ClientChoice::Builtin);
        }
        // A path with spaces needs no further quotes.
        let words = if Path::new(text).is_file() { Some(vec![text.to_owned()]) } else { shlex::split(text) };
        match words.as_deref() {
            Some([program, args @ ..]) if is_program(program) => Ok(ClientChoice::Command(Launch::new(program, args))),
            _ => Err(Error::Usage(format!(
                "`{text}` is no client: name `builtin`, or a command that exists{}",
                super::suggestion(text, ["builtin"])
            ))),
        }
    }

    /// Its name in reports and snapshots. A command may hold anything, so it is not repeated there.
    pub fn name(&self) -> String {
        match self {
            ClientChoice::Builtin => "builtin".to_owned(),
            ClientChoice::Command(_) => "external".to_owned(),
        }
    }

    /// Makes it ready to start. `harness` is the `mtp-conformance` binary.
    pub fn build(&self, _: &Builder, harness: &Path) -> Result<(Client, Option<Provenance>), Error> {
        Ok(match self {
            ClientChoice::Builtin => (Client::Builtin, None),
            ClientChoice::Command(driver) => {
                (Client::External { driver: driver.clone(), stand_in: harness.into() }, None)
            }
        })
    }
}

fn is_program(program: &str) -> bool {
    let on_path = |path: std::ffi::OsString| std::env::split_paths(&path).any(|folder| folder.join(program).is_file());
    if program.contains('/') { Path::new(program).is_file() } else { std::env::var_os("PATH").is_some_and(on_path) }
}
