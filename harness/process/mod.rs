//! Starts processes, and makes sure that none of them outlives its owner.

mod unix;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;
use std::{env, fs, io};

use serde::{Deserialize, Serialize};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::sync::watch;
use wildmatch::WildMatch;

#[cfg(feature = "harness")]
pub(crate) use self::unix::allow_open_files;
pub use self::unix::{Group, command_line, is_alive, is_killed, run_in_foreground};

/// How much of a process's output is kept, for each of its two streams.
pub const MAX_LOG_BYTES: u64 = 4 << 20;
/// How long killed processes may take to go.
const KILL_DEADLINE: Duration = Duration::from_secs(10);

/// All that an isolated process inherits: what .NET needs to start, and the tags by which this crate and
/// `MtpDrain.Client` find its descendants.
const ISOLATED_INHERITS: &str = "PATH HOME USER TMPDIR LD_LIBRARY_PATH DOTNET_SYSTEM_GLOBALIZATION_INVARIANT \
    DOTNET_ICU_VERSION_OVERRIDE MTP_CONFORMANCE_GROUP_* MTPDRAIN_HOST_*";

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

/// Resolves when a process has exited. Only its parent can wait for it, so this polls.
pub async fn gone(pid: u32) {
    let mut poll = tokio::time::interval(Duration::from_millis(10));
    while is_alive(pid) {
        poll.tick().await;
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
