//! Turns what passes through the relay into events of a history.

use super::Traffic;
use crate::contract::driver::HostId;
use crate::contract::verdict::Seq;
use crate::history::{Event, JsonBody, Origin, Recorder, Side};

const KEPT_BYTES: usize = 4 << 10;

impl Recorder {
    /// Adds what came from one side of a relay, on its way to the other.
    pub fn traffic(&self, host: HostId, origin: Origin, to: Side, traffic: &Traffic<'_>) -> Seq {
        let invalid = |problem: String, bytes: &[u8], cut_short| {
            let bytes = bytes[..bytes.len().min(KEPT_BYTES)].escape_ascii().to_string();
            self.record(host, origin, Event::Invalid { to, problem, bytes, cut_short })
        };
        let body = match traffic {
            Traffic::Frame(frame) => {
                if let Some(headers) = frame.unusual_headers().filter(|_| to == Side::Client) {
                    self.record(host, origin, Event::Headers(headers));
                }
                frame.body()
            }
            Traffic::Broken(error, bytes) => return invalid(error.to_string(), bytes, false),
            Traffic::Closed => return self.record(host, origin, Event::Closed),
        };
        let text = match str::from_utf8(body) {
            Ok(text) => text,
            Err(error) => return invalid("a frame's body is not UTF-8".to_owned(), body, error.error_len().is_none()),
        };
        match JsonBody::new(text) {
            Ok(json) if memchr::memchr(b'\n', body).is_none() => self.record(host, origin, Event::Frame { to, json }),
            // In valid JSON a line break can only be white space.
            Ok(_) => self.traffic(host, origin, to, &Traffic::Frame(&crate::wire::Frame::new(text.replace('\n', " ")))),
            Err(error) => invalid("a frame's body is not JSON".to_owned(), body, error.is_eof() && !text.is_ascii()),
        }
    }
}
