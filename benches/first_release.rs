//! This checkout's last commit against the first release, each in a fresh clone with a build cache of its own.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use mtp_conformance::internals::{RunReport, scenarios};

use crate::rig::{MSTEST, Result, Rig, Rounds};
use crate::usage::Usage;
use crate::{Figure, Goal, support};

const FIRST_RELEASE: &str = "c702526";
const CASE: &str = "normal-completion/pass-fail-skip";
/// One reason that a rule of both versions gives, and the file that has it in each.
const REASON: &str = "a further row started after the stop had taken effect";
const RULE_FILES: [&str; 2] = ["harness/rules/stop.rs", "harness/judge/rules/stop.rs"];

/// The first release, and then ours.
pub struct Clones([FreshClone; 2]);

struct FreshClone {
    folder: PathBuf,
    /// What its first `scripts/run` took.
    cold_start: f64,
}

impl FreshClone {
    fn new(rig: &Rig, commit: &str) -> Result<FreshClone> {
        let mut clone = FreshClone { folder: rig.path(commit), cold_start: 0.0 };
        Usage::of(Command::new("git").args(["clone", "--quiet", env!("CARGO_MANIFEST_DIR")]).arg(&clone.folder))?;
        Usage::of(clone.command("git").args(["checkout", "--quiet", commit]))?;
        Usage::of(clone.command("cargo").arg("fetch"))?;
        clone.cold_start = run_cases(clone.command("sh").arg("scripts/run"), &[CASE])?.seconds;
        Ok(clone)
    }

    /// A command in the clone, with Cargo's default settings.
    fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.folder).env_remove("CARGO_INCREMENTAL").env_remove("CARGO_TARGET_DIR");
        command.env("MTP_CONFORMANCE_CACHE", self.folder.join("target/hosts"));
        command.envs(support::feed().map(|feed| ("MTP_CONFORMANCE_FEED", feed)));
        command
    }

    fn edit_and_test(&self, rule_file: &str) -> Result<f64> {
        let (file, filter) = (self.folder.join(rule_file), format!("mstest@{MSTEST}::builtin::{CASE}"));
        let source = fs::read_to_string(&file)?;
        if !source.contains(REASON) {
            return Err(format!("{rule_file} no longer has the text that the benchmark edits").into());
        }
        fs::write(&file, source.replace(REASON, &format!("{REASON}.")))?;
        let seconds = Usage::of(self.command("cargo").args(["test", &filter]))?.seconds;
        // A filter that matches nothing passes too.
        match RunReport::load(self.folder.join("reports/cargo-test"))?.cases.len() {
            1 => fs::remove_dir_all(self.folder.join("reports/cargo-test")).map(|()| Ok(seconds))?,
            count => Err(format!("`cargo test {filter}` ran {count} cases").into()),
        }
    }
}

impl Clones {
    pub fn new(rig: &Rig) -> Result<Clones> {
        Ok(Clones([FreshClone::new(rig, FIRST_RELEASE)?, FreshClone::new(rig, "HEAD")?]))
    }

    pub fn cold_start(&self) -> Figure {
        ratio("cold_start", 2.0, self.0.each_ref().map(|clone| clone.cold_start), "s")
    }

    pub fn edit_test(&self) -> Result<Figure> {
        // The first round compiles the tests.
        let rounds = Rounds { warm_up: 1, timed: 3 };
        let seconds = medians(rounds, |side| self.0[side].edit_and_test(RULE_FILES[side]))?;
        Ok(ratio("edit_test", 1.5, seconds, "s"))
    }

    /// Both are release builds.
    pub fn case_cpu(&self, rig: &Rig) -> Result<Figure> {
        rig.build("mstest")?;
        let first_release = || self.0[0].command(self.0[0].folder.join("target/release/mtp-conformance"));
        let listed = String::from_utf8(first_release().arg("list").output()?.stdout)?;
        let theirs = BTreeSet::from_iter(listed.split_whitespace());
        let both = Vec::from_iter(scenarios::all().iter().map(|it| &*it.name).filter(|name| theirs.contains(name)));
        if both.is_empty() {
            return Err("the first release lists none of our cases".into());
        }
        let seconds = medians(Rounds { warm_up: 0, timed: 3 }, |side| {
            let mut harness = if side == 0 { first_release() } else { rig.harness(&[]) };
            run_cases(harness.arg("run"), &both).map(|usage| usage.own_cpu_seconds + usage.children_cpu_seconds)
        })?;
        Ok(ratio("case_cpu", 1.2, seconds, &format!("s of CPU for {} cases", both.len())))
    }
}

fn run_cases(run: &mut Command, scenarios: &[&str]) -> Result<Usage> {
    run.args(["--out", "out", "--target", &format!("mstest@{MSTEST}")]);
    Usage::of(run.args(scenarios.iter().flat_map(|name| ["--scenario", name])))
}

fn medians(rounds: Rounds, measure: impl Fn(usize) -> Result<f64>) -> Result<[f64; 2]> {
    let [theirs, ours] = rounds.in_turns(measure)?;
    Ok([rounds.median(theirs)?, rounds.median(ours)?])
}

fn ratio(key: &str, least: f64, [theirs, ours]: [f64; 2], unit: &str) -> Figure {
    let detail = format!("first release {theirs:.1}, ours {ours:.1} {unit}");
    Figure { key: key.to_owned(), value: theirs / ours, goal: Goal::AtLeast(least), detail }
}
