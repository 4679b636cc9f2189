//! One run or discovery in the reference host, from its start hook to its response.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde_json::json;
use strum::IntoEnumIterator;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use super::Fault;
use super::code::{RunningCode, play};
use super::server::Peer;
use crate::contract::driver::RequestKind;
use crate::contract::fixture::{CodeKind, Ending, LONG_MESSAGE_BYTES, Role, Test};
use crate::wire::proposed::{Completion, Ended, Finality};
use crate::wire::{
    Attachment, Change, Node, Reply, RequestId, RunId, RunParams, Selected, State, UpdateParams, code, method,
};

/// The timeout of [`Test::ShortTimeout`]. It counts from the body's first event, so load cannot upset it.
const SHORT_TIMEOUT: Duration = Duration::from_millis(100);

const INTERNAL_ERROR: i64 = -32603;

pub(super) struct Execution {
    peer: Arc<Peer>,
    id: RequestId,
    run_id: String,
    stop: CancellationToken,
    cut_short: AtomicBool,
    is_verbose: AtomicBool,
    has_artifact: bool,
    consumer: Option<mpsc::UnboundedSender<String>>,
}

impl Execution {
    pub(super) fn new(peer: Arc<Peer>, id: RequestId, params: &RunParams, stop: CancellationToken) -> Execution {
        let run_id = if peer.has(Fault::MakesUpRunIds) { RunId::random().to_string() } else { params.run_id.clone() };
        let (cut_short, is_verbose) = Default::default();
        Execution { peer, id, run_id, stop, cut_short, is_verbose, has_artifact: false, consumer: None }
    }

    pub(super) async fn serve(mut self, kind: RequestKind, selection: Option<Vec<Selected>>) {
        let selection = selection.filter(|tests| !(tests.is_empty() && self.peer.has(Fault::EmptySelectionRunsAll)));
        let is_selected =
            |test: &Test| selection.as_ref().is_none_or(|all| all.iter().any(|it| it.uid == test.to_string()));
        let mut tests: Vec<Test> = Test::iter().filter(|&test| test != Test::Child).filter(is_selected).collect();
        tests.retain(|_| !self.peer.behaviour.empty);
        if kind == RequestKind::Discovery {
            self.discover(&tests).await;
            return self.respond(kind);
        }
        if self.peer.has(Fault::ForgetsASelectedTest) {
            tests.pop();
        }

        let hook = RunningCode::start(CodeKind::StartHook, "").await;
        let signal = tokio::spawn(hook.on_signal(&self.stop));
        self.has_artifact = hook.role == Role::Reports;
        hook.play(&CancellationToken::new()).await;
        let consumer = self.has_artifact.then(|| self.start_consumer());
        let lies = self.peer.has(Fault::AdvertisesDrainAndLies);
        let drained = {
            let mut work = std::pin::pin!(self.run(&tests));
            tokio::select! {
                () = &mut work => true,
                () = self.stop.cancelled(), if lies => {
                    self.cut_short.store(true, Ordering::Relaxed);
                    self.respond(kind);
                    work.await;
                    false
                }
            }
        };
        self.finish(consumer).await;
        if self.stop.is_cancelled() {
            let _ = signal.await;
        } else {
            signal.abort();
        }
        if drained {
            self.respond(kind);
        }
    }

    async fn discover(&self, tests: &[Test]) {
        if tests.contains(&Test::Sourced) {
            play(CodeKind::DataSource, "").await;
        }
        if self.may_start() {
            for _ in 0..if self.peer.has(Fault::DiscoversTestsTwice) { 2 } else { 1 } {
                self.update(Some(tests.iter().map(|&test| change(test, State::Discovered)).collect()));
            }
        }
    }

    async fn run(&self, tests: &[Test]) {
        if tests.is_empty() || !self.may_start() {
            return;
        }
        let mut cleanup_threw = false;
        play(CodeKind::AssemblyInit, "").await;
        for class in tests.chunk_by(|a, b| a.class() == b.class()) {
            if self.may_start() {
                cleanup_threw |= self.run_class(class).await;
            }
        }
        if !(cleanup_threw && self.peer.has(Fault::SkipsCleanupAfterAThrow)) {
            self.clean_up(CodeKind::AssemblyCleanup, "", tests[0]).await;
        }
    }

    /// Says whether the class's cleanup threw.
    async fn run_class(&self, tests: &[Test]) -> bool {
        play(CodeKind::ClassInit, tests[0].class()).await;
        let mut deferred = None;
        if let [first @ Test::Parallel1, second @ Test::Parallel2] = *tests {
            tokio::join!(self.run_test(first), self.run_test(second));
        } else {
            for &test in tests {
                match test {
                    Test::Deferred => deferred = self.body(test).await,
                    _ => self.run_test(test).await,
                }
            }
        }
        let threw = self.clean_up(CodeKind::ClassCleanup, tests[0].class(), tests[0]).await;
        self.publish_body(Test::Deferred, deferred);
        threw
    }

