//! Stands in for a CI service: it runs each job in a new folder, and keeps the artifacts that they publish.

use std::collections::BTreeMap;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use wildmatch::WildMatch;

use super::template::{CiService, StepAction, Variables};
use crate::support::Sandbox;

pub const SHARDS: u32 = 2;

/// A pull request's pipeline. Its sandbox has the repository in `repo`, and each artifact in `artifacts/NAME`.
pub struct Pipeline {
    pub sandbox: Sandbox,
    /// What every step has in its environment.
    pub env: BTreeMap<&'static str, PathBuf>,
    /// `success`, `failure` or `skipped` for the build and for each job.
    pub results: BTreeMap<String, &'static str>,
    service: CiService,
    variables: Variables,
    attempt: u32,
}

impl Pipeline {
    pub fn new(service: CiService) -> Pipeline {
        let sandbox = Sandbox::new();
        // In place of a download and a build, these note their arguments and install the binary under test.
        let note = "#!/bin/sh\necho \"${0##*/} $*\"\n";
        sandbox.write("tools/rustup", note);
        sandbox.write("tools/cargo", format!("{note}mkdir -p harness/bin && cp \"$BUILT\" harness/bin\n"));
        for tool in ["tools/rustup", "tools/cargo"] {
            fs::set_permissions(sandbox.path(tool), fs::Permissions::from_mode(0o755)).unwrap();
        }
        let path = env::var_os("PATH").unwrap();
        let path = env::join_paths([sandbox.path("tools")].into_iter().chain(env::split_paths(&path))).unwrap();
        let env = [("PATH", path.into()), ("BUILT", env!("CARGO_BIN_EXE_mtp-conformance").into())].into();

        let defaults = service.inputs().into_iter().filter_map(|(name, value)| Some((service.input(&name), value?)));
        let (variables, results) = (defaults.collect(), [("build".to_owned(), "success")].into());
        let mut pipeline = Pipeline { sandbox, env, results, service, variables, attempt: 0 };
        pipeline.set("harness-git", "harness.git");
        pipeline.set("harness-rev", &"a".repeat(40));
        pipeline.set("packages-artifact", "Artifacts_Linux*_Release");
        pipeline
    }

    /// Runs the first job alone, and returns what it printed.
    pub fn install(&mut self) -> String {
        self.attempt += 1;
        self.job("install", 1)
    }

    pub fn set(&mut self, input: &str, value: &str) {
        self.variables.insert(self.service.input(input), value.to_owned());
    }

    /// Runs every job as for a new commit, and returns what they printed.
    pub fn run(&mut self) -> String {
        for artifact in fs::read_dir(self.sandbox.path("artifacts")).into_iter().flatten().flatten() {
            if artifact.file_name().to_string_lossy().starts_with("mtp-conformance") {
                fs::remove_dir_all(artifact.path()).unwrap();
            }
        }
        self.attempt = 1;
        let mut log = self.job("install", 1);
        log.extend((1..=SHARDS).map(|shard| self.job("run", shard)));
        log + &self.job("gate", 1)
    }

    /// Reruns one shard and the job that depends on it, and returns what they printed.
    pub fn rerun(&mut self, shard: u32) -> String {
        self.attempt += 1;
        self.job("run", shard) + &self.job("gate", 1)
    }

    /// The folder of the last report's artifact, within the sandbox.
    pub fn report(&self) -> String {
        match self.service {
            CiService::Azure => format!("artifacts/mtp-conformance-report-{}", self.attempt),
            CiService::GitHub => "artifacts/mtp-conformance-report".to_owned(),
        }
    }

    fn job(&mut self, name: &str, shard: u32) -> String {
        if !self.service.starts(name, &|earlier| self.results[earlier]) {
            self.results.insert(name.to_owned(), "skipped");
            return String::new();
        }
        let folder = self.sandbox.path("work");
        let _ = fs::remove_dir_all(&folder);
        fs::create_dir(&folder).unwrap();
        for (names, value) in [
            (["System.JobAttempt", "github.run_attempt"], self.attempt.to_string()),
            (["System.JobPositionInPhase", "matrix.shard"], shard.to_string()),
            (["System.TotalJobsInPhase", "strategy.job-total"], SHARDS.to_string()),
            (["System.DefaultWorkingDirectory", "github.workspace"], folder.display().to_string()),
        ] {
            self.variables.extend(names.map(|name| (name.to_owned(), value.clone())));
        }

        let (mut log, mut passed) = (String::new(), true);
        for index in 0.. {
            let Some(action) = self.service.step(name, index, &self.variables, passed) else { break };
            passed &= self.perform(action, &folder, &mut log);
        }
        self.results.insert(name.to_owned(), if passed { "success" } else { "failure" });
        log
    }

