//! The state of processes on Windows and macOS, from `sysinfo`.

use std::ffi::OsString;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

/// How often it is worth asking whether a process is still alive.
pub(super) const POLL: Duration = Duration::from_millis(100);
/// The longest that one look at all processes is used.
const MAX_AGE: Duration = Duration::from_millis(400);
/// How long a killed process may take to go.
const DYING: Duration = Duration::from_secs(2);

/// Processes, as they were at one moment.
pub(super) struct Processes {
    system: Option<System>,
    at: Instant,
}

/// The given processes, or else all of them, with the facts that `kind` asks for.
pub(super) fn look_at(pids: Option<&[u32]>, kind: ProcessRefreshKind) -> Processes {
    let pids = pids.map(|pids| Vec::from_iter(pids.iter().copied().map(Pid::from_u32)));
    let at = Instant::now();
    let system = System::new().ok().map(|mut system| {
        system.refresh_processes_specifics(
            pids.as_deref().map_or(ProcessesToUpdate::All, ProcessesToUpdate::Some),
            true,
            kind,
        );
        system
    });
    Processes { system, at }
}

impl Processes {
    pub(super) fn process(&self, pid: Pid) -> Option<&Process> {
        self.system.as_ref()?.process(pid)
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Process> {
        self.system.iter().flat_map(|system| system.processes().values())
    }
}

fn read<T>(pid: u32, kind: ProcessRefreshKind, read: impl FnOnce(&Process) -> T) -> Option<T> {
    look_at(Some(&[pid]), kind).process(Pid::from_u32(pid)).map(read)
}

/// A recent look at all processes, with their processor time and memory. Listing processes is costly, and every wait of
/// every case asks, so they share one look until it is ten times as old as it took.
pub(super) fn recent() -> Arc<Processes> {
    static LAST: Mutex<Option<(Instant, Arc<Processes>)>> = Mutex::new(None);
    let mut last = LAST.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, processes)) = last.as_ref().filter(|(good_until, _)| Instant::now() < *good_until) {
        return processes.clone();
    }
    let processes = Arc::new(look_at(None, ProcessRefreshKind::nothing().with_cpu().with_memory()));
    *last = Some((Instant::now() + (processes.at.elapsed() * 10).min(MAX_AGE), processes.clone()));
    processes
}

/// What the last look at some processes showed.
#[derive(Debug, Default)]
pub(super) struct Activity(Mutex<LastLook>);

#[derive(Debug, Default)]
struct LastLook {
    at: Option<Instant>,
    progress: u64,
    was_busy: bool,
}

impl Activity {
    /// Whether they have made progress between the last two looks, or have not been looked at since some moment.
    pub(super) fn is_busy(&self, pids: &[u32], since: Instant) -> bool {
        // Wine gives the caller's processor time for every process. A host that works also grows.
        let measure = if super::is_under_wine() { Process::memory } else { Process::accumulated_cpu_time };
        let (look, mut last) = (recent(), self.0.lock().unwrap_or_else(PoisonError::into_inner));
        if last.at != Some(look.at) {
            let progress = pids.iter().filter_map(|&pid| look.process(Pid::from_u32(pid))).map(measure).sum();
            *last = LastLook { at: Some(look.at), progress, was_busy: progress != last.progress };
        }
        last.was_busy || look.at < since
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
        std::thread::sleep(POLL);
    }
    true
}

/// How many bytes a process has in memory.
pub(super) fn memory(pid: u32) -> Option<u64> {
    recent().process(Pid::from_u32(pid)).map(Process::memory)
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
