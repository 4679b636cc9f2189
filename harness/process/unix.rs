//! The part of process control that is specific to Unix: process groups, signals and `/proc`.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::DirEntryExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::{fmt, fs, io};

use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::{Pid, getpgid};
use uuid::Uuid;

use super::{Exit, Process};

/// Waits for the end of its input, which comes when the harness goes in any way, and then kills
/// every process that has the tag `$1` in its environment, and its own process group. One of them may
/// start another before it dies, so it looks again until it finds none.
const SUPERVISOR: &str = r#"trap '' HUP INT QUIT TERM USR1 USR2; read -r _; rounds=0
while files=$(grep -lsz "^$1=" /proc/[0-9]*/environ); [ -n "$files" ] && [ $((rounds += 1)) -le 100 ]; do
    for file in $files; do pid=${file#/proc/}; kill -KILL "${pid%/environ}"; done
done
kill -KILL 0"#;

/// Raises the limit on open files towards `wanted`, as far as the system allows, and returns the limit.
#[cfg(feature = "harness")]
pub(crate) fn allow_open_files(wanted: u64) -> u64 {
    use nix::sys::resource::{Resource, getrlimit, setrlimit};
    let Ok((soft, hard)) = getrlimit(Resource::RLIMIT_NOFILE) else { return wanted };
    let raised = wanted.min(hard).max(soft);
    setrlimit(Resource::RLIMIT_NOFILE, raised, hard).map_or(soft, |()| raised)
}

impl From<ExitStatus> for Exit {
    fn from(status: ExitStatus) -> Exit {
        status.code().map(Exit::Code).or(status.signal().map(Exit::Signal)).unwrap_or(Exit::Unseen)
    }
}

impl Exit {
    /// Ends this process in the same way. No destructor runs.
    pub fn imitate(self) -> ! {
        match self {
            Exit::Code(code) => std::process::exit(code),
            Exit::Signal(number) => {
                // Becoming another program resets the handlers, so that the signal ends the process.
                let _ = Command::new("/bin/sh").args(["-c", &format!("ulimit -c 0; kill -{number} $$")]).exec();
                std::process::exit(128 + number)
            }
            Exit::Unseen => std::process::exit(1),
        }
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Exit::Code(code) => write!(out, "exit code {code}"),
            Exit::Signal(number) => match Signal::try_from(number) {
                Ok(signal) => write!(out, "{signal}"),
                Err(_) => write!(out, "signal {number}"),
            },
            Exit::Unseen => write!(out, "an exit code that only its parent saw"),
        }
    }
}

/// A supervised set of processes. They and their descendants are killed when this is dropped, and
/// when the harness dies, even by SIGKILL.
///
/// The supervisor leads the process group and is reaped last, so the group's ID is never someone
/// else's. A descendant that leaves the group is found by a tag in its environment.
#[derive(Debug)]
pub struct Group {
    supervisor: Child,
    tag: String,
    /// The processes that were there first, and so need no look at their environment.
    older: HashSet<Listed>,
}

/// A process's or a thread's ID, and the inode of its folder in `/proc`, which an ID that is used again does not keep.
type Listed = (u32, u64);

impl Group {
    /// Starts a supervisor with no members.
    pub fn new() -> io::Result<Group> {
        let tag = format!("MTP_CONFORMANCE_GROUP_{}", Uuid::new_v4().simple());
        let mut command = Command::new("/bin/sh");
        command.args(["-c", SUPERVISOR, "supervisor", &tag]).process_group(0);
        let supervisor = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        Ok(Group { supervisor, tag, older: listed("/proc").collect() })
    }

