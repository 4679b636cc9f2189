//! What lies around a run: outside files, the environment, and the machine's limits.

use std::process::Command;

use super::building::finish;
use super::overlays::ONE_CASE;
use crate::support::{Sandbox, assert_has, exits_with};

/// The build also has no `HOME` and no temporary folder.
pub fn a_changed_outside_file_rebuilds_the_host() {
    let sandbox = Sandbox::new();
    let (import, extra) = (sandbox.path("my, build/extra.targets"), sandbox.path("my, build/Extra.dll"));
    let copy = format!(r#"<Copy SourceFiles="{}" DestinationFolder="$(OutDir)" />"#, extra.display());
    sandbox.write(
        "my, build/extra.targets",
        format!(r#"<Project><Target Name="Extra" AfterTargets="Build">{copy}</Target></Project>"#),
    );
    sandbox.write("tests/Tests.cs", "");
    sandbox.write(
        "sources/Main.cs",
        r#"System.Console.Write(System.IO.File.ReadAllText(System.AppContext.BaseDirectory + "Extra.dll"));"#,
    );
    sandbox.write(
        "target.toml",
        format!(
            "name = 'mine'\npackage = 'Microsoft.Testing.Platform'\ntests = ['tests']\nsources = ['sources']\n\
         properties.CustomAfterMicrosoftCSharpTargets = '{}'",
            import.display()
        ),
    );
    let build = || {
        finish(sandbox.command("target.toml@2.5.3", &[]).env_remove("HOME").env("TMPDIR", sandbox.path("missing")))
            .unwrap()
    };

    sandbox.write("my, build/Extra.dll", "old");
    assert_eq!(build().outputs, ["old"; 2]);
    assert!(!build().started_processes);
    sandbox.write("my, build/Extra.dll", "new");
    assert_eq!(build().outputs, ["new"; 2]);
}

pub fn fixture_hosts_do_not_inherit_settings() {
    let sandbox = Sandbox::new();
    let settings =
        "<RunSettings><RunConfiguration><TestCaseFilter>Name=None</TestCaseFilter></RunConfiguration></RunSettings>";
    sandbox.write("my.runsettings", settings);
    let mut run = sandbox.harness(&ONE_CASE.replace("custom@2.5.3", "mstest@4.5.3"));
    run.env("TESTINGPLATFORM_VSTESTBRIDGE_RUNSETTINGS_FILE", sandbox.path("my.runsettings"));
    exits_with(0, run.env("DOTNET_STARTUP_HOOKS", sandbox.path("missing.dll")));
}

pub fn a_low_limit_on_open_files_means_fewer_jobs_or_a_named_error() {
    let sandbox = Sandbox::new();
    let with_limit = |limit: u32, code| {
        let script =
            format!(r#"ulimit -n {limit}; exec "$0" run --target reference --jobs 32 --scenario normal-completion"#);
        let mut shell = Command::new("/bin/sh");
        exits_with(
            code,
            shell.args(["-c", &script, env!("CARGO_BIN_EXE_mtp-conformance")]).current_dir(sandbox.path("")),
        )
    };
    assert_has(with_limit(256, 0), "allows 3 of 32 jobs");
    assert_has(with_limit(64, 3), "raise it with `ulimit -n`");
}

pub fn a_missing_temporary_folder_is_named() {
    let sandbox = Sandbox::new();
    let printed = exits_with(3, sandbox.harness("run --target reference").env("TMPDIR", sandbox.path("missing")));
    assert_has(&printed, "missing");
    assert_has(&printed, "name another in TMPDIR");
}
