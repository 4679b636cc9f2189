//! The client's state machine. It does no I/O.

use std::collections::{BTreeMap, HashSet};

use super::outcome::{Abort, Outcome, Refusal, Reuse, Status, Taint};
use crate::wire::proposed::{Ended, Negotiated, RefusalReason};
use crate::wire::{Attachment, Node, Reply, RpcError, RunId, State, code};

/// The ID of `initialize`. Runs take the numbers after it.
pub(super) const HANDSHAKE: i64 = 1;

/// The requests of one connection that await a response.
#[derive(Debug)]
pub(super) struct RequestTable {
    drain: bool,
    overlap: bool,
    last_id: i64,
    used: HashSet<RunId>,
    pending: BTreeMap<i64, PendingRequest>,
    taint: Option<Taint>,
}

/// A request that has not been answered.
#[derive(Debug)]
struct PendingRequest {
    run_id: RunId,
    stop_sent: bool,
    wait_cancelled: bool,
    results: Vec<Node>,
    artifacts: Vec<Attachment>,
}

impl RequestTable {
    pub(super) fn new(negotiated: Negotiated, wants_overlap: bool) -> RequestTable {
        let Negotiated { drain, isolation, .. } = negotiated;
        let host_refuses_overlap = drain && !isolation;
        let overlap = wants_overlap && !host_refuses_overlap;
        RequestTable { drain, overlap, last_id: HANDSHAKE, used: HashSet::new(), pending: BTreeMap::new(), taint: None }
    }

    /// Admits a run, and gives it a request ID.
    pub(super) fn begin(&mut self, run_id: RunId) -> Result<i64, Refusal> {
        if self.used.contains(&run_id) {
            return Err(Refusal::DuplicateId(run_id));
        }
        if let Some(taint) = &self.taint {
            return Err(Refusal::Tainted(taint.clone()));
        }
        if self.pending.values().any(|entry| !self.overlap || entry.stop_sent || entry.wait_cancelled) {
            return Err(Refusal::Undrained);
        }
        self.used.insert(run_id);
        self.last_id += 1;
        let entry =
            PendingRequest { run_id, stop_sent: false, wait_cancelled: false, results: vec![], artifacts: vec![] };
        self.pending.insert(self.last_id, entry);
        Ok(self.last_id)
    }

    /// Notes a stop, and says whether it must be sent: only once, and only while the request is pending.
    pub(super) fn stop(&mut self, id: i64) -> bool {
        self.pending.get_mut(&id).is_some_and(|entry| !std::mem::replace(&mut entry.stop_sent, true))
    }

    pub(super) fn cancel_wait(&mut self, id: i64) {
        if let Some(entry) = self.pending.get_mut(&id) {
            entry.wait_cancelled = true;
        }
    }

    /// The pending request that an update belongs to. Late and foreign updates have none.
    pub(super) fn route(&self, run_id: &str) -> Option<i64> {
        let run_id = RunId::parse(run_id)?;
        self.pending.iter().find(|(_, entry)| entry.run_id == run_id).map(|(&id, _)| id)
    }

    pub(super) fn keep(&mut self, id: i64, results: impl IntoIterator<Item = Node>, artifacts: Vec<Attachment>) {
        if let Some(entry) = self.pending.get_mut(&id) {
            entry.results.extend(results);
            entry.artifacts.extend(artifacts);
        }
    }

    /// Ends a request with its response.
    pub(super) fn answer(&mut self, id: i64, response: Result<Reply, RpcError>) -> Option<Outcome> {
        let mut entry = self.pending.remove(&id)?;
        let (status, taint) = match response {
            Ok(reply) => {
                entry.artifacts.extend(reply.attachments.unwrap_or_default());
                match reply.completion.filter(|_| self.drain) {
                    Some(completion) => (
                        if completion.status == Ended::Stopped { Status::Stopped } else { Status::Completed },
                        (!completion.reusable).then(|| Taint::HostSaysSo(completion.reason.unwrap_or_default())),
                    ),
                    None => (Status::Completed, self.taint_without_completion(&entry)),
                }
            }
            Err(error) if error.code == code::CANCELLED && entry.stop_sent => {
                (Status::Stopped, self.taint_without_completion(&entry))
            }
            Err(error) => {
                let taint = self.taint_of_error(&error);
                (Status::Aborted(Abort::Rejected(error)), taint)
            }
        };
        self.taint = self.taint.take().or(taint);
        Some(self.outcome(entry, status))
    }

    /// Admits no further run.
    pub(super) fn close(&mut self) {
        self.taint = Some(Taint::Gone);
    }

    /// Ends every pending request.
    pub(super) fn abort(&mut self, cause: &Abort) -> Vec<(i64, Outcome)> {
        self.close();
        let pending = std::mem::take(&mut self.pending);
        pending.into_iter().map(|(id, entry)| (id, self.outcome(entry, Status::Aborted(cause.clone())))).collect()
    }

    /// An error leaves the host in an unknown state, unless its code says that the request never began.
    fn taint_of_error(&self, error: &RpcError) -> Option<Taint> {
        let never_began = [code::INVALID_REQUEST, code::METHOD_NOT_FOUND, code::INVALID_PARAMS];
        match RefusalReason::from_code(error.code).filter(|_| self.drain) {
            Some(RefusalReason::NotReusable) => Some(Taint::HostSaysSo(error.message.clone())),
            Some(_) => None,
            None => (!never_began.contains(&error.code)).then_some(Taint::UnknownState),
        }
    }

    fn taint_without_completion(&self, entry: &PendingRequest) -> Option<Taint> {
        if self.drain {
            Some(Taint::UnknownState)
        } else if entry.stop_sent {
            Some(Taint::StopWithoutDrain)
        } else {
            let timed_out = entry.results.iter().any(|node| node.execution_state == State::TimedOut);
            timed_out.then_some(Taint::TimeoutWithoutDrain)
        }
    }

    fn outcome(&self, entry: PendingRequest, status: Status) -> Outcome {
        let untainted = if self.drain { Reuse::Reusable } else { Reuse::Unknown };
        let reuse = self.taint.clone().map_or(untainted, Reuse::No);
        Outcome { run_id: entry.run_id, status, reuse, results: entry.results, artifacts: entry.artifacts, exit: None }
    }
}
