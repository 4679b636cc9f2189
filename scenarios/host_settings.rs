//! Hosts that are started with options and settings. No clause covers what these do, so only the transcript and the
//! messages pin it.

use std::fs;

use serde_json::json;

use super::invalid_input::{exit_row, request, send_row};
use crate::case::{Case, Result, RunPlan, ScenarioHost};
use crate::contract::fixture::Role::{Fails, IgnoresToken, Passes};
use crate::contract::fixture::{CodeKind, Test};
use crate::judge::transcript::ROW;
use crate::wire::proposed::Offer;
use crate::wire::{RunId, Selected, encode, method};

variants! {
    /// Run settings name a filter, a results folder, a single-threaded apartment and an entry that MTP does not support.
    run_settings: [],
    /// The host is started with `--filter`, which a selection then narrows.
    filter_option: [],
    /// The host is started with `--maximum-failed-tests 1`, and a test fails while another runs.
    failure_limit: [],
    /// An exception escapes from a task that nobody awaits, and then from a thread.
    stray_exceptions: [],
    /// An extension adds a filter to a run, and another ends a test with no outcome, if that version of MTP lets them.
    odd_extensions: [],
    /// The host is started with `--diagnostic`, and with a short spelling of the client's address.
    log_and_address: [],
    /// The deadline of the CI job that runs the host has already passed.
    past_deadline: [],
    /// A test that attaches files runs twice, and the files are read once the host has exited.
    attached_files: [],
}

/// Holds the text of a `.runsettings` file, for MSTest and for the adapters that are built on VSTest.
const RUN_SETTINGS_VARIABLE: &str = "TESTINGPLATFORM_EXPERIMENTAL_VSTEST_RUNSETTINGS";
/// Has the fixtures' extension do something unusual: see `fixtures/shared/Oddity.cs`.
const ODDITY_VARIABLE: &str = "MTP_CONFORMANCE_ODDITY";

/// An initialised host. The case does not apply unless the host has the first of the `options`.
async fn started<'a>(case: &'a Case<'_>, options: &[&str], variables: &[(&str, &str)]) -> Result<ScenarioHost<'a>> {
    if let Some(option) = options.first()
        && !case.help().await?.split_whitespace().any(|word| word == *option)
    {
        return case.inapplicable(&format!("the host has no option {option}"));
    }
    let host = case.connect_with(options, variables).await?;
    host.request(method::INITIALIZE, encode::initialize_params(Offer::default()))?.completion().await?;
    Ok(host)
}

async fn run_settings(case: &Case<'_>) -> Result {
    let settings = "<RunSettings><RunConfiguration>\
                    <TestCaseFilter>FullyQualifiedName~Slot1</TestCaseFilter>\
                    <ResultsDirectory>results</ResultsDirectory>\
                    <ExecutionThreadApartmentState>STA</ExecutionThreadApartmentState>\
                    <MaxCpuCount>1</MaxCpuCount>\
                    </RunConfiguration></RunSettings>";
    filtered(case, started(case, &[], &[(RUN_SETTINGS_VARIABLE, settings)]).await?).await
}

async fn filter_option(case: &Case<'_>) -> Result {
    filtered(case, started(case, &["--filter", "FullyQualifiedName~Slot1"], &[]).await?).await
}

async fn filtered(case: &Case<'_>, host: ScenarioHost<'_>) -> Result {
    host.discover_once().await?;
    case.note(format!("discovered: {}", case.read(|history| history.discovered().count())));
    host.run_once_more_and_exit().await
}

async fn failure_limit(case: &Case<'_>) -> Result {
    let host = started(case, &["--maximum-failed-tests", "1"], &[]).await?;
    host.discover_once().await?;
    let reach_the_limit = async |tests| {
        let run = host.run_tests(tests, &[IgnoresToken, Fails]).await?;
        run.paused(CodeKind::Test).await?;
        if !run.watch_for(|run| !run.outcomes.is_empty()).await? {
            return case.inapplicable("the host reports no failure while another test runs");
        }
        run.watch().await.map(|_| run)
    };
    reach_the_limit(&[Test::Parallel1, Test::Parallel2]).await?.resume().await?;
    let next = host.run(&[Passes]).await?;
    next.completion().await?;
    if next.read(|run| run.outcomes.is_empty()) {
        case.note("once the limit has been reached, the host runs no test of a later request".to_owned());
        return host.exit().await;
    }
    reach_the_limit(&[Test::Parallel1, Test::Parallel2, Test::Slot2]).await?;
    // The host was asked to leave out the rest of the selection, so the clauses must not judge how this run ends.
    host.probe(&request(encode::UNKNOWN_METHOD, json!({})), None).await?;
    host.request_exit().await?;
    host.probe(&request(encode::UNKNOWN_METHOD, json!({})), None).await?;
    host.resume();
    host.exited().await?;
    let ran =
        host.whole_nodes().iter().any(|node| node["display-name"] == "Slot2" && node["execution-state"] == "passed");
    case.note(format!("{ROW}a test that waited when the limit was reached → {}", if ran { "ran" } else { "left out" }));
    Ok(())
}