    /// Makes `command` start as a member.
    pub fn adopt<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command.process_group(self.id().as_raw()).env(&self.tag, "1")
    }

    /// The live members. Without `/proc` the list is empty.
    pub(super) fn members(&self) -> impl Iterator<Item = u32> {
        listed("/proc").filter(|it| !self.older.contains(it) && self.has(it.0)).map(|(pid, _)| pid)
    }

    pub(super) fn has(&self, pid: u32) -> bool {
        let tagged = |environment: Vec<u8>| memchr::memmem::find(&environment, self.tag.as_bytes()).is_some();
        match getpgid(Some(to_pid(pid))) {
            Ok(group) if group == self.id() => pid != self.supervisor.id() && is_alive(pid),
            Ok(group) => group.as_raw() != 0 && environment(pid).is_ok_and(tagged),
            Err(_) => false,
        }
    }

    /// Whether any thread of any member is running, or waiting for a processor or the disk.
    pub fn is_busy(&self) -> bool {
        self.members().any(|pid| {
            listed(&format!("/proc/{pid}/task"))
                .any(|(thread, _)| matches!(state(&format!("/proc/{pid}/task/{thread}/stat")), Some('R' | 'D')))
        })
    }

    /// The most bytes that any one member has in memory.
    pub fn largest_memory(&self) -> u64 {
        let in_memory = |pid| {
            let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
            let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:"))?;
            Some(line.split_whitespace().next()?.parse::<u64>().ok()? << 10)
        };
        self.members().filter_map(in_memory).max().unwrap_or(0)
    }

    /// Kills one process, if it is a member.
    pub fn kill_member(&self, pid: u32) {
        if self.has(pid) {
            let _ = kill(to_pid(pid), Signal::SIGKILL);
        }
    }

    /// Kills every member, and returns those that were still alive.
    pub(super) fn kill(&self) -> Vec<u32> {
        let members: Vec<u32> = self.members().collect();
        // Either call fails only for a process that has gone in the meantime.
        for &pid in &members {
            let _ = kill(to_pid(pid), Signal::SIGKILL);
        }
        let _ = killpg(self.id(), Signal::SIGKILL);
        members
    }

    fn id(&self) -> Pid {
        to_pid(self.supervisor.id())
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // A member may start another before it dies.
        let mut killed = HashSet::new();
        while self.kill().into_iter().filter(|&pid| killed.insert(pid)).count() > 0 {}
        let _ = self.supervisor.wait();
    }
}

impl Process {
    /// Sends a signal to the process itself, unless it has exited.
    pub fn signal(&self, signal: Signal) {
        if self.exit.borrow().is_none() {
            let _ = kill(to_pid(self.pid), signal);
        }
    }
}

/// Runs a command as a shell would: it shares this process's terminal, and so gets Ctrl-C itself. This process outlasts
/// it, and passes on a request to terminate.
pub async fn run_in_foreground(command: Command) -> io::Result<Exit> {
    use tokio::signal::unix::{SignalKind, signal};
    let _ignored = (signal(SignalKind::interrupt())?, signal(SignalKind::quit())?);
    let (mut terminate, mut hang_up) = (signal(SignalKind::terminate())?, signal(SignalKind::hangup())?);
    let mut child = tokio::process::Command::from(command).spawn()?;
    let pid = to_pid(child.id().unwrap_or_default());
    loop {
        let _ = tokio::select! {
            status = child.wait() => return status.map(Exit::from),
            _ = terminate.recv() => kill(pid, Signal::SIGTERM),
            _ = hang_up.recv() => kill(pid, Signal::SIGHUP),
        };
    }
}

/// Whether a process exists and has not exited. A zombie has exited.
pub fn is_alive(pid: u32) -> bool {
    match state(&format!("/proc/{pid}/stat")) {
        Some(state) => !matches!(state, 'Z' | 'X'),
        None => kill(to_pid(pid), None).is_ok(),
    }
}

/// The program that a process runs, and its arguments.
pub fn command_line(pid: u32) -> Option<Vec<OsString>> {
    let (program, words) =
        (fs::read_link(format!("/proc/{pid}/exe")).ok()?, fs::read(format!("/proc/{pid}/cmdline")).ok()?);
    let arguments =
        words.strip_suffix(&[0])?.split(|&byte| byte == 0).skip(1).map(|it| OsStr::from_bytes(it).to_owned());
    Some([program.into()].into_iter().chain(arguments).collect())
}

/// Whether a process has been sent SIGKILL. It runs no more code of its own, though it may not have gone yet.
pub fn is_killed(pid: u32) -> bool {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
    let pending = status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("ShdPnd:")?.trim(), 16).ok());
    pending.is_some_and(|signals| signals & 1 << (Signal::SIGKILL as u32 - 1) != 0)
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

fn to_pid(pid: u32) -> Pid {
    Pid::from_raw(pid.cast_signed())
}
