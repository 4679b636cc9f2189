//! A connection that passes through the relay and is recorded.

use std::time::Duration;

use tokio::sync::watch;
use tokio::task::AbortHandle;

use super::host_reader::HostReader;
use super::{Action, Traffic, pump};
use crate::contract::driver::HostId;
use crate::history::{Event, Origin, Recorder, Side};
use crate::wire::{Frame, FrameWriter, Listener, Message, Response, Stream};

/// The most that one side of a connection to a user's own app may send. A real host sends 66 MB to discover and
/// run 100,000 tests.
pub const MAX_CONNECTION_BYTES: u64 = 2 << 30;
/// The most frames that one side may send. However small, each takes a line of a history that is being judged.
const MAX_FRAMES: u64 = 4_000_000;

/// How long a frame that has arrived may stay unread.
const UNREAD_FOR: Duration = Duration::from_millis(500);

/// How many bytes each side may send, so that a flood cannot fill the disk, and what happens after that.
#[derive(Clone, Copy, Debug)]
pub enum ByteLimit {
    /// The sender has broken the protocol, and is cut off.
    CutAt(u64),
    /// The rest is carried unrecorded, and the history has lost evidence.
    RecordUpTo(u64),
}

#[derive(Debug)]
pub struct RecordedConnection {
    pub to_host: FrameWriter,
    pub to_client: FrameWriter,
    /// Ending this stops reading what the client writes.
    pub from_client: AbortHandle,
    pub host_reader: HostReader,
    /// Whether it is a controller's, once the first frame has shown that.
    is_controller: watch::Receiver<Option<bool>>,
}

impl RecordedConnection {
    /// Joins a host to a client, and records both directions.
    pub fn splice(
        recorder: &Recorder,
        id: HostId,
        host: Stream,
        client: Stream,
        byte_limit: ByteLimit,
    ) -> RecordedConnection {
        let (to_host, to_client) = (FrameWriter::new(host.write), FrameWriter::new(client.write));
        let (ByteLimit::CutAt(max_bytes) | ByteLimit::RecordUpTo(max_bytes)) = byte_limit;
        let (announce, is_controller) = watch::channel(None);
        let record = |origin, to| {
            let (recorder, is_controller, mut bytes, mut frames) = (recorder.clone(), is_controller.clone(), 0, 0);
            move |traffic: Traffic<'_>| {
                let (origin, to) = match (origin, &traffic) {
                    _ if *is_controller.borrow() != Some(true) => (origin, to),
                    (Origin::Host, _) => (Origin::Controller, to),
                    // The host's own connection shows whether the client has gone.
                    (_, Traffic::Closed) => return Action::Forward,
                    _ => (origin, Side::Controller),
                };
                if let Traffic::Frame(frame) = traffic {
                    (bytes, frames) = (bytes + frame.bytes().len() as u64, frames + 1);
                }
                if bytes <= max_bytes && frames <= MAX_FRAMES {
                    recorder.traffic(id, origin, to, &traffic);
                    return Action::Forward;
                }
                let limit = if frames > MAX_FRAMES {
                    format!("{MAX_FRAMES} frames")
                } else {
                    format!("{} MiB", max_bytes >> 20)
                };
                let problem = format!("the frames passed the limit of {limit} for one connection");
                if let ByteLimit::RecordUpTo(_) = byte_limit {
                    // Half a conversation would be misjudged, so the other direction's record ends too.
                    recorder.give_up(problem);
                    return Action::Forward;
                }
                recorder.record(id, origin, Event::Invalid { to, problem, bytes: String::new(), cut_short: false });
                Action::Cut
            }
        };
        let (host_reader, mut from_host) = (HostReader::default(), record(Origin::Host, Side::Client));
        let counting = host_reader.clone();
        tokio::spawn(pump(host_reader.reader(host.read), to_client.clone(), move |traffic| {
            let Traffic::Frame(frame) = traffic else { return from_host(traffic) };
            counting.framed(frame.bytes().len());
            let action = from_host(traffic);
            if announce.borrow().is_none() {
                announce.send_replace(Some(announces_a_controller(frame)));
            }
            action
        }));
        let from_client = tokio::spawn(pump(client.read, to_host.clone(), record(Origin::Client, Side::Host)));
        RecordedConnection { to_host, to_client, from_client: from_client.abort_handle(), host_reader, is_controller }
    }

    /// For a host that has missed a deadline: records it if the cause is a frame that it has not finished.
    pub fn notice_unfinished_frame(&self, recorder: &Recorder, id: HostId) {
        if self.host_reader.is_inside_a_frame() {
            let (to, problem) = (Side::Client, "a frame was left unfinished".to_owned());
            recorder.record(id, Origin::Host, Event::Invalid { to, problem, bytes: String::new(), cut_short: false });
        }
    }

    /// Waits for another connection to the host's port, and returns it if this one is a controller's. If not, a
    /// different process has connected, before the host or after it, and that is recorded as lost evidence.
    pub async fn next_connection(&self, recorder: &Recorder, id: HostId, listener: &Listener) -> Option<Stream> {
        let stream = listener.accept().await.ok()?;
        // A controller has answered `initialize` before it starts the host, but that answer may not have been read.
        let _ = tokio::time::timeout(UNREAD_FOR, self.is_controller.clone().wait_for(Option::is_some)).await;
        if *self.is_controller.borrow() == Some(true) {
            return Some(stream);
        }
        let reason = "two programs connected to the host's port, and either may be the host";
        recorder.record(id, Origin::Harness, Event::Lost(reason.to_owned()));
        None
    }
}

/// Whether this is a controller's response to `initialize`.
fn announces_a_controller(frame: &Frame) -> bool {
    let Ok(Message::Response(Response { outcome: Ok(reply), .. })) = Message::parse(frame.body()) else { return false };
    reply.advertised().is_controller
}
