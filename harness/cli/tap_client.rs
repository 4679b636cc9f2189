//! `tap --client`. The standard streams and the exit code are the client's, and the summary goes to standard error.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{self, Path, PathBuf};
use std::time::Duration;

use super::console::status;
use super::tap::HISTORY;
use super::{CommandResult, block_on, own_path, reports};
use crate::contract::clause::Class;
use crate::contract::verdict::{Ruling, Verdict};
use crate::process::{Launch, run_in_foreground};
use crate::report::{CaseReport, CaseStatus, OutDir, ReportError, plain};
use crate::suite::SuiteError;
use crate::tap::hook::Destination;
use crate::text::count;

/// How long the taps get to finish their histories after the client has gone.
const LAST_WORDS: Duration = Duration::from_secs(15);

pub(super) fn run(command: &[OsString], out: &Path) -> Result<CommandResult, SuiteError> {
    let parent = path::absolute(out).map_err(|cause| ReportError::writing(out, cause))?;
    let destination = Destination { parent, label: format!("-{:08x}", fastrand::u32(..)) };
    // On Windows, a client may be a script such as `code.cmd`, which a shell finds without its extension.
    let program = which::which(&command[0]).unwrap_or_else(|_| command[0].clone().into());
    let mut client = Launch::new(program, &command[1..]).command();
    destination.attach(&mut client, &own_path()?)?;
    let exit = block_on(run_in_foreground(client))?
        .map_err(|error| SuiteError::Usage(format!("cannot start {}: {error}", command[0].display())))?;

    let folders = destination.folders();
    let _ = block_on(async { tokio::time::timeout(LAST_WORDS, all_finished(&folders)).await })?;
    summary(&folders, out).iter().for_each(|line| status(&plain(line)));
    exit.imitate()
}

/// A tap keeps its folder locked for as long as it records.
async fn all_finished(folders: &[PathBuf]) {
    let mut poll = tokio::time::interval(Duration::from_millis(20));
    for folder in folders {
        while let Err(ReportError::Busy(_)) = OutDir::open(folder) {
            poll.tick().await;
        }
    }
}

fn summary(folders: &[PathBuf], out: &Path) -> Vec<String> {
    if folders.is_empty() {
        return vec![
            "mtp-conformance tap: the client started no MTP host in server mode. A host on .NET Framework, or a \
             trimmed one, runs no startup hook: use `tap --install` for it."
                .to_owned(),
        ];
    }
    let mut lines =
        vec![format!("mtp-conformance tap: recorded {} in {}.", count(folders.len(), "host"), out.display())];
    let mut cases = vec![];
    for history in folders.iter().map(|folder| out.join(folder.file_name().unwrap_or_default()).join(HISTORY)) {
        match reports::judged(&history) {
            Ok(case) => cases.push(case),
            Err(error) => lines.push(format!("  {error}")),
        }
    }
    let (failed, passed): (Vec<_>, Vec<_>) = cases.iter().partition(|case| case.status == CaseStatus::Failed);
    for (problem, cases) in problems(&failed) {
        lines.push(format!("  {problem}"));
        lines.push(format!("    in {}, as in: {}", count(cases.len(), "host"), cases[0].rerun));
    }
    lines.push(match failed.len() {
        0 if passed.len() == folders.len() => "Passed: neither the client nor a host broke the protocol.".to_owned(),
        failed => format!("Failed: {failed} of {} broke the protocol.", count(folders.len(), "conversation")),
    });
    lines
}

/// Each problem once, with the cases that have it.
fn problems<'a>(failed: &[&'a CaseReport]) -> BTreeMap<String, Vec<&'a CaseReport>> {
    let mut problems = BTreeMap::<_, Vec<_>>::new();
    for &case in failed {
        let is_broken = |it: &&Ruling| it.verdict == Verdict::Fail && it.id.binds_today();
        let broken = case.judgement.clauses.iter().filter(is_broken).map(|ruling| {
            let who = if ruling.id.class() == Class::Client { "The client" } else { &case.target };
            format!("{who} broke {}: {}", ruling.id, ruling.reason)
        });
        broken.chain(case.judgement.unacceptable()).for_each(|it| problems.entry(it).or_default().push(case));
    }
    problems
}
