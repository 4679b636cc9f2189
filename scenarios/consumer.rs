//! The proposal's consumer table: a small mutation tester runs three mutants through a shared ID. Only the
//! first mutant is detected, or misbehaves. Each row is one way in which its run can end.

use std::collections::BTreeMap;

use tokio::sync::oneshot;
use tokio::task::JoinHandle;

use super::stop_after_final_failure::bail;
use crate::case::{Case, Result, RunPlan, ScenarioHost, ScenarioRun};
use crate::contract::driver::CallStatus;
use crate::contract::fixture::Role::{AwaitsToken, Crashes, DetectsMutant, Fails, IgnoresToken, Passes};
use crate::contract::fixture::{CodeKind, Role, Test};
use crate::history::{Classification, Step};
use crate::wire::State;

variants! {
    /// A failure that is marked final stops the run, and the next test cooperates. Killed.
    explicit_final_bail: [ConsumerQuietAtSwitch, ConsumerRightMutant],
    /// The run goes on after the failure. Killed.
    bail_disabled: [ConsumerQuietAtSwitch, ConsumerRightMutant],
    /// The test after the failure is stuck, so the host is aborted. Killed, if the failure was marked final.
    noncooperative_work: [ConsumerQuietAtSwitch, ConsumerRightMutant, ClientAbortVerifiesExit],
    /// The mutant makes a test wait for ever, and the consumer's own timeout stops the run. Timeout.
    timeout: [ConsumerQuietAtSwitch, ConsumerRightMutant],
    /// The mutant makes a test abort the process. RuntimeError.
    host_crash: [ConsumerQuietAtSwitch, ConsumerRightMutant],
    /// An ordinary failure counts only once it is known to be final. Killed.
    unannotated_fallback: [ConsumerQuietAtSwitch, ConsumerRightMutant],
    /// One test fails with no mutant at all. It kills none, and the other still kills the first. Killed.
    initially_failing_test: [ConsumerQuietAtSwitch, ConsumerRightMutant],
    /// A consumer that cancels its wait and switches at once, and credits whatever arrives to the mutant that is
    /// active. The first mutant's failure is still on its way, and kills the second. The rules must catch this.
    naive: [ConsumerQuietAtSwitch, ConsumerRightMutant],
}

const DETECTS: [Role; Test::PARTS] = [DetectsMutant; Test::PARTS];

/// Why the consumer stopped a run.
#[derive(Clone, Copy, PartialEq)]
enum Stop {
    None,
    FinalFailure,
    Timeout,
}

/// A consumer that switches mutants only when everything is quiet.
struct Consumer<'a> {
    case: &'a Case<'a>,
    /// The tests that fail with no mutant, and so can kill none.
    failing_anyway: Vec<String>,
}

/// An asynchronous handler of results. It is held until the run has completed, so it always outlasts it.
struct ResultHandler {
    results: oneshot::Sender<Vec<String>>,
    task: JoinHandle<()>,
}

impl ResultHandler {
    fn start(case: &Case<'_>, mutant: u32) -> ResultHandler {
        let (record, (results, received)) = (case.consumer(), oneshot::channel::<Vec<String>>());
        record(Step::HandlerStarted);
        let task = tokio::spawn(async move {
            for uid in received.await.unwrap_or_default() {
                record(Step::Credited { mutant, uid });
            }
            record(Step::HandlerEnded);
        });
        ResultHandler { results, task }
    }

    async fn finish(self, results: Vec<String>) {
        let _ = self.results.send(results);
        let _ = self.task.await;
    }
}

/// The last pass or failure of each test, as the client's handler was given them.
fn results(run: ScenarioRun<'_>) -> BTreeMap<String, State> {
    run.read(|view| {
        let handled = run.call_in(view).into_iter().flat_map(|call| &call.handled).filter(|it| it.2.is_outcome());
        handled.map(|&(_, uid, state)| (view.history.text_of(uid).to_owned(), state)).collect()
    })
}

impl<'a> Consumer<'a> {
    async fn begin(case: &'a Case<'a>) -> Result<(Consumer<'a>, ScenarioHost<'a>)> {
        let host = case.launch().await?;
        case.switch_to(1)?;
        Ok((Consumer { case, failing_anyway: vec![] }, host))
    }

    /// Classifies a mutant from the client's outcome, and discards the host unless it is known to be quiet.
    /// Says whether the host is still there.
    async fn conclude(&self, host: &ScenarioHost<'_>, mutant: u32, run: ScenarioRun<'_>, stop: Stop) -> Result<bool> {
        let handler = ResultHandler::start(self.case, mutant);
        run.outcome().await?;
        let mut results = results(run);
        results.retain(|uid, _| !self.failing_anyway.contains(uid));
        let class = match (stop, run.status()) {
            (Stop::FinalFailure, _) => Classification::Killed,
            (Stop::Timeout, _) => Classification::Timeout,
            (_, Some(CallStatus::Completed)) if results.values().any(|state| state.is_failure()) => {
                Classification::Killed
            }
            (_, Some(CallStatus::Completed)) => Classification::Survived,
            _ => Classification::RuntimeError,
        };
        let keeps = run.left_host_reusable();
        if !keeps {
            host.discard().await?;
        }
        handler.finish(results.into_keys().collect()).await;
        self.case.consumer()(Step::Classified { mutant, class });
        Ok(keeps)
    }

