//! The task that owns a connection: it reads in order, dispatches, and enforces the deadlines.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::io::AsyncRead;
use tokio::sync::{mpsc, watch};
use tokio::time::{Instant, sleep_until};

use super::outcome::{Abort, Outcome};
use super::request_table::RequestTable;
use super::run::{Handler, IN_HANDLER, Stopper, Update};
use crate::process::Process;
use crate::wire::proposed::Negotiated;
use crate::wire::{Change, Frame, FrameError, FrameReader, FrameWriter, Message, RequestId, State, code, encode};

/// How long to go on reading after the process has exited. The socket ends with it, unless a child keeps it open.
pub(super) const LAST_WORDS: Duration = Duration::from_secs(2);

pub(super) type Reader = FrameReader<Box<dyn AsyncRead + Send + Unpin>>;

/// What a connection's handles share with its task.
#[derive(Debug)]
pub(super) struct Shared {
    pub(super) requests: Mutex<RequestTable>,
    pub(super) orders: mpsc::UnboundedSender<Instruction>,
}

impl Shared {
    pub(super) fn requests(&self) -> MutexGuard<'_, RequestTable> {
        self.requests.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Once the task has ended every run has its outcome, so an order has nothing left to do.
    pub(super) fn order(&self, order: Instruction) {
        let _ = self.orders.send(order);
    }
}

pub(super) enum Instruction {
    Start { id: i64, frame: Frame, caller: Caller },
    Stop { id: i64, drain: Duration },
    Exit,
    Discard,
}

/// Whoever waits for one request.
pub(super) struct Caller {
    pub(super) handler: Option<Handler>,
    pub(super) is_discovery: bool,
    pub(super) outcome: watch::Sender<Option<Arc<Outcome>>>,
    pub(super) deadline: Option<Instant>,
}

pub(super) struct Connection {
    pub(super) shared: Arc<Shared>,
    pub(super) negotiated: Negotiated,
    pub(super) process: Process,
    pub(super) writer: FrameWriter,
    pub(super) callers: HashMap<i64, Caller>,
    pub(super) exit_sent: bool,
}

impl Connection {
    /// Serves the connection until it ends, and then aborts whatever is pending.
    pub(super) async fn serve(mut self, reader: Reader, mut orders: mpsc::UnboundedReceiver<Instruction>) {
        let cause = self.read_until_ended(reader, &mut orders).await;
        let aborted = self.shared.requests().abort(&cause);
        if aborted.is_empty() && self.exit_sent {
            // A host closes its socket on its way out, and must be left to finish.
            return;
        }
        let exit = self.process.kill_tree().await;
        while let Ok(order) = orders.try_recv() {
            if let Instruction::Start { id, caller, .. } = order {
                self.callers.insert(id, caller);
            }
        }
        for (id, outcome) in aborted {
            self.complete(id, Outcome { exit: Some(exit.clone()), ..outcome });
        }
    }

    async fn read_until_ended(
        &mut self,
        mut reader: Reader,
        orders: &mut mpsc::UnboundedReceiver<Instruction>,
    ) -> Abort {
        let (exited, writer) = (self.process.exited(), self.writer.clone());
        let mut gone = std::pin::pin!(async {
            let exit = exited.await;
            sleep_until(Instant::now() + LAST_WORDS).await;
            exit
        });
        let mut write_failed = std::pin::pin!(writer.ended());
        loop {
            let deadline = self.callers.values().filter_map(|caller| caller.deadline).min();
            // Reading comes last, so that a flood of frames starves nothing else.
            let step = tokio::select! {
                biased;
                Some(order) = orders.recv() => self.obey(order),
                () = until(deadline) => Err(Abort::DrainDeadline),
                reason = &mut write_failed => Err(Abort::Transport(format!("a write failed: {reason}"))),
                exit = &mut gone => Err(Abort::Transport(format!("it ended with {exit}"))),
                message = next_message(&mut reader) => message.map(|message| self.receive(message)),
            };
            if let Err(cause) = step {
                return cause;
            }
        }
    }

