//! The templates' own steps, read from their files and run on folders that are laid out like testfx's.

mod pipeline;
mod template;
mod testfx;

use std::fs;
use std::process::Command;

use crate::support::{Sandbox, assert_has, exits_with};
use pipeline::{Pipeline, files_in};
use template::CiService;

const SERVICES: [CiService; 2] = [CiService::Azure, CiService::GitHub];
const SNAPSHOTS: &str = "repo/test/MtpConformance/snapshots";
const UNKNOWN_METHOD: &str = "mstest/builtin/4.5.3/protocol__unknown-method.snap";

fn testfx_on(service: CiService) -> Pipeline {
    let mut pipeline = Pipeline::new(service);
    testfx::lay_out(&pipeline.sandbox);
    pipeline.set("scenarios", "protocol/unknown-method,zero-results/empty-selection");
    exits_with(0, Command::new("git").args(["init", "--quiet"]).current_dir(pipeline.sandbox.path("repo")));
    pipeline
}

#[track_caller]
fn assert_gate(pipeline: &Pipeline, result: &str, log: &str) {
    assert_eq!(pipeline.results["gate"], result, "{log}");
}

/// Does what the summary of a failed run says, and checks that this gives the snapshots that were published.
fn accept_as_advised(pipeline: &Pipeline) {
    let (sandbox, report) = (&pipeline.sandbox, pipeline.report());
    let summary = sandbox.read(&format!("{report}/summary.md"));
    assert_has(&summary, &format!("copy `snapshots.patch` from the artifact `{}`", &report["artifacts/".len()..]));
    sandbox.write("repo/snapshots.patch", sandbox.read(&format!("{report}/snapshots.patch")));
    let command = summary.lines().find(|line| line.starts_with("    ")).unwrap();
    exits_with(0, Command::new("sh").args(["-c", command]).current_dir(sandbox.path("repo")));

    let contents = |folder: &str| -> Vec<_> {
        files_in(&sandbox.path(folder)).into_iter().map(|it| (sandbox.read(&format!("{folder}/{it}")), it)).collect()
    };
    assert_eq!(contents(SNAPSHOTS), contents(&format!("{report}/snapshots")));
}

/// Checks in the first snapshots, and reruns a shard that broke off.
fn adopt_and_rerun(pipeline: &mut Pipeline) -> String {
    let log = pipeline.run();
    assert_has(&log, "rustup toolchain install 1.100 ");
    assert_has(&log, &format!("cargo +1.100 install --git harness.git --rev {} --locked", "a".repeat(40)));
    assert_gate(pipeline, "failure", &log);
    assert_has(&log, "git apply snapshots.patch");
    accept_as_advised(pipeline);

    // Each shard fails for want of a feed. The first is then rerun while the second is still missing.
    pipeline.set("feed", "no-such-feed");
    assert_has(pipeline.run(), "\"no-such-feed\" is not a folder");
    pipeline.set("feed", "");
    let log = pipeline.rerun(1);
    assert_gate(pipeline, "failure", &log);
    assert_has(&log, "attempt 1 at shard 2/2 ended with no report on the host");
    let log = pipeline.rerun(2);
    assert_gate(pipeline, "success", &log);
    assert!(!pipeline.sandbox.path(&pipeline.report()).join("snapshots.patch").exists());
    log
}

#[test]
fn azure_tests_the_host_and_the_source_client() {
    let mut pipeline = testfx_on(CiService::Azure);
    let client = format!("official@{}", testfx::add_client(&pipeline.sandbox));
    let log = adopt_and_rerun(&mut pipeline);
    assert_has(&log, "##vso[task.uploadsummary]");
    for (side, client) in [("host", "builtin"), ("client", &client)] {
        assert_has(&log, &format!("published the test results mtp-conformance-report/{side}/results.trx"));
        let report = pipeline.sandbox.report(&format!("{}/{side}", pipeline.report()));
        let cases: Vec<_> = report.cases.iter().map(|case| (&*case.target, &*case.client)).collect();
        assert_eq!(cases, [("mstest@4.5.3", client); 2]);
    }

    // A change in the client alone fails the pipeline.
    let snapshot = format!("{SNAPSHOTS}/mstest/official/4.5.3/zero-results__empty-selection.snap");
    pipeline.sandbox.write(&snapshot, pipeline.sandbox.read(&snapshot) + "one more step\n");
    pipeline.set("require", "drain,client");
    let log = pipeline.run();
    assert_gate(&pipeline, "failure", &log);
    assert_has(&log, "expected  one more step");
    assert_has(&log, "--require drain is not met: mstest@4.5.3 does not advertise it");
    let required = |side| pipeline.sandbox.report(&format!("{}/{side}", pipeline.report())).require;
    assert_eq!(["host", "client"].map(|side| format!("{:?}", required(side))), ["[Drain]", "[Client]"]);
    accept_as_advised(&pipeline);
}

