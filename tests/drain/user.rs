//! A tool's view of one host, and the checkpoints at which its tests pause.

use std::sync::Arc;
use std::time::Duration;

use mtp_conformance::client::{Host, Options, Outcome, Request, Reuse, Run, Status, Taint};
use mtp_conformance::process::Launch;
use mtp_conformance::wire::proposed::Offer;
use mtp_conformance::wire::{Listener, Node, RunId, Selected, State, Stream};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::time::timeout;

/// Only a test that is failing anyway waits this long.
pub const DEADLINE: Duration = Duration::from_secs(120);

pub struct User {
    pub host: Host,
    pub tests: Vec<Node>,
    checkpoints: Listener,
    /// The host's working folder, which has its settings, its results and its log.
    pub folder: TempDir,
}

impl User {
    pub async fn launch(launch: Launch) -> User {
        User::with(launch, Offer::ALL, None).await
    }

    pub async fn with_config(launch: Launch, mstest: Value) -> User {
        let text = json!({ "mstest": mstest }).to_string();
        User::with(launch, Offer::ALL, Some(["--config-file", "testconfig.json", &text])).await
    }

    /// `settings` is an option, the name of the file that it takes, and that file's text.
    pub async fn with(mut launch: Launch, offer: Offer, settings: Option<[&str; 3]>) -> User {
        let folder = TempDir::with_prefix("a café ").unwrap();
        launch.args.extend(["--results-directory".into(), folder.path().into()]);
        if let Some([option, name, text]) = settings {
            std::fs::write(folder.path().join(name), text).unwrap();
            launch.args.extend([option.into(), folder.path().join(name).into()]);
        }
        launch.folder = Some(folder.path().into());
        let checkpoints = Listener::bind().await.unwrap();
        let launch = launch.env("CHECKPOINT_PORT", checkpoints.port().to_string());
        let log = Some(Arc::new(std::fs::File::create(folder.path().join("log")).unwrap()));
        let host = Host::launch(&launch, Options { offer, log, ..Options::default() }).await.unwrap();
        let tests = finish(&host.start(Request::discovery(RunId::random())).unwrap()).await.results.clone();
        User { host, tests, checkpoints, folder }
    }

    /// All that the host has printed. It is whole once the host has exited.
    pub fn log(&self) -> String {
        std::fs::read_to_string(self.folder.path().join("log")).unwrap()
    }

    /// Selects tests by their methods' names, so a data test comes with all of its rows.
    pub fn request(&self, names: &[&str]) -> Request {
        let is_named = |test: &Node, name: &str| test.display_name.split(' ').next() == Some(name);
        let tests = names.iter().flat_map(|name| {
            assert!(self.tests.iter().any(|test| is_named(test, name)), "there is no test {name}");
            self.tests.iter().filter(move |test| is_named(test, name))
        });
        let tests = tests.map(|test| Selected { uid: test.uid.clone(), display_name: test.display_name.clone() });
        Request::run(RunId::random()).tests(tests.collect())
    }

    pub fn start(&self, names: &[&str]) -> Run {
        self.host.start(self.request(names)).unwrap()
    }

    /// Waits until code reaches a checkpoint. It stays there until the result is dropped.
    pub async fn checkpoint(&self) -> Stream {
        timeout(DEADLINE, self.checkpoints.accept()).await.expect("no code reached a checkpoint").unwrap()
    }

    pub async fn run(&self, name: &str) -> Arc<Outcome> {
        finish(&self.start(&[name])).await
    }

    /// Stops a test once it has passed its checkpoint.
    pub async fn stop(&self, name: &str) -> Arc<Outcome> {
        let run = self.start(&[name]);
        self.checkpoint().await;
        run.request_stop(DEADLINE);
        finish(&run).await
    }

    /// Stops a test that stays at its checkpoint until after the response.
    pub async fn stop_while_paused(&self, name: &str) -> Arc<Outcome> {
        let run = self.start(&[name]);
        let _paused = self.checkpoint().await;
        run.request_stop(DEADLINE);
        finish(&run).await
    }
}

pub async fn finish(run: &Run) -> Arc<Outcome> {
    timeout(DEADLINE, run.wait()).await.expect("the run did not end").unwrap()
}

pub fn states(outcome: &Outcome) -> Vec<State> {
    outcome.results.iter().map(|node| node.execution_state).collect()
}

#[track_caller]
pub fn assert_reusable(outcome: &Outcome, status: Status, results: &[State]) {
    let actual = (&outcome.status, &states(outcome)[..], &outcome.reuse);
    assert_eq!(actual, (&status, results, &Reuse::Reusable), "{outcome:#?}");
}

/// The host itself must have said so, with these words in its reason.
#[track_caller]
pub fn assert_not_reusable(outcome: &Outcome, status: Status, results: &[State], words: &str) {
    assert_eq!((&outcome.status, &states(outcome)[..]), (&status, results), "{outcome:#?}");
    assert!(matches!(&outcome.reuse, Reuse::No(Taint::HostSaysSo(why)) if why.contains(words)), "{outcome:#?}");
}
