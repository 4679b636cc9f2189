//! The relay: it carries frames from one side to the other, and lets its owner see, drop or replace each.

mod connection;
mod host_reader;
mod proxy;
mod record;

use tokio::io::{AsyncRead, AsyncReadExt};

pub use self::connection::{ByteLimit, MAX_CONNECTION_BYTES, RecordedConnection};
pub use self::host_reader::HostReader;
pub use self::proxy::Proxy;
use crate::wire::{Frame, FrameError, FrameReader, FrameWriter};

#[derive(Debug)]
pub enum Traffic<'a> {
    Frame(&'a Frame),
    /// Bytes that are not a frame. Whatever follows them is carried unseen.
    Broken(&'a FrameError, &'a [u8]),
    Closed,
}

/// What to do with it. To replace a frame, send another to the outlet and drop this one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Forward,
    Drop,
    /// Stop reading, and close the other side.
    Cut,
}

pub async fn pump(from: impl AsyncRead + Unpin, to: FrameWriter, mut see: impl FnMut(Traffic<'_>) -> Action) {
    let mut frames = FrameReader::new(from);
    loop {
        match frames.next().await {
            Ok(Some(frame)) => match see(Traffic::Frame(&frame)) {
                Action::Forward => to.send(&frame),
                Action::Drop => {}
                Action::Cut => return to.close(),
            },
            Ok(None) | Err(FrameError::Io(_)) => break,
            Err(error) => {
                let (mut bytes, mut rest) = frames.into_rest();
                if see(Traffic::Broken(&error, &bytes)) != Action::Forward {
                    return to.close();
                }
                while !bytes.is_empty() {
                    to.send_bytes(bytes);
                    to.has_room().await;
                    let mut more = Vec::with_capacity(64 << 10);
                    let _ = rest.read_buf(&mut more).await;
                    bytes = more.into();
                }
                break;
            }
        }
        to.has_room().await;
    }
    if see(Traffic::Closed) != Action::Drop {
        to.close();
    }
}