    /// Returns whether the step succeeded.
    fn perform(&mut self, action: StepAction, folder: &Path, log: &mut String) -> bool {
        let artifacts = self.sandbox.path("artifacts");
        match action {
            StepAction::Nothing => {}
            StepAction::Checkout => copy(&self.sandbox.path("repo"), folder, |_| true),
            StepAction::Script { text, env } => return self.script(&text, env, folder, log),
            StepAction::DownloadNamed { name, .. } if !artifacts.join(&name).is_dir() => return false,
            StepAction::DownloadNamed { name, to } => copy(&artifacts.join(name), &folder.join(to), |_| true),
            StepAction::DownloadMatching { pattern, to } => {
                let (name, files) = pattern.split_once('/').unwrap();
                let names = fs::read_dir(&artifacts).unwrap().map(|it| it.unwrap().file_name().into_string().unwrap());
                let names: Vec<_> = names.filter(|it| WildMatch::new(name).matches(it)).collect();
                for name in &names {
                    let is_alone = self.service == CiService::GitHub && names.len() == 1;
                    let to = if is_alone { folder.join(&to) } else { folder.join(&to).join(name) };
                    copy(&artifacts.join(name), &to, |file| WildMatch::new(&files.replace("**/", "")).matches(file));
                }
            }
            StepAction::Publish { from, .. } if !folder.join(&from).is_dir() => return false,
            StepAction::Publish { name, from, may_replace } => {
                let artifact = artifacts.join(&name);
                assert!(may_replace || !artifact.exists(), "the artifact {name} exists already");
                let _ = fs::remove_dir_all(&artifact);
                // GitHub leaves out hidden files.
                copy(&folder.join(from), &artifact, |file| !file.split('/').any(|name| name.starts_with('.')));
            }
            StepAction::PublishTestResults { pattern } => {
                let results = files_in(folder).into_iter().filter(|file| WildMatch::new(&pattern).matches(file));
                log.extend(results.map(|file| format!("published the test results {file}\n")));
            }
        }
        true
    }

    fn script(&mut self, text: &str, env: Variables, folder: &Path, log: &mut String) -> bool {
        let mut bash = Command::new("bash");
        if self.service == CiService::GitHub {
            bash.args(["-e", "-o", "pipefail"]).env("GITHUB_STEP_SUMMARY", self.sandbox.path("step-summary.md"));
        }
        let ended = bash.args(["-c", text]).envs(&self.env).envs(env).current_dir(folder).output().unwrap();
        let printed = String::from_utf8([ended.stdout, ended.stderr].concat()).unwrap();
        let output = "##vso[task.setvariable variable=artifact;isOutput=true]";
        if let Some(value) = printed.lines().find_map(|line| line.strip_prefix(output)) {
            let names = ["binary.artifact", "dependencies.mtp_conformance_install.outputs['binary.artifact']"];
            self.variables.extend(names.map(|name| (name.to_owned(), value.to_owned())));
        }
        *log += &printed;
        ended.status.success()
    }
}

/// The path of each file from `root`.
pub fn files_in(root: &Path) -> Vec<String> {
    let mut files = vec![];
    for entry in fs::read_dir(root).into_iter().flatten().flatten() {
        let name = entry.file_name().into_string().unwrap();
        if entry.path().is_dir() {
            files.extend(files_in(&entry.path()).iter().map(|file| format!("{name}/{file}")));
        } else {
            files.push(name);
        }
    }
    files.sort();
    files
}

/// As with an artifact, a copy loses the permission to execute.
fn copy(from: &Path, to: &Path, is_wanted: impl Fn(&str) -> bool) {
    for file in files_in(from).iter().filter(|file| is_wanted(file)) {
        let (original, copy) = (from.join(file), to.join(file));
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        if file.ends_with(".nupkg") {
            // With a new file, every job would restore the packages again.
            symlink(original, copy).unwrap();
        } else {
            fs::copy(original, &copy)
                .and_then(|_| fs::set_permissions(copy, fs::Permissions::from_mode(0o644)))
                .unwrap();
        }
    }
}
