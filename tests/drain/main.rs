//! The drain prototype on a user's own MSTest project, and `drain-relay` as a command.

mod project;

use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use mtp_conformance::client::{Host, Options, Outcome, Request, Reuse, Run, Status, Taint};
use mtp_conformance::process::{Exit, Launch};
use mtp_conformance::wire::State::{Cancelled, Failed, Passed};
use mtp_conformance::wire::proposed::{Negotiated, Offer};
use mtp_conformance::wire::{Listener, Node, RunId, Selected, State, Stream};
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio::time::timeout;

use crate::project::{HARNESS, bare, relayed};

/// Only a test that is failing anyway waits this long.
const DEADLINE: Duration = Duration::from_secs(120);

struct User {
    host: Host,
    tests: Vec<Node>,
    checkpoints: Listener,
}

impl User {
    async fn launch(launch: Launch, offer: Offer) -> User {
        let checkpoints = Listener::bind().await.unwrap();
        let launch = launch.env("CHECKPOINT_PORT", checkpoints.port().to_string());
        let host = Host::launch(&launch, Options { offer, ..Options::default() }).await.unwrap();
        let tests = finish(&host.start(Request::discovery(RunId::random())).unwrap()).await.results.clone();
        User { host, tests, checkpoints }
    }

    async fn with_settings(mut launch: Launch, mstest: Value) -> User {
        let folder = tempfile::TempDir::with_prefix("a café ").unwrap();
        let file = folder.path().join("testconfig.json");
        std::fs::write(&file, json!({ "mstest": mstest }).to_string()).unwrap();
        launch.args.extend(["--config-file".into(), file.into()]);
        User::launch(launch, Offer::ALL).await
    }

    fn request(&self, names: &[&str]) -> Request {
        let tests = self.tests.iter().filter(|test| names.contains(&test.display_name.as_str()));
        let tests = tests.map(|test| Selected { uid: test.uid.clone(), display_name: test.display_name.clone() });
        Request::run(RunId::random()).tests(tests.collect())
    }

    fn start(&self, names: &[&str]) -> Run {
        self.host.start(self.request(names)).unwrap()
    }

    /// Waits until code reaches a checkpoint. It is held there until the result is dropped.
    async fn checkpoint(&self) -> Stream {
        timeout(DEADLINE, self.checkpoints.accept()).await.expect("no code reached a checkpoint").unwrap()
    }

    async fn run(&self, name: &str) -> Arc<Outcome> {
        finish(&self.start(&[name])).await
    }

    async fn stop(&self, name: &str) -> Arc<Outcome> {
        let run = self.start(&[name]);
        self.checkpoint().await;
        run.request_stop(DEADLINE);
        finish(&run).await
    }
}

async fn finish(run: &Run) -> Arc<Outcome> {
    timeout(DEADLINE, run.wait()).await.expect("the run did not end").unwrap()
}

fn states(outcome: &Outcome) -> Vec<State> {
    outcome.results.iter().map(|node| node.execution_state).collect()
}

#[track_caller]
fn check(outcome: &Outcome, status: Status, results: &[State], is_reusable: bool) {
    let actual = (&outcome.status, &states(outcome)[..], outcome.reuse == Reuse::Reusable);
    assert_eq!(actual, (&status, results, is_reusable), "{outcome:#?}");
}

#[tokio::test]
async fn one_host_tells_stops_from_failures() {
    let user = User::launch(relayed(), Offer::ALL).await;
    for name in ["Waits", "Blocks", "WaitsOnALinkedToken", "WaitsWithACooperativeTimeout", "WaitsInItsInitializer"] {
        check(&*user.stop(name).await, Status::Stopped, &[Cancelled], true);
    }
    check(&*user.stop("WaitsInASecondAttempt").await, Status::Stopped, &[Failed, Cancelled, Cancelled], true);
    for name in ["FailsOnceStopped", "FailsBesideACancellation", "WaitsAndItsCleanupThrows"] {
        check(&*user.stop(name).await, Status::Completed, &[Failed], true);
    }
    for name in ["CancelsItself", "CannotBeConstructed", "ItsClassThrows"] {
        check(&*user.run(name).await, Status::Completed, &[Failed], true);
    }

    // A signal during a cleanup would make MSTest skip the base class's, and abandon a test with a timeout.
    let run = user.start(&["IsCleaningUp", "Witness"]);
    let held = [user.checkpoint().await, user.checkpoint().await];
    run.request_stop(DEADLINE);
    drop(held);
    drop([user.checkpoint().await, user.checkpoint().await]);
    check(&*finish(&run).await, Status::Completed, &[Passed, Passed], true);

    // The outcome of one row must not pass for the next one's.
    let run = user.start(&["Witness", "IsCleaningUpARow"]);
    drop([user.checkpoint().await, user.checkpoint().await]);
    drop(user.checkpoint().await);
    let second_row = user.checkpoint().await;
    run.request_stop(DEADLINE);
    drop([user.checkpoint().await, second_row]);
    user.checkpoint().await;
    check(&*finish(&run).await, Status::Completed, &[Passed; 3], true);

    check(&*user.run("Passes").await, Status::Completed, &[Passed], true);
    // MSTest runs no hook after a constructor that threw, so nothing shows that it ended.
    check(&*user.stop("WaitsInItsConstructor").await, Status::Stopped, &[Cancelled, Cancelled], false);
    assert_eq!(user.host.exit(DEADLINE).await.unwrap(), Exit::Code(0));
}

