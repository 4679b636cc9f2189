//! A host, as a scenario drives it through the client.

use std::cell::Cell;
use std::sync::Arc;

use tokio::sync::watch;

use super::inbox::Inbox;
use super::resources::HostResources;
use super::{Case, Client, Result, ScenarioEnded, ScenarioRun};
use crate::case::driver::stand_in::{self, StandInListener};
use crate::contract::driver::{Command, LaunchOptions, RequestKind, Start};
use crate::contract::fixture::{CodeKind, Role, Test};
use crate::history::{self, Event, Intervention, Origin, Wait};
use crate::wire::{RunId, Selected};

pub struct ScenarioHost<'a> {
    pub(super) case: &'a Case<'a>,
    pub(super) resources: Arc<HostResources>,
    /// Whether the client launched it. If not, the harness speaks to it directly.
    pub(super) has_client: bool,
    /// What it has sent, if it has no client.
    pub(super) inbox: watch::Sender<Inbox>,
    next_slot: Cell<usize>,
}

#[derive(Clone, Debug)]
pub struct RunPlan {
    pub kind: RequestKind,
    pub run_id: RunId,
    /// The selection. With none, every test is selected.
    pub tests: Option<Vec<Selected>>,
    /// The roles of the test bodies, in order of arrival. Any further ones pass.
    pub roles: Vec<Role>,
    /// Whether the client is to stop it from the update handler, at the first final failure.
    pub stop_on_final_failure: bool,
}

impl RunPlan {
    pub fn run(tests: Vec<Selected>, roles: impl IntoIterator<Item = Role>) -> RunPlan {
        RunPlan {
            kind: RequestKind::Run,
            tests: Some(tests),
            roles: roles.into_iter().collect(),
            ..RunPlan::discovery()
        }
    }

    pub fn discovery() -> RunPlan {
        RunPlan {
            kind: RequestKind::Discovery,
            run_id: RunId::random(),
            tests: None,
            roles: vec![],
            stop_on_final_failure: false,
        }
    }
}

