//! Tests whose results do not show what happened. The host must never say reusable while code runs, and never turn
//! a real failure into `canceled`.

use mtp_conformance::client::Status::{Completed, Stopped};
use mtp_conformance::wire::State::{Cancelled, Failed, Passed};

use super::project::app;
use super::user::{DEADLINE, User, assert_not_reusable, assert_reusable, finish};

#[tokio::test]
async fn a_stopped_body_that_outlives_the_response_leaves_the_host_not_reusable() {
    let outcome = User::launch(app("Shop")).await.stop_while_paused("Stopped").await;
    assert_not_reusable(&outcome, Stopped, &[Cancelled], "abandoned Stopped");
}

#[tokio::test]
async fn an_abandoned_attempt_counts_even_if_a_later_one_passes() {
    let outcome = User::launch(app("Shop")).await.run("FirstAttemptTimesOut").await;
    assert_not_reusable(&outcome, Completed, &[Passed], "abandoned FirstAttemptTimesOut");
}

#[tokio::test]
async fn a_failure_that_only_involves_a_cancellation_stays_a_failure() {
    let user = User::launch(app("Shop")).await;
    let outcome = user.stop("FailsByItself").await;
    assert_reusable(&outcome, Completed, &[Failed]);
    assert!(outcome.results[0].error_message.as_ref().unwrap().contains("the database timed out"), "{outcome:#?}");
    for name in ["WrapsItsCancellation", "MissedItsOwnDeadlineBeforeTheStop"] {
        assert_reusable(&*user.stop(name).await, Completed, &[Failed]);
    }
    assert_reusable(&*user.stop("FailsBesideItsCancellation").await, Stopped, &[Failed]);
    assert_not_reusable(
        &*user.stop("MissesItsOwnDeadline").await,
        Completed,
        &[Failed],
        "may or may not be the stop's",
    );
}

#[tokio::test]
async fn a_project_s_own_attribute_may_repeat_a_canceled_test_but_not_replace_its_result() {
    let user = User::launch(app("Shop")).await;
    assert_reusable(&*user.stop("WaitsUnderItsOwnRetry").await, Stopped, &[Cancelled]);
    assert_not_reusable(&*user.stop("HasItsResultReplaced").await, Stopped, &[Failed], "PassOrFailAttribute replaced");
}

#[tokio::test]
async fn a_test_that_the_project_s_own_attribute_abandons_leaves_the_host_not_reusable() {
    let outcome = User::launch(app("Shop")).await.run("IsLeftRunning").await;
    assert_not_reusable(&outcome, Completed, &[Failed], "Awkward.IsLeftRunning, which is still running");
}

#[tokio::test]
async fn an_assertion_that_a_cancellation_replaces_stays_a_failure() {
    let outcome = User::launch(app("Shop")).await.stop("GivesUpInAFinallyBlock").await;
    assert_not_reusable(&outcome, Stopped, &[Failed], "may or may not have caught");
    assert!(outcome.results[0].error_message.as_ref().unwrap().contains("The total is wrong."), "{outcome:#?}");
}

#[tokio::test]
async fn a_cleanup_that_the_stop_cuts_short_leaves_the_host_not_reusable() {
    for name in ["ItsCleanupGivesUp", "ItsDisposalGivesUp"] {
        let user = User::launch(app("Shop")).await;
        assert_reusable(&*user.stop("OnlyItsMethodGivesUp").await, Stopped, &[Cancelled]);
        assert_not_reusable(&*user.stop(name).await, Stopped, &[Cancelled], &format!("a cleanup of {name} gave up"));
    }
}

#[tokio::test]
async fn a_failure_on_what_an_earlier_stop_canceled_leaves_the_host_not_reusable() {
    for name in ["AwaitsTheSharedTask", "WrapsTheSharedTask"] {
        let user = User::launch(app("Shop")).await;
        assert_reusable(&*user.stop("AwaitsTheSharedTask").await, Stopped, &[Cancelled]);
        assert_not_reusable(&*user.run(name).await, Completed, &[Failed], "an earlier stop");
    }
}

#[tokio::test]
async fn a_stop_is_not_taken_for_a_timeout() {
    let user = User::launch(app("Oldest")).await;
    let run = user.start(&["OutrunsMSTest"]);
    user.checkpoint().await;
    user.checkpoint().await;
    run.request_stop(DEADLINE);
    assert_not_reusable(&*finish(&run).await, Stopped, &[Cancelled], "abandoned OutrunsMSTest");
}
