//! The state of processes on Windows and macOS, from `sysinfo`.

use std::ffi::OsString;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

/// How long a killed process may take to go.
const DYING: Duration = Duration::from_secs(2);

/// Processes, as they were at one moment.
pub(super) struct Processes(Option<System>);

/// The given processes, or else all of them, with the facts that `kind` asks for.
pub(super) fn look_at(pids: Option<&[u32]>, kind: ProcessRefreshKind) -> Processes {
    let pids = pids.map(|pids| Vec::from_iter(pids.iter().copied().map(Pid::from_u32)));
    Processes(System::new().ok().map(|mut system| {
        system.refresh_processes_specifics(
            pids.as_deref().map_or(ProcessesToUpdate::All, ProcessesToUpdate::Some),
            true,
            kind,
        );
        system
    }))
}

impl Processes {
    pub(super) fn process(&self, pid: Pid) -> Option<&Process> {
        self.0.as_ref()?.process(pid)
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Process> {
        self.0.iter().flat_map(|system| system.processes().values())
    }
}

fn read<T>(pid: u32, kind: ProcessRefreshKind, read: impl FnOnce(&Process) -> T) -> Option<T> {
    look_at(Some(&[pid]), kind).process(Pid::from_u32(pid)).map(read)
}

/// The processor time that some processes had used when they were last looked at.
#[derive(Debug, Default)]
pub(super) struct Activity(AtomicU64);

impl Activity {
    /// Whether they have used a processor since the last call.
    pub(super) fn is_busy(&self, pids: &[u32]) -> bool {
        let system = look_at(Some(pids), ProcessRefreshKind::nothing().with_cpu());
        let used = system.all().map(Process::accumulated_cpu_time).sum();
        self.0.swap(used, Ordering::Relaxed) != used
    }
}

/// Whether a process exists and has not exited. A zombie has exited.
pub fn is_alive(pid: u32) -> bool {
    read(pid, ProcessRefreshKind::nothing(), |it| it.status() != ProcessStatus::Zombie).unwrap_or(false)
}

/// Whether a process has been killed. These systems show that only by its going, so this may block for two seconds.
pub fn is_killed(pid: u32) -> bool {
    let began = Instant::now();
    while is_alive(pid) {
        if began.elapsed() > DYING {
            return false;
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    true
}

/// How many bytes a process has in memory.
pub(super) fn memory(pid: u32) -> Option<u64> {
    read(pid, ProcessRefreshKind::nothing().with_memory(), Process::memory)
}

/// The program that a process runs, and its arguments.
pub fn command_line(pid: u32) -> Option<Vec<OsString>> {
    let kind = ProcessRefreshKind::nothing().with_exe(UpdateKind::Always).with_cmd(UpdateKind::Always);
    read(pid, kind, |it| Some([it.exe()?.into()].into_iter().chain(it.cmd().get(1..)?.to_vec()).collect()))?
}

#[cfg(unix)]
pub(super) use self::for_process_groups::*;

#[cfg(unix)]
mod for_process_groups {
    use super::{ProcessRefreshKind, UpdateKind, look_at, read};

    /// A shell command that prints the ID of each process that has the variable `$1`.
    pub const LIST_TAGGED: &str =
        r#"ps -axEww -o pid= -o command= | awk -v tag="$1" 'index($0, tag "=") { print $1 }'"#;

    /// Lists the processes that may have started since some moment.
    #[derive(Debug)]
    pub struct Newcomers;

    impl Newcomers {
        pub fn from_now() -> Newcomers {
            Newcomers
        }

        pub fn list(&self) -> impl Iterator<Item = u32> {
            let system = look_at(None, ProcessRefreshKind::nothing());
            Vec::from_iter(system.all().map(|it| it.pid().as_u32())).into_iter()
        }
    }

    pub fn has_variable(pid: u32, name: &str) -> bool {
        let kind = ProcessRefreshKind::nothing().with_environ(UpdateKind::Always);
        let has_it =
            |it: &sysinfo::Process| it.environ().iter().any(|it| it.as_encoded_bytes().starts_with(name.as_bytes()));
        read(pid, kind, has_it).unwrap_or(false)
    }
}
