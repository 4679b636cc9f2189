//! Folds a client's commands and reports into the index.

use super::facts::{CallOutcome, History, RecordedCall, RecordedHost};
use crate::contract::driver::{Command, DriverReport, OpId};
use crate::contract::verdict::Seq;

impl RecordedHost {
    pub(super) fn command(&mut self, seq: Seq, command: &Command) {
        match *command {
            Command::Start(ref start) => self.calls.push(RecordedCall {
                op: start.op,
                asked: seq,
                kind: start.kind,
                wanted_id: start.run_id,
                stop_on_final_failure: start.stop_on_final_failure,
                started: None,
                refused: None,
                request: None,
                handled: vec![],
                stop: None,
                cancel_wait: None,
                wait_cancelled: None,
                completed: None,
                unsupported: vec![],
            }),
            Command::Stop { op, .. } => self.update_call(op, |call| call.stop = call.stop.or(Some(seq))),
            Command::CancelWait { op } => {
                self.update_call(op, |call| call.cancel_wait = call.cancel_wait.or(Some(seq)))
            }
            Command::Discard => self.discard = self.discard.or(Some(seq)),
            Command::Launch(_) | Command::Wait { .. } | Command::Exit => {}
        }
    }

    fn update_call(&mut self, op: OpId, update: impl FnOnce(&mut RecordedCall)) {
        if let Some(call) = self.calls.iter_mut().rfind(|call| call.op == op) {
            update(call);
        }
    }
}

impl History {
    pub(super) fn report(&mut self, host: &mut RecordedHost, seq: Seq, report: &DriverReport) {
        match *report {
            DriverReport::Launched => host.launch_report = Some((seq, true)),
            DriverReport::LaunchFailed { .. } => host.launch_report = Some((seq, false)),
            DriverReport::Discarded => host.discarded = Some(seq),
            DriverReport::Started { op, run_id } => host.update_call(op, |call| call.started = Some((seq, run_id))),
            DriverReport::Refused { op, .. } => host.update_call(op, |call| call.refused = Some(seq)),
            DriverReport::WaitCancelled { op } => host.update_call(op, |call| call.wait_cancelled = Some(seq)),
            DriverReport::Unsupported { op, feature } => {
                host.update_call(op, |call| call.unsupported.push((seq, feature)))
            }
            DriverReport::Updated { op, ref results } => host.update_call(op, |call| {
                call.handled.extend(results.iter().map(|result| (seq, self.intern(&result.uid), result.state)));
            }),
            DriverReport::Completed(ref completed) => host.update_call(completed.op, |call| {
                call.completed.get_or_insert_with(|| CallOutcome {
                    at: seq,
                    status: completed.status,
                    cause: completed.cause,
                    reusable: completed.reusable,
                    results: completed.results.iter().map(|result| (self.intern(&result.uid), result.state)).collect(),
                    artifacts: completed.artifacts,
                });
            }),
        }
    }
}
