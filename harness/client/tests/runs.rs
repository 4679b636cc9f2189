//! Runs that the host answers.

use std::future::ready;
use std::pin::pin;
use std::sync::{Arc, OnceLock, mpsc};
use std::task::{Context, Poll, Waker};

use super::*;
use crate::client::{Refusal, Reuse, Status, Taint, WaitError};
use crate::wire::Selected;
use crate::wire::proposed::{Finality, Offer};

#[tokio::test]
async fn a_run_sends_its_selection_and_keeps_results_and_artifacts() {
    let (host, mut peer) = connect().await;
    let id = RunId::random();
    let run = host.start(Request::run(id).tests(vec![Selected { uid: "a".into(), display_name: "A".into() }])).unwrap();
    let params = json!({ "runId": id, "tests": [{ "uid": "a", "display-name": "A" }] });
    assert_eq!(peer.receive().await, json!({ "jsonrpc": "2.0", "id": 2, "method": method::RUN, "params": params }));

    peer.update(id, json!([node("a", "in-progress"), node("a", "passed")])).await;
    let early = json!({ "runId": id, "attachments": [{ "uri": "early" }] });
    peer.send(json!({ "method": method::ATTACHMENTS, "params": early })).await;
    let completion = json!({ "status": "completed", "reusable": true });
    peer.send(json!({ "id": 2, "result": { "attachments": [{ "uri": "late" }], "completion": completion } })).await;

    let outcome = run.wait().await.unwrap();
    assert_eq!((outcome.run_id, &outcome.status, &outcome.reuse), (id, &Status::Completed, &Reuse::Reusable));
    assert_eq!(uids(&outcome), ["a"]);
    assert_eq!(outcome.artifacts.iter().flat_map(|it| &it.uri).collect::<Vec<_>>(), ["early", "late"]);
    assert_eq!(host.start(Request::run(id)).unwrap_err(), Refusal::DuplicateId(id));
}

#[tokio::test]
async fn a_discovery_keeps_its_nodes() {
    let (host, mut peer) = connect().await;
    let run = host.start(Request::discovery(RunId::random())).unwrap();
    assert_eq!(peer.receive().await["method"], method::DISCOVER);
    peer.update(run.run_id(), json!([node("a", "discovered")])).await;
    peer.answer(2, "completed").await;
    assert_eq!(uids(&run.wait().await.unwrap()), ["a"]);
}

#[tokio::test]
async fn a_stop_is_sent_once_and_keeps_the_request_pending() {
    let (host, mut peer) = connect().await;
    let run = start(&host, &mut peer, any_run()).await;
    run.request_stop(LONG);
    run.request_stop(Duration::MAX);
    assert_eq!(peer.receive().await, json!({ "jsonrpc": "2.0", "method": method::CANCEL, "params": { "id": 2 } }));
    peer.update(run.run_id(), json!([node("after-the-stop", "passed")])).await;
    peer.barrier().await;
    assert_eq!(host.start(any_run()).unwrap_err(), Refusal::Undrained);

    peer.answer(2, "stopped").await;
    let outcome = run.wait().await.unwrap();
    assert_eq!((&outcome.status, &outcome.reuse), (&Status::Stopped, &Reuse::Reusable));
    assert_eq!(uids(&outcome), ["after-the-stop"]);

    // A stop after the response sends nothing, and sets no deadline.
    run.request_stop(Duration::ZERO);
    start(&host, &mut peer, any_run()).await;
    peer.barrier().await;
}

#[tokio::test]
async fn a_cancelled_wait_sends_nothing_and_bars_runs_until_the_response() {
    let options = Options { overlap: true, ..Options::default() };
    let (host, mut peer) = connect_with(json!({ "cancellationDrain": true, "requestIsolation": true }), options).await;
    let run = start(&host, &mut peer, any_run()).await;
    start(&host, &mut peer, any_run()).await;
    assert_eq!(run.wait_until(ready(())).await.unwrap_err(), WaitError::Cancelled);
    peer.barrier().await;
    assert_eq!(host.start(any_run()).unwrap_err(), Refusal::Undrained);

    peer.answer(2, "completed").await;
    assert_eq!(run.wait().await.unwrap().status, Status::Completed);
    assert!(run.wait_until(ready(())).await.is_ok(), "an outcome beats a cancellation");
    start(&host, &mut peer, any_run()).await;
}

