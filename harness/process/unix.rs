//! Process control on Linux and macOS: process groups and signals.

use std::collections::HashSet;
use std::convert::Infallible;
use std::future::poll_fn;
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::task::Poll;
use std::time::Duration;

pub use nix::sys::signal::Signal;
use nix::sys::signal::{kill, killpg};
use nix::unistd::{Pid, getpgid};
use tokio::signal::unix::{self, SignalKind};
use uuid::Uuid;

use super::state::{self, Activity, Newcomers, is_alive};
use super::{Exit, Pipes, Started};

/// What a program needs of the environment in order to start.
pub(super) const ESSENTIAL_VARIABLES: &str = "PATH HOME USER TMPDIR LD_LIBRARY_PATH";
pub(super) const TEMP_VARIABLES: &[&str] = &["TMPDIR"];

/// Waits for the end of its input, which comes when the harness goes in any way, and then kills
/// every process that has the tag `$1` in its environment, and its own process group. One of them may
/// start another before it dies, so it looks again until it finds none.
const SUPERVISOR: &str = r#"trap '' HUP INT QUIT TERM USR1 USR2; read -r _; rounds=0
while pids=$(tagged "$1"); [ -n "$pids" ] && [ $((rounds += 1)) -le 100 ]; do kill -KILL $pids; done
kill -KILL 0"#;

/// Raises the limit on open files towards `wanted`, as far as the system allows, and returns the limit.
pub fn allow_open_files(wanted: u64) -> u64 {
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

pub(super) fn signal_name(number: i32) -> Option<&'static str> {
    Signal::try_from(number).ok().map(Signal::as_str)
}

/// Ends this process by a signal, if it can.
pub(super) fn raise(number: i32) {
    // Becoming another program resets the handlers, so that the signal ends the process.
    let _ = Command::new("/bin/sh").args(["-c", &format!("ulimit -c 0; kill -{number} $$")]).exec();
}

/// Becomes `command`. `starting` is first called with the ID that it will have, which is this process's.
pub fn hand_over(mut command: Command, starting: impl FnOnce(u32) -> io::Result<()>) -> io::Result<Infallible> {
    starting(std::process::id())?;
    Err(command.exec())
}

/// The signals that this process listens for. They no longer end it.
#[derive(Debug)]
pub struct Signals(Vec<(Signal, unix::Signal)>);

impl Signals {
    /// Those by which a user or the system asks a process to end.
    pub fn interrupts() -> io::Result<Signals> {
        Signals::of(&[Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP])
    }

    /// All that one process may send another.
    pub fn all() -> io::Result<Signals> {
        use Signal::*;
        Signals::of(&[SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2])
    }

    fn of(signals: &[Signal]) -> io::Result<Signals> {
        let listen = |&signal| Ok((signal, unix::signal(SignalKind::from_raw(signal as i32))?));
        signals.iter().map(listen).collect::<io::Result<_>>().map(Signals)
    }

    /// The next one.
    pub async fn next(&mut self) -> Signal {
        poll_fn(|context| {
            let received =
                self.0.iter_mut().find_map(|(signal, it)| it.poll_recv(context).is_ready().then_some(*signal));
            received.map_or(Poll::Pending, Poll::Ready)
        })
        .await
    }
}

/// Passes a signal on to a child that shares this process's terminal, unless the terminal has sent it to both.
pub(super) fn pass_to_foreground(signal: Signal, pid: u32) {
    if !matches!(signal, Signal::SIGINT | Signal::SIGQUIT) {
        let _ = kill(to_pid(pid), signal);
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
    newcomers: Newcomers,
    pub(super) activity: Activity,
}

impl Group {
    /// Starts a supervisor with no members.
    pub fn new() -> io::Result<Group> {
        let tag = format!("MTP_CONFORMANCE_GROUP_{}", Uuid::new_v4().simple());
        let mut command = Command::new("/bin/sh");
        let script = format!("tagged() {{ {}; }}; {SUPERVISOR}", state::LIST_TAGGED);
        command.args(["-c", &script, "supervisor", &tag]).process_group(0);
        let supervisor = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        Ok(Group { supervisor, tag, newcomers: Newcomers::from_now(), activity: Activity::default() })
    }

    /// Makes `command` start as a member.
    pub fn adopt<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command.process_group(self.id().as_raw()).env(&self.tag, "1")
    }

    /// Starts a group with `command` as its first member.
    pub(super) fn start(mut command: Command) -> io::Result<Started<impl Future<Output = Exit> + Send>> {
        let group = Group::new()?;
        group.adopt(&mut command);
        let mut child = tokio::process::Command::from(command).spawn()?;
        let pipes: Pipes = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let pid = child.id().unwrap_or_default();
        Ok(Started { group, pid, pipes, exited: async move { child.wait().await.map_or(Exit::Unseen, Exit::from) } })
    }

    /// The live members.
    pub(super) fn members(&self) -> Vec<u32> {
        self.newcomers.list().filter(|&pid| self.has(pid)).collect()
    }

    pub(super) fn has(&self, pid: u32) -> bool {
        match getpgid(Some(to_pid(pid))) {
            Ok(group) if group == self.id() => pid != self.supervisor.id() && is_alive(pid),
            Ok(group) => group.as_raw() != 0 && state::has_variable(pid, &self.tag),
            Err(_) => false,
        }
    }

    /// Kills one process, if it is a member.
    pub fn kill_member(&self, pid: u32) {
        self.signal_member(pid, Signal::SIGKILL);
    }

    pub(super) fn signal_member(&self, pid: u32, signal: Signal) {
        if self.has(pid) {
            let _ = kill(to_pid(pid), signal);
        }
    }

    /// Kills every member, and returns once they are all gone. Only a parent can wait for a process, so this polls.
    pub(super) async fn kill_until_gone(&self) {
        let (mut dying, mut poll) = (self.kill(), tokio::time::interval(Duration::from_millis(2)));
        while !dying.is_empty() {
            poll.tick().await;
            dying.retain(|&pid| is_alive(pid));
            dying.extend(self.kill());
        }
    }

    /// Kills every member, and returns those that were still alive.
    fn kill(&self) -> Vec<u32> {
        let members = self.members();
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

fn to_pid(pid: u32) -> Pid {
    Pid::from_raw(pid.cast_signed())
}
