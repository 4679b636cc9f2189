//! Runs one scenario from start to end, and leaves no process behind.

use std::cell::{Cell, OnceCell};
use std::fs::File;
use std::io;
use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use super::{Case, CaseHosts, Client, Diagnosis, Result, Timeouts, diagnosis};
use crate::history::{Event, Header, Origin, Recorder};
use crate::process::Launch;
use crate::relay::{ByteLimit, MAX_CONNECTION_BYTES};

#[derive(Clone, Debug)]
pub struct Setup {
    /// Starts the host.
    pub app: Launch,
    /// Starts a host of the same kind with no tests.
    pub empty: Launch,
    /// Whether the host runs the bundled fixtures, and not someone's own tests.
    pub has_fixtures: bool,
    pub client: Client,
    pub timeouts: Timeouts,
    pub walk: Walk,
    /// What is added to fixture hosts to look into a failure.
    pub diagnosis: Diagnosis,
    /// The most MiB that any process of a host may have in memory.
    pub memory_limit: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Walk {
    pub seed: u64,
    pub steps: u32,
}

impl Default for Walk {
    fn default() -> Walk {
        Walk { seed: 1, steps: 30 }
    }
}

impl Setup {
    /// The most that one side may send on one connection. Fixture hosts send about 20 KB for each run, and one long message.
    pub(super) fn byte_limit(&self) -> ByteLimit {
        let for_fixtures = (24 << 20) + u64::from(self.walk.steps) * (64 << 10);
        ByteLimit::CutAt(if self.has_fixtures { for_fixtures } else { MAX_CONNECTION_BYTES })
    }
}

/// Runs a scenario on a runtime of its own, and streams its history to a file. The output of its
/// processes goes to `log`. Returns whether it ran to its end, and not interrupted.
///
/// Each case has one thread, so events are recorded in the order in which they were seen.
pub fn play(
    setup: &Setup,
    scenario: impl AsyncFnOnce(&Case<'_>) -> Result,
    header: Header,
    (history, log, diagnostic_log): (File, File, Option<File>),
    interrupt: &CancellationToken,
) -> io::Result<bool> {
    let scratch = tempfile::Builder::new().prefix("mtp-conformance-").tempdir()?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let case = Case {
        setup,
        recorder: Recorder::live(history, Header { markers: setup.has_fixtures, ..header }),
        log: Arc::new(log),
        scratch: scratch.path().to_owned(),
        hosts: CaseHosts::default(),
        driver: OnceCell::new(),
        last_op: Cell::new(0),
    };
    case.write_mutant(0)?;
    runtime.block_on(async {
        let played = interrupt.run_until_cancelled(scenario(&case)).await.is_some();
        if !played {
            case.recorder.record(0, Origin::Harness, Event::Lost("the run was interrupted".to_owned()));
        }
        let written = case.recorder.finish();
        for process in case.processes() {
            process.kill_tree().await.map_err(io::Error::other)?;
            process.finish_log().await;
        }
        diagnostic_log.map_or(Ok(()), |file| diagnosis::copy_logs(scratch.path(), file))?;
        written.map(|()| played)
    })
}