#[test]
fn github_fails_on_a_fix_until_it_is_accepted_and_builds_with_a_preview_sdk() {
    let mut pipeline = testfx_on(CiService::GitHub);
    pipeline.env.insert("DOTNET_ROOT", testfx::preview_sdk(&pipeline.sandbox));
    // This SDK is gone after the test, and its builds should go with it.
    let cache = tempfile::tempdir().unwrap();
    pipeline.env.insert("MTP_CONFORMANCE_CACHE", cache.path().to_owned());
    adopt_and_rerun(&mut pipeline);
    let summary = pipeline.sandbox.read("step-summary.md");
    assert_has(&summary, "Passed: the build behaves as its snapshots say.");
    assert_has(&summary, "The source client was not tested");
    let report = pipeline.sandbox.report(&format!("{}/host", pipeline.report()));
    assert_eq!(report.targets[0].sdk.as_deref(), Some(testfx::PREVIEW_SDK));

    // The checked-in snapshots have a gap that this build has fixed, and one of them is for a scenario that is gone.
    let file = format!("{SNAPSHOTS}/{UNKNOWN_METHOD}");
    let fixed = pipeline.sandbox.read(&file);
    pipeline.sandbox.write(&file, fixed.replacen("pass ", "fail rpc.error-shape: the code was 0\npass ", 1));
    pipeline.sandbox.write(&file.replace("unknown-method", "gone"), &fixed);
    let log = pipeline.run();
    assert_gate(&pipeline, "failure", &log);
    accept_as_advised(&pipeline);
    assert_eq!(pipeline.sandbox.read(&file), fixed);

    pipeline.set("require", "drain");
    let log = pipeline.run();
    assert_gate(&pipeline, "failure", &log);
    assert_has(&log, "new snapshots would not help");
    assert!(!log.contains("git apply"), "{log}");
}

#[test]
fn a_skipped_build_skips_every_job_and_a_missing_artifact_fails() {
    for service in SERVICES {
        let mut pipeline = Pipeline::new(service);
        pipeline.results.insert("build".to_owned(), "skipped");
        pipeline.run();
        assert_eq!(pipeline.results.values().collect::<Vec<_>>(), [&"skipped"; 4]);

        pipeline.results.insert("build".to_owned(), "success");
        let log = pipeline.run();
        assert_gate(&pipeline, "failure", &log);
        assert_has(&log, "there is no MSTest.TestAdapter package");

        pipeline.set("harness-rev", "main");
        assert_has(pipeline.run(), "must be a full commit hash");
        assert_eq!(pipeline.results["install"], "failure");
    }
}

#[test]
fn bad_input_names_its_cause_and_the_fix() {
    let sandbox = Sandbox::new();
    for configuration in ["Debug", "Release"] {
        sandbox.write(&format!("both/{configuration}/Shipping/MSTest.TestAdapter.4.6.0.1-ci.nupkg"), "");
    }
    sandbox.write("damaged/one/shard.json", "{");
    let run = "run --snapshots snapshots --out out --packages";
    for (arguments, code, says) in [
        (format!("{run} both"), 2, "has the packages of several builds"),
        (format!("{run} both/Debug"), 2, "no NuGet.config that can be read: name one in the template's `feed`"),
        (format!("{run} both/Debug --feed . --require client"), 2, "needs the source client's package"),
        (format!("{run} both/Debug --feed . --require drian"), 2, "Did you mean `drain`?"),
        (format!("{run} both/Debug --feed . --shard 3/2"), 2, "I from 1 to N"),
        (format!("{run} both/Debug --feed . --scenario nothing"), 4, "no scenario matches"),
        ("report nowhere --snapshots snapshots --out report".to_owned(), 3, "there is no shard in nowhere"),
        ("report damaged --snapshots snapshots --out report".to_owned(), 2, "damaged/one/shard.json"),
    ] {
        let printed = exits_with(code, sandbox.harness(&format!("ci {arguments}")).env_remove("MTP_CONFORMANCE_FEED"));
        assert_has(printed, says);
    }
}

#[test]
fn an_earlier_attempts_report_never_stands_in_for_one_that_broke_off() {
    let sandbox = Sandbox::new();
    sandbox.write("packages/MSTest.TestAdapter.4.6.0-ci.nupkg", "");
    let run = "ci run --packages packages --feed . --snapshots snapshots --out out --scenario nothing --attempt";
    sandbox.expect(&format!("{run} 1"), 4, &[]);
    sandbox.expect("run --target reference --scenario protocol/unknown-method --shard 1/1 --out out/host", 0, &[]);
    sandbox.expect(&format!("{run} 2"), 4, &[]);
    let mut report = sandbox.harness("ci report out --snapshots snapshots --out report");
    assert!(!report.output().unwrap().status.success());
    assert!(!sandbox.path("out/host/report.json").exists());
}

#[test]
fn a_released_binary_needs_no_rust_and_must_have_its_checksum() {
    use sha2::{Digest, Sha256};
    let checksum = data_encoding::HEXLOWER.encode(&Sha256::digest("a binary"));
    for (service, artifact) in SERVICES.into_iter().zip(["mtp-conformance-binary-3", "mtp-conformance-binary"]) {
        let mut pipeline = Pipeline::new(service);
        pipeline.sandbox.write("mtp-conformance-win-x64.exe", "a binary");
        let url = format!("file://{}", pipeline.sandbox.path("mtp-conformance-win-x64.exe").display());
        pipeline.set("harness-url", &url.replace(' ', "%20"));
        pipeline.set("harness-rev", "");
        for (given, result) in [("", "failure"), (&*"0".repeat(64), "failure"), (&*checksum, "success")] {
            pipeline.set("harness-sha256", given);
            let log = pipeline.install();
            assert!(pipeline.results["install"] == result && !log.contains("rustup"), "{log}");
        }
        assert_eq!(pipeline.sandbox.read(&format!("artifacts/{artifact}/mtp-conformance.exe")), "a binary");
    }
}

#[test]
fn the_manual_lists_every_input() {
    let manual = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/ci.md")).unwrap();
    for input in SERVICES.into_iter().flat_map(|service| service.inputs().into_keys()) {
        assert_has(&manual, &format!("`{input}`"));
    }
}
