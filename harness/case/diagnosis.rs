//! What helps to find the cause of a failure: a debugger, MTP's diagnostic log, and further arguments for the host.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use crate::process::Launch;

/// The folder, within a case's own, to which its hosts write their diagnostic logs.
const LOGS: &str = "diagnostics";
/// The same for their results. It is not `TestResults` alone, where MSTest goes when it is told of no folder.
const RESULTS: &str = "platform/TestResults";

/// How hosts are started when someone is looking into a failure.
#[derive(Clone, Debug, Default)]
pub struct Diagnosis {
    pub arguments: Vec<OsString>,
    pub keeps_log: bool,
    /// If set, each host waits for a debugger, and this is called with its process ID.
    pub debugger: Option<fn(u32)>,
}

impl Diagnosis {
    /// The command for a fixture host. `scratch` is the case's own folder.
    pub(super) fn applied_to(&self, mut launch: Launch, scratch: &Path) -> Launch {
        launch.args.extend(self.arguments.iter().cloned());
        // By default, MTP writes beside the app, which is in the build cache.
        launch = launch
            .env("platformOptions__resultDirectory", scratch.join(RESULTS))
            .env("TESTINGPLATFORM_DIAGNOSTIC_OUTPUT_DIRECTORY", scratch.join(LOGS));
        if self.keeps_log {
            // Unlike the options, these variables are the same in MTP 1 and 2. A host may be killed, so it must not buffer.
            launch = launch
                .env("TESTINGPLATFORM_DIAGNOSTIC", "1")
                .env("TESTINGPLATFORM_DIAGNOSTIC_VERBOSITY", "Trace")
                .env("TESTINGPLATFORM_DIAGNOSTIC_FILELOGGER_SYNCHRONOUSWRITE", "1");
        }
        // A debugger looks for .NET's sockets in the system's own temporary folder.
        match self.debugger {
            Some(_) => launch
                .env("DOTNET_EnableDiagnostics_Debugger", "1")
                .env("DOTNET_EnableDiagnostics_IPC", "1")
                .env("TESTINGPLATFORM_WAIT_ATTACH_DEBUGGER", "1"),
            None => launch.temporary_files_in(scratch),
        }
    }
}

/// Copies the diagnostic logs of a case's hosts into one file, the earliest first.
pub(super) fn copy_logs(scratch: &Path, mut to: File) -> io::Result<()> {
    let logs = fs::read_dir(scratch.join(LOGS)).into_iter().flatten().flatten();
    let mut logs: Vec<_> = logs.map(|entry| entry.path()).collect();
    logs.sort();
    for log in logs {
        writeln!(to, "==> {} <==", log.file_name().unwrap_or_default().display())?;
        io::copy(&mut File::open(log)?, &mut to)?;
    }
    Ok(())
}
