//! The harness's end of the control channel: it hands out roles, and holds code by withholding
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

const MAX_MARKER_BYTES: u64 = 16 << 10;

/// The control channel of one host.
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
    cast: HashMap<u32, (Role, bool)>,
    pauses_finally: bool,
    held: Vec<Held>,
}

/// A marker that has not been acknowledged. Dropping this acknowledges it.
struct Held {
    seq: Seq,
    marker: FixtureEvent,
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

    /// Acknowledges the held markers that match.
    pub(super) fn resume(&self, matches: impl Fn(&FixtureEvent, Role) -> bool) {
        for held in self.script().held.extract_if(.., |held| matches(&held.marker, held.role)) {
            self.recorder.record(self.host, Origin::Harness, Event::Released(held.seq));
            self.note_crash(held.role);
        }
    }

    /// Acknowledges the marker that has been held the longest.
    pub(super) fn resume_first(&self) {
        let first = self.script().held.first().map(|held| held.marker.span);
        self.resume(|marker, _| Some(marker.span) == first);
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
            (&mut read).take(MAX_MARKER_BYTES).read_line(&mut line).await.ok()?;
            let json = line.strip_prefix(&self.token)?.strip_suffix('\n')?;
            let marker = serde_json::from_str(json).map_err(|error| self.lose(format!("a marker is invalid: {error}")));
            let (role, acknowledged) = self.receive(marker.ok()?);
            let _ = acknowledged.await;
            write.write_all(format!("{role}\n").as_bytes()).await.ok()?;
        }
    }

    fn receive(&self, marker: FixtureEvent) -> (Role, oneshot::Receiver<()>) {
        let mut script = self.script();
        if marker.phase == Phase::Started {
            let by_name =
                script.roles_by_name.get_mut(&(marker.code, marker.name.clone())).and_then(VecDeque::pop_front);
            let role = by_name.or_else(|| script.roles.get_mut(&marker.code)?.pop_front()).unwrap_or_default();
            script.cast.insert(marker.span, (role, false));
        }
        let (role, signalled) = script.cast.entry(marker.span).or_default();
        *signalled |= marker.phase == Phase::Signalled;
        let (role, signalled) = (*role, *signalled);
        let held = match marker.phase {
            Phase::Working if role == Role::AwaitsToken => !signalled,
            Phase::Working => role.is_paused() && marker.code != CodeKind::Startup,
            Phase::Finally => script.pauses_finally,
            _ => false,
        };
        let seq =
            self.recorder.record(self.host, Origin::Fixture, Event::Marker { marker: marker.clone(), role, held });
        let (_acknowledge, acknowledged) = oneshot::channel();
        match marker.phase {
            _ if held => script.held.push(Held { seq, marker, role, _acknowledge }),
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
