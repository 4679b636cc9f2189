//! The projects, settings and versions in which the package must work, or say why it does not.

use mtp_conformance::client::Status::{Completed, Stopped};
use mtp_conformance::process::Exit;
use mtp_conformance::wire::State::{Cancelled, Passed};
use mtp_conformance::wire::proposed::{Finality, Negotiated, Offer};

use super::project::app;
use super::user::{DEADLINE, User, assert_reusable, finish, states};

/// That they build at all shows that the package causes no warning: see `projects/Strict.props`.
#[tokio::test]
async fn the_template_s_parallel_tests_are_stopped_with_or_without_the_mstest_sdk() {
    for template in ["Template", "TemplateSdk"] {
        // The template runs one test on each processor.
        let user = User::launch(app(template).env("DOTNET_PROCESSOR_COUNT", "2")).await;
        assert_eq!(user.host.negotiated().finality, Some(Finality::UnlessSuperseded));
        let run = user.start(&["First", "Second"]);
        let _both_are_running = [user.checkpoint().await, user.checkpoint().await];
        run.request_stop(DEADLINE);
        assert_reusable(&*finish(&run).await, Stopped, &[Cancelled, Cancelled]);
        assert_reusable(&*user.run("Passes").await, Completed, &[Passed]);
    }
}

#[tokio::test]
async fn run_settings_with_no_timeout_do_not_cost_reuse() {
    let text = "<RunSettings><MSTest><CaptureTraceOutput>false</CaptureTraceOutput></MSTest></RunSettings>";
    let user = User::with(app("Shop"), Offer::ALL, Some(["--settings", "test.runsettings", text])).await;
    for name in ["Waits", "WaitsInItsInitializer"] {
        assert_reusable(&*user.stop(name).await, Stopped, &[Cancelled]);
    }
}

#[tokio::test]
async fn behind_a_controller_the_host_drains_and_its_trx_file_has_no_failure() {
    let mut launch = app("Shop");
    launch.args.extend(["--report-trx", "--report-trx-filename", "run.trx"].map(Into::into));
    let user = User::launch(launch).await;
    assert_reusable(&*user.stop("Waits").await, Stopped, &[Cancelled]);
    user.host.exit(DEADLINE).await.unwrap();
    let trx = std::fs::read_to_string(user.folder.path().join("run.trx")).unwrap();
    assert!(trx.contains(r#"outcome="NotExecuted""#) && trx.contains(r#"failed="0""#), "{trx}");
}

#[tokio::test]
async fn a_version_of_mstest_that_cannot_be_served_advertises_nothing_and_says_why() {
    let user = User::launch(app("Older")).await;
    assert_eq!(user.host.negotiated(), Negotiated::default());
    assert_eq!(states(&*user.run("Passes").await), [Passed]);
    assert_eq!(user.host.exit(DEADLINE).await.unwrap(), Exit::Code(0));
    let why = "it needs MSTest 4.5.1 or a later 4.5.x, and this application has MSTest 3.11.1";
    assert!(user.log().contains(why), "{}", user.log());
}
