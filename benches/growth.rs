//! How time and memory grow when an input becomes ten times as large. Linear growth is 10.

use std::fs;
use std::process::Command;

use mtp_conformance::internals::{CaseReport, OutDir, RunReport, Shard};
use mtp_conformance::wire::proposed::Offer;
use mtp_conformance::wire::{FrameReader, FrameWriter, Listener, Message, RequestId, RunId, encode, method};
use serde_json::json;

use crate::clients::{self, Ours, block_on};
use crate::commands::{CHECK, MSTEST_PROJECT, checked};
use crate::host::{self, Mode};
use crate::rig::{Result, Rig, Rounds, SUITE};
use crate::support::Sandbox;
use crate::usage::Usage;
use crate::{Figure, Goal};

/// The smaller number of results.
const RESULTS: usize = 100_000;
/// The smaller number of targets in a report, as many as `run` has by default.
const TARGETS: usize = 3;
/// Ten times the input may cost ten times as much, and a fifth more for noise and cache misses.
const LINEAR: Goal = Goal::AtMost(12.0);

pub fn time_growth(rig: &Rig) -> Result<Vec<Figure>> {
    let rounds = Rounds { warm_up: 0, timed: 3 };
    let [small, large] = rounds.in_turns(|side| check_replay(rig, [RESULTS, RESULTS * 10][side]))?;
    let growth = |key: &str, goal, unit, of: fn(&Usage) -> f64| {
        let (small, large) =
            (rounds.median(small.iter().map(of).collect())?, rounds.median(large.iter().map(of).collect())?);
        let detail = format!("{large:.2} {unit} for a million replayed tests, {small:.2} for 100,000");
        Ok(Figure { key: key.to_owned(), value: large / small, goal, detail })
    };
    [
        growth("time_growth", Goal::AtMost(10.5), "s of CPU", |usage| usage.own_cpu_seconds),
        growth("memory_growth", LINEAR, "MiB", |usage| usage.peak_mib),
    ]
    .into_iter()
    .collect()
}

/// The growth of every other command, and of both client libraries.
pub fn of_the_rest(rig: &Rig) -> Result<Vec<Figure>> {
    let mut figures = vec![];
    let mut add = |name: &str, unit: &str, size: usize, measure: &dyn Fn(usize) -> Result<Usage>| -> Result<()> {
        let (small, large) = (measure(size)?, measure(size * 10)?);
        let sizes = format!("for {} {unit}, and", size * 10);
        let mut add = |key, unit, small: f64, large: f64| {
            let detail = format!("{large:.2} {unit} {sizes} {small:.2} for a tenth");
            figures.push(Figure { key, value: large / small, goal: LINEAR, detail });
        };
        add(format!("{name}_time"), "s", small.seconds, large.seconds);
        if small.peak_mib > 0.0 {
            add(format!("{name}_memory"), "MiB", small.peak_mib, large.peak_mib);
        }
        Ok(())
    };
    for (name, client) in [("rust", Ours::Rust), ("dotnet", Ours::Dotnet)] {
        let timed = |seconds| Usage { seconds, ..Usage::default() };
        add(name, "results", RESULTS, &|results| clients::seconds_to_ingest(rig, client, results).map(timed))?;
    }
    add("solution", "projects", 2, &check_solution)?;
    add("tap", "results", RESULTS, &|results| block_on(tap(rig, results)))?;
    add("judge", "results", RESULTS, &|results| {
        let history = fs::read_dir(rig.path(&format!("tap-{results}")))?.next().ok_or("the tap left no history")??;
        Usage::of(rig.harness(&["judge"]).arg(history.path().join("history.jsonl")))
    })?;

    let run = |arguments: &[&str]| Usage::of(&mut rig.harness(arguments));
    let merged = |targets| format!("merged-{targets}");
    add("merge", "targets", TARGETS, &|targets| {
        Usage::of(rig.harness(&["merge", "--out", &merged(targets)]).args(shards(rig, targets)?))
    })?;
    add("compare", "targets", TARGETS, &|targets| run(&["compare", &merged(targets), &merged(targets)]))?;
    add("readiness", "targets", TARGETS, &|targets| run(&["readiness", &merged(targets)]))?;
    add("page", "targets", TARGETS, &|targets| {
        let mut chromium = Command::new("chromium");
        chromium.args(["--headless", "--no-sandbox", "--screenshot", "--user-data-dir=chromium"]);
        let usage = Usage::of(chromium.arg(rig.path(&merged(targets)).join("index.html")).current_dir(rig.path("")))?;
        // The page is in another process.
        Ok(Usage { peak_mib: 0.0, ..usage })
    })?;
    Ok(figures)
}

