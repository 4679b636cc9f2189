//! A request, as a scenario drives it.

use std::collections::BTreeSet;
use std::time::Duration;

use super::{Result, ScenarioEnded, ScenarioHost, Timeouts};
use crate::case::driver::builtin::NO_DEADLINE;
use crate::contract::driver::{CallStatus, Command, Feature, OpId};
use crate::contract::fixture::{CodeKind, Phase, Role};
use crate::history::{self, CodeSpan, Intervention, RecordedCall, Wait};
use crate::wire::encode;

#[derive(Clone, Copy)]
pub struct ScenarioRun<'a> {
    pub(super) host: &'a ScenarioHost<'a>,
    /// Its position among the host's requests.
    pub(super) request: usize,
    /// Its position among the client's calls, and its number, unless the harness sent it itself.
    pub(super) call: Option<(usize, OpId)>,
}

impl ScenarioRun<'_> {
    pub async fn paused(self, code: CodeKind) -> Result {
        self.paused_many(code, 1).await
    }

    /// Waits until several pieces of code of one kind are paused at once.
    pub async fn paused_many(self, code: CodeKind, count: usize) -> Result {
        self.reach(&format!("{code} code paused"), |run| run.spans_of(code).filter(is_paused).count() >= count).await
    }

    /// Waits until code of one kind is paused, or the request is answered, or the host seems to have put it
    /// off. Says whether it is paused.
    pub async fn maybe_paused(self, code: CodeKind) -> Result<bool> {
        self.until(Wait::Signal, |run| has_paused(run, code) || run.answer().is_some()).await?;
        Ok(self.read(|run| has_paused(run, code)))
    }

    /// Waits until code of one kind is paused or the request is answered, one of which must happen.
    pub async fn paused_or_answered(self, code: CodeKind) -> Result {
        self.reach("a pause or a response", |run| has_paused(run, code) || run.answer().is_some()).await
    }

    /// Waits a short while until `count` pieces of code of one kind are paused at once, and says whether they are.
    pub async fn may_pause(self, code: CodeKind, count: usize) -> Result<bool> {
        self.until(Wait::Signal, |run| run.spans_of(code).filter(is_paused).count() >= count).await
    }

    /// Waits until the host has done all that it can do while its code is paused.
    pub async fn comes_to_rest(self) -> Result {
        self.until(Wait::Reaction, |_| false).await.map(drop)
    }

    /// Keeps code paused for longer than any deadline of the harness, which is 11 s for a .NET host. A response or
    /// the end of the host ends the wait.
    pub async fn outlast_deadlines(self) -> Result {
        let case = self.host.case;
        let timeouts = Timeouts { watch: case.setup.timeouts.patience * 11 / 10, patience: Duration::ZERO };
        case.until_at(timeouts, self.host.resources.id, Wait::Watch, |history| is_settled(self.view(history)))
            .await
            .map(drop)
    }

    /// Waits a short while for the response, for a scenario that goes on without one. Says whether it came.
    pub async fn may_complete(self) -> Result<bool> {
        self.until(Wait::Watch, is_settled).await?;
        let is_answered = self.read(|run| run.answer().is_some());
        if is_answered {
            self.completion().await?;
        }
        Ok(is_answered)
    }

    /// Waits until a paused test's own timeout has fired its token, or has ended the run.
    pub async fn timed_out(self) -> Result {
        let expired = |run: history::RecordedRun<'_>| run.answer().is_some() || run.has_signalled_test();
        self.reach("a timeout expire", expired).await
    }

    pub async fn in_finally(self) -> Result {
        self.reach("a `finally` block", |run| run.spans().any(|span| span.finally.is_some())).await
    }

    /// Waits until the wire has all that the host has to say so far. Hosts send updates in batches, so without this
    /// a stop or a crash would race with a timer: it might lose a result, or cut the batch's frame short. A host may
    /// also have nothing to say, or keep it for later.
    pub async fn updates_sent(self) -> Result {
        let is_reported = |run: history::RecordedRun<'_>, span: &CodeSpan| match (span.test, span.ended) {
            (Some(test), Some(_)) => {
                run.outcomes_of(test).count() >= run.bodies_of(test).filter(|body| body.ended.is_some()).count()
            }
            (Some(test), None) => run.in_progress.contains(&test),
            (None, Some(_)) => true,
            // Nothing shows which nodes a host has queued ahead of a test, so only a whole watch will do.
            (None, None) => !matches!(
                span.code,
                CodeKind::StartHook | CodeKind::DataSource | CodeKind::AssemblyInit | CodeKind::ClassInit
            ),
        };
        let all_sent = |run: history::RecordedRun<'_>| {
            let latest = run.spans().map(|span| span.started).max();
            let has_spoken = run.spans_of(CodeKind::Test).next().is_some() || run.updates.last().copied() > latest;
            let was_watched =
                run.host.expiry(Wait::Watch) > run.spans().map(CodeSpan::last_event).max().max(Some(run.sent));
            was_watched || has_spoken && run.spans().all(|span| is_reported(run, span))
        };
        self.until(Wait::Watch, all_sent).await.map(drop)
    }

    /// Waits for the results of the tests that have ended, on the wire and then in the client's handler.
    pub async fn settle(self) -> Result {
        self.updates_sent().await?;
        let handled =
            |run: history::RecordedRun<'_>, call: &RecordedCall| call.completed.is_some() || has_handled_all(run, call);
        self.until(Wait::Signal, |run| self.call_in(run).is_none_or(|call| handled(run, call))).await.map(drop)
    }

    /// Stops the run once it has settled, and waits for the stop to take effect.
    pub async fn stop(self) -> Result {
        self.settle().await?;
        self.request_stop().await?;
        self.signalled().await
    }

    /// Asks for a stop, and waits until the host has read it.
    pub async fn request_stop(self) -> Result {
        // A client sends nothing for a run that it knows to have ended.
        let is_over = |run: history::RecordedRun<'_>| {
            self.call_in(run).is_some_and(|call| call.completed.is_some()) && run.answer().is_some()
        };
        self.on_idle_host(async || {
            self.order_stop(NO_DEADLINE)?;
            self.expect(Wait::Client, |run| run.stop.is_some() || is_over(run)).await
        })
        .await
    }

    /// Sends `$/cancelRequest` past the client, and waits until the host has read it.
    pub async fn send_stop(self) -> Result {
        self.on_idle_host(async || self.send_stop_at_once()).await
    }

    /// Does something that may send a stop, and keeps it from racing with what comes before or after. A host takes a
    /// stop differently while its code that sent the last update or response has yet to return.
    async fn on_idle_host(self, stop: impl AsyncFnOnce() -> Result) -> Result {
        self.host.until_idle().await;
        stop().await?;
        self.host.until_idle().await;
        Ok(())
    }

    /// Asks for a stop with this drain deadline, and does not wait.
    pub fn order_stop(self, drain: Duration) -> Result {
        match self.call {
            Some((_, op)) => self.host.command(Command::Stop { op, drain_ms: drain.as_millis() as u64 }),
            None => self.send_stop_at_once(),
        }
    }

    /// Sends `$/cancelRequest` past the client, and does not wait.
    pub fn send_stop_at_once(self) -> Result {
        self.host.send(&encode::cancel(&self.read(|run| run.id.clone())))
    }

    /// Waits until every running test's token has fired or, with no test running, any token of the run. Then
    /// the tests that await their token are let go, even if the host gave no such sign.
    ///
    /// A host may start to clean up as soon as it is stopped. The tests stay paused until it has done all that
    /// it does at once, so that they never race with that.
    pub async fn signalled(self) -> Result {
        let landed = |run: history::RecordedRun<'_>| {
            let mut running = run.spans_of(CodeKind::Test).filter(is_paused);
            run.stop_effect().is_some() && running.all(|test| test.signalled.is_some())
        };
        if self.until(Wait::Signal, landed).await? {
            self.until(Wait::Reaction, |run| run.answer().is_some()).await?;
        }
        self.host
            .resources
            .control_channel
            .resume(|event, role| role == Role::AwaitsToken && event.phase == Phase::Working);
        Ok(())
    }

    /// Watches for a stop that the client sends of its own accord, and says whether it did.
    pub async fn stopped_by_client(self) -> Result<bool> {
        let stopped = self.until(Wait::Watch, |run| run.stop.is_some()).await?;
        if stopped {
            self.signalled().await?;
        }
        Ok(stopped)
    }

    /// Watches for a while for what `seen` describes. Seeing it ends the watch.
    pub async fn watch_for(self, seen: impl Fn(history::RecordedRun<'_>) -> bool) -> Result<bool> {
        self.until(Wait::Watch, seen).await
    }

    /// Watches for a response that must not come while code is paused, and says whether it came.
    pub async fn watch(self) -> Result<bool> {
        self.watch_for(|run| run.answer().is_some() || run.host.gone().is_some()).await
    }

    /// Watches for an early response, resumes paused code, and waits for the run to end.
    pub async fn watch_then_resume(self) -> Result {
        self.watch().await?;
        self.resume().await
    }

    /// Resumes paused code, and waits for the run to end.
    pub async fn resume(self) -> Result {
        self.host.resume();
        self.completion().await
    }

    /// Cancels the caller's wait, and waits until the client says that it has.
    pub async fn cancel_wait(self) -> Result {
        let Some((_, op)) = self.call else { return Ok(()) };
        // Some clients stop the run too.
        self.updates_sent().await?;
        let ended = |call: &RecordedCall| call.wait_cancelled.is_some() || call.completed.is_some();
        self.on_idle_host(async || {
            self.host.command(Command::CancelWait { op })?;
            self.expect(Wait::Client, |run| self.call_in(run).is_some_and(ended)).await
        })
        .await
    }

    /// Has the caller wait again after a cancelled wait, unless the client has given up the run with the wait.
    pub async fn wait_again(self) -> Result {
        let Some((_, op)) = self.call.filter(|_| !self.cancelling_stops()) else { return Ok(()) };
        self.host.command(Command::Wait { op })?;
        self.outcome().await
    }

    /// Waits for the response, and then for the client's outcome unless its wait was cancelled.
    pub async fn completion(self) -> Result {
        let answered = self.response().await;
        let is_over = answered.is_ok() || self.read(|run| run.host.gone().or(run.host.judged_until).is_some());
        if is_over && self.read(|run| self.call_in(run).is_some_and(|call| call.cancel_wait.is_none())) {
            self.outcome().await?;
        }
        // A client that abandoned its wait may not have read the last results, which would race with the next call.
        let is_behind = |run: history::RecordedRun<'_>, call: &RecordedCall| {
            let has_abandoned = call.lacks(Feature::Stop).or(call.lacks(Feature::CancelWait)).is_some();
            let is_latest = run.host.calls.last().is_some_and(|last| last.op == call.op);
            has_abandoned && is_latest && !has_handled_all(run, call)
        };
        answered?;
        self.until(Wait::Signal, |run| self.call_in(run).is_none_or(|call| !is_behind(run, call))).await.map(drop)
    }

    /// Waits for the response. A large selection gets a whole wait for each part, since a busy machine makes it slow.
    pub async fn response(self) -> Result {
        const PART: usize = 250;
        let selected = self.read(|run| run.selection.as_ref().map_or(0, BTreeSet::len));
        for due in (PART..selected).step_by(PART) {
            self.expect(Wait::Progress, |run| run.outcomes.len() >= due || is_settled(run)).await?;
        }
        self.reach("a response", |run| run.answer().is_some()).await
    }

    /// Gives code that the harness cannot see `limit` to end, and says whether it did. If so, the response is due.
    /// If not, the rest of any frame that the host has begun still is: the response may be lost inside it.
    pub async fn ends_within(self, limit: Duration) -> Result<bool> {
        let (case, id) = (self.host.case, self.host.resources.id);
        let ended = |run: history::RecordedRun<'_>| !run.end_markers.is_empty() || is_settled(run);
        let timeouts = Timeouts { watch: limit, patience: Duration::ZERO };
        let has_ended = case.until_at(timeouts, id, Wait::Watch, |history| ended(self.view(history))).await?;
        if has_ended {
            self.response().await?;
        } else {
            let (host_reader, sent) = (self.host.host_reader()?, self.read(|run| run.host.frames_sent));
            self.expect(Wait::Progress, |run| !host_reader.is_inside_a_frame() || run.host.frames_sent > sent).await?;
        }
        Ok(has_ended)
    }

    /// Waits for the client's outcome alone.
    pub async fn outcome(self) -> Result {
        self.expect(Wait::Client, |run| self.call_in(run).is_none_or(|call| call.completed.is_some())).await
    }

    /// For a stopped run whose code stays paused: watches for a response, and if none comes lets the drain
    /// deadline pass. A client that has no deadline is asked to discard the host.
    pub async fn abort(self) -> Result {
        if self.watch().await? {
            self.completion().await?;
            return self.host.discard().await;
        }
        self.host.intervene(Intervention::Deadline);
        self.order_stop(Duration::from_millis(20))?;
        self.outcome().await?;
        match self.status() {
            Some(CallStatus::Aborted) => self.host.until(Wait::Watch, |host| host.exited.is_some()).await.map(drop),
            _ => self.host.discard().await,
        }
    }

    pub fn status(self) -> Option<CallStatus> {
        self.read(|run| Some(self.call_in(run)?.completed.as_ref()?.status))
    }

    /// Whether a careful tool may keep the host: the client says so, or says nothing of a run that
    /// completed.
    pub fn left_host_reusable(self) -> bool {
        let finish = self.read(|run| self.call_in(run)?.completed.as_ref().map(|it| (it.reusable, it.status)));
        finish.is_some_and(|(reusable, status)| reusable.unwrap_or(status == CallStatus::Completed))
    }

    /// Whether the client has said that it cannot cancel this run's wait without stopping the run.
    pub fn cancelling_stops(self) -> bool {
        self.read(|run| self.call_in(run).is_some_and(|call| call.lacks(Feature::CancelWait).is_some()))
    }

    pub fn read<T>(self, read: impl FnOnce(history::RecordedRun<'_>) -> T) -> T {
        self.host.case.read(|history| read(self.view(history)))
    }

    pub fn call_in(self, run: history::RecordedRun<'_>) -> Option<&RecordedCall> {
        self.call.map(|(call, _)| &run.host.calls[call])
    }

    fn view(self, history: &history::History) -> history::RecordedRun<'_> {
        history::RecordedRun {
            history,
            host: &history.hosts[self.host.resources.id as usize - 1],
            position: self.request,
        }
    }

    /// Waits for something that the host must do, and ends the scenario once it can no longer happen.
    async fn reach(self, what: &str, reached: impl Fn(history::RecordedRun<'_>) -> bool) -> Result {
        self.expect(Wait::Progress, |run| reached(run) || is_settled(run)).await?;
        if self.read(reached) { Ok(()) } else { self.host.case.missed(self.host.resources.id, what) }
    }

    async fn until(self, wait: Wait, done: impl Fn(history::RecordedRun<'_>) -> bool) -> Result<bool> {
        self.host.case.until(self.host.resources.id, wait, |history| done(self.view(history))).await
    }

    async fn expect(self, wait: Wait, done: impl Fn(history::RecordedRun<'_>) -> bool) -> Result {
        self.until(wait, done).await?.then_some(()).ok_or(ScenarioEnded(()))
    }
}

/// Whether the request has been answered, or never will be.
fn is_settled(run: history::RecordedRun<'_>) -> bool {
    run.answer().is_some() || run.host.closed.or(run.host.judged_until).is_some()
}

fn has_handled_all(run: history::RecordedRun<'_>, call: &RecordedCall) -> bool {
    call.handled.len() >= run.outcomes.iter().filter(|it| it.state.is_result()).count()
}

fn has_paused(run: history::RecordedRun<'_>, code: CodeKind) -> bool {
    run.spans_of(code).any(|span| is_paused(&span))
}

fn is_paused(span: &&CodeSpan) -> bool {
    span.role.is_paused() && span.working.is_some() && span.ended.is_none()
}
