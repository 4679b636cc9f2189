//! Our two clients against the official one. Each gets a new process of the same host, and makes the same runs.

use std::fs::{self, File};
use std::time::Instant;

use mtp_conformance::client::{self, Host, Options, Request};
use mtp_conformance::internals::{ByteLimit, ClientLibrary, Header, Official, RecordedConnection, Recorder, Test};
use mtp_conformance::process::{self, Exit, Launch};
use mtp_conformance::wire::{RunId, Selected, Stream};

use crate::host::{self, Mode};
use crate::rig::{Result, Rig, Rounds};
use crate::{Figure, Goal};

const REPLAYED: usize = 100_000;

/// Which of our clients is measured.
#[derive(Clone, Copy)]
pub enum Ours {
    Rust,
    Dotnet,
}

/// The runs that a client makes.
struct Work {
    host: Launch,
    tests: Option<Vec<Selected>>,
    /// How many results each must deliver.
    results: usize,
    rounds: Rounds,
}

pub fn warm_run(rig: &Rig, client: Ours) -> Result<Figure> {
    let (key, least) = match client {
        Ours::Rust => ("warm_run", 20.0),
        Ours::Dotnet => ("dotnet_warm_run", 10.0),
    };
    // With no control channel, a fixture test does nothing.
    let mut host = rig.build("mstest")?.app.temporary_files_in(&rig.path(""));
    // A host that stays warm gains by optimising its code, which that of a short case puts off.
    host.env.retain(|(name, _)| name != "DOTNET_TC_CallCountingDelayMs");
    let tests = Some(vec![block_on(plain_test(&host))?]);
    let rounds = Rounds { warm_up: 200, timed: 101 };
    let (official, ours) = Work { host, tests, results: 1, rounds }.time(rig, client)?;
    let detail = format!("official {:.2} ms, ours {:.2} ms", official * 1e3, ours * 1e3);
    Ok(Figure { key: key.to_owned(), value: official / ours, goal: Goal::AtLeast(least), detail })
}

pub fn ingest(rig: &Rig, client: Ours) -> Result<Figure> {
    let (key, least) = match client {
        Ours::Rust => ("ingest", 5.0),
        Ours::Dotnet => ("dotnet_ingest", 2.0),
    };
    let (official, ours) = Work::replay(REPLAYED, Rounds { warm_up: 5, timed: 9 }).time(rig, client)?;
    let rate = |seconds| REPLAYED as f64 / seconds / 1e6;
    let detail = format!("ours {:.2}, official {:.2} million results/s", rate(ours), rate(official));
    Ok(Figure { key: key.to_owned(), value: official / ours, goal: Goal::AtLeast(least), detail })
}

pub fn seconds_to_ingest(rig: &Rig, client: Ours, results: usize) -> Result<f64> {
    Work::replay(results, Rounds { warm_up: 2, timed: 3 }).time_ours(rig, client)
}

async fn plain_test(host: &Launch) -> Result<Selected> {
    let host = Host::launch(host, Options::default()).await?;
    let found = host.start(Request::discovery(RunId::random()))?.wait().await?;
    let test = found.results.iter().find(|node| Test::named_in(&node.display_name) == Some(Test::Slot1));
    let test = test.ok_or("the fixtures have no plain test")?;
    Ok(Selected { uid: test.uid.clone(), display_name: test.display_name.clone() })
}

/// Tokio's default runtime, so that each client has the whole machine.
pub fn block_on<T>(future: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::runtime::Runtime::new()?.block_on(future)
}

impl Work {
    fn replay(results: usize, rounds: Rounds) -> Work {
        Work { host: Mode::Replays.launch().env(host::TESTS, results.to_string()), tests: None, results, rounds }
    }

    /// The seconds that a run takes the official client, and ours.
    fn time(&self, rig: &Rig, client: Ours) -> Result<(f64, f64)> {
        let official =
            self.in_csharp(rig, ClientLibrary::Official(Official::default()), include_str!("Official.cs"))?;
        Ok((self.median(official)?, self.time_ours(rig, client)?))
    }

    fn time_ours(&self, rig: &Rig, client: Ours) -> Result<f64> {
        self.median(match client {
            Ours::Rust => block_on(self.in_rust(rig))?,
            Ours::Dotnet => self.in_csharp(rig, ClientLibrary::Dotnet, include_str!("Dotnet.cs"))?,
        })
    }

    fn median(&self, runs: Vec<(usize, f64)>) -> Result<f64> {
        match runs.iter().find(|&&(results, _)| results != self.results) {
            Some((results, _)) => Err(format!("a run had {results} results, and not {}", self.results).into()),
            None => self.rounds.median(runs.into_iter().map(|(_, seconds)| seconds).collect()),
        }
    }

    /// A C# client, connected straight to its host. `source` is the app that times it.
    fn in_csharp(&self, rig: &Rig, client: ClientLibrary, source: &str) -> Result<Vec<(usize, f64)>> {
        // The official client takes no arguments for the app. The script becomes the host, so nothing stands between.
        let words = std::iter::once(self.host.program.as_os_str()).chain(self.host.args.iter().map(|it| &**it));
        let words: Vec<_> = words.map(|word| word.to_string_lossy()).collect();
        let script = rig.path("host");
        fs::write(&script, format!("#!/bin/sh\nexec {} \"$@\"\n", shlex::try_join(words.iter().map(|it| &**it))?))?;
        #[cfg(unix)]
        fs::set_permissions(&script, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;

        let mut command = client.app(&rig.builder, source, "")?.command();
        command.arg(script).arg(self.rounds.all().to_string()).args(self.tests.iter().flatten().map(|it| &it.uid));
        command.envs(self.host.env.clone());
        let output = process::run(command)?;
        if output.exit != Exit::Code(0) {
            return Err(format!("the {client} client failed:\n{}", output.stderr).into());
        }
        output.stdout.lines().map(|line| Ok(serde_json::from_str(line)?)).collect()
    }

    /// The Rust client, behind the relay that writes the history.
    async fn in_rust(&self, rig: &Rig) -> Result<Vec<(usize, f64)>> {
        let recorder = Recorder::new(File::create(rig.path("history.jsonl"))?, Header::default());
        let (process, listener) = client::spawn(&self.host, None).await?;
        let (stream, relay) = Stream::pair();
        RecordedConnection::splice(
            &recorder,
            1,
            client::accept(&process, &listener).await?,
            relay,
            ByteLimit::CutAt(u64::MAX),
        );
        let host = Host::attach(process, stream, Options::default()).await?;

        let mut runs = vec![];
        for _ in 0..self.rounds.all() {
            let (began, request) = (Instant::now(), Request::run(RunId::random()));
            let request = self.tests.iter().cloned().fold(request, Request::tests);
            // The outcome is dropped within the time, since the official client pays for its garbage too.
            let results = host.start(request)?.wait().await?.results.len();
            runs.push((results, began.elapsed().as_secs_f64()));
        }
        recorder.finish()?;
        host.discard().await?;
        Ok(runs)
    }
}
