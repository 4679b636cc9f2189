//! The hidden commands with which this binary is the reference host or the reference client.

use std::ffi::OsString;

use crate::reference::{self, Behaviour, Fault};
use crate::selftest::{self, ClientFault};
use crate::suite::SuiteError;
use crate::wire::client_port;
use crate::wire::proposed::Finality;

use super::{CommandResult, block_on};

#[derive(clap::Args)]
pub(super) struct HostArgs {
    /// Have no tests
    #[arg(long)]
    empty: bool,
    /// How to mark final results: explicit or unless-superseded
    #[arg(long, default_value = "explicit")]
    finality: Finality,
    /// Do not advertise request isolation, and refuse a request while another is active
    #[arg(long)]
    no_isolation: bool,
    /// Break the contract in one way
    #[arg(long)]
    fault: Option<Fault>,
    /// MTP's server arguments
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    server: Vec<OsString>,
}

#[derive(clap::Args)]
pub(super) struct ClientArgs {
    /// Break the contract in one way
    #[arg(long)]
    fault: Option<ClientFault>,
}

pub(super) fn host(args: &HostArgs) -> Result<CommandResult, SuiteError> {
    let port = client_port(&args.server)
        .ok_or_else(|| SuiteError::Usage("name the client's port with --client-port".into()))?;
    let behaviour = Behaviour {
        empty: args.empty,
        finality: args.finality,
        isolates_requests: !args.no_isolation,
        fault: args.fault,
    };
    let code = block_on(reference::serve(behaviour, port))?;
    code.map(CommandResult::Code)
        .map_err(|error| SuiteError::Harness(format!("cannot connect to port {port}: {error}")))
}

pub(super) fn client(args: &ClientArgs) -> Result<CommandResult, SuiteError> {
    let served = block_on(selftest::serve_client(args.fault))?;
    served
        .map(|()| CommandResult::Passed)
        .map_err(|error| SuiteError::Usage(format!("a line is not a command: {error}")))
}
