//! The writing side of a connection: a queue, so that a peer that never reads blocks nobody.

use bytes::Bytes;
use tokio::io::{AsyncWrite, AsyncWriteExt};
use tokio::sync::{mpsc, oneshot, watch};

use super::Frame;

/// How much may wait in the queue before [`FrameWriter::has_room`] waits too.
const ROOM_BYTES: usize = 1 << 20;

/// A queue of writes to one stream. The stream is shut down once the last clone is gone.
#[derive(Clone, Debug)]
pub struct FrameWriter {
    queue: mpsc::UnboundedSender<QueuedWrite>,
    progress: watch::Sender<Progress>,
}

/// Delays whatever is sent after it was taken, until it is dropped.
#[derive(Debug)]
pub struct Pause {
    _resume: oneshot::Sender<()>,
}

#[derive(Debug)]
enum QueuedWrite {
    Write(Bytes),
    Wait(oneshot::Receiver<()>),
    Close,
}

#[derive(Debug, Default)]
struct Progress {
    queued_bytes: usize,
    ended: Option<String>,
}

impl FrameWriter {
    /// Starts the task that writes to `stream`.
    pub fn new(stream: impl AsyncWrite + Send + Unpin + 'static) -> FrameWriter {
        let (queue, steps) = mpsc::unbounded_channel();
        let progress = watch::Sender::new(Progress::default());
        tokio::spawn(write_all(stream, steps, progress.clone()));
        FrameWriter { queue, progress }
    }

    /// Queues a frame. A failure to write it shows in [`FrameWriter::ended`].
    pub fn send(&self, frame: &Frame) {
        self.send_bytes(frame.bytes());
    }

    /// Queues bytes as one write.
    pub fn send_bytes(&self, bytes: Bytes) {
        self.progress.send_modify(|progress| progress.queued_bytes += bytes.len());
        let _ = self.queue.send(QueuedWrite::Write(bytes));
    }

    /// Delays later writes.
    pub fn pause(&self) -> Pause {
        let (_resume, resumed) = oneshot::channel();
        let _ = self.queue.send(QueuedWrite::Wait(resumed));
        Pause { _resume }
    }

    /// Shuts the stream down after what is queued. Later writes are dropped.
    pub fn close(&self) {
        let _ = self.queue.send(QueuedWrite::Close);
    }

    /// Resolves once the queue is short, or will never be written.
    pub async fn has_room(&self) {
        let room = |progress: &Progress| progress.queued_bytes <= ROOM_BYTES || progress.ended.is_some();
        let _ = self.progress.subscribe().wait_for(room).await;
    }

    /// Resolves, with the reason, once a write has failed or the stream has been closed.
    pub async fn ended(&self) -> String {
        let mut progress = self.progress.subscribe();
        let ended = progress.wait_for(|progress| progress.ended.is_some()).await;
        ended.ok().and_then(|progress| progress.ended.clone()).unwrap_or_default()
    }
}

async fn write_all(
    mut stream: impl AsyncWrite + Unpin,
    mut steps: mpsc::UnboundedReceiver<QueuedWrite>,
    progress: watch::Sender<Progress>,
) {
    let reason = loop {
        match steps.recv().await {
            Some(QueuedWrite::Write(bytes)) => match stream.write_all(&bytes).await {
                Ok(()) => progress.send_modify(|progress| progress.queued_bytes -= bytes.len()),
                Err(error) => break error.to_string(),
            },
            Some(QueuedWrite::Wait(resumed)) => drop(resumed.await),
            Some(QueuedWrite::Close) | None => break "the connection was closed".to_owned(),
        }
    };
    let _ = stream.shutdown().await;
    progress.send_modify(|progress| progress.ended = Some(reason));
}
