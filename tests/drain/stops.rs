//! What a stop does to tests and fixtures of every shape.

use mtp_conformance::client::Status::{Completed, Stopped};
use mtp_conformance::process::Exit;
use mtp_conformance::wire::State::{Cancelled, Failed, Passed};
use serde_json::json;

use super::project::app;
use super::user::{DEADLINE, User, assert_not_reusable, assert_reusable, finish, states};

#[tokio::test]
async fn one_host_tells_stops_from_failures() {
    let user = User::launch(app("Shop")).await;
    let in_the_method = ["Waits", "Blocks", "WaitsOnALinkedToken", "WaitsWithACooperativeTimeout"];
    let in_the_set_up = ["WaitsInAGlobalInitializer", "WaitsInItsConstructor", "WaitsInItsInitializer"];
    for name in in_the_method.into_iter().chain(in_the_set_up).chain(["IsStoppedBeforeItsInitializer"]) {
        assert_reusable(&*user.stop(name).await, Stopped, &[Cancelled]);
    }
    assert_reusable(&*user.stop("WaitsInASecondAttempt").await, Stopped, &[Failed, Cancelled]);
    assert_reusable(&*user.stop("FailsOnceStopped").await, Completed, &[Failed]);
    assert_reusable(&*user.stop("WaitsAndItsCleanupThrows").await, Stopped, &[Failed]);
    for name in ["CancelsItself", "CannotBeConstructed", "ItsClassThrows"] {
        assert_reusable(&*user.run(name).await, Completed, &[Failed]);
    }

    let run = user.start(&["Waits", "IsLeftOut"]);
    user.checkpoint().await;
    run.request_stop(DEADLINE);
    assert_reusable(&*finish(&run).await, Stopped, &[Cancelled]);

    assert_reusable(&*user.run("Passes").await, Completed, &[Passed]);
    assert_eq!(user.host.exit(DEADLINE).await.unwrap(), Exit::Code(0));
}

#[tokio::test]
async fn a_test_that_is_cleaning_up_is_not_signalled() {
    let user = User::launch(app("Shop")).await;

    // A signal during a cleanup would make MSTest skip the base class's, and abandon a test with a timeout.
    let run = user.start(&["IsCleaningUp", "Witness"]);
    let paused = [user.checkpoint().await, user.checkpoint().await];
    run.request_stop(DEADLINE);
    drop(paused);
    drop([user.checkpoint().await, user.checkpoint().await]);
    assert_reusable(&*finish(&run).await, Completed, &[Passed, Passed]);

    // The end of one row must not pass for the next one's.
    let run = user.start(&["Witness", "IsCleaningUpARow"]);
    drop([user.checkpoint().await, user.checkpoint().await]);
    drop(user.checkpoint().await);
    let second_row = user.checkpoint().await;
    run.request_stop(DEADLINE);
    drop([user.checkpoint().await, second_row]);
    user.checkpoint().await;
    assert_reusable(&*finish(&run).await, Completed, &[Passed; 3]);
}

#[tokio::test]
async fn an_initializer_that_a_stop_abandons_is_canceled_and_leaves_the_host_not_reusable() {
    // Only MSTest's message tells this from a timeout, and that is in the user's language.
    let user = User::launch(app("Shop").env("TESTINGPLATFORM_UI_LANGUAGE", "de")).await;
    let failure = user.run("CancelsItself").await.results[0].error_message.clone().unwrap();
    assert!(failure.contains("Testmethode"), "{failure}");
    let outcome = user.stop_while_paused("IsAbandonedInItsInitializer").await;
    assert_not_reusable(&outcome, Stopped, &[Cancelled], "abandoned InitializerWithATimeout.Initialize");
}

#[tokio::test]
async fn a_fixture_that_times_out_is_a_failure_and_leaves_the_host_not_reusable() {
    let fails_the_test =
        ["assemblyInitialize", "classInitialize", "globalTestInitialize", "testInitialize", "testCleanup"];
    let fails_the_test = fails_the_test.map(|fixture| (fixture, &[Failed][..]));
    let follows_the_test = ["classCleanup", "assemblyCleanup"].map(|fixture| (fixture, &[Passed, Failed][..]));
    for (fixture, results) in fails_the_test.into_iter().chain(follows_the_test) {
        let user = User::with_config(app("Shop").env("STUCK", fixture), json!({ "timeout": { fixture: 1000 } })).await;
        assert_not_reusable(&*user.run("HasEveryFixture").await, Completed, results, "abandoned");
    }
}

#[tokio::test]
async fn settings_neither_fail_a_stopped_test_nor_cost_reuse() {
    let settings = json!({
        "execution": { "mapInconclusiveToFailed": true, "mapNotRunnableToFailed": true },
        "output": { "captureTrace": false },
        "timeout": { "testInitialize": 600_000, "testCleanup": 600_000 },
    });
    let user = User::with_config(app("Shop"), settings).await;
    assert_reusable(&*user.stop("WaitsInASecondAttempt").await, Stopped, &[Failed, Cancelled]);
}

#[tokio::test]
async fn a_stop_during_a_test_s_set_up_does_not_cost_its_global_cleanup() {
    let user = User::launch(app("Globals")).await;
    for name in ["IsStoppedInAGlobalInitializer", "IsStoppedInItsConstructor"] {
        let run = user.start(&[name, "Witness"]);
        drop([user.checkpoint().await, user.checkpoint().await]);
        run.request_stop(DEADLINE);
        let outcome = finish(&run).await;
        assert_eq!((&outcome.status, states(&outcome).contains(&Cancelled)), (&Stopped, true), "{outcome:#?}");
        assert_reusable(&*user.run("HasTheOnlyLease").await, Completed, &[Passed]);
    }
}