#[tokio::test]
async fn a_handler_can_stop_and_cannot_wait() {
    let (host, mut peer) = connect().await;
    let (run, (waits, waited)) = (Arc::new(OnceLock::<Run>::new()), mpsc::channel());
    let own = run.clone();
    let request = any_run().on_update(move |update, stopper| {
        if update.has_final_failure() {
            stopper.request_stop(LONG);
            let wait = pin!(own.get().unwrap().wait()).poll(&mut Context::from_waker(Waker::noop()));
            waits.send(wait.map(Result::unwrap_err)).unwrap();
        }
    });
    let started = start(&host, &mut peer, request).await;
    let run = run.get_or_init(|| started);
    let marked = |state, is_final: bool| json!({ "uid": "a", "execution-state": state, "outcome.is-final": is_final });

    peer.update(run.run_id(), json!([node("a", "failed"), marked("failed", false), marked("passed", true)])).await;
    peer.barrier().await;
    peer.update(run.run_id(), json!([marked("failed", true)])).await;
    assert_eq!(peer.receive().await["method"], method::CANCEL);
    assert_eq!(waited.try_iter().collect::<Vec<_>>(), [Poll::Ready(WaitError::InsideHandler)]);
    peer.answer(2, "stopped").await;
    assert_eq!(run.wait().await.unwrap().status, Status::Stopped);
}

#[tokio::test]
async fn stray_updates_and_responses_reach_nobody() {
    let (host, mut peer) = connect().await;
    let earlier = start(&host, &mut peer, any_run()).await;
    peer.answer(2, "completed").await;
    earlier.wait().await.unwrap();

    let run = start(&host, &mut peer, any_run().on_update(|update, _| panic!("{update:?}"))).await;
    peer.update(earlier.run_id(), json!([node("late", "failed")])).await;
    peer.update(RunId::random(), json!([node("foreign", "failed")])).await;
    peer.answer(2, "stopped").await;
    peer.send(json!({ "id": "3", "error": { "code": 1, "message": "" } })).await;
    peer.answer(3, "completed").await;
    let outcome = run.wait().await.unwrap();
    assert_eq!((&outcome.status, uids(&outcome)), (&Status::Completed, vec![]));
}

#[tokio::test]
async fn a_capability_counts_only_if_both_sides_name_it() {
    let all = json!({ "cancellationDrain": true, "outcomeFinality": "unless-superseded" });
    let agreed = connect_with(all.clone(), Options::default()).await.0.negotiated();
    assert_eq!((agreed.drain, agreed.finality), (true, Some(Finality::UnlessSuperseded)));

    let unknown = json!({ "outcomeFinality": "telepathic" });
    for (testing, offer) in [(all, Offer::default()), (unknown, Offer::ALL)] {
        let (host, mut peer) = connect_with(testing, Options { offer, ..Options::default() }).await;
        assert_eq!(host.negotiated(), Default::default());
        let run = start(&host, &mut peer, any_run()).await;
        run.request_stop(LONG);
        peer.receive().await;
        peer.answer(2, "stopped").await;
        assert_eq!(run.wait().await.unwrap().reuse, Reuse::No(Taint::StopWithoutDrain));
        assert_eq!(host.start(any_run()).unwrap_err(), Refusal::Tainted(Taint::StopWithoutDrain));
    }
}

#[tokio::test]
async fn runs_do_not_overlap_on_a_host_that_drains_and_does_not_isolate_them() {
    let options = Options { overlap: true, ..Options::default() };
    let (host, mut peer) = connect_with(json!({ "cancellationDrain": true, "requestIsolation": false }), options).await;
    start(&host, &mut peer, any_run()).await;
    assert_eq!(host.start(any_run()).unwrap_err(), Refusal::Undrained);
    peer.barrier().await;
}
