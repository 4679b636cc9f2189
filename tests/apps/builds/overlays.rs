//! `run --overlay` and `--fail-fast`, on a real host.

use std::fs;
use std::path::PathBuf;

use mtp_conformance::internals::{BuildOptions, Builder, CaseStatus};

use crate::support::{Sandbox, assert_has};

const PLATFORM: &str = "Microsoft.Testing.Platform.dll";
pub const ONE_CASE: &str = "run --target custom@2.5.3 --scenario normal-completion/pass-fail-skip --out out";

fn cached_platform() -> PathBuf {
    let builder = Builder::new(BuildOptions::default());
    builder.build(&builder.resolve("custom@2.5.3").unwrap()).unwrap().app_folder().unwrap().join(PLATFORM)
}

/// The assembly, with another name for a member that every result has.
fn broken(assembly: &[u8]) -> Vec<u8> {
    let literal: Vec<u8> = "execution-state".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let mut bytes = assembly.to_vec();
    memchr::memmem::find_iter(assembly, &literal).for_each(|at| bytes[at] = b'X');
    assert!(bytes != assembly);
    bytes
}

pub fn an_overlay_is_used_noticed_and_recorded_and_spares_the_cache() {
    let (sandbox, cached) = (Sandbox::new(), cached_platform());
    let original = fs::read(&cached).unwrap();
    sandbox.write("my build/Microsoft.Testing.Platform.xml", "ignored");
    let [sound, changed] = [(original.clone(), 0), (broken(&original), 1)].map(|(bytes, code)| {
        sandbox.write(&format!("my build/{PLATFORM}"), bytes);
        sandbox.expect(&format!("{ONE_CASE} --overlay 'my build'"), code, &[]);
        let report = sandbox.report("out");
        assert_has(&report.cases[0].rerun, "--overlay 'my build'");
        report.targets[0]
            .packages
            .iter()
            .find(|it| it.id == PLATFORM && it.version == "overlay")
            .unwrap()
            .sha512
            .clone()
    });
    assert_ne!(sound, changed);
    assert!(fs::read(cached).unwrap() == original);
}

pub fn a_bad_overlay_is_a_usage_error() {
    let (sandbox, platform) = (Sandbox::new(), fs::read(cached_platform()).unwrap());
    sandbox.write("empty/notes.txt", "");
    sandbox.write("extra/Other.dll", &platform);
    sandbox.write(&format!("cut/{PLATFORM}"), &platform[..platform.len() / 2]);
    sandbox.write("renamed/Fixtures.dll", &platform);
    for (folder, advice) in [
        ("missing", "No such file"),
        ("empty", "no .dll file"),
        ("extra", "Other.dll would replace nothing"),
        ("cut", "is not an assembly that .NET can load"),
        ("renamed", "is really the assembly Microsoft.Testing.Platform"),
    ] {
        sandbox.expect(&format!("{ONE_CASE} --overlay {folder}"), 2, &[&format!("the overlay {folder}"), advice]);
    }
}

pub fn fail_fast_stops_at_the_first_failure_only() {
    let sandbox = Sandbox::new();
    // With an empty folder of snapshots, every case fails.
    fs::create_dir(sandbox.path("none")).unwrap();
    let run = "run --target reference --fail-fast --jobs 1 --out out";
    sandbox.expect(&format!("{run} --snapshots none"), 1, &["--fail-fast stopped at the first failure"]);
    let report = sandbox.report("out");
    let count = |status| report.cases.iter().filter(|case| case.status == status).count();
    assert!(
        count(CaseStatus::Failed) >= 1 && count(CaseStatus::NotRun) > report.cases.len() / 2 && !report.interrupted
    );

    sandbox.expect(&format!("{run} --scenario normal-completion"), 0, &[]);
}
