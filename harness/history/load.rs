//! Reads a history's file into the index.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use serde::Deserialize;

use super::event::{Event, FORMAT, Intervention, Origin, Record, Side};
use super::facts::{History, RecordedHost};
use super::index::Parsed;
use super::{JsonBody, describe};
use crate::contract::fixture::CodeKind;
use crate::contract::schema;
use crate::wire::{MAX_BODY_BYTES, Message};

/// The longest line: the longest frame, and its record.
pub const MAX_LINE_BYTES: usize = MAX_BODY_BYTES + (64 << 10);

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("{0}")]
    Io(#[from] io::Error),
    #[error("it does not start with a history's header; name a .jsonl file that `run`, `check` or `tap` saved")]
    NoHeader,
    /// A later release wrote it.
    #[error("it has format {0}, and this release reads format {FORMAT}; use the release that wrote it")]
    Format(u32),
    #[error("line {0} {1}; use the file as it was saved")]
    Line(usize, String),
}

impl History {
    /// Reads a history. One that ends early is read as far as it goes, and counts as having lost evidence.
    pub fn load(path: &Path) -> Result<History, LoadError> {
        History::read(BufReader::with_capacity(256 << 10, File::open(path)?))
    }

    /// Like [`History::load`], from any reader.
    pub fn read(mut reader: impl BufRead) -> Result<History, LoadError> {
        let (mut history, mut bytes) = (None, Vec::new());
        for number in 1.. {
            bytes.clear();
            if reader.by_ref().take(MAX_LINE_BYTES as u64).read_until(b'\n', &mut bytes)? == 0 {
                break;
            }
            let line = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).trim_ascii();
            match &mut history {
                _ if bytes.len() == MAX_LINE_BYTES => {
                    return Err(LoadError::Line(number, format!("is over the limit of {} MiB", MAX_LINE_BYTES >> 20)));
                }
                _ if line.is_empty() => {}
                None => history = Some(History::from_header(line)?),
                Some(history) => match serde_json::from_slice(line) {
                    Ok(record) => history.add(&record).map_err(|problem| LoadError::Line(number, problem))?,
                    Err(error) if error.is_eof() && !bytes.ends_with(b"\n") => break,
                    Err(error) => return Err(LoadError::Line(number, format!("is not an event ({error})"))),
                },
            }
        }
        let mut history = history.ok_or(LoadError::NoHeader)?;
        if !history.finished && history.header.open_ended {
            history.notes.push("the history ends where its recorder was killed".to_owned());
        } else if !history.finished {
            history.lose("the history ends before its last event");
        }
        Ok(history)
    }

    fn from_header(line: &[u8]) -> Result<History, LoadError> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }
        match serde_json::from_slice(line).map_err(|_| LoadError::NoHeader)? {
            Versioned { format: FORMAT } => {}
            Versioned { format } => return Err(LoadError::Format(format)),
        }
        Ok(History { header: serde_json::from_slice(line).map_err(|_| LoadError::NoHeader)?, ..History::default() })
    }

    fn add(&mut self, record: &Record<'_>) -> Result<(), String> {
        let expected = self.lines.len() as u64 + 1;
        if record.seq != expected {
            return Err(format!("has event {} where event {expected} belongs", record.seq));
        }
        let provoking = self.host(record.host).is_some_and(|host| host.provoking);
        let parsed = parse(&record.event, !provoking);
        self.lines.push(describe::line(record, parsed.as_ref()));
        self.push(record, parsed.as_ref());
        // No clause judges a host that is being sent invalid frames, but what it answers is still recorded.
        let is_probed =
            |host: &RecordedHost| matches!(host.interventions.last(), Some((_, Intervention::InvalidFrames)));
        // A controller still sends its artifacts after `exit`, when the client may have closed the host's connection.
        let is_late_artifact =
            |host: &RecordedHost| record.origin == Origin::Controller && host.exit_requested.is_some();
        let is_recorded =
            |host: &RecordedHost| host.judged_until.is_none() || is_probed(host) || is_late_artifact(host);
        if self.header.markers && self.host(record.host).is_some_and(is_recorded) {
            self.messages.event = Some(record.seq);
            self.collect_message(record);
        }
        Ok(())
    }

    fn collect_message(&mut self, &Record { host, us, origin, ref event, .. }: &Record<'_>) {
        // A body that nests too deeply to be read has failed the schema.
        let value = |json: &JsonBody<'_>| serde_json::from_str(json.get()).unwrap_or_default();
        match (origin, event) {
            (_, &Event::Launched(process_id)) => self.messages.launched(host, process_id),
            (_, Event::Frame { to: Side::Host, json }) => self.messages.received(host, &value(json)),
            (Origin::Host | Origin::Controller, Event::Frame { json, .. }) => {
                self.messages.sent(host, value(json), us as f64 / 1000.0);
            }
            (_, Event::Marker { marker, .. }) if marker.code == CodeKind::Test => {
                if let Ok(test) = marker.name.parse() {
                    self.messages.test_reached(host, test, marker.phase);
                }
            }
            (_, Event::Headers(headers)) => self.messages.headers(headers),
            (Origin::Host | Origin::Controller, Event::Closed)
                if self.hosts[host as usize - 1].exit_requested.is_some() =>
            {
                self.messages.confirm(host);
            }
            _ => {}
        }
    }
}

/// Reads a frame's body, and checks it against the schema if asked.
pub(super) fn parse(event: &Event<'_>, check_schema: bool) -> Option<Parsed> {
    let Event::Frame { to, json } = event else { return None };
    let checked = match to {
        _ if !check_schema => Ok(()),
        Side::Host | Side::Controller => schema::check_from_client(json.get()),
        Side::Client => schema::check_from_host(json.get()),
    };
    let message = Message::parse_text(json.get());
    let problem = checked.err().or_else(|| message.as_ref().err().map(ToString::to_string));
    Some(Parsed { message: message.ok(), problem })
}
