//! What a scenario is written against. A scenario only drives: a `?` ends it, and the history is judged
//! either way.

mod client;
mod control_channel;
mod diagnosis;
pub mod driver;
mod host;
mod inbox;
mod play;
mod resources;
mod run;
mod timeouts;
mod wire;

use std::cell::{Cell, OnceCell};
use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

pub use self::client::Client;
use self::client::{CaseHosts, RunningDriver};
pub use self::diagnosis::Diagnosis;
pub use self::host::{RunPlan, ScenarioHost};
pub use self::play::{Setup, Walk, play};
use self::resources::HostResources;
pub use self::run::ScenarioRun;
pub use self::timeouts::Timeouts;
use crate::contract::driver::{HostId, LaunchOptions, OpId};
use crate::contract::fixture::{MUTANT_VARIABLE, Test};
use crate::history::{Event, History, Origin, Recorder, Step, Uid, Wait};
use crate::process::{Launch, Process};
use crate::wire::Selected;
use crate::wire::proposed::Offer;

/// The end of a scenario that cannot go on. Why is in the history.
#[derive(Debug)]
pub struct ScenarioEnded(());

pub type Result<T = ()> = std::result::Result<T, ScenarioEnded>;

/// One scenario variant being run on one target.
pub struct Case<'a> {
    setup: &'a Setup,
    recorder: Recorder,
    log: Arc<File>,
    scratch: PathBuf,
    hosts: CaseHosts,
    driver: OnceCell<RunningDriver>,
    last_op: Cell<OpId>,
}