fn check_replay(rig: &Rig, tests: usize) -> Result<Usage> {
    let (host, mut command) = (Mode::Replays.launch(), rig.harness(CHECK));
    command.arg(host.program).arg("--").args(host.args).env(host::TESTS, tests.to_string());
    checked(rig, command, tests)
}

/// Restores, builds and checks a solution whose projects have 100 tests each.
fn check_solution(projects: usize) -> Result<Usage> {
    let (sandbox, mut entries) = (Sandbox::new(), String::new());
    let properties = "<PropertyGroup><TargetFramework>net$(BundledNETCoreAppTargetFrameworkVersion)</TargetFramework>\
                      <OutputType>Exe</OutputType>";
    for project in (0..projects).map(|number| format!("Tests{number}")) {
        sandbox.write(&format!("{project}/{project}.csproj"), MSTEST_PROJECT.replace("<PropertyGroup>", properties));
        sandbox.write(&format!("{project}/Rows.cs"), include_str!("Rows.cs"));
        entries += &format!(r#"<Project Path="{project}/{project}.csproj" />"#);
    }
    sandbox.write("All.slnx", format!("<Solution>{entries}</Solution>"));
    let mut check = sandbox.harness("check All.slnx");
    sandbox.restore_from_the_feed(check.env("ROWS", "100"));
    let usage = Usage::of(&mut check)?;
    let is_whole = sandbox.report("reports/check").cases.len() == projects;
    is_whole.then_some(usage).ok_or_else(|| "`check` left out a project".into())
}

/// One run on the replay host, through the tap.
async fn tap(rig: &Rig, results: usize) -> Result<Usage> {
    let (host, listener) = (Mode::Replays.launch(), Listener::bind().await?);
    let mut tap = rig.harness(&["tap", "--out", &format!("tap-{results}"), "--"]);
    tap.arg(host.program).args(host.args).args(listener.server_arguments(&[])).env(host::TESTS, results.to_string());
    let usage = tokio::task::spawn_blocking(move || Usage::of(&mut tap).map_err(|error| error.to_string()));

    let stream = listener.accept().await?;
    let (mut reader, writer) = (FrameReader::new(stream.read), FrameWriter::new(stream.write));
    let requests = [
        (method::INITIALIZE, encode::initialize_params(Offer::default())),
        (method::RUN, json!({ "runId": RunId::random() })),
    ];
    for (id, (method, params)) in (1..).zip(requests) {
        writer.send(&encode::request(&RequestId::Number(id), method, params));
        while !matches!(Message::parse(reader.next().await?.ok_or("the tap hung up")?.body())?, Message::Response(_)) {}
    }
    writer.send(&encode::exit());
    Ok(usage.await??)
}

/// Writes one shard for each of `targets` versions of MSTest, as copies of the suite's report. Returns their folders.
fn shards(rig: &Rig, targets: usize) -> Result<Vec<String>> {
    rig.suite()?;
    let suite = RunReport::load(rig.path(SUITE))?;
    let shard = |index: usize| -> Result<String> {
        let (folder, target) = (format!("shard-{index}-of-{targets}"), format!("mstest@4.5.{index}"));
        let (out, mut report) = (OutDir::open(rig.path(&folder))?, suite.clone());
        report.shard = Some(Shard { index: index as u32, count: targets as u32 });
        report.targets[0].name.clone_from(&target);
        for case in &mut report.cases {
            let history = format!("{target}/{}.jsonl", case.scenario);
            let original = rig.path(SUITE).join(case.history.as_deref().unwrap_or_default());
            std::io::copy(&mut fs::File::open(original)?, &mut out.create(&history)?)?;
            *case = CaseReport { target: target.clone(), history: Some(history), log: None, ..case.clone() };
        }
        out.save(&report)?;
        Ok(folder)
    };
    (1..=targets).map(shard).collect()
}
