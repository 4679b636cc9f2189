//! Process control: the only file that knows about process groups, signals and `/proc`.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fmt;
use std::io::Read;
use std::os::unix::fs::DirEntryExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::time::Duration;
use std::{env, fs, io};

use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::{Pid, getpgid};
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::sync::watch;
use uuid::Uuid;
use wildmatch::WildMatch;

/// How much of a process's output is kept, for each of its two streams.
pub const MAX_LOG_BYTES: u64 = 4 << 20;
/// How long killed processes may take to go.
const KILL_DEADLINE: Duration = Duration::from_secs(10);

/// Waits for the end of its input, which comes when the harness goes in any way, and then kills
/// every process that has the tag `$1` in its environment, and its own process group. One of them may
/// start another before it dies, so it looks again until it finds none.
const SUPERVISOR: &str = r#"trap '' HUP INT QUIT TERM USR1 USR2; read -r _; rounds=0
while files=$(grep -lsz "^$1=" /proc/[0-9]*/environ); [ -n "$files" ] && [ $((rounds += 1)) -le 100 ]; do
    for file in $files; do pid=${file#/proc/}; kill -KILL "${pid%/environ}"; done
done
kill -KILL 0"#;

/// All that an isolated process inherits: what .NET needs to start, and the tags of the groups that it is in.
const ISOLATED_INHERITS: &str = "PATH HOME USER TMPDIR LD_LIBRARY_PATH DOTNET_SYSTEM_GLOBALIZATION_INVARIANT \
    DOTNET_ICU_VERSION_OVERRIDE MTP_CONFORMANCE_GROUP_*";

/// A command line, with what it adds to the environment.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Launch {
    /// The program.
    pub program: PathBuf,
    /// Its arguments.
    pub args: Vec<OsString>,
    /// Variables to set.
    pub env: Vec<(String, OsString)>,
    /// The working folder, if not the current one.
    pub folder: Option<PathBuf>,
    /// Whether it inherits only the few variables that it needs to start, so that no setting of the caller reaches it.
    #[serde(default)]
    pub is_isolated: bool,
}

impl Launch {
    /// A program and its arguments.
    pub fn new(program: impl Into<PathBuf>, args: impl IntoIterator<Item = impl Into<OsString>>) -> Launch {
        Launch { program: program.into(), args: args.into_iter().map(Into::into).collect(), ..Launch::default() }
    }

    /// Sets a variable.
    pub fn env(mut self, name: &str, value: impl Into<OsString>) -> Launch {
        self.env.push((name.to_owned(), value.into()));
        self
    }

    /// The same, as a command that can be started.
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        if self.is_isolated {
            command.env_clear().envs(variables_matching(ISOLATED_INHERITS));
        }
        command.args(&self.args).envs(self.env.iter().cloned());
        if let Some(folder) = &self.folder {
            command.current_dir(folder);
        }
        command
    }
}

/// This process's variables whose names match one of the globs, which have spaces between them.
pub(crate) fn variables_matching(globs: &str) -> impl Iterator<Item = (OsString, OsString)> + use<> {
    let globs: Vec<_> = globs.split_whitespace().map(WildMatch::new_case_insensitive).collect();
    env::vars_os().filter(move |(name, _)| globs.iter().any(|glob| glob.matches(&name.to_string_lossy())))
}

/// Raises the limit on open files towards `wanted`, as far as the system allows, and returns the limit.
pub(crate) fn allow_open_files(wanted: u64) -> u64 {
    let Ok((soft, hard)) = getrlimit(Resource::RLIMIT_NOFILE) else { return wanted };
    let raised = wanted.min(hard).max(soft);
    setrlimit(Resource::RLIMIT_NOFILE, raised, hard).map_or(soft, |()| raised)
}

