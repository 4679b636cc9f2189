//! What the official client's README promises about launch and shutdown. `Lifecycle.cs` does each thing, and
//! prints what it sees.

use std::process::Stdio;
use std::sync::LazyLock;
use std::time::Duration;

use mtp_conformance::internals::{BuildOptions, Builder, ClientLibrary, Official, defaults};
use mtp_conformance::process::{Group, Launch};

/// Names the client as `--client` does, if it is not plain `official`.
const CLIENT_VARIABLE: &str = "MTP_CONFORMANCE_OFFICIAL";
/// Far more than the client's longest wait, which is five seconds.
const DEADLINE: Duration = Duration::from_secs(120);

static APP: LazyLock<Result<Launch, String>> = LazyLock::new(|| {
    let name = std::env::var(CLIENT_VARIABLE).unwrap_or_else(|_| "official".to_owned());
    let official = Official::parse(&name).ok_or_else(|| format!("{CLIENT_VARIABLE} must be official[@V]"))?;
    let mstest = defaults().remove(0).version.unwrap();
    let settings = format!(
        r#"<PropertyGroup>
             <EnableMSTestRunner>true</EnableMSTestRunner>
             <GenerateTestingPlatformEntryPoint>false</GenerateTestingPlatformEntryPoint>
           </PropertyGroup>
           <ItemGroup>
             <PackageReference Include="MSTest.TestAdapter" Version="[{mstest}]" />
             <PackageReference Include="MSTest.TestFramework" Version="[{mstest}]" />
           </ItemGroup>"#
    );
    let builder = Builder::new(BuildOptions::default());
    let client = ClientLibrary::Official(official.map_err(|error| error.to_string())?);
    client.app(&builder, include_str!("Lifecycle.cs"), &settings).map_err(|error| error.to_string())
});

#[track_caller]
fn check(part: &str, expected: &[&str]) {
    let (group, scratch) = (Group::new().unwrap(), tempfile::tempdir().unwrap());
    let mut command = APP.as_ref().unwrap_or_else(|error| panic!("{error}")).command();
    // A killed .NET process leaves its diagnostic sockets in the temporary folder.
    group.adopt(&mut command).arg(part).env("TMPDIR", scratch.path()).stdin(Stdio::null());
    let ended = assert_cmd::Command::from_std(command).timeout(DEADLINE).assert().success();
    let output = String::from_utf8_lossy(&ended.get_output().stdout);
    assert_eq!(output.lines().filter_map(|line| line.strip_prefix("> ")).collect::<Vec<_>>(), expected);
}

const RETURNS: &str = "shutdown: returns";
const RETURNS_AGAIN: &str = "shutdown again: returns";

#[test]
fn a_process_serves_after_its_launch_token_is_cancelled() {
    check("ExternalLaunch", &["states: discovered, passed", RETURNS, RETURNS_AGAIN, "exit code: 0"]);
}

#[test]
fn a_process_that_exits_before_it_connects_fails_the_launch() {
    check("ExternalFailureBeforeConnecting", &["launch: MtpServerConnectionClosedException naming code 7"]);
}

#[test]
fn a_process_that_exits_after_it_connects_fails_the_run() {
    let run = "run: MtpServerConnectionClosedException";
    check("ExternalFailureAfterConnecting", &[run, RETURNS, RETURNS_AGAIN, "exit code: 7"]);
}

#[test]
fn a_cancelled_launch_leaves_no_process() {
    check("ExternalLaunchCancelled", &["child processes: 1", "launch: cancellation", "child processes: 0"]);
}

#[test]
fn a_shutdown_ends_a_process_whose_test_is_stuck() {
    check("ExternalShutdownInMidRun", &[RETURNS, "child processes: 0", "run: ObjectDisposedException"]);
}

#[test]
fn a_callback_serves_after_its_launch_token_is_cancelled() {
    let served = ["on the thread pool: True", "states: discovered, passed", "callback cancelled: False"];
    check("InProcessLaunch", &[served, [RETURNS, RETURNS_AGAIN, "exit code: 40"]].concat());
}

#[test]
fn a_callback_that_ends_before_it_connects_fails_the_launch() {
    let expected = [
        "throws: MtpServerConnectionClosedException caused by FormatException",
        "cancels itself: MtpServerConnectionClosedException caused by cancellation",
        "returns: MtpServerConnectionClosedException naming code 7",
    ];
    check("InProcessFailureBeforeConnecting", &expected);
}

#[test]
fn a_callback_that_fails_after_it_connects_fails_the_shutdown_and_not_the_disposal() {
    let faulted = ["shutdown: FormatException", "shutdown again: FormatException", "exit code: none"];
    let others = ["shutdown: cancellation", "Dispose logs the failure: True"];
    check("InProcessFailureAfterConnecting", &[&faulted[..], &others].concat());
}

#[test]
fn a_cancelled_launch_abandons_a_callback_that_never_ends() {
    check("InProcessLaunchCancelled", &["launch: cancellation", "callback cancelled: True"]);
}

const OUTSTAYED: &[&str] = &[RETURNS, RETURNS_AGAIN, "exit code: none", "callback cancelled: True"];

#[test]
fn a_shutdown_cancels_a_callback_that_is_late() {
    check("InProcessShutdownCancels", OUTSTAYED);
}

#[test]
fn a_shutdown_abandons_a_callback_that_never_ends() {
    check("InProcessShutdownAbandons", OUTSTAYED);
}
