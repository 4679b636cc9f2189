//! The state of processes on Linux, from `/proc`. Waits read it many times a second, and need the state of each thread.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::DirEntryExt;
use std::time::{Duration, Instant};
use std::{fs, io};

use nix::sys::signal::Signal;

/// How often it is worth asking whether a process is still alive.
pub(super) const POLL: Duration = Duration::from_millis(10);
/// A shell command that prints the ID of each process that has the variable `$1`.
pub(super) const LIST_TAGGED: &str = r#"grep -lsz "^$1=" /proc/[0-9]*/environ | cut -d/ -f3"#;

/// A process's or a thread's ID, and the inode of its folder in `/proc`, which an ID that is used again does not keep.
type Listed = (u32, u64);

/// Lists the processes that have started since some moment.
#[derive(Debug)]
pub(super) struct Newcomers(HashSet<Listed>);

impl Newcomers {
    pub(super) fn from_now() -> Newcomers {
        Newcomers(listed("/proc").collect())
    }

    pub(super) fn list(&self) -> impl Iterator<Item = u32> {
        listed("/proc").filter(|it| !self.0.contains(it)).map(|(pid, _)| pid)
    }
}

#[derive(Debug, Default)]
pub(super) struct Activity {}

impl Activity {
    /// Whether any of their threads is running, or waiting for a processor or the disk.
    pub(super) fn is_busy(&self, pids: &[u32], _since: Instant) -> bool {
        pids.iter().any(|pid| {
            listed(&format!("/proc/{pid}/task"))
                .any(|(thread, _)| matches!(state(&format!("/proc/{pid}/task/{thread}/stat")), Some('R' | 'D')))
        })
    }
}

/// Whether a process exists and has not exited. A zombie has exited.
pub fn is_alive(pid: u32) -> bool {
    state(&format!("/proc/{pid}/stat")).is_some_and(|state| !matches!(state, 'Z' | 'X'))
}

/// Whether a process has been killed. It runs no more code of its own, though it may not have gone yet.
pub fn is_killed(pid: u32) -> bool {
    let pending = status(pid, "ShdPnd:").and_then(|signals| u64::from_str_radix(&signals, 16).ok());
    pending.is_some_and(|signals| signals & 1 << (Signal::SIGKILL as u32 - 1) != 0)
}

/// How many bytes a process has in memory.
pub(super) fn memory(pid: u32) -> Option<u64> {
    Some(status(pid, "VmRSS:")?.parse::<u64>().ok()? << 10)
}

/// The program that a process runs, and its arguments.
pub fn command_line(pid: u32) -> Option<Vec<OsString>> {
    let (program, words) =
        (fs::read_link(format!("/proc/{pid}/exe")).ok()?, fs::read(format!("/proc/{pid}/cmdline")).ok()?);
    let arguments =
        words.strip_suffix(&[0])?.split(|&byte| byte == 0).skip(1).map(|it| OsStr::from_bytes(it).to_owned());
    Some([program.into()].into_iter().chain(arguments).collect())
}

pub(super) fn has_variable(pid: u32, name: &str) -> bool {
    environment(pid).is_ok_and(|all| memchr::memmem::find(&all, name.as_bytes()).is_some())
}

/// The first word of a field of the `status` file.
fn status(pid: u32, field: &str) -> Option<String> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    status.lines().find_map(|line| line.strip_prefix(field)?.split_whitespace().next()).map(str::to_owned)
}

/// The state letter in a `stat` file. It follows the command's name, which may itself contain a bracket.
fn state(path: &str) -> Option<char> {
    // A name has at most 64 bytes, so one read is enough.
    let mut stat = [0; 128];
    let length = fs::File::open(path).and_then(|mut file| file.read(&mut stat)).ok()?;
    stat[..length].get(memchr::memrchr(b')', &stat)? + 2).map(|&letter| char::from(letter))
}

/// The file gives no size, so `fs::read` would take it in many small reads, each of which is costly.
fn environment(pid: u32) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(8 << 10);
    fs::File::open(format!("/proc/{pid}/environ"))?.take(u64::MAX).read_to_end(&mut bytes).map(|_| bytes)
}

fn listed(folder: &str) -> impl Iterator<Item = Listed> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| Some((entry.file_name().to_str()?.parse().ok()?, entry.ino())))
}
