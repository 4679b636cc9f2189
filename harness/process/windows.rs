//! Process control on Windows: job objects and console events.

use std::convert::Infallible;
use std::io;
use std::process::{Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use process_wrap::tokio::{ChildWrapper, CommandWrap, JobObject, JobObjectChild, JobObjectHandle, KillOnDrop};
use sysinfo::{Pid, ProcessRefreshKind};
use tokio::signal::windows::{self, CtrlBreak, CtrlC, CtrlClose};
use tokio::sync::Notify;

use super::state::{Activity, Processes, look_at, recent};
use super::{Exit, Pipes, Process, Started};

/// What a program needs of the environment in order to start.
pub(super) const ESSENTIAL_VARIABLES: &str = "PATH PATHEXT ComSpec OS PROCESSOR_ARCHITECTURE SystemDrive SystemRoot windir \
    TEMP TMP USERNAME USERPROFILE APPDATA LOCALAPPDATA ALLUSERSPROFILE ProgramData ProgramFiles* ProgramW6432 WINE*";
pub(super) const TEMP_VARIABLES: &[&str] = &["TEMP", "TMP"];

/// The exit code of a process that this one has killed.
const KILLED: u32 = 1;

/// Windows has no limit on open files that a run could reach.
pub fn allow_open_files(wanted: u64) -> u64 {
    wanted
}

impl From<ExitStatus> for Exit {
    fn from(status: ExitStatus) -> Exit {
        status.code().map_or(Exit::Unseen, Exit::Code)
    }
}

pub(super) fn signal_name(number: i32) -> Option<&'static str> {
    (Exit::Signal(number) == Exit::KILLED).then_some("a kill")
}

pub(super) fn raise(_signal: i32) {}

/// Runs `command` in this process's place: each ends when the other does. `starting` is called with its ID.
pub fn hand_over(command: Command, starting: impl FnOnce(u32) -> io::Result<()> + Send) -> io::Result<Infallible> {
    super::block_on(async {
        let (process, _) = Process::spawn(command)?;
        starting(process.pid())?;
        process.exited().await.imitate()
    })
}

/// A request to end. Windows sends it to every process of a console.
#[derive(Clone, Copy, Debug)]
pub struct Signal;

/// The console events that this process listens for. They no longer end it.
#[derive(Debug)]
pub struct Signals(CtrlC, CtrlBreak, CtrlClose);

impl Signals {
    /// Those by which a user or the system asks a process to end.
    pub fn interrupts() -> io::Result<Signals> {
        Ok(Signals(windows::ctrl_c()?, windows::ctrl_break()?, windows::ctrl_close()?))
    }

    /// All that one process may send another.
    pub fn all() -> io::Result<Signals> {
        Signals::interrupts()
    }

    /// The next one.
    pub async fn next(&mut self) -> Signal {
        tokio::select! {
            _ = self.0.recv() => Signal,
            _ = self.1.recv() => Signal,
            _ = self.2.recv() => Signal,
        }
    }
}

/// The console has sent the event to the child as well.
pub(super) fn pass_to_foreground(_: Signal, _pid: u32) {}

/// A process and its descendants, in a job object. They are killed when this is dropped, and when the harness ends in
/// any way, since Windows then closes the job.
#[derive(Debug)]
pub struct Group {
    job: JobObjectHandle,
    first: u32,
    /// Each process that has been seen in it, with its start time. Windows lists a process under its parent's ID even
    /// after that parent has gone.
    seen: Mutex<Vec<(Pid, u64)>>,
    shared: Arc<Shared>,
    pub(super) activity: Activity,
}

/// What a group shares with the task that waits for its first member.
#[derive(Debug, Default)]
struct Shared {
    has_killed: AtomicBool,
    kill_the_first: Notify,
    /// Once the first member has exited: what says whether the whole job has.
    after_the_first: Mutex<Option<Box<dyn ChildWrapper>>>,
}

