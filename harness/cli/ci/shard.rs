//! `ci run`.

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;

use crate::contract::clause::Capability;
use crate::report::{OutDir, REPORT_JSON, plain};
use crate::suite::SuiteError;
use crate::targets::{BuildArtifact, feeds_of_checkout};

use super::{SHARD_FILE, ShardAttempt, TestedSide, arguments_of, option, write};
use crate::cli::console::status;
use crate::cli::{CommandResult, run};

/// A template passes an input that is not set as an empty value, so an empty value means that an option is left out.
#[derive(clap::Args)]
pub(in crate::cli) struct CiRunArgs {
    /// A downloaded artifact, or another folder that has one build's packages somewhere below it
    #[arg(long, value_name = "DIR")]
    packages: PathBuf,
    /// The checked-in snapshots. If the folder is missing, every case is new
    #[arg(long, value_name = "DIR")]
    snapshots: PathBuf,
    /// A NuGet folder or URL with the packages' dependencies [default: $MTP_CONFORMANCE_FEED, else the sources in
    /// ./NuGet.config]
    #[arg(long, value_name = "DIR|URL")]
    feed: Vec<String>,
    /// As for `run`. The host must meet drain and finality, and the source client must meet client
    #[arg(long, value_name = "CAPABILITY", value_delimiter = ',')]
    require: Vec<String>,
    /// As for `run`
    #[arg(long, value_name = "GLOB", value_delimiter = ',')]
    scenario: Vec<String>,
    /// As for `run`
    #[arg(long, value_name = "TFM")]
    framework: Option<String>,
    /// Which of N parts of the suite to run
    #[arg(long, value_name = "I/N", default_value = "1/1")]
    shard: String,
    /// Which attempt at this shard it is. `ci report` takes the highest
    #[arg(long, value_name = "N", default_value_t = 1)]
    attempt: u32,
    /// Where the shard's reports go
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

pub(super) fn run(args: &CiRunArgs) -> Result<CommandResult, SuiteError> {
    let artifact = BuildArtifact::find(&args.packages)?;
    let mut runs = vec![(TestedSide::Host, args.words(TestedSide::Host, &artifact)?)];
    if artifact.client.is_some() {
        runs.push((TestedSide::Client, args.words(TestedSide::Client, &artifact)?));
    } else if args.required_of(TestedSide::Client).next().is_some() {
        return Err(SuiteError::Usage(format!(
            "--require client needs the source client's package, and {} does not have it: pack it, or do not \
             require it",
            artifact.folders[0].display()
        )));
    }

    fs::create_dir_all(&args.snapshots).map_err(|cause| {
        SuiteError::Usage(format!("cannot use {} for snapshots: {cause}", args.snapshots.display()))
    })?;
    let out = OutDir::open(&args.out)?;
    // If a run below ends before it writes its report, one from an earlier attempt must not stand in for it.
    if out.path().join(SHARD_FILE).exists() {
        for (side, _) in &runs {
            let earlier = out.path().join(side.to_string()).join(REPORT_JSON);
            if earlier.exists() {
                fs::remove_file(&earlier)
                    .map_err(|cause| SuiteError::Harness(format!("cannot remove {}: {cause}", earlier.display())))?;
            }
        }
    }
    let sides = runs.iter().map(|&(side, _)| side).collect();
    let attempt = ShardAttempt { shard: args.shard.clone(), attempt: args.attempt, sides };
    write(&out, SHARD_FILE, &serde_json::to_string(&attempt).expect("an attempt is plain data"))?;

    let mut passed = true;
    for (side, words) in runs {
        status(&plain(&format!("Testing the {side} in {}", artifact.folders[0].display())));
        match run::run(arguments_of("run", words)?)? {
            // One shard may have no case that applies. `ci report` fails if none has.
            CommandResult::Passed | CommandResult::NothingRan => {}
            CommandResult::Failed => passed = false,
            other => return Ok(other),
        }
    }
    if !passed {
        status("This shard failed. The last job, `gate`, has the whole report and says how to accept a change.");
    }
    Ok(CommandResult::passed_if(passed))
}

impl CiRunArgs {
    /// The arguments of `run`.
    fn words(&self, side: TestedSide, artifact: &BuildArtifact) -> Result<Vec<OsString>, SuiteError> {
        let mut words = vec![
            option("target", artifact.target.to_string()),
            option("snapshots", &self.snapshots),
            option("shard", &self.shard),
            option("out", self.out.join(side.to_string())),
        ];
        let client = artifact.client.as_ref().filter(|_| side == TestedSide::Client);
        words.extend(client.map(|client| option("client", client.to_string())));
        words.extend(artifact.folders.iter().map(|folder| option("feed", folder)));
        words.extend(feeds_of_checkout(&self.feed)?.iter().map(|feed| option("feed", feed)));
        words.extend(self.required_of(side).map(|capability| option("require", capability)));
        words.extend(not_empty(&self.scenario).map(|glob| option("scenario", glob)));
        words.extend(not_empty(self.framework.as_slice()).map(|framework| option("framework", framework)));
        Ok(words)
    }

    /// A host can meet its capabilities before the source client asks for them, so each side has its own.
    fn required_of(&self, side: TestedSide) -> impl Iterator<Item = &str> {
        let side_of = |name: &str| match name.parse() {
            Ok(Capability::Client) => TestedSide::Client,
            _ => TestedSide::Host,
        };
        not_empty(&self.require).filter(move |name| side_of(name) == side)
    }
}

fn not_empty(values: &[String]) -> impl Iterator<Item = &str> {
    values.iter().map(|value| value.trim()).filter(|value| !value.is_empty())
}