    /// A cleanup that throws is a further, failed result of one of its tests. Says whether it threw.
    async fn clean_up(&self, code: CodeKind, name: &str, test: Test) -> bool {
        if self.is_faulty_when_stopped(Fault::SkipsCleanupWhenStopped) {
            return false;
        }
        if self.peer.has(Fault::CleansUpTwice) {
            play(code, name).await;
        }
        let threw = play(code, name).await == Ending::Failed;
        if threw && !self.peer.has(Fault::HidesCleanupFailures) {
            self.publish(change(test, State::Failed));
        }
        threw
    }

    async fn run_test(&self, test: Test) {
        match test {
            Test::Skipped => self.publish(change(test, State::Skipped)),
            Test::Retried => self.run_attempts().await,
            Test::Rows => {
                for _ in 0..Test::PARTS {
                    self.publish_body(test, self.body(test).await);
                }
            }
            Test::Parent => {
                self.publish_body(test, self.body(test).await);
                self.publish_body(Test::Child, self.body(Test::Child).await);
            }
            _ => self.publish_body(test, self.body(test).await),
        }
    }

    async fn run_attempts(&self) {
        for attempt in 1..=Test::PARTS as u32 {
            let keeps_retrying = attempt > 1 && self.peer.has(Fault::KeepsRetrying);
            let state = if keeps_retrying || self.may_start() {
                self.start_body(Test::Retried).await
            } else {
                State::Cancelled
            };
            let is_interrupted = self.is_faulty_when_stopped(Fault::FinalisesInterruptedRetry);
            let is_due_again = state.is_failure() || state == State::Cancelled && keeps_retrying;
            let is_superseded = is_due_again && attempt < Test::PARTS as u32 && !is_interrupted;
            let mut result = change(Test::Retried, state);
            result.node.attempt = Some(attempt);
            result.node.is_superseded = Some(is_superseded && !self.peer.has(Fault::MarksEveryAttemptFinal));
            self.publish(result);
            if !is_superseded {
                return;
            }
        }
    }

    /// Runs one body and its cleanup, unless the run has been stopped.
    async fn body(&self, test: Test) -> Option<State> {
        if self.may_start() { Some(self.start_body(test).await) } else { None }
    }

    async fn start_body(&self, test: Test) -> State {
        let token =
            if self.peer.has(Fault::NeverSignalsTests) { CancellationToken::new() } else { self.stop.child_token() };
        let span = RunningCode::start(CodeKind::Test, &test.to_string()).await;
        self.is_verbose.fetch_or(span.role == Role::FailsAtLength, Ordering::Relaxed);
        let mut body = tokio::spawn({
            let token = token.clone();
            async move { span.play(&token).await }
        });
        let state = tokio::select! {
            ending = &mut body => match ending {
                Ok(Ending::Passed) => State::Passed,
                Ok(Ending::Cancelled) => State::Cancelled,
                Ok(Ending::Failed) | Err(_) => State::Failed,
            },
            () = tokio::time::sleep(SHORT_TIMEOUT), if test == Test::ShortTimeout => {
                token.cancel();
                self.peer.has_abandoned.store(true, Ordering::Relaxed);
                State::TimedOut
            }
        };
        self.cut_short.fetch_or(state == State::Cancelled, Ordering::Relaxed);
        match (play(CodeKind::TestCleanup, "").await, state) {
            (Ending::Failed, _) if !self.peer.has(Fault::HidesCleanupFailures) => State::Failed,
            (_, State::Cancelled) if self.peer.has(Fault::FailsCancelledTests) => State::Failed,
            _ => state,
        }
    }

    fn start_consumer(&mut self) -> JoinHandle<()> {
        let (queue, mut results) = mpsc::unbounded_channel::<String>();
        self.consumer = Some(queue);
        let (drops_queue, stop) = (self.peer.has(Fault::DropsConsumerQueue), self.stop.clone());
        tokio::spawn(async move {
            while let Some(uid) = results.recv().await.filter(|_| !(drops_queue && stop.is_cancelled())) {
                play(CodeKind::Consumer, &uid).await;
            }
        })
    }

