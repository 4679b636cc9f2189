//! The reference host's fixture code. It speaks the control channel as the C# interpreter does.

use std::env;
use std::process::{self, Command};
use std::sync::atomic::{AtomicU32, Ordering};

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio_util::sync::CancellationToken;

use crate::contract::fixture::{
    CodeKind, Ending, FixtureEvent, MUTANT_VARIABLE, PORT_VARIABLE, Phase, Role, TOKEN_VARIABLE,
};
use crate::wire::Stream;

type Channel = (BufReader<Box<dyn AsyncRead + Send + Unpin>>, Box<dyn AsyncWrite + Send + Unpin>);

/// A piece of code that has started. With no harness, every piece passes.
pub(super) struct RunningCode {
    event: FixtureEvent,
    channel: Option<Channel>,
    pub(super) role: Role,
}

/// Runs a piece of code that has no token.
pub(super) async fn play(code: CodeKind, name: &str) -> Ending {
    RunningCode::start(code, name).await.play(&CancellationToken::new()).await
}

impl RunningCode {
    pub(super) async fn start(code: CodeKind, name: &str) -> RunningCode {
        static LAST_ID: AtomicU32 = AtomicU32::new(0);
        let (span, name) = (LAST_ID.fetch_add(1, Ordering::Relaxed) + 1, name.to_owned());
        let event =
            FixtureEvent { span, code, name, phase: Phase::Started, outcome: Ending::Passed, mutant: 0, child: 0 };
        let mut span = RunningCode { event, channel: connect().await, role: Role::Passes };
        span.role = span.mark(Phase::Started).await.unwrap_or_default();
        span
    }

    /// Reports the signal once `token` fires.
    pub(super) fn on_signal(&self, token: &CancellationToken) -> impl Future<Output = ()> + use<> {
        let (event, token) = (self.event.clone(), token.clone());
        async move {
            token.cancelled().await;
            RunningCode { event, channel: connect().await, role: Role::Passes }.mark(Phase::Signalled).await;
        }
    }

    pub(super) async fn play(mut self, token: &CancellationToken) -> Ending {
        if self.role == Role::SpawnsChild {
            let endless =
                if cfg!(windows) { &["ping", "-n", "86400", "127.0.0.1"][..] } else { &["tail", "-f", "/dev/null"] };
            self.event.child = Command::new(endless[0]).args(&endless[1..]).spawn().map_or(0, |child| child.id());
        }
        let signal = tokio::spawn(self.on_signal(token));
        self.mark(Phase::Working).await;
        if token.is_cancelled() {
            let _ = signal.await;
        } else {
            signal.abort();
        }
        self.event.outcome = match self.role {
            Role::AwaitsToken if token.is_cancelled() => Ending::Cancelled,
            Role::Fails | Role::FailsAtLength => Ending::Failed,
            Role::DetectsMutant if active_mutant() == 1 => Ending::Failed,
            Role::Crashes => process::abort(),
            Role::Exits => process::exit(0),
            Role::LeavesThread => {
                std::thread::spawn(std::thread::park);
                Ending::Passed
            }
            _ => Ending::Passed,
        };
        if self.role == Role::AwaitsToken {
            self.mark(Phase::Finally).await;
        }
        self.mark(Phase::Ended).await;
        self.event.outcome
    }

    async fn mark(&mut self, phase: Phase) -> Option<Role> {
        let (read, write) = self.channel.as_mut()?;
        let event =
            serde_json::to_string(&FixtureEvent { phase, mutant: active_mutant(), ..self.event.clone() }).ok()?;
        write.write_all(format!("{} {event}\n", env::var(TOKEN_VARIABLE).ok()?).as_bytes()).await.ok()?;
        let mut role = String::new();
        read.read_line(&mut role).await.ok()?;
        role.trim().parse().ok()
    }
}

async fn connect() -> Option<Channel> {
    let stream = Stream::connect(env::var(PORT_VARIABLE).ok()?.parse().ok()?).await.ok()?;
    Some((BufReader::new(stream.read), stream.write))
}

fn active_mutant() -> u32 {
    let text = env::var_os(MUTANT_VARIABLE).and_then(|file| std::fs::read_to_string(file).ok());
    text.and_then(|text| text.parse().ok()).unwrap_or(0)
}