impl Group {
    /// Starts a group with `command` as its first member.
    pub(super) fn start(command: Command) -> io::Result<Started<impl Future<Output = Exit> + Send>> {
        let mut child =
            CommandWrap::from(tokio::process::Command::from(command)).wrap(KillOnDrop).wrap(JobObject).spawn()?;
        let in_job = (&*child as &dyn std::any::Any).downcast_ref::<JobObjectChild>();
        let job = in_job.ok_or_else(|| io::Error::other("the process is in no job"))?.job_handle().clone();
        let pipes: Pipes = (child.stdin().take(), child.stdout().take(), child.stderr().take());
        let (pid, shared) = (child.id().unwrap_or_default(), Arc::<Shared>::default());
        let seen = Mutex::new(vec![(Pid::from_u32(pid), 0)]);
        let group = Group { job, first: pid, seen, shared: shared.clone(), activity: Activity::default() };
        let exited = async move {
            // The wrapper itself would wait for the whole job.
            let first = child.inner_mut();
            let status = tokio::select! {
                status = first.wait() => Some(status),
                () = shared.kill_the_first.notified() => None,
            };
            let status = match status {
                Some(status) => status,
                None => {
                    let _ = first.start_kill();
                    first.wait().await
                }
            };
            *shared.after_the_first.lock().unwrap_or_else(PoisonError::into_inner) = Some(child);
            match status.map_or(Exit::Unseen, Exit::from) {
                Exit::Code(code) if code == KILLED.cast_signed() && shared.has_killed.load(Ordering::Relaxed) => {
                    Exit::KILLED
                }
                exit => exit,
            }
        };
        Ok(Started { group, pid, pipes, exited })
    }

    /// The members that were alive a moment ago.
    pub(super) fn members(&self) -> Vec<u32> {
        self.members_among(&recent())
    }

    /// Finds members through their parents. The job has any others too.
    fn members_among(&self, system: &Processes) -> Vec<u32> {
        let mut seen = self.seen.lock().unwrap_or_else(PoisonError::into_inner);
        if let (Some(first), 0) = (system.process(seen[0].0), seen[0].1) {
            seen[0].1 = first.start_time();
        }
        // An ID that now belongs to a later process says nothing about that one's children.
        let is_reused = |&(pid, started): &(Pid, u64)| system.process(pid).is_some_and(|it| it.start_time() != started);
        let mut next = 0;
        while let Some(&parent) = seen.get(next) {
            for child in system.all().filter(|it| it.parent() == Some(parent.0) && !is_reused(&parent)) {
                let child = (child.pid(), child.start_time());
                if child.1 >= parent.1 && !seen.contains(&child) {
                    seen.push(child);
                }
            }
            next += 1;
        }
        let live = seen.iter().filter(|it| system.process(it.0).is_some() && !is_reused(it));
        live.map(|(pid, _)| pid.as_u32()).collect()
    }

    pub(super) fn has(&self, pid: u32) -> bool {
        self.members_among(&look_at(None, ProcessRefreshKind::nothing())).contains(&pid)
    }

    /// Kills one process, if it is a member.
    pub fn kill_member(&self, pid: u32) {
        if pid == self.first {
            self.shared.has_killed.store(true, Ordering::Relaxed);
            self.shared.kill_the_first.notify_one();
        } else if self.has(pid) {
            look_at(Some(&[pid]), ProcessRefreshKind::nothing())
                .process(Pid::from_u32(pid))
                .map(sysinfo::Process::kill);
        }
    }

    /// The member has had the console's event itself.
    pub(super) fn signal_member(&self, _pid: u32, _: Signal) {}

    /// Kills every member, and returns once they are all gone.
    pub(super) async fn kill_until_gone(&self) {
        self.shared.has_killed.store(true, Ordering::Relaxed);
        let _ = self.job.terminate(KILLED);
        let is_empty = || {
            let mut job = self.shared.after_the_first.lock().unwrap_or_else(PoisonError::into_inner);
            job.as_mut().is_some_and(|job| !matches!(job.try_wait(), Ok(None)))
        };
        let mut poll = tokio::time::interval(Duration::from_millis(2));
        while !is_empty() {
            poll.tick().await;
        }
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        let _ = self.job.terminate(KILLED);
    }
}