    async fn finish(&mut self, mut consumer: Option<JoinHandle<()>>) {
        self.consumer = None;
        if let Some(consumer) = consumer.as_mut().filter(|_| !self.peer.has(Fault::DisposesBusyConsumer)) {
            let _ = consumer.await;
        }
        if !self.is_faulty_when_stopped(Fault::SkipsEndHookWhenStopped) {
            play(CodeKind::EndHook, "").await;
        }
        if consumer.is_some() {
            play(CodeKind::ConsumerDisposal, "").await;
        }
    }

    fn respond(&self, kind: RequestKind) {
        let stopped = self.cut_short.load(Ordering::Relaxed) && !self.peer.has(Fault::AlwaysSaysCompleted)
            || self.is_faulty_when_stopped(Fault::AlwaysSaysStopped);
        if self.is_faulty_when_stopped(Fault::NeverAnswersAStop) {
            return;
        }
        if kind == RequestKind::Run && self.peer.has(Fault::LeaksIntoNextRun) {
            self.update(Some(vec![change(Test::Slot1, State::Passed)]));
        }
        if !self.is_faulty_when_stopped(Fault::OmitsEndMarkerWhenStopped) {
            self.update(None);
        }
        if stopped && (!self.peer.negotiated.drain || self.peer.has(Fault::AnswersAStopWithAnError)) {
            return self.peer.refuse(&self.id, code::CANCELLED, "The run was stopped.");
        }
        if kind == RequestKind::Run && self.peer.has(Fault::EndsRunsInError) {
            return self.peer.refuse(&self.id, INTERNAL_ERROR, "The run failed.");
        }
        let has_artifact = self.has_artifact && !self.is_faulty_when_stopped(Fault::DropsArtifactsWhenStopped);
        let artifact = Attachment { uri: Some("artifact.txt".into()), producer: None, display_name: None };
        let completion = Completion {
            status: if stopped { Ended::Stopped } else { Ended::Completed },
            reusable: self.peer.is_reusable(),
            reason: (!self.peer.is_reusable()).then(|| "a test that timed out may still be running".to_owned()),
        };
        let reply = Reply {
            attachments: (kind == RequestKind::Run).then(|| has_artifact.then_some(artifact).into_iter().collect()),
            completion: self.peer.negotiated.drain.then_some(completion),
            ..Reply::default()
        };
        self.peer.respond(&self.id, Ok(json!(reply)));
        if self.peer.has(Fault::UpdatesAfterResponse) {
            self.update(Some(vec![]));
        }
    }

    /// Whether further work may start. If not, the run has been cut short.
    fn may_start(&self) -> bool {
        let is_stopped = self.stop.is_cancelled() && !self.peer.has(Fault::KeepsStartingTests);
        self.cut_short.fetch_or(is_stopped, Ordering::Relaxed);
        !is_stopped
    }

    fn is_faulty_when_stopped(&self, fault: Fault) -> bool {
        self.peer.has(fault) && self.stop.is_cancelled()
    }

    fn publish_body(&self, test: Test, state: Option<State>) {
        state.into_iter().for_each(|state| self.publish(change(test, state)));
        if state == Some(State::Passed) && self.peer.has(Fault::SkipsAfterPassing) {
            self.publish(change(test, State::Skipped));
        }
    }

    fn publish(&self, mut result: Change) {
        if self.is_faulty_when_stopped(Fault::DropsResultsAfterStop) {
            return;
        }
        let node = &mut result.node;
        if node.execution_state == State::Cancelled && !self.peer.negotiated.drain {
            // The only state that today's clients all read as not run.
            node.execution_state = State::Discovered;
        }
        node.error_message = self.is_verbose.swap(false, Ordering::Relaxed).then(|| "x".repeat(LONG_MESSAGE_BYTES));
        let marks = self.peer.negotiated.finality == Some(Finality::Explicit) && !self.peer.has(Fault::OmitsFinalMark);
        if marks && node.execution_state.is_outcome() {
            node.marked_final = Some(node.is_superseded != Some(true));
        }
        if self.peer.has(Fault::OmitsSupersededMark) {
            node.is_superseded = None;
        }
        if let Some(queue) = &self.consumer {
            let _ = queue.send(node.uid.clone());
        }
        self.update(Some(vec![result]));
    }

    fn update(&self, changes: Option<Vec<Change>>) {
        self.peer.notify(method::UPDATE, UpdateParams { run_id: self.run_id.clone(), changes });
    }
}

fn change(test: Test, execution_state: State) -> Change {
    let display_name = if test == Test::Named {
        r#"Named żółć 試験 🧪 "a\b" <i>&'%|,(x)"#.to_owned()
    } else {
        test.to_string()
    };
    let parent = (test == Test::Child).then(|| Test::Parent.to_string());
    Change { node: Node { uid: test.to_string(), display_name, execution_state, ..Node::default() }, parent }
}
