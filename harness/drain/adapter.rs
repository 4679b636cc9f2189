//! The line to the adapter inside the host. Its other end is `adapter/Relay.cs`.
//!
//! The adapter connects before the host does, sends the token, and waits for a greeting. After that it
//! sends a line at the start of each run, and waits for the reply. A stop may follow at any time.

use std::io;

use bytes::Bytes;
use strum::Display;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::task::JoinSet;
use uuid::Uuid;

use crate::wire::{FrameWriter, Listener, Stream};

/// The variable that tells the adapter the port and the token.
pub(super) const VARIABLE: &str = "MTP_CONFORMANCE_DRAIN_RELAY";

#[derive(Clone, Copy, Debug, Display, PartialEq, Eq)]
#[strum(serialize_all = "kebab-case")]
pub(super) enum AdapterCommand {
    /// A reply: leave this run alone.
    StandBy,
    /// A reply: be ready to stop this run.
    Start,
    /// A reply: this run has been stopped already.
    StartStopped,
    /// Stop the run of the last reply.
    Stop,
}

impl AdapterCommand {
    pub(super) fn line(self) -> Bytes {
        format!("{self}\n").into()
    }
}

pub(super) struct AdapterListener {
    listener: Listener,
    token: String,
}

/// An adapter that has shown the token.
pub(super) struct Adapter(Stream);

/// The adapter's reports that a run starts.
pub(super) struct Runs(BufReader<Box<dyn AsyncRead + Send + Unpin>>);

impl AdapterListener {
    pub(super) async fn open() -> io::Result<AdapterListener> {
        Ok(AdapterListener { listener: Listener::bind().await?, token: Uuid::new_v4().to_string() })
    }

    /// The value for [`VARIABLE`].
    pub(super) fn address(&self) -> String {
        format!("{} {}", self.listener.port(), self.token)
    }

    /// Lets an adapter connect while the host starts. If none has by then, the host has none.
    pub(super) async fn during<T>(&self, start: impl Future<Output = T>) -> (T, Option<Adapter>) {
        let (mut start, mut callers) = (std::pin::pin!(start), JoinSet::new());
        let mut stream = loop {
            tokio::select! {
                started = &mut start => return (started, None),
                Ok(stream) = self.listener.accept() => drop(callers.spawn(check(stream, format!("{}\n", self.token)))),
                Some(checked) = callers.join_next() => if let Ok(Some(stream)) = checked { break stream },
            }
        };
        let greeted = stream.write.write_all(b"hello\n").await;
        (start.await, greeted.ok().map(|()| Adapter(stream)))
    }
}

async fn check(mut stream: Stream, token: String) -> Option<Stream> {
    let mut shown = vec![0; token.len()];
    stream.read.read_exact(&mut shown).await.ok()?;
    (shown == token.as_bytes()).then_some(stream)
}

impl Adapter {
    pub(super) fn split(self) -> (FrameWriter, Runs) {
        (FrameWriter::new(self.0.write), Runs(BufReader::new(self.0.read)))
    }
}

impl Runs {
    /// Waits for a run to start. Says whether one did, or the adapter has gone.
    pub(super) async fn next(&mut self) -> bool {
        matches!(self.0.read_until(b'\n', &mut vec![]).await, Ok(1..))
    }
}