/// How a process ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Exit {
    /// It exited with this code.
    Code(i32),
    /// This signal ended it.
    Signal(i32),
    /// It is gone, and only its parent knows how.
    Unseen,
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
    fn members(&self) -> impl Iterator<Item = u32> {
        listed("/proc").filter(|it| !self.older.contains(it) && self.has(it.0)).map(|(pid, _)| pid)
    }

    fn has(&self, pid: u32) -> bool {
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

    /// Kills one process, if it is a member.
    pub fn kill_member(&self, pid: u32) {
        if self.has(pid) {
            let _ = kill(to_pid(pid), Signal::SIGKILL);
        }
    }

    /// Kills every member, and returns those that were still alive.
    fn kill(&self) -> Vec<u32> {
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

/// A running program in a [`Group`] of its own. Clones share it, and the last one to go kills it.
#[derive(Clone, Debug)]
pub struct Process {
    pid: u32,
    group: Arc<Group>,
    exit: watch::Receiver<Option<Exit>>,
}

/// Processes that were still there long after SIGKILL.
#[derive(Clone, Debug, thiserror::Error)]
#[error("processes {0:?} are still alive after SIGKILL")]
pub struct Survivors(pub Vec<u32>);

/// The ends of those standard streams of a [`Process`] that were piped.
pub type Pipes =
    (Option<tokio::process::ChildStdin>, Option<tokio::process::ChildStdout>, Option<tokio::process::ChildStderr>);

impl Process {
    /// Starts `command`, with whatever standard streams it has been given.
    pub fn spawn(mut command: Command) -> io::Result<(Process, Pipes)> {
        let group = Arc::new(Group::new()?);
        group.adopt(&mut command);
        let mut child = tokio::process::Command::from(command).spawn()?;
        let pipes = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let pid = child.id().unwrap_or_default();
        let (sender, exit) = watch::channel(None);
        tokio::spawn(async move { sender.send_replace(Some(child.wait().await.map_or(Exit::Unseen, Exit::from))) });
        Ok((Process { pid, group, exit }, pipes))
    }

    /// Starts `launch` with no input. Its output is always drained, and the start of it goes to `log`.
    pub fn spawn_logged(launch: &Launch, log: Option<Arc<fs::File>>) -> io::Result<Process> {
        let mut command = launch.command();
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let (process, (_, stdout, stderr)) = Process::spawn(command)?;
        stdout.map(|stream| tokio::spawn(drain(stream, log.clone())));
        stderr.map(|stream| tokio::spawn(drain(stream, log)));
        Ok(process)
    }

    /// The process's ID.
    pub fn pid(&self) -> u32 {
        self.pid
    }

    /// The process and its descendants.
    pub fn group(&self) -> &Group {
        &self.group
    }

    /// Whether `pid` is this process or one of its live descendants.
    pub fn owns(&self, pid: u32) -> bool {
        pid == self.pid || self.group.has(pid)
    }

    /// Resolves when the process itself has exited. The future does not keep the process alive.
    pub fn exited(&self) -> impl Future<Output = Exit> + Send + use<> {
        let mut exit = self.exit.clone();
        async move { exit.wait_for(Option::is_some).await.ok().and_then(|exit| *exit).unwrap_or(Exit::Unseen) }
    }

    /// Sends a signal to the process itself, unless it has exited.
    pub fn signal(&self, signal: Signal) {
        if self.exit.borrow().is_none() {
            let _ = kill(to_pid(self.pid), signal);
        }
    }

    /// Kills the process and its descendants, and returns once they are all gone.
    pub async fn kill_tree(&self) -> Result<Exit, Survivors> {
        let mut dying = self.group.kill();
        let gone = async {
            let exit = self.exited().await;
            // Only a parent can wait for a process, so the descendants are polled.
            let mut poll = tokio::time::interval(Duration::from_millis(2));
            while !dying.is_empty() {
                poll.tick().await;
                dying.retain(|&pid| is_alive(pid));
                dying.extend(self.group.kill());
            }
            exit
        };
        tokio::time::timeout(KILL_DEADLINE, gone).await.map_err(|_| Survivors(self.group.members().collect()))
    }
}

/// Reads `stream` to its end, so that its writer never blocks, and copies the start of it to `log`.
pub async fn drain(mut stream: impl AsyncRead + Unpin, log: Option<Arc<fs::File>>) {
    let mut buffer = vec![0; 16 << 10];
    let mut kept = 0;
    while let Ok(length @ 1..) = stream.read(&mut buffer).await {
        if let Some(mut log) = log.as_deref().filter(|_| kept < MAX_LOG_BYTES) {
            // A log is not evidence, so a full disk here changes no verdict.
            let _ = io::Write::write_all(&mut log, &buffer[..length]);
            kept += length as u64;
        }
    }
}

/// Whether a process exists and has not exited. A zombie has exited.
pub fn is_alive(pid: u32) -> bool {
    match state(&format!("/proc/{pid}/stat")) {
        Some(state) => !matches!(state, 'Z' | 'X'),
        None => kill(to_pid(pid), None).is_ok(),
    }
}

/// Whether a process has been sent SIGKILL. It runs no more code of its own, though it may not have gone yet.
pub fn is_killed(pid: u32) -> bool {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
    let pending = status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("ShdPnd:")?.trim(), 16).ok());
    pending.is_some_and(|signals| signals & 1 << (Signal::SIGKILL as u32 - 1) != 0)
}

/// The state letter in a `stat` file. It follows the command's name, which may itself hold a bracket.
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
