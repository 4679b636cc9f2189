//! What a command costs, with its own share apart from its children's. It needs Linux's `/proc`.

use std::io::{Read, Seek};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use mtp_conformance::process::is_alive;

use crate::rig::Result;

/// The unit of CPU time in `/proc`, on every architecture that .NET has.
const TICKS_PER_SECOND: f64 = 100.0;
const POLL: Duration = Duration::from_millis(2);

#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub seconds: f64,
    pub own_cpu_seconds: f64,
    pub children_cpu_seconds: f64,
    /// The process's own peak resident memory.
    pub peak_mib: f64,
}

impl Usage {
    /// Runs a command, which must succeed: the speed of a failed run says nothing.
    pub fn of(command: &mut Command) -> Result<Usage> {
        let (mut log, began) = (tempfile::tempfile()?, Instant::now());
        let mut child = command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?).spawn()?;
        // The peak goes with the process's memory, and its times stay until it has been waited for.
        let mut peak_mib = 0.0;
        while is_alive(child.id()) {
            peak_mib = peak_kib(child.id()).map_or(peak_mib, |kib| kib / 1024.0);
            thread::sleep(POLL);
        }
        let (seconds, stat) =
            (began.elapsed().as_secs_f64(), fs::read_to_string(format!("/proc/{}/stat", child.id()))?);
        let status = child.wait()?;
        if !status.success() {
            let mut output = String::new();
            log.rewind().and_then(|()| log.read_to_string(&mut output))?;
            return Err(format!("{command:?} ended with {status}:\n{output}").into());
        }
        // After the name come the state, ten other fields, and then utime, stime, cutime and cstime.
        let fields = stat.rsplit(')').next().unwrap_or_default().split_whitespace().skip(11).take(4);
        let times = fields.map(|ticks| Ok(ticks.parse::<f64>()? / TICKS_PER_SECOND)).collect::<Result<Vec<_>>>()?;
        Ok(Usage { seconds, own_cpu_seconds: times[0] + times[1], children_cpu_seconds: times[2] + times[3], peak_mib })
    }
}

fn peak_kib(pid: u32) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse().ok())
}
