//! How long the harness waits. Time that a host spends waiting for a processor does not count.

use std::time::Duration;

use tokio::time::{Instant, MissedTickBehavior, interval_at};

use crate::history::{History, Recorder, Wait};

#[derive(Clone, Copy, Debug)]
pub struct Timeouts {
    /// How long to watch for something that must not happen, or need not.
    pub watch: Duration,
    /// How long to wait for something that must happen.
    pub patience: Duration,
}

impl Timeouts {
    /// For a .NET host. The watch outlasts MTP's 200 ms batches and the thread pool's 500 ms starvation
    /// check.
    pub const DOTNET: Timeouts = Timeouts { watch: Duration::from_secs(1), patience: Duration::from_secs(10) };
    pub const NATIVE: Timeouts = Timeouts { watch: Duration::from_millis(100), patience: Duration::from_secs(2) };

    /// For a host under a debugger, which may take as long as it likes over whatever it must do.
    pub const DEBUGGED: Timeouts = Timeouts { patience: Duration::from_hours(20), ..Timeouts::DOTNET };

    fn of(self, wait: Wait) -> Duration {
        match wait {
            Wait::Reaction => self.watch / 10,
            Wait::Watch => self.watch,
            Wait::Signal => self.watch * 2,
            Wait::Progress | Wait::Client => self.patience,
            // xUnit waits about 11 s for leftover threads; that is not a failure.
            Wait::Connect | Wait::Exit => self.patience * 3 / 2,
        }
    }

    /// Waits until `done` is true, and says whether it is.
    ///
    /// The second half of the time runs only while the host is idle, and starts again at each event, since a
    /// host also idles while it waits for the harness. Whichever of the two is starved of processor time is
    /// therefore waited for, and load can neither hide a violation nor cause a missed deadline. A host that
    /// never goes quiet gets three times the patience on top.
    pub(super) async fn until(
        self,
        wait: Wait,
        recorder: &Recorder,
        is_busy: impl Fn() -> bool,
        done: impl Fn(&History) -> bool,
    ) -> bool {
        const IDLE_SAMPLES: u32 = 5;
        let (began, length) = (Instant::now(), self.of(wait));
        let period = length / 2 / IDLE_SAMPLES;
        let mut samples = interval_at(began + length / 2 + period, period);
        samples.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let (mut changes, mut idle) = (recorder.changes(), 0);
        while !recorder.read(&done) {
            if idle == IDLE_SAMPLES || began.elapsed() > length + self.patience * 3 {
                return false;
            }
            tokio::select! {
                _ = changes.changed() => idle = 0,
                _ = samples.tick() => idle += u32::from(!is_busy()),
            }
        }
        true
    }

    /// Waits until the host is idle at two looks in a row, or for two watches. One look could miss work that passes
    /// from one thread to another, or a frame that the harness has yet to write.
    pub(super) async fn until_idle(self, is_busy: impl Fn(std::time::Instant) -> bool) {
        let began = Instant::now();
        let mut samples = interval_at(began, Duration::from_millis(5));
        samples.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut idle = 0;
        while idle < 2 && began.elapsed() < self.watch * 2 {
            samples.tick().await;
            idle = if is_busy(began.into_std()) { 0 } else { idle + 1 };
        }
    }
}
