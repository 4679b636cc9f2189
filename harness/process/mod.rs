//! Starts processes, and makes sure that none of them outlives its owner.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "portable.rs")]
mod state;

mod launch;

use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, fs, io};

use serde::{Deserialize, Serialize};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::sync::watch;

pub use self::launch::{Launch, inherited_variables, is_under_wine};
pub use self::state::{command_line, is_alive, is_killed};
pub use self::system::{Group, Signal, Signals, allow_open_files, hand_over};

/// How much of a process's output is kept, for each of its two streams.
pub const MAX_LOG_BYTES: u64 = 4 << 20;
/// How long killed processes may take to go.
const KILL_DEADLINE: Duration = Duration::from_secs(10);

/// How a process ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Exit {
    /// It exited with this code.
    Code(i32),
    /// This signal ended it. On Windows there is only [`Exit::KILLED`].
    Signal(i32),
    /// It is gone, and only its parent knows how.
    Unseen,
}

impl Exit {
    /// The end of a process that was killed: SIGKILL.
    pub const KILLED: Exit = Exit::Signal(9);

    /// The same in words that do not depend on the system. On Windows, a crash has a negative exit code.
    pub fn on_any_system(self) -> String {
        match self {
            Exit::KILLED => "a kill".to_owned(),
            Exit::Signal(_) | Exit::Code(..0) => "a crash".to_owned(),
            Exit::Code(_) | Exit::Unseen => self.to_string(),
        }
    }

    /// Ends this process in the same way. No destructor runs.
    pub fn imitate(self) -> ! {
        match self {
            Exit::Code(code) => std::process::exit(code),
            Exit::Signal(number) => {
                system::raise(number);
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
            Exit::Signal(number) if let Some(name) = system::signal_name(number) => out.write_str(name),
            Exit::Signal(number) => write!(out, "signal {number}"),
            Exit::Unseen => write!(out, "an exit code that only its parent saw"),
        }
    }
}

/// A new group, and its first member.
struct Started<F> {
    group: Group,
    pid: u32,
    pipes: Pipes,
    exited: F,
}

impl Group {
    /// Whether any member is using a processor, or waiting for one. Only what is seen after `since` can show that none is.
    pub fn is_busy(&self, since: std::time::Instant) -> bool {
        self.activity.is_busy(&self.members(), since)
    }

    /// The most bytes that any one member has in memory.
    pub fn largest_memory(&self) -> u64 {
        self.members().into_iter().filter_map(state::memory).max().unwrap_or(0)
    }
}

/// A running program in a [`Group`] of its own. Clones share it, and the last one to go kills it.
#[derive(Clone, Debug)]
pub struct Process {
    pid: u32,
    group: Arc<Group>,
    exit: watch::Receiver<Option<Exit>>,
    /// The task that copies its output to a log has the receiver of this.
    logging: watch::Sender<()>,
}

/// Processes that were still there long after they were killed.
#[derive(Clone, Debug, thiserror::Error)]
#[error("processes {0:?} are still alive after they were killed")]
pub struct Survivors(pub Vec<u32>);

/// The ends of those standard streams of a [`Process`] that were piped.
pub type Pipes =
    (Option<tokio::process::ChildStdin>, Option<tokio::process::ChildStdout>, Option<tokio::process::ChildStderr>);

impl Process {
    /// Starts `command`, with whatever standard streams it has been given.
    pub fn spawn(command: Command) -> io::Result<(Process, Pipes)> {
        let Started { group, pid, pipes, exited } = Group::start(command)?;
        let (sender, exit) = watch::channel(None);
        tokio::spawn(async move { sender.send_replace(Some(exited.await)) });
        Ok((Process { pid, group: Arc::new(group), exit, logging: watch::Sender::new(()) }, pipes))
    }

    /// Starts `launch` with no input. Its output is always drained, and the start of it goes to `log`.
    pub fn spawn_logged(launch: &Launch, log: Option<Arc<fs::File>>) -> io::Result<Process> {
        let mut command = launch.command();
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let (process, (_, stdout, stderr)) = Process::spawn(command)?;
        if let (Some(stdout), Some(stderr)) = (stdout, stderr) {
            let logging = process.logging.subscribe();
            tokio::spawn(async move {
                tokio::join!(drain(stdout, log.clone()), drain(stderr, log));
                drop(logging);
            });
        }
        Ok(process)
    }

    /// If it has exited, waits until its last output is in the log. A child of it may keep the pipes open, so this
    /// gives up after a while.
    pub async fn finish_log(&self) {
        if self.exit.borrow().is_some() {
            let _ = tokio::time::timeout(Duration::from_secs(2), self.logging.closed()).await;
        }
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
        self.group.signal_member(self.pid, signal);
    }

    /// Kills the process and its descendants, and returns once they are all gone.
    pub async fn kill_tree(&self) -> Result<Exit, Survivors> {
        let gone = async { tokio::join!(self.group.kill_until_gone(), self.exited()).1 };
        tokio::time::timeout(KILL_DEADLINE, gone).await.map_err(|_| Survivors(self.group.members()))
    }
}

/// How a program ended, and what it printed.
#[derive(Debug)]
pub struct Finished {
    /// How it ended.
    pub exit: Exit,
    /// Its standard output.
    pub stdout: String,
    /// Its standard error.
    pub stderr: String,
}

/// Runs a program with no input, and blocks until it has exited. Whatever it leaves behind is killed.
pub fn run(mut command: Command) -> io::Result<Finished> {
    async fn text_of(stream: Option<impl AsyncRead + Unpin>) -> String {
        let mut bytes = vec![];
        if let Some(mut stream) = stream {
            let _ = stream.read_to_end(&mut bytes).await;
        }
        String::from_utf8_lossy_owned(bytes)
    }
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    block_on(async {
        let (process, (_, stdout, stderr)) = Process::spawn(command)?;
        // A pipe stays open for as long as any process that inherited it.
        let ended = async {
            let exit = process.exited().await;
            process.kill_tree().await.map(|_| exit).map_err(io::Error::other)
        };
        let (exit, stdout, stderr) = tokio::join!(ended, text_of(stdout), text_of(stderr));
        Ok(Finished { exit: exit?, stdout, stderr })
    })
}

/// It has a thread of its own, since the caller's may have a runtime already.
fn block_on<T: Send>(future: impl Future<Output = io::Result<T>> + Send) -> io::Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let joined = std::thread::scope(|scope| scope.spawn(move || runtime.block_on(future)).join());
    joined.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Runs a command as a shell would: it shares this process's terminal, and so gets Ctrl-C itself. This process outlasts
/// it, and passes other signals on.
pub async fn run_in_foreground(command: Command) -> io::Result<Exit> {
    let mut signals = Signals::all()?;
    let mut child = tokio::process::Command::from(command).spawn()?;
    let pid = child.id().unwrap_or_default();
    loop {
        tokio::select! {
            status = child.wait() => return status.map(Exit::from),
            signal = signals.next() => system::pass_to_foreground(signal, pid),
        }
    }
}

/// Resolves when a process has exited. Only its parent can wait for it, so this polls.
pub async fn gone(pid: u32) {
    let mut poll = tokio::time::interval(state::POLL);
    poll.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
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