async fn stray_exceptions(case: &Case<'_>) -> Result {
    for source in ["task", "thread"] {
        let host = started(case, &[], &[(ODDITY_VARIABLE, source)]).await?;
        run_row(case, &host, &format!("a run in which a {source} throws")).await?;
        for warning in host.warnings() {
            let lines: Vec<&str> = warning.lines().filter(|line| !line.trim_start().starts_with("at ")).collect();
            case.note(format!("{ROW}its warning → {:?}", lines.join("\n")));
        }
    }
    Ok(())
}

async fn odd_extensions(case: &Case<'_>) -> Result {
    for (oddity, what) in [("filter", "add a filter"), ("no-outcome", "end a test with no outcome")] {
        let host = started(case, &[], &[(ODDITY_VARIABLE, oddity)]).await?;
        run_row(case, &host, &format!("a run in which an extension is asked to {what}")).await?;
    }
    Ok(())
}

async fn log_and_address(case: &Case<'_>) -> Result {
    // MTP takes `localhost`, its default, for 127.0.0.1. Only another spelling shows that it reads the option.
    let host = started(case, &["--diagnostic", "--client-host", "127.1"], &[]).await?;
    run_row(case, &host, "a run").await
}

async fn past_deadline(case: &Case<'_>) -> Result {
    let host = started(case, &[], &[("TESTINGPLATFORM_DEADLINE", "2000-01-01T00:00:00Z")]).await?;
    host.pause(CodeKind::StartHook);
    let run = host.start(RunPlan::run(vec![Selected { uid: "a".into(), display_name: "a".into() }], [])).await?;
    run.paused(CodeKind::StartHook).await?;
    run.watch_then_resume().await?;
    host.exit().await
}

/// A run that matches no test, and then `exit`.
async fn run_row(case: &Case<'_>, host: &ScenarioHost<'_>, label: &str) -> Result {
    let run = request(method::RUN, json!({ "runId": RunId::random(), "tests": [{ "uid": "a", "display-name": "a" }] }));
    if send_row(case, host, label, &run, None).await?.host_goes_on {
        exit_row(case, host).await?;
    }
    Ok(())
}

async fn attached_files(case: &Case<'_>) -> Result {
    let host = case.initialize().await?;
    let mut nodes = host.discover_whole_nodes().await?;
    nodes.retain(|node| node["display-name"].as_str().is_some_and(|name| name.contains("Attaches")));
    if nodes.is_empty() {
        return case.inapplicable("the fixtures have no test that attaches a file");
    }
    for _ in 0..2 {
        host.request(method::RUN, json!({ "runId": RunId::random(), "tests": nodes }))?.completion().await?;
    }
    host.exit().await?;
    for node in host.whole_nodes().iter().filter(|node| node["execution-state"] == "passed") {
        for path in (0..).map_while(|number| node[format!("attachments.{number}.uri")].as_str()) {
            let content = fs::read_to_string(path).map_or("no file".to_owned(), |text| format!("{text:?}"));
            case.note(format!("attached {}: {content}", shape(&path.replace('\\', "/"))));
        }
    }
    Ok(())
}

/// The part of a path that is within MTP's results folder, or else the file's name, with random parts masked.
fn shape(path: &str) -> String {
    let (_, tail) = path.rsplit_once("/TestResults/").or(path.rsplit_once('/')).unwrap_or(("", path));
    let masked = tail.split_inclusive(['/', '-', '_', '.']).map(|piece| {
        let (word, separator) = piece.split_at(piece.trim_end_matches(['/', '-', '_', '.']).len());
        let is_random = word.len() >= 4 && word.chars().all(|it| it.is_ascii_hexdigit());
        if is_random { format!("<{} digits>{separator}", word.len()) } else { piece.to_owned() }
    });
    masked.collect()
}