#[tokio::test]
async fn a_fixture_that_times_out_is_a_failure_and_leaves_the_host_not_reusable() {
    let initializers = ["assemblyInitialize", "classInitialize", "globalTestInitialize", "testInitialize"];
    for fixture in initializers.into_iter().chain(["testCleanup", "classCleanup", "assemblyCleanup"]) {
        let user = User::with_settings(relayed().env("STUCK", fixture), json!({ "timeout": { fixture: 50 } })).await;
        let outcome = user.run("HasEveryFixture").await;
        let says_why = matches!(&outcome.reuse, Reuse::No(Taint::HostSaysSo(why)) if why.contains("abandoned"));
        assert!(says_why && states(&outcome).contains(&Failed), "{fixture}: {outcome:#?}");
    }
}

#[tokio::test]
async fn settings_neither_fail_a_stopped_test_nor_hide_an_abandoned_initializer() {
    let settings = json!({
        "execution": { "mapInconclusiveToFailed": true },
        "output": { "captureTrace": false },
        "timeout": { "testInitialize": 600_000 },
    });
    let user = User::with_settings(relayed(), settings).await;
    check(&*user.stop("WaitsInASecondAttempt").await, Status::Stopped, &[Failed, Cancelled, Cancelled], false);
}

#[tokio::test]
async fn a_client_that_does_not_opt_in_sees_the_host_as_it_is() {
    let mut seen = vec![];
    for launch in [bare(), relayed()] {
        let user = User::launch(launch, Offer::default()).await;
        assert_eq!(user.host.negotiated(), Negotiated::default());
        let passed = user.run("Passes").await.results.clone();
        // MTP's own stop would cut an update's frame short, so it follows the only one. It sends no result.
        let (sender, mut updates) = mpsc::unbounded_channel();
        let run = user.host.start(user.request(&["Waits"]).on_update(move |_, _| _ = sender.send(()))).unwrap();
        user.checkpoint().await;
        timeout(DEADLINE, updates.recv()).await.expect("the test was never said to be in progress");
        run.request_stop(DEADLINE);
        check(&*finish(&run).await, Status::Stopped, &[], false);
        seen.push((user.tests, passed, user.host.exit(DEADLINE).await.unwrap()));
    }
    assert_eq!(seen[0], seen[1]);
}

#[tokio::test]
async fn a_host_with_no_adapter_gets_a_warning_and_no_promise_of_the_relay_s() {
    let log = tempfile::NamedTempFile::new().unwrap();
    let mut launch = relayed();
    launch.args.splice(2..2, ["env", "-u", "MTP_CONFORMANCE_DRAIN_RELAY"].map(Into::into));
    let options = Options { log: Some(Arc::new(log.reopen().unwrap())), ..Options::default() };
    let host = Host::launch(&launch, options).await.unwrap();
    assert_eq!(host.negotiated(), Negotiated::default());
    assert_eq!(host.exit(DEADLINE).await.unwrap(), Exit::Code(0));
    assert!(std::fs::read_to_string(log.path()).unwrap().contains("no drain adapter"));
}

#[test]
fn a_command_that_cannot_be_relayed_says_why() {
    let check = |host: &[&str], code, words| {
        let output = Command::new(HARNESS).args(["drain-relay", "--"]).args(host).output().unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(code) && errors.contains(words), "{output:?}");
    };
    check(&["dotnet", "Tests.dll"], 2, "--client-port");
    check(&["./no such host", "--client-port", "0"], 2, "cannot start ./no such host");
    check(&["sh", "-c", "echo unknown option >&2; exit 5", "--client-port", "0"], 5, "unknown option");
    check(&[HARNESS, "reference-host", "--client-port", "0"], 3, "a client on 127.0.0.1");
}
