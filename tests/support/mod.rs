//! A folder to run the command line in, and checks on what it printed.
#![allow(dead_code, unused_macros, reason = "each test program uses a part of this")]

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use assert_cmd::assert::OutputAssertExt;
use mtp_conformance::internals::RunReport;
use tempfile::TempDir;

/// Lists a file's tests, in a test program that has its own `main`.
macro_rules! trials {
    ($($(#[$condition:meta])* $test:ident),* $(,)?) => {
        vec![$($(#[$condition])* {
            let name = concat!(module_path!(), "::", stringify!($test));
            libtest_mimic::Trial::test(name.split_once("::").unwrap().1, || { $test(); Ok(()) })
        }),*]
    };
}

/// The feed that the harness uses in this checkout, unless that is the user's own.
pub fn feed() -> Option<PathBuf> {
    let beside = dunce::canonicalize(Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/nuget")).ok();
    let named = env::var_os("MTP_CONFORMANCE_FEED").map(|feed| dunce::canonicalize(&feed).unwrap_or(feed.into()));
    named.or(beside)
}

/// A temporary folder, whose name needs quoting.
pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new() -> Sandbox {
        Sandbox(TempDir::with_prefix("a café ").unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    /// The command line, with these arguments as a shell would split them.
    pub fn harness(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_mtp-conformance"));
        // A killed harness leaves its temporary folder behind.
        command
            .envs(["TMPDIR", "TMP"].map(|name| (name, self.0.path())))
            .args(shlex::split(arguments).unwrap())
            .current_dir(&self.0);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// Has a user's own `dotnet build` restore from the harness's feed, into this folder.
    pub fn restore_from_the_feed(&self, command: &mut Command) {
        command.envs(feed().map(|feed| ("RestoreSources", feed)));
        // NuGet keeps its locks in the temporary folder by default, and the sandboxes share the user's NuGet.Config.
        command.env("NUGET_SCRATCH", Path::new(env!("CARGO_TARGET_TMPDIR")).join("nuget-scratch"));
        command.env("NUGET_PACKAGES", self.path("packages")).env("NuGetAudit", "false");
    }

    /// Runs the command line, which must end with this code and print each of these parts.
    #[track_caller]
    pub fn expect(&self, arguments: &str, code: i32, parts: &[&str]) -> String {
        let text = exits_with(code, &mut self.harness(arguments));
        for part in parts {
            assert_has(&text, part);
        }
        text
    }

    pub fn report(&self, folder: &str) -> RunReport {
        RunReport::load(self.path(folder)).unwrap()
    }
}

#[cfg(unix)]
pub fn send(signal: mtp_conformance::process::Signal, child: &std::process::Child) {
    nix::sys::signal::kill(nix::unistd::Pid::from_raw(child.id().cast_signed()), signal).unwrap();
}

/// Runs a command that must end with this code, and returns all that it printed.
#[track_caller]
pub fn exits_with(code: i32, command: &mut Command) -> String {
    let ended = command.output().unwrap().assert().code(code);
    // On Windows, a .NET app prints in its console's code page.
    String::from_utf8_lossy_owned([&ended.get_output().stdout[..], &ended.get_output().stderr].concat())
}

#[track_caller]
pub fn assert_has(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}