    fn obey(&mut self, order: Instruction) -> Result<(), Abort> {
        match order {
            Instruction::Start { id, frame, caller } => {
                self.callers.insert(id, caller);
                self.writer.send(&frame);
            }
            Instruction::Stop { id, drain } => {
                if self.shared.requests().stop(id) {
                    self.writer.send(&encode::cancel(&RequestId::Number(id)));
                }
                if let Some(caller) = self.callers.get_mut(&id) {
                    caller.deadline = caller.deadline.into_iter().chain(Instant::now().checked_add(drain)).min();
                }
            }
            Instruction::Exit => {
                self.exit_sent = true;
                self.writer.send(&encode::exit());
            }
            Instruction::Discard => return Err(Abort::Discarded),
        }
        Ok(())
    }

    fn receive(&mut self, message: Message) {
        match message {
            Message::Update(update) => {
                let id = self.shared.requests().route(&update.run_id);
                if let (Some(id), Some(changes)) = (id, update.changes) {
                    self.dispatch(id, changes);
                }
            }
            Message::Attachments(run_id, attachments) => {
                let mut requests = self.shared.requests();
                if let Some(id) = requests.route(&run_id) {
                    requests.keep(id, [], attachments);
                }
            }
            Message::Response(response) => {
                let Some(RequestId::Number(id)) = response.id else { return };
                let outcome = self.shared.requests().answer(id, response.outcome);
                if let Some(outcome) = outcome {
                    self.complete(id, outcome);
                }
            }
            Message::Request(id, _) => {
                self.writer.send(&encode::error(&id, code::METHOD_NOT_FOUND, "This client serves no requests."));
            }
            Message::Cancel(_) | Message::Exit | Message::Notification(_) => {}
        }
    }

    fn dispatch(&mut self, id: i64, changes: Vec<Change>) {
        let Some(caller) = self.callers.get_mut(&id) else { return };
        if let Some(handler) = &mut caller.handler {
            let update = Update { changes: &changes, negotiated: self.negotiated };
            let _inside = InsideHandler::enter();
            handler(&update, &Stopper { id, shared: self.shared.clone() });
        }
        let kept = |state: State| state.is_result() || caller.is_discovery;
        let results = changes.into_iter().map(|change| change.node).filter(|node| kept(node.execution_state));
        self.shared.requests().keep(id, results, vec![]);
    }

    fn complete(&mut self, id: i64, outcome: Outcome) {
        if let Some(caller) = self.callers.remove(&id) {
            caller.outcome.send_replace(Some(Arc::new(outcome)));
        }
    }
}

/// The task ends early only if a handler panics. The host then takes no further run.
impl Drop for Connection {
    fn drop(&mut self) {
        self.shared.requests().close();
    }
}

/// Marks the thread for as long as a handler runs, even one that panics.
struct InsideHandler;

impl InsideHandler {
    fn enter() -> InsideHandler {
        IN_HANDLER.set(true);
        InsideHandler
    }
}

impl Drop for InsideHandler {
    fn drop(&mut self) {
        IN_HANDLER.set(false);
    }
}

pub(super) async fn next_message(reader: &mut Reader) -> Result<Message, Abort> {
    match reader.next().await {
        Ok(Some(frame)) => Message::parse(frame.body()).map_err(|error| Abort::Protocol(error.to_string())),
        Ok(None) => Err(Abort::Transport("it closed the connection".to_owned())),
        Err(error @ (FrameError::Truncated | FrameError::Io(_))) => Err(Abort::Transport(error.to_string())),
        Err(error) => Err(Abort::Protocol(error.to_string())),
    }
}

async fn until(deadline: Option<Instant>) {
    match deadline {
        Some(deadline) => sleep_until(deadline).await,
        None => std::future::pending().await,
    }
}
