//! What the measures share: builds, a scratch folder, one run of the suite, and two fresh clones.

use std::cell::OnceCell;
use std::path::PathBuf;
use std::process::Command;

use mtp_conformance::internals::{BuildOptions, Builder, Built};
use tempfile::TempDir;

use crate::first_release::Clones;
use crate::usage::Usage;

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const HARNESS: &str = env!("CARGO_BIN_EXE_mtp-conformance");
/// The version of MSTest that every measure uses.
pub const MSTEST: &str = "4.5.3";
/// The output folder of [`Rig::suite`].
pub const SUITE: &str = "suite";

pub struct Rig {
    pub builder: Builder,
    scratch: TempDir,
    suite: OnceCell<Usage>,
    clones: OnceCell<Clones>,
}

impl Rig {
    pub fn new() -> Result<Rig> {
        let builder = Builder::new(BuildOptions { harness: HARNESS.into(), ..BuildOptions::default() });
        // Histories must go to a real disk, which the system's temporary folder may not be.
        Ok(Rig {
            builder,
            scratch: TempDir::new_in(env!("CARGO_TARGET_TMPDIR"))?,
            suite: OnceCell::new(),
            clones: OnceCell::new(),
        })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    pub fn build(&self, family: &str) -> Result<Built> {
        Ok(self.builder.build(&self.builder.resolve(&format!("{family}@{MSTEST}"))?)?)
    }

    /// The command line, in the scratch folder.
    pub fn harness(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(HARNESS);
        command.args(arguments).current_dir(&self.scratch);
        command
    }

    pub fn clones(&self) -> Result<&Clones> {
        if let Some(clones) = self.clones.get() {
            return Ok(clones);
        }
        let clones = Clones::new(self)?;
        Ok(self.clones.get_or_init(|| clones))
    }

    /// What the whole suite takes on a host that is already built.
    pub fn suite(&self) -> Result<Usage> {
        if let Some(&usage) = self.suite.get() {
            return Ok(usage);
        }
        self.build("mstest")?;
        let usage = Usage::of(&mut self.harness(&["run", "--target", &format!("mstest@{MSTEST}"), "--out", SUITE]))?;
        Ok(*self.suite.get_or_init(|| usage))
    }
}

/// How many times something is done: first to warm it up, and then to time it.
#[derive(Clone, Copy)]
pub struct Rounds {
    pub warm_up: usize,
    pub timed: usize,
}

impl Rounds {
    pub fn all(self) -> usize {
        self.warm_up + self.timed
    }

    /// Every round of two sides. They take turns, so that a slow spell of the machine falls on both.
    pub fn in_turns<T>(self, mut measure: impl FnMut(usize) -> Result<T>) -> Result<[Vec<T>; 2]> {
        let pairs = (0..self.all()).map(|_| Ok((measure(0)?, measure(1)?)));
        Ok(pairs.collect::<Result<(Vec<_>, Vec<_>)>>()?.into())
    }

    /// The median of the timed rounds, given the seconds of all of them.
    pub fn median(self, mut seconds: Vec<f64>) -> Result<f64> {
        if seconds.len() != self.all() {
            return Err(format!("only {} of {} rounds were completed", seconds.len(), self.all()).into());
        }
        seconds[self.warm_up..].sort_by(f64::total_cmp);
        Ok(seconds[self.warm_up + self.timed / 2])
    }
}
