//! The caller's handle to one run or discovery.

use std::cell::Cell;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;

use super::connection::{Instruction, Shared};
use super::outcome::Outcome;
use crate::wire::proposed::Negotiated;
use crate::wire::{Change, Node, RunId, Selected, method};

pub(super) type Handler = Box<dyn FnMut(&Update<'_>, &Stopper) + Send>;

thread_local! {
    /// Whether this thread is inside an update handler.
    pub(super) static IN_HANDLER: Cell<bool> = const { Cell::new(false) };
}

/// A run or a discovery that has not started.
pub struct Request {
    pub(super) method: &'static str,
    pub(super) run_id: RunId,
    pub(super) tests: Option<Vec<Selected>>,
    pub(super) handler: Option<Handler>,
}

impl Request {
    /// A run of every test.
    pub fn run(run_id: RunId) -> Request {
        Request { method: method::RUN, run_id, tests: None, handler: None }
    }

    /// A discovery of every test.
    pub fn discovery(run_id: RunId) -> Request {
        Request { method: method::DISCOVER, ..Request::run(run_id) }
    }

    /// Selects tests. An empty list selects none.
    pub fn tests(self, tests: Vec<Selected>) -> Request {
        Request { tests: Some(tests), ..self }
    }

    /// Calls `handler` for each update, in order, on the task that reads the connection. It must not
    /// block. The run completes only after it has returned for the last time.
    pub fn on_update(self, handler: impl FnMut(&Update<'_>, &Stopper) + Send + 'static) -> Request {
        Request { handler: Some(Box::new(handler)), ..self }
    }
}

/// One batch of changes to a run's nodes.
#[derive(Debug)]
pub struct Update<'a> {
    /// The changes, in order.
    pub changes: &'a [Change],
    pub(super) negotiated: Negotiated,
}

impl Update<'_> {
    /// Whether no further attempt will replace this result. Only positive evidence counts.
    pub fn is_final(&self, node: &Node) -> bool {
        node.is_final(self.negotiated)
    }

    /// Whether the batch has a failure that is final.
    pub fn has_final_failure(&self) -> bool {
        self.changes.iter().any(|change| change.node.execution_state.is_failure() && self.is_final(&change.node))
    }
}

/// Stops one run. It cannot wait, so it is safe inside an update handler.
#[derive(Clone, Debug)]
pub struct Stopper {
    pub(super) id: i64,
    pub(super) shared: Arc<Shared>,
}

impl Stopper {
    /// Asks the host to stop, and returns at once. The run stays pending and its updates keep coming. If the
    /// host has not answered within `drain`, its process tree is killed and the run is aborted.
    ///
    /// A second call sends nothing, and may bring the deadline forward. After the response it does nothing.
    pub fn request_stop(&self, drain: Duration) {
        self.shared.order(Instruction::Stop { id: self.id, drain });
    }
}

/// A run or a discovery that has started.
#[derive(Debug)]
pub struct Run {
    pub(super) run_id: RunId,
    pub(super) stopper: Stopper,
    pub(super) outcome: watch::Receiver<Option<Arc<Outcome>>>,
}

/// Why a wait gave no outcome.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum WaitError {
    /// The caller cancelled it. The run goes on, and the host is not known to be quiet.
    #[error("the wait was cancelled, and the run may still be going")]
    Cancelled,
    /// The wait could never end, because the handler blocks the task that reads the response.
    #[error("an update handler cannot wait for a run; request the stop there, and wait elsewhere")]
    InsideHandler,
    /// A handler panicked, or the runtime shut down.
    #[error("the connection's task has ended; discard the host")]
    ConnectionGone,
}

impl Run {
    /// The ID that the caller gave.
    pub fn run_id(&self) -> RunId {
        self.run_id
    }

    /// See [`Stopper::request_stop`].
    pub fn request_stop(&self, drain: Duration) {
        self.stopper.request_stop(drain);
    }

    /// Waits until the host has answered and every handler has returned, or the run has been aborted.
    /// Dropping the future cancels the wait and not the run. It may be called again.
    pub async fn wait(&self) -> Result<Arc<Outcome>, WaitError> {
        if IN_HANDLER.get() {
            return Err(WaitError::InsideHandler);
        }
        let _cancelled_if_dropped = Waiting(&self.stopper);
        let mut outcome = self.outcome.clone();
        let ended = outcome.wait_for(Option::is_some).await;
        ended.ok().and_then(|outcome| outcome.clone()).ok_or(WaitError::ConnectionGone)
    }

    /// Like [`Run::wait`], but gives up when `cancelled` resolves.
    pub async fn wait_until(&self, cancelled: impl Future<Output = ()>) -> Result<Arc<Outcome>, WaitError> {
        tokio::select! {
            biased;
            outcome = self.wait() => outcome,
            () = cancelled => Err(WaitError::Cancelled),
        }
    }
}

/// Marks a request that is still pending when its wait ends.
struct Waiting<'a>(&'a Stopper);

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        self.0.shared.requests().cancel_wait(self.0.id);
    }
}
