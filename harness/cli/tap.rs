//! `tap`. While it stands in for a host, the standard streams and the exit code are that host's.

use std::ffi::OsString;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Instant;

use crate::history::{Header, Recorder};
use crate::process::{self, Launch};
use crate::relay::Proxy;
use crate::report::{self, CaseReport, OutDir, RunReport, plain};
use crate::suite::SuiteError;
use crate::tap::hook::Destination;
use crate::tap::{self, install};

use super::console::{print, status};
use super::{CommandResult, block_on, own_path, reports};

pub(super) const HISTORY: &str = "history.jsonl";

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("what"))]
#[command(
    override_usage = "mtp-conformance tap [OPTIONS] <--client -- COMMAND|--install APP|--uninstall APP|-- COMMAND>"
)]
pub(super) struct TapArgs {
    /// Put a tap in place of this test app's executable, so that every client goes through it
    #[arg(long, value_name = "APP", group = "what")]
    install: Option<PathBuf>,
    /// Put the executable back
    #[arg(long, value_name = "APP", group = "what")]
    uninstall: Option<PathBuf>,
    /// Each host gets a new folder in this one, with its history and reports
    #[arg(long, value_name = "DIR", default_value = "reports/tap")]
    out: PathBuf,
    /// Run a command that starts no server, such as --list-tests, unrecorded
    #[arg(long, requires = "host")]
    pass_through: bool,
    /// COMMAND is a client: run it, record every host that it starts, and sum up the verdicts
    #[arg(long, requires = "host", conflicts_with = "pass_through")]
    client: bool,
    /// Run COMMAND, or else its own command line, in place of this process, which waits in the startup hook
    #[arg(long, hide = true)]
    instead_of: Option<u32>,
    /// The client's command, or the host's with the server arguments that its client gave
    #[arg(trailing_var_arg = true, value_name = "COMMAND", group = "what")]
    #[arg(required_unless_present_any = ["install", "uninstall", "instead_of"])]
    host: Vec<OsString>,
}

pub(super) fn run(args: &TapArgs) -> Result<CommandResult, SuiteError> {
    let refused =
        |verb: &str, app: &Path, error| SuiteError::Usage(format!("cannot {verb} {}: {error}", app.display()));
    let shown = |path: &Path| plain(&path.to_string_lossy());
    if let Some(app) = &args.install {
        ensure_writable(&args.out)?;
        let app = install::install(app, &own_path()?, &args.out).map_err(|error| refused("tap", app, error))?;
        print(&format!("{} is tapped, until --uninstall or a build replaces it.\n", shown(&app)));
        print(&format!("Each host that a client starts is recorded in {}.\n", shown(&args.out)));
        return Ok(CommandResult::Passed);
    }
    if let Some(app) = &args.uninstall {
        let app = install::uninstall(app).map_err(|error| refused("restore", app, error))?;
        print(&format!("{} is no longer tapped.\n", shown(&app)));
        return Ok(CommandResult::Passed);
    }
    if args.client {
        ensure_writable(&args.out)?;
        return super::tap_client::run(&args.host, &args.out);
    }
    let (command, destination) = match args.instead_of {
        Some(pid) => Some(args.host.clone())
            .filter(|command| !command.is_empty())
            .or_else(|| process::command_line(pid))
            .zip(Destination::inherited())
            .ok_or_else(|| SuiteError::Harness(format!("the tap cannot read the command line of process {pid}")))?,
        None => (args.host.clone(), Destination { parent: args.out.clone(), label: String::new() }),
    };
    match (Proxy::parse(&command), &command[..]) {
        (Some(host), _) => stand_in(host, &destination, args.instead_of),
        (None, [program, arguments @ ..]) if args.pass_through || args.instead_of.is_some() => {
            let Err(error) = process::hand_over(Launch::new(program, arguments).command(), |_| Ok(()));
            Err(refused("start", program.as_ref(), error))
        }
        (None, _) => Err(SuiteError::Usage(
            "the command names no client on loopback with --client-port: a client must start `tap -- COMMAND` \
             and add its server arguments. To run a client itself, use `tap --client -- COMMAND`"
                .to_owned(),
        )),
    }
}

fn stand_in(host: Launch, destination: &Destination, stands_for: Option<u32>) -> Result<CommandResult, SuiteError> {
    let (began, report) = (Instant::now(), RunReport::start());
    let out = OutDir::open(new_folder(&destination.parent, &destination.label)?)?;
    let dll = host.args.iter().map(Path::new).find(|argument| argument.extension().is_some_and(|it| it == "dll"));
    let header = Header {
        target: install::untapped_name(dll.unwrap_or(&host.program)),
        client: "tapped".to_owned(),
        scenario: "tap".to_owned(),
        open_ended: true,
        ..Header::default()
    };

    let recorder = Recorder::new(out.create(HISTORY)?, header);
    let exit = match block_on(tap::record(host, &recorder, stands_for))? {
        Ok(exit) => exit,
        Err(error) => {
            // Windows cannot remove a folder that has an open file.
            let folder = out.path().to_owned();
            drop((recorder, out));
            let _ = fs::remove_dir_all(folder);
            return Err(SuiteError::Usage(error.to_string()));
        }
    };
    // Lost evidence is the one thing worth a line of our own, and the host has had its last word.
    if let Err(error) = save(&recorder, report, began, &out) {
        status(&format!("mtp-conformance tap: {}", plain(&error.to_string())));
    }
    exit.imitate()
}

fn save(recorder: &Recorder, mut report: RunReport, began: Instant, out: &OutDir) -> Result<(), SuiteError> {
    let path = out.path().join(HISTORY);
    recorder.finish().map_err(|cause| report::ReportError::writing(&path, cause))?;
    report.cases = vec![CaseReport { history: Some(HISTORY.to_owned()), ..reports::judged(&path)? }];
    report.duration_ms = began.elapsed().as_millis() as u64;
    Ok(out.save(&report)?)
}

/// A client would hide this error, so it is better found first.
fn ensure_writable(parent: &Path) -> Result<(), SuiteError> {
    new_folder(parent, "").map(|probe| _ = fs::remove_dir(probe))
}

/// A folder that no other tap has or had, named so that they sort by time.
fn new_folder(parent: &Path, label: &str) -> Result<PathBuf, SuiteError> {
    let create = || -> io::Result<PathBuf> {
        fs::create_dir_all(parent)?;
        let time = chrono::Utc::now().format("%Y%m%d-%H%M%S%.3f-").to_string();
        Ok(tempfile::Builder::new().prefix(&time).suffix(label).tempdir_in(parent)?.keep())
    };
    create().map_err(|error| {
        SuiteError::Usage(format!("cannot record in {}: {error}; name another --out", parent.display()))
    })
}
