//! What the package must leave as it is.

use mtp_conformance::client::{Reuse, Status};
use mtp_conformance::process::Launch;
use mtp_conformance::wire::proposed::{Negotiated, Offer};
use regex::Regex;
use tempfile::TempDir;
use tokio::sync::mpsc;
use tokio::time::timeout;

use super::project::{app, without_and_with_the_package};
use super::user::{DEADLINE, User, finish, states};

#[tokio::test]
async fn a_client_that_does_not_opt_in_sees_the_host_as_it_is() {
    let mut seen = vec![];
    for launch in without_and_with_the_package() {
        let user = User::with(launch, Offer::default(), None).await;
        assert_eq!(user.host.negotiated(), Negotiated::default());
        let results = finish(&user.start(&["Slot1", "Skipped", "Rows"])).await.results.clone();
        let exit = user.host.exit(DEADLINE).await.unwrap();
        seen.push((masked(&user.log()), user.tests, results, exit));
    }
    assert_eq!(seen[0], seen[1]);
}

#[tokio::test]
async fn the_stop_of_a_client_that_does_not_opt_in_is_the_platform_s_own() {
    let user = User::with(app("Shop"), Offer::default(), None).await;
    // The platform's stop could cut an update's frame short, so it follows the only one.
    let (sender, mut updates) = mpsc::unbounded_channel();
    let run = user.host.start(user.request(&["Waits"]).on_update(move |_, _| _ = sender.send(()))).unwrap();
    user.checkpoint().await;
    timeout(DEADLINE, updates.recv()).await.expect("the test was never said to be in progress");
    run.request_stop(DEADLINE);
    let outcome = finish(&run).await;
    assert_eq!((&outcome.status, states(&outcome)), (&Status::Stopped, vec![]));
    assert_ne!(outcome.reuse, Reuse::Reusable);
}

#[tokio::test]
async fn with_drain_a_run_that_nobody_stops_has_the_same_results() {
    let tests = "IsFilteredOut SeesItsInitializersAsyncLocal FailsInAValueTask IsInconclusive ReturnsACanceledTask \
        IsGeneric TakesAnArray TakesParams HasRowsThatDoNotFit CancelsItself CannotBeConstructed \
        ItsClassThrows";
    let mut seen = vec![];
    for offer in [Offer::default(), Offer::ALL] {
        let user = User::with(app("Shop"), offer, None).await;
        let mut results = finish(&user.start(&tests.split(' ').collect::<Vec<_>>())).await.results.clone();
        results.sort_by_key(|node| node.display_name.clone());
        seen.push(results);
    }
    assert_eq!(seen[0].len(), 15);
    assert_eq!(seen[0], seen[1]);
}

#[test]
fn the_console_and_dotnet_test_print_the_same() {
    let [without, with] = without_and_with_the_package().map(|launch| {
        let assembly = launch.args[0].to_str().unwrap();
        let (folder, name) = assembly.rsplit_once('/').unwrap();
        let dotnet_test = ["test", "--test-modules", name, "--root-directory", folder];
        [&[assembly][..], &dotnet_test].map(|args| masked(&output(&launch, args)))
    });
    assert!(with.iter().all(|text| text.contains("Test run summary: Passed!")), "{with:#?}");
    assert_eq!(without, with);
}

/// What `dotnet` prints for a run of one test, which must pass.
fn output(launch: &Launch, args: &[&str]) -> String {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("global.json"), r#"{"test": {"runner": "Microsoft.Testing.Platform"}}"#).unwrap();
    let mut command = Launch { args: vec![], ..launch.clone() }.env("DOTNET_NOLOGO", "1").command();
    command.args(args).args(["--filter", "Name=Slot1", "--no-progress", "--results-directory", "."]);
    let output = command.current_dir(&folder).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

/// Masks the build's folder, ports and durations.
fn masked(text: &str) -> String {
    Regex::new(r"[0-9a-f]{32}|(\d+[ms] )*\d+").unwrap().replace_all(text, "N").into_owned()
}
