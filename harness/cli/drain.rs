//! `drain-relay`: what a client starts in place of an MSTest host that has the drain adapter.

use std::ffi::OsString;

use crate::client::LaunchError;
use crate::drain;
use crate::relay::Proxy;
use crate::suite::SuiteError;

use super::{CommandResult, block_on, console};

#[derive(clap::Args)]
pub(super) struct DrainArgs {
    /// The host's command, with MTP's server arguments: dotnet Tests.dll --server --client-port N
    #[arg(last = true, required = true)]
    host: Vec<OsString>,
}

pub(super) fn run(args: &DrainArgs) -> Result<CommandResult, SuiteError> {
    let host = Proxy::parse(&args.host).ok_or_else(|| {
        SuiteError::Usage("the host's command names no client: end it with `--server --client-port N`".to_owned())
    })?;
    let no_adapter = || {
        console::status(
            "warning: this host has no drain adapter, so it is relayed as it is; see docs/mstest-drain.md to add one",
        );
    };
    match block_on(drain::serve(host, no_adapter))? {
        Ok(exit) => exit.imitate(),
        Err(error @ LaunchError::Spawn(..)) => Err(SuiteError::Usage(error.to_string())),
        Err(LaunchError::Listen(cause)) => {
            Err(SuiteError::Harness(format!("cannot connect the host to a client on 127.0.0.1: {cause}")))
        }
        Err(error) => Err(SuiteError::Harness(error.to_string())),
    }
}
