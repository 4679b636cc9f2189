//! The harness's end of the control channel: it hands out roles, and pauses code by withholding
//! acknowledgements.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::sync::oneshot;
use uuid::Uuid;

use crate::contract::driver::HostId;
use crate::contract::fixture::{CodeKind, FixtureEvent, Phase, Role};
use crate::contract::verdict::Seq;
use crate::history::{Event, Intervention, Origin, Recorder};
use crate::wire::{Listener, Stream};

const MAX_EVENT_BYTES: u64 = 16 << 10;

pub(super) struct ControlChannel {
    recorder: Recorder,
    host: HostId,
    pub(super) token: String,
    script: Mutex<Script>,
}

#[derive(Default)]
struct Script {
    /// The roles that code of each kind will get, in order of arrival.
    roles: HashMap<CodeKind, VecDeque<Role>>,
    /// The same for code of one kind and name. These come first.
    roles_by_name: HashMap<(CodeKind, String), VecDeque<Role>>,
    /// The role of each span, and whether its token has fired.
    assigned_roles: HashMap<u32, (Role, bool)>,
    pauses_finally: bool,
    paused: Vec<PausedCode>,
}

/// A fixture event that has not been acknowledged. Dropping this acknowledges it.
struct PausedCode {
    seq: Seq,
    event: FixtureEvent,
    role: Role,
    _acknowledge: oneshot::Sender<()>,
}

impl ControlChannel {
    pub(super) fn open(recorder: Recorder, host: HostId, listener: Listener) -> Arc<ControlChannel> {
        let control_channel =
            Arc::new(ControlChannel { recorder, host, token: Uuid::new_v4().to_string(), script: Mutex::default() });
        let accepting = control_channel.clone();
        tokio::spawn(async move {
            loop {
                match listener.accept().await {
                    Ok(stream) => drop(tokio::spawn(accepting.clone().serve(stream))),
                    Err(error) => return accepting.lose(format!("the control channel failed: {error}")),
                }
            }
        });
        control_channel
    }

    /// Sets the roles that the next pieces of code of one kind get. Any further ones pass.
    pub(super) fn assign_roles(&self, code: CodeKind, roles: impl IntoIterator<Item = Role>) {
        self.script().roles.insert(code, roles.into_iter().collect());
    }

    pub(super) fn assign_by_name(&self, code: CodeKind, name: &str, roles: impl IntoIterator<Item = Role>) {
        self.script().roles_by_name.insert((code, name.to_owned()), roles.into_iter().collect());
    }

    pub(super) fn pause_finally(&self) {
        self.script().pauses_finally = true;
    }

    pub(super) fn resume(&self, matches: impl Fn(&FixtureEvent, Role) -> bool) {
        for paused in self.script().paused.extract_if(.., |paused| matches(&paused.event, paused.role)) {
            self.recorder.record(self.host, Origin::Harness, Event::Released(paused.seq));
            self.note_crash(paused.role);
        }
    }

    pub(super) fn resume_first(&self) {
        let first = self.script().paused.first().map(|paused| paused.event.span);
        self.resume(|event, _| Some(event.span) == first);
    }

    /// Releases everything, and forgets the roles that have not been handed out.
    pub(super) fn resume_all(&self) {
        self.resume(|_, _| true);
        let mut script = self.script();
        script.roles.clear();
        script.roles_by_name.clear();
        script.pauses_finally = false;
    }

    /// Serves one connection. One that does not know the token is no fixture, and is dropped.
    async fn serve(self: Arc<ControlChannel>, Stream { read, mut write }: Stream) -> Option<()> {
        let mut read = BufReader::with_capacity(512, read);
        loop {
            let mut line = String::new();
            (&mut read).take(MAX_EVENT_BYTES).read_line(&mut line).await.ok()?;
            let json = line.strip_prefix(&self.token)?.strip_suffix('\n')?;
            let event =
                serde_json::from_str(json).map_err(|error| self.lose(format!("a fixture event is invalid: {error}")));
            let (role, acknowledged) = self.receive(event.ok()?);
            let _ = acknowledged.await;
            write.write_all(format!("{role}\n").as_bytes()).await.ok()?;
        }
    }

    fn receive(&self, event: FixtureEvent) -> (Role, oneshot::Receiver<()>) {
        let mut script = self.script();
        if event.phase == Phase::Started {
            let by_name = script.roles_by_name.get_mut(&(event.code, event.name.clone())).and_then(VecDeque::pop_front);
            let role = by_name.or_else(|| script.roles.get_mut(&event.code)?.pop_front()).unwrap_or_default();
            script.assigned_roles.insert(event.span, (role, false));
        }
        let (role, signalled) = script.assigned_roles.entry(event.span).or_default();
        *signalled |= event.phase == Phase::Signalled;
        let (role, signalled) = (*role, *signalled);
        let is_paused = match event.phase {
            Phase::Working if role == Role::AwaitsToken => !signalled,
            Phase::Working => role.is_paused() && event.code != CodeKind::Startup,
            Phase::Finally => script.pauses_finally,
            _ => false,
        };
        let seq = self.recorder.record(
            self.host,
            Origin::Fixture,
            Event::Marker { marker: event.clone(), role, held: is_paused },
        );
        let (_acknowledge, acknowledged) = oneshot::channel();
        match event.phase {
            _ if is_paused => script.paused.push(PausedCode { seq, event, role, _acknowledge }),
            Phase::Working => self.note_crash(role),
            _ => {}
        }
        (role, acknowledged)
    }

    fn note_crash(&self, role: Role) {
        if matches!(role, Role::Crashes | Role::Exits) {
            self.recorder.record(self.host, Origin::Harness, Event::Intervened(Intervention::Crash));
        }
    }

    fn lose(&self, reason: String) {
        self.recorder.record(self.host, Origin::Harness, Event::Lost(reason));
    }

    fn script(&self) -> MutexGuard<'_, Script> {
        self.script.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