impl Case<'_> {
    /// Launches the fixture host through the client, opting in to the whole contract.
    pub async fn launch(&self) -> Result<ScenarioHost<'_>> {
        self.launch_with(Offer::ALL, false).await
    }

    /// Launches the fixture host through the client. The first host of a case also discovers its tests.
    pub async fn launch_with(&self, offer: Offer, overlap: bool) -> Result<ScenarioHost<'_>> {
        let mut host = self.prepare().await?;
        host.launch(LaunchOptions { offer, overlap, ..LaunchOptions::default() }).await?;
        host.discover_once().await?;
        Ok(host)
    }

    pub async fn prepare(&self) -> Result<ScenarioHost<'_>> {
        self.prepare_app(&self.setup.app).await
    }

    /// The fixture host with one more environment variable, not yet started.
    pub async fn prepare_with(&self, variable: &str, value: &str) -> Result<ScenarioHost<'_>> {
        self.prepare_app(&self.setup.app.clone().env(variable, value)).await
    }

    pub async fn prepare_empty(&self) -> Result<ScenarioHost<'_>> {
        self.prepare_app(&self.setup.empty).await
    }

    /// Shows that a new host serves a run, whatever became of the last one.
    pub async fn fresh_host_runs_clean(&self) -> Result {
        self.launch().await?.run_once_more_and_exit().await
    }

    /// The selection for some fixture tests. If the framework lacks one, the case does not apply.
    pub fn select(&self, tests: impl IntoIterator<Item = Test>) -> Result<Vec<Selected>> {
        let mut selection = vec![];
        for test in tests {
            let found: Vec<_> =
                self.read(|history| history.discovered().filter(|&uid| history.test_of(uid) == Some(test)).collect());
            if found.is_empty() && Test::SLOTS.contains(&test) {
                return self.missed(0, &format!("the test {test} in the discovery"));
            } else if found.is_empty() {
                return self.inapplicable(&format!("the fixtures have no test {test}"));
            }
            selection.extend(found);
        }
        Ok(self.selection_of(&selection))
    }

    /// Discovered tests, as a request names them.
    pub fn selection_of(&self, tests: &[Uid]) -> Vec<Selected> {
        self.read(|history| tests.iter().filter_map(|&test| history.selection_of(test)).collect())
    }

    /// Ends the scenario as not applicable to this target or client.
    pub fn inapplicable<T>(&self, reason: &str) -> Result<T> {
        self.halt(0, Event::Inapplicable(reason.to_owned()))
    }

    /// Pins, in the transcript, something that no clause judges.
    pub fn note(&self, note: String) {
        self.recorder.record(0, Origin::Harness, Event::Noted(note));
    }

    /// Something for a tool's own tasks to record their steps with.
    pub fn consumer(&self) -> impl Fn(Step) + Clone + Send + 'static {
        let recorder = self.recorder.clone();
        move |step| _ = recorder.record(0, Origin::Client, Event::Consumer(step))
    }

    pub fn switch_to(&self, mutant: u32) -> Result {
        self.consumer()(Step::Switched(mutant));
        self.or_lose(self.write_mutant(mutant))
    }

    pub fn walk(&self) -> Walk {
        self.setup.walk
    }

    pub fn read<T>(&self, read: impl FnOnce(&History) -> T) -> T {
        self.recorder.read(read)
    }

    /// What the fixture host prints for `--help`.
    pub async fn help(&self) -> Result<String> {
        let mut launch = self.setup.app.clone().temporary_files_in(&self.scratch);
        launch.args.push("--help".into());
        let process = self.or_lose(Process::spawn_logged(&launch, Some(self.log.clone())))?;
        let exited = tokio::time::timeout(self.setup.timeouts.patience * 6, process.exited()).await;
        self.or_lose(process.kill_tree().await.map_err(std::io::Error::other))?;
        exited.or_else(|_| self.missed(0, "the host's help"))?;
        process.finish_log().await;
        Ok(String::from_utf8_lossy(&self.printed().await).into_owned())
    }

    /// What the processes of the case have printed so far.
    pub async fn printed(&self) -> Vec<u8> {
        for process in self.processes() {
            process.finish_log().await;
        }
        // The log is written on this thread, and reading it to its end leaves it where it was.
        let (mut log, mut bytes) = (&*self.log, vec![]);
        log.rewind().and_then(|()| log.read_to_end(&mut bytes)).map_or(vec![], |_| bytes)
    }

    /// Tests read the file at any time, and Windows cannot replace a file that is open. So it is written over, at a
    /// fixed length.
    fn write_mutant(&self, mutant: u32) -> std::io::Result<()> {
        let mut file = File::options().write(true).create(true).truncate(false).open(self.scratch.join("mutant"))?;
        file.write_all(format!("{mutant:010}").as_bytes())
    }

    async fn prepare_app(&self, app: &Launch) -> Result<ScenarioHost<'_>> {
        let mut launch = app.clone();
        if self.setup.has_fixtures {
            launch = launch.env(MUTANT_VARIABLE, self.scratch.join("mutant"));
            launch = self.setup.diagnosis.applied_to(launch, &self.scratch);
            launch.folder = Some(self.scratch.clone());
        }
        let id = self.hosts.all().len() as HostId + 1;
        let resources = HostResources::open(&self.recorder, id, launch, self.log.clone(), self.setup).await;
        let resources = Arc::new(self.or_lose(resources)?);
        self.hosts.add(resources.clone());
        Ok(ScenarioHost::new(self, resources))
    }

    fn driver(&self) -> Result<&RunningDriver> {
        if let Some(driver) = self.driver.get() {
            return Ok(driver);
        }
        let mut client = self.setup.client.clone();
        if let (Client::External { driver, .. }, None) = (&mut client, self.setup.diagnosis.debugger) {
            *driver = driver.clone().temporary_files_in(&self.scratch);
        }
        let driver =
            self.or_lose(RunningDriver::start(&client, &self.recorder, self.hosts.clone(), self.log.clone()))?;
        Ok(self.driver.get_or_init(|| driver))
    }

    fn processes(&self) -> Vec<Process> {
        let hosts = self.hosts.all().into_iter().filter_map(|resources| resources.process.get().cloned());
        hosts.chain(self.driver.get().and_then(|driver| driver.process.clone())).collect()
    }

    /// Waits until `done` is true, and says whether it is. A wait that runs out is recorded.
    async fn until(&self, host: HostId, wait: Wait, done: impl Fn(&History) -> bool) -> Result<bool> {
        self.until_at(self.setup.timeouts, host, wait, done).await
    }

    async fn until_at(
        &self,
        timeouts: Timeouts,
        host: HostId,
        wait: Wait,
        done: impl Fn(&History) -> bool,
    ) -> Result<bool> {
        let began = Instant::now();
        let is_busy = || self.is_busy(began);
        let happened = timeouts.until(wait, &self.recorder, is_busy, |it| it.lost.is_some() || done(it)).await;
        if self.read(|history| history.lost.is_some()) {
            return Err(ScenarioEnded(()));
        }
        if !happened {
            self.recorder.record(host, Origin::Harness, Event::Expired(wait));
            let resources = self.hosts.all().into_iter().find(|it| it.id == host && wait == Wait::Progress);
            if let Some(link) = resources.as_ref().and_then(|resources| resources.link.get()) {
                link.notice_unfinished_frame(&self.recorder, host);
            }
        }
        Ok(happened)
    }

    fn is_busy(&self, since: Instant) -> bool {
        self.processes().iter().any(|process| process.group().is_busy(since))
    }

    /// Ends the scenario, because `what` can no longer happen.
    pub fn missed<T>(&self, host: HostId, what: &str) -> Result<T> {
        self.halt(host, Event::Missed(what.to_owned()))
    }

    fn or_lose<T>(&self, result: std::io::Result<T>) -> Result<T> {
        result.or_else(|error| self.halt(0, Event::Lost(format!("the harness failed: {error}"))))
    }

    fn halt<T>(&self, host: HostId, event: Event<'_>) -> Result<T> {
        self.recorder.record(host, Origin::Harness, event);
        Err(ScenarioEnded(()))
    }
}