    /// Concludes the first mutant, then runs the other two to their end.
    async fn finish(&self, host: &ScenarioHost<'_>, first: ScenarioRun<'_>, stop: Stop) -> Result {
        let (mut is_kept, mut fresh) = (self.conclude(host, 1, first, stop).await?, None);
        for mutant in [2, 3] {
            if !is_kept {
                fresh = Some(self.case.launch().await?);
            }
            let host = fresh.as_ref().unwrap_or(host);
            self.case.switch_to(mutant)?;
            let run = self.run_both(host).await?;
            is_kept = self.conclude(host, mutant, run, Stop::None).await?;
        }
        if is_kept { fresh.as_ref().unwrap_or(host).exit().await } else { Ok(()) }
    }

    /// Runs two plain tests: one that detects the first mutant, after one that may fail anyway.
    async fn run_both<'h>(&self, host: &'h ScenarioHost<'_>) -> Result<ScenarioRun<'h>> {
        let first = if self.failing_anyway.is_empty() { Passes } else { Fails };
        let run = host.run_tests(&[Test::Slot1, Test::Slot2], &[first, DetectsMutant]).await?;
        run.completion().await?;
        Ok(run)
    }
}

fn retried_then(case: &Case<'_>, role: Role) -> Result<RunPlan> {
    Ok(RunPlan::run(case.select([Test::Retried, Test::Slot1, Test::Slot2])?, DETECTS.into_iter().chain([role])))
}

/// Bails at a final failure if the host marks one, and otherwise lets the run end.
async fn bails_if_it_can(case: &Case<'_>, order: impl FnOnce(&ScenarioHost<'_>) -> Result<RunPlan>) -> Result {
    let (consumer, host) = Consumer::begin(case).await?;
    let (run, bailed) = bail(&host, order(&host)?).await?;
    run.resume().await?;
    consumer.finish(&host, run, if bailed { Stop::FinalFailure } else { Stop::None }).await
}

async fn explicit_final_bail(case: &Case<'_>) -> Result {
    bails_if_it_can(case, |_| retried_then(case, AwaitsToken)).await
}

async fn unannotated_fallback(case: &Case<'_>) -> Result {
    bails_if_it_can(case, |host| host.order(&[DetectsMutant, AwaitsToken, Passes])).await
}

async fn bail_disabled(case: &Case<'_>) -> Result {
    let (consumer, host) = Consumer::begin(case).await?;
    let run = host.start(retried_then(case, Passes)?).await?;
    run.completion().await?;
    consumer.finish(&host, run, Stop::None).await
}

async fn noncooperative_work(case: &Case<'_>) -> Result {
    let (consumer, host) = Consumer::begin(case).await?;
    let (run, bailed) = bail(&host, retried_then(case, IgnoresToken)?).await?;
    if !bailed {
        run.stop().await?;
    }
    run.abort().await?;
    consumer.finish(&host, run, if bailed { Stop::FinalFailure } else { Stop::Timeout }).await
}

async fn timeout(case: &Case<'_>) -> Result {
    let (consumer, host) = Consumer::begin(case).await?;
    let run = host.run(&[AwaitsToken, Passes]).await?;
    run.paused(CodeKind::Test).await?;
    run.stop().await?;
    run.completion().await?;
    consumer.finish(&host, run, Stop::Timeout).await
}

async fn host_crash(case: &Case<'_>) -> Result {
    let (consumer, host) = Consumer::begin(case).await?;
    let run = host.run(&[Crashes, Passes]).await?;
    run.paused(CodeKind::Test).await?;
    host.resume();
    consumer.finish(&host, run, Stop::None).await
}

async fn initially_failing_test(case: &Case<'_>) -> Result {
    let host = case.launch().await?;
    let baseline = host.run_tests(&[Test::Slot1, Test::Slot2], &[Fails, DetectsMutant]).await?;
    baseline.completion().await?;
    let failing_anyway = results(baseline).into_iter().filter(|it| it.1.is_failure()).map(|it| it.0).collect();
    let consumer = Consumer { case, failing_anyway };
    case.switch_to(1)?;
    let run = consumer.run_both(&host).await?;
    consumer.finish(&host, run, Stop::None).await
}

async fn naive(case: &Case<'_>) -> Result {
    let (_, host) = Consumer::begin(case).await?;
    let pause = host.pause_delivery()?;
    let run = host.run(&[DetectsMutant, IgnoresToken]).await?;
    run.paused(CodeKind::Test).await?;
    run.cancel_wait().await?;
    run.stopped_by_client().await?;
    case.switch_to(2)?;
    drop(pause);
    run.settle().await?;
    ResultHandler::start(case, 2).finish(results(run).into_keys().collect()).await;
    let killed = results(run).into_values().any(State::is_failure);
    case.consumer()(Step::Classified {
        mutant: 2,
        class: if killed { Classification::Killed } else { Classification::Survived },
    });
    host.discard().await
}
