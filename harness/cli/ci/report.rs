//! `ci report`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use crate::report::{OutDir, RunReport, plain};
use crate::suite::SuiteError;

use super::patch::{self, PATCH_FILE};
use super::{SHARD_FILE, ShardAttempt, TestedSide, arguments_of, option, write};
use crate::cli::console::print;
use crate::cli::{CommandResult, reports};

const SUMMARY_FILE: &str = "summary.md";
/// GitHub drops a summary that is over 1 MiB.
const MAX_SUMMARY_BYTES: usize = 1_000_000;

#[derive(clap::Args)]
pub(in crate::cli) struct CiReportArgs {
    /// The folder that has the output folders of `ci run`, of any number of attempts
    #[arg(value_name = "DIR")]
    shards: PathBuf,
    /// The checked-in snapshots, from the root of the checkout
    #[arg(long, value_name = "DIR")]
    snapshots: PathBuf,
    /// The name under which the output folder will be published, for the advice on a failure
    #[arg(long, value_name = "NAME")]
    artifact: Option<String>,
    /// Where the merged reports, the summary and the new snapshots go
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

pub(super) fn run(args: &CiReportArgs) -> Result<CommandResult, SuiteError> {
    let (shards, out) = (report_folders(&args.shards)?, OutDir::open(&args.out)?);
    let (mut passed, mut cases) = (true, vec![]);
    for (side, folders) in &shards {
        let merged = args.out.join(side.to_string());
        let words = [option("out", &merged), "--".into()].into_iter().chain(folders.iter().map(Into::into));
        passed &= matches!(reports::merge(&arguments_of("merge", words.collect())?)?, CommandResult::Passed);
        cases.extend(RunReport::load(&merged)?.cases);
    }

    let mut decision = if passed {
        "Passed: the build behaves as its snapshots say.\n".to_owned()
    } else {
        args.advice(patch::write_accepted(&args.snapshots, &cases, &out)?)
    };
    if !shards.contains_key(&TestedSide::Client) {
        decision += "\nThe source client was not tested: its package is not in the artifact.\n";
    }
    print(&format!("\n{decision}"));
    write(&out, SUMMARY_FILE, &summary(&decision, shards.keys(), &args.out))?;
    Ok(CommandResult::passed_if(passed))
}

impl CiReportArgs {
    /// What to do about a failure. It reads as plain text and as Markdown.
    fn advice(&self, changed_files: usize) -> String {
        if changed_files == 0 {
            return "Failed, and new snapshots would not help. Fix the failures that the report lists.\n".to_owned();
        }
        let place = match &self.artifact {
            Some(name) => format!("the artifact `{name}`"),
            None => format!("the folder `{}`", self.out.display()),
        };
        format!(
            "Failed: the build does not behave as the snapshots in `{snapshots}` say.\n\n\
             If the change is intended, copy `{PATCH_FILE}` from {place} to the root of your checkout, and run:\n\n    \
             git apply {PATCH_FILE}\n\n\
             That changes {changed_files} of the snapshot files. Review them, and commit them to this pull request.\n\
             No snapshot can accept an unmet `--require`, an unknown verdict or a broken capability that was negotiated.\n",
            snapshots = plain(&self.snapshots.to_string_lossy()),
            place = plain(&place),
        )
    }
}

/// For each side, its report's folder in the last attempt at each shard.
fn report_folders(root: &Path) -> Result<BTreeMap<TestedSide, Vec<PathBuf>>, SuiteError> {
    let mut attempts = attempts_in(root)?;
    attempts.sort_by_key(|(_, attempt)| std::cmp::Reverse(attempt.attempt));
    let mut seen = BTreeSet::new();
    attempts.retain(|(_, attempt)| seen.insert(attempt.shard.clone()));

    let mut folders = BTreeMap::<_, Vec<_>>::new();
    for (folder, ShardAttempt { shard, attempt, sides }) in attempts {
        for side in sides {
            let report = folder.join(side.to_string());
            if !report.join("report.json").is_file() {
                return Err(SuiteError::Harness(format!(
                    "attempt {attempt} at shard {shard} ended with no report on the {side}: its job's log says why. \
                     Rerun that job."
                )));
            }
            folders.entry(side).or_default().push(report);
        }
    }
    if folders.is_empty() {
        let root = root.display();
        return Err(SuiteError::Harness(format!("there is no shard in {root}: the logs of the earlier jobs say why")));
    }
    Ok(folders)
}

/// A service downloads each artifact to a folder of its own, but GitHub leaves that out if there is only one.
fn attempts_in(root: &Path) -> Result<Vec<(PathBuf, ShardAttempt)>, SuiteError> {
    let children = fs::read_dir(root).into_iter().flatten().flatten().map(|entry| entry.path());
    let folders = children.chain([root.to_owned()]).filter(|folder| folder.join(SHARD_FILE).is_file());
    let read = |folder: PathBuf| {
        let file = folder.join(SHARD_FILE);
        let attempt = fs::read(&file).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?));
        let damaged = |cause| SuiteError::Usage(format!("cannot read {}: {cause}. Rerun its job.", file.display()));
        Ok((folder, attempt.map_err(damaged)?))
    };
    folders.map(read).collect()
}

/// The decision, and then the summary of each side.
fn summary<'a>(decision: &str, sides: impl Iterator<Item = &'a TestedSide>, out: &Path) -> String {
    let mut page = format!("# MTP conformance\n\n{decision}");
    for side in sides {
        let text = fs::read_to_string(out.join(side.to_string()).join(SUMMARY_FILE)).ok();
        let text = text.filter(|text| page.len() + text.len() < MAX_SUMMARY_BYTES);
        let text = text.unwrap_or_else(|| format!("See `{side}/{SUMMARY_FILE}` in the report's artifact.\n"));
        page += &format!("\n# The {side}\n\n{text}");
    }
    page
}