impl<'a> ScenarioHost<'a> {
    pub(super) fn new(case: &'a Case<'a>, resources: Arc<HostResources>) -> ScenarioHost<'a> {
        ScenarioHost { case, resources, has_client: false, inbox: watch::Sender::default(), next_slot: Cell::new(0) }
    }

    /// Asks the client to launch the host, and ends the scenario if that fails.
    pub async fn launch(&mut self, options: LaunchOptions) -> Result {
        if self.try_launch(options).await? { Ok(()) } else { self.case.missed(self.resources.id, "the launch succeed") }
    }

    /// Asks the client to launch the host, and says whether that succeeded.
    pub async fn try_launch(&mut self, mut options: LaunchOptions) -> Result<bool> {
        self.has_client = true;
        if let Client::External { stand_in, .. } = &self.case.setup.client {
            let rendezvous = self.case.or_lose(StandInListener::open().await)?;
            options.program = Some(stand_in.to_string_lossy().into_owned());
            options.env.insert(stand_in::VARIABLE.to_owned(), rendezvous.address());
            tokio::spawn(self.resources.clone().meet(rendezvous));
        }
        self.command(Command::Launch(options))?;
        let reported = |host: &history::RecordedHost| host.launch_report.is_some();
        self.expect(Wait::Client, |host| reported(host) || host.launched.is_some()).await?;
        self.expect(Wait::Connect, |host| host.launched.is_none() || host.connected.or(host.gone()).is_some()).await?;
        self.expect(Wait::Client, |host| reported(host) || !host.requests.is_empty()).await?;
        self.expect(Wait::Progress, |host| reported(host) || !host.has_pending() || host.gone().is_some()).await?;
        self.expect(Wait::Client, reported).await?;
        Ok(self.read(|host| host.launch_report.is_some_and(|(_, launched)| launched)))
    }

    /// Discovers the tests, unless an earlier host of the case has.
    pub async fn discover_once(&self) -> Result {
        if self.case.read(|history| history.discovered().next().is_none()) {
            self.start(RunPlan::discovery()).await?.completion().await?;
        }
        Ok(())
    }

    /// Sets the roles that the next pieces of code of one kind get.
    pub fn assign_roles(&self, code: CodeKind, roles: impl IntoIterator<Item = Role>) {
        self.resources.control_channel.assign_roles(code, roles);
    }

    /// Sets the roles that the next pieces of code of one kind and name get. They come before those of [`Host::assign_roles`].
    pub fn assign_by_name(&self, code: CodeKind, name: &str, roles: impl IntoIterator<Item = Role>) {
        self.resources.control_channel.assign_by_name(code, name, roles);
    }

    pub fn pause(&self, code: CodeKind) {
        self.assign_roles(code, [Role::IgnoresToken]);
    }

    /// Pauses each test that gives up on its token in its `finally` block.
    pub fn pause_finally(&self) {
        self.resources.control_channel.pause_finally();
    }

    /// Resumes the code that has been paused the longest. Code that is resumed all at once races inside the host.
    pub fn resume_first(&self) {
        self.resources.control_channel.resume_first();
    }

    pub fn resume(&self) {
        self.resources.control_channel.resume_all();
    }

    /// Plain tests that the last run did not select, so that a leak from it cannot pass for a result.
    pub fn slots(&self, count: usize) -> impl Iterator<Item = Test> + use<> {
        let first = self.next_slot.replace(self.next_slot.get() + count);
        (first..first + count).map(|slot| Test::SLOTS[slot % Test::SLOTS.len()])
    }

    /// A run of one plain test for each role.
    pub fn order(&self, roles: &[Role]) -> Result<RunPlan> {
        Ok(RunPlan::run(self.case.select(self.slots(roles.len()))?, roles.iter().copied()))
    }

    /// Starts a run of one plain test for each role.
    pub async fn run(&self, roles: &[Role]) -> Result<ScenarioRun<'_>> {
        self.start(self.order(roles)?).await
    }

    pub async fn run_tests(&self, tests: &[Test], roles: &[Role]) -> Result<ScenarioRun<'_>> {
        self.start(RunPlan::run(self.case.select(tests.iter().copied())?, roles.iter().copied())).await
    }

    /// Starts a run through the client. If the client rightly refuses, the harness sends it itself, since
    /// the host is still to be measured.
    pub async fn start(&self, order: RunPlan) -> Result<ScenarioRun<'_>> {
        let through_client = if self.has_client { self.try_start(order.clone()).await? } else { None };
        through_client.map_or_else(|| self.start_on_the_wire(order), Ok)
    }

    /// Asks the client for a run, and returns it if the client sends it.
    pub async fn try_start(&self, order: RunPlan) -> Result<Option<ScenarioRun<'_>>> {
        let RunPlan { kind, run_id, tests, roles, stop_on_final_failure } = order;
        self.assign_test_roles(roles);
        let op = self.case.last_op.get() + 1;
        self.case.last_op.set(op);
        self.command(Command::Start(Start { op, kind, run_id, tests, stop_on_final_failure }))?;
        let call = self.read(|host| host.calls.len() - 1);
        self.expect(Wait::Client, |host| host.calls[call].started.is_some() || host.calls[call].refused.is_some())
            .await?;
        self.until(Wait::Signal, |host| host.calls[call].request.is_some() || host.calls[call].refused.is_some())
            .await?;
        Ok(self.read(|host| host.calls[call].request).map(|request| ScenarioRun {
            host: self,
            request,
            call: Some((call, op)),
        }))
    }

    /// Waits until no process of the case has anything to do, unless they never go quiet.
    pub async fn until_idle(&self) {
        self.case.setup.timeouts.until_idle(|since| self.case.is_busy(since)).await;
    }

    /// Resumes all paused code, and gives it the time to end.
    pub async fn resume_until_quiet(&self) -> Result {
        self.resume();
        // The cleanup of an abandoned test may be yet to start, and must not pass for the next run's.
        let count = |host: &history::RecordedHost, code| host.spans.iter().filter(|span| span.code == code).count();
        let is_quiet = |host: &history::RecordedHost| {
            host.spans.iter().all(|span| span.ended.is_some())
                && count(host, CodeKind::TestCleanup) >= count(host, CodeKind::Test)
        };
        self.until(Wait::Signal, is_quiet).await.map(drop)
    }

    /// The usual end of a scenario: shows that nothing leaks into another run, and that the host exits.
    /// A host that has said that it is not reusable is discarded instead.
    pub async fn run_once_more_and_exit(&self) -> Result {
        self.resume_until_quiet().await?;
        if self.read(|host| host.says_not_reusable()) {
            return self.discard().await;
        }
        self.run(&[Role::Passes]).await?.completion().await?;
        self.exit().await
    }

    /// Sends `exit`, and waits for the process to end.
    pub async fn exit(&self) -> Result {
        self.request_exit().await?;
        self.exited().await
    }

    pub async fn request_exit(&self) -> Result {
        if !self.has_client {
            return self.send(&crate::wire::encode::exit());
        }
        self.command(Command::Exit)?;
        self.expect(Wait::Client, |host| host.exit_requested.or(host.gone()).is_some()).await
    }

    /// Waits for the process to end, and for all that it wrote.
    pub async fn exited(&self) -> Result {
        self.expect(Wait::Exit, |host| host.exited.is_some()).await?;
        self.until(Wait::Watch, |host| host.closed.is_some() || host.connected.is_none()).await.map(drop)
    }

    /// Waits until all that a controller wrote has been read.
    pub async fn controller_has_closed(&self) -> Result {
        self.expect(Wait::Exit, |host| host.controller_closed.is_some()).await
    }

    /// Asks the client to end the process tree. A host with no client is killed.
    pub async fn discard(&self) -> Result {
        if !self.has_client {
            return self.kill().await;
        }
        self.command(Command::Discard)?;
        self.expect(Wait::Client, |host| host.discarded.is_some()).await
    }

    /// Kills the host's own process, as the system might, and waits for it to end.
    pub async fn kill(&self) -> Result {
        self.intervene(Intervention::Kill);
        let pid = self.read(|host| host.pids.first().copied());
        for (process, pid) in self.case.processes().iter().flat_map(|process| Some(process).zip(pid)) {
            process.group().kill_member(pid);
        }
        self.exited().await
    }

    /// Kills the host with all that it has started, which ends its obligations, and waits until they are gone.
    pub async fn kill_tree(&self) -> Result {
        // A host that has left by itself is judged for that, whichever of its exit and its last frame is seen first.
        if self.read(|host| host.gone().is_none()) {
            self.intervene(Intervention::Kill);
        }
        if let Some(process) = self.resources.process.get() {
            self.case.or_lose(process.kill_tree().await.map_err(std::io::Error::other))?;
        }
        self.exited().await
    }

    pub fn read<T>(&self, read: impl FnOnce(&history::RecordedHost) -> T) -> T {
        self.case.read(|history| read(history.host(self.resources.id).unwrap_or(&history::RecordedHost::default())))
    }

    pub(super) fn assign_test_roles(&self, roles: Vec<Role>) {
        if !roles.is_empty() {
            self.assign_roles(CodeKind::Test, roles);
        }
    }

    pub(super) fn command(&self, command: Command) -> Result {
        self.case.driver().map(|driver| driver.command(self.resources.id, command))
    }

    pub(super) fn intervene(&self, intervention: Intervention) {
        self.case.recorder.record(self.resources.id, Origin::Harness, Event::Intervened(intervention));
    }

    pub(super) async fn until(&self, wait: Wait, done: impl Fn(&history::RecordedHost) -> bool) -> Result<bool> {
        self.case.until(self.resources.id, wait, |history| history.host(self.resources.id).is_some_and(&done)).await
    }

    /// Like [`ScenarioHost::until`], and ends the scenario if the wait runs out.
    pub(super) async fn expect(&self, wait: Wait, done: impl Fn(&history::RecordedHost) -> bool) -> Result {
        self.until(wait, done).await?.then_some(()).ok_or(ScenarioEnded(()))
    }
}
