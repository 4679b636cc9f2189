//! The one writer of a history.

use std::io::{self, BufWriter, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use tokio::sync::watch;

use super::body::KeepBodies;
use super::event::{Event, FORMAT, Header, Origin, Record};
use super::facts::History;
use super::load::parse;
use crate::contract::driver::HostId;
use crate::contract::verdict::Seq;

/// Puts events in one order and streams them to a file. Clones write to the same history.
#[derive(Clone)]
pub struct Recorder {
    state: Arc<Mutex<RecorderState>>,
    changed: watch::Sender<()>,
}

struct RecorderState {
    /// The file, until it is finished; or why it could not be written.
    file: io::Result<Option<BufWriter<Box<dyn Write + Send>>>>,
    began: Instant,
    seq: Seq,
    live: Option<History>,
}

impl Recorder {
    pub fn new(file: impl Write + Send + 'static, header: Header) -> Recorder {
        let mut file = BufWriter::new(Box::new(file) as Box<dyn Write + Send>);
        let file = write_line(&mut file, &Header { format: FORMAT, ..header }).map(|()| Some(file));
        let state = RecorderState { file, began: Instant::now(), seq: 0, live: None };
        Recorder { state: Arc::new(Mutex::new(state)), changed: watch::Sender::new(()) }
    }

    /// Starts a history that is also indexed as it grows, for a scenario to wait on. Verdicts never come
    /// from that index: they come from the file.
    pub fn live(file: impl Write + Send + 'static, header: Header) -> Recorder {
        let recorder = Recorder::new(file, header.clone());
        recorder.state().live = Some(History { header, ..History::default() });
        recorder
    }

    pub fn record(&self, host: HostId, origin: Origin, event: Event<'_>) -> Seq {
        let mut state = self.state();
        state.seq += 1;
        let record = Record { seq: state.seq, us: state.began.elapsed().as_micros() as u64, host, origin, event };
        if let Ok(Some(file)) = &mut state.file
            && let Err(error) = write_line(file, &record)
        {
            state.file = Err(error);
        }
        if let Some(history) = &mut state.live {
            history.push(&record, parse(&record.event, false).as_ref());
        }
        self.changed.send_replace(());
        record.seq
    }

    /// Reads the live index. A recorder that has none shows an empty history.
    pub fn read<T>(&self, read: impl FnOnce(&History) -> T) -> T {
        match &self.state().live {
            Some(history) => read(history),
            None => read(&History::default()),
        }
    }

    pub fn changes(&self) -> watch::Receiver<()> {
        self.changed.subscribe()
    }

    /// Marks the history as whole. Later events are dropped.
    pub fn finish(&self) -> io::Result<()> {
        self.record(0, Origin::Harness, Event::Finished);
        let mut state = self.state();
        state.live = None;
        std::mem::replace(&mut state.file, Ok(None)).map(drop)
    }

    /// Ends the history for this reason, as one that has lost evidence. Later events are dropped.
    pub fn give_up(&self, reason: String) {
        self.record(0, Origin::Harness, Event::Lost(reason));
        if let Ok(file) = &mut self.state().file {
            *file = None;
        }
    }

    fn state(&self) -> MutexGuard<'_, RecorderState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Each line is flushed, so that a history survives the death of the harness.
fn write_line(file: &mut impl Write, line: &impl serde::Serialize) -> io::Result<()> {
    line.serialize(&mut serde_json::Serializer::with_formatter(&mut *file, KeepBodies))?;
    file.write_all(b"\n")?;
    file.flush()
}
