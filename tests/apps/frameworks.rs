//! `check`, on real projects of each framework.

use std::fs;

use mtp_conformance::internals::{BuildOptions, Builder, YesOrNo::*};

use crate::projects::{NET, check, dll, executable, project, source};
use crate::support::{Sandbox, assert_has, exits_with};

pub fn trials() -> Vec<libtest_mimic::Trial> {
    trials![
        a_healthy_app_of_each_framework_passes_and_no_explicit_test_runs,
        a_host_with_drain_may_be_reused,
        an_app_with_a_controller_is_followed_to_its_host,
        a_test_that_fails_on_a_warm_host_is_named,
        tests_that_share_a_uid_are_named,
        a_uid_that_differs_by_process_is_named,
        a_valid_run_that_ends_in_an_error_fails,
        a_selection_that_exhausts_memory_is_named,
        a_large_filter_never_runs_an_excluded_test,
        a_solution_has_each_test_app_checked_on_each_framework,
        a_project_that_is_not_mtp_gets_advice,
    ]
}

fn a_healthy_app_of_each_framework_passes_and_no_explicit_test_runs() {
    for name in ["mstest-healthy", "xunit-healthy", "nunit-healthy", "tunit-healthy"] {
        for options in [&[][..], &["--filter", "Manual", "--filter", "Depends", "--filter", "Row"]] {
            let sandbox = Sandbox::new();
            let printed = exits_with(0, check(&sandbox, dll(name)).args(options));
            assert_eq!(sandbox.answers(), [Yes, Yes, No], "{printed}");
            assert!(printed.find("MtpDrain.MSTest") < printed.find("frame.well-formed"), "{printed}");
            assert!(!sandbox.case().judgement.stop_requested);
        }
    }
}

fn a_host_with_drain_may_be_reused() {
    let (sandbox, builder) = (Sandbox::new(), Builder::new(BuildOptions::default()));
    let app = builder.build(&builder.resolve("mstest-drain@4.5.3").unwrap()).unwrap().app;
    let mut command = check(&sandbox, &app.args[0]);
    let printed = exits_with(0, command.args(["--filter", "Slot1", "--", "--results-directory"]).arg(sandbox.path("")));
    assert_eq!(sandbox.answers(), [Yes, Yes, Yes], "{printed}");
}

fn an_app_with_a_controller_is_followed_to_its_host() {
    let sandbox = Sandbox::new();
    let settings = "<RunSettings><RunConfiguration><EnvironmentVariables><A>1</A></EnvironmentVariables>\
                    </RunConfiguration></RunSettings>";
    sandbox.write("a.runsettings", settings);
    let [file, results] = ["a.runsettings", "results"].map(|name| sandbox.path(name).display().to_string());
    for arguments in [&["--report-trx", "--results-directory", &results][..], &["--settings", &file]] {
        let printed = exits_with(0, check(&sandbox, executable("mstest-healthy")).arg("--").args(arguments));
        assert_eq!(sandbox.answers(), [Yes, Yes, No], "{printed}");
        assert_has(sandbox.history(), r#""multipleConnectionProvider":true"#);
    }
}

#[track_caller]
fn fails(name: &str, options: &[&str], parts: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    let printed = exits_with(1, check(&sandbox, dll(name)).args(options));
    parts.iter().for_each(|part| assert_has(&printed, part));
    sandbox
}

fn a_test_that_fails_on_a_warm_host_is_named() {
    let named = "- Registers: passed on a fresh host, failed on a warm one";
    let sandbox = fails("mstest-second-run-differs", &[], &["left behind", named]);
    assert_eq!(sandbox.answers(), [Yes, No, No]);
    assert_has(sandbox.read("reports/check/summary.md"), named);
    assert_has(sandbox.read("reports/check/index.html"), "Registers: passed on a fresh host");
    sandbox.expect("judge reports/check/mstest-second-run-differs/check.jsonl", 1, &[named]);
}

fn tests_that_share_a_uid_are_named() {
    fails("nunit-duplicate-uid", &[], &["(run.uids-unique)", "- IsPositive(Prices+Item)"]);
}

fn a_uid_that_differs_by_process_is_named() {
    fails("xunit-uid-differs-by-process", &[], &["(run.selection-exact)", "- Orders.Loads(tenant:"]);
}

fn a_valid_run_that_ends_in_an_error_fails() {
    fails("custom-run-ends-in-error", &[], &["got error -32603"]);
}

fn a_selection_that_exhausts_memory_is_named() {
    fails("nunit-quote-in-name", &["--max-memory", "400"], &["memory limit of 400 MiB", r#"- Parses("a\"b")"#]);
}

fn a_large_filter_never_runs_an_excluded_test() {
    let (app, sandbox) = (dll("nunit-big-selection"), Sandbox::new());
    let _ = fs::remove_file(app.with_file_name("ran"));
    assert_has(exits_with(0, check(&sandbox, &app).args(["--filter", "Wanted"])), "2001 tests had the same result");
    assert!(!app.with_file_name("ran").exists());
}

fn a_solution_has_each_test_app_checked_on_each_framework() {
    let sandbox = Sandbox::new();
    sandbox.write("Directory.Build.props", source("Directory.Build.props"));
    sandbox.write("tests/mstest-two.csproj", project(&format!("<TargetFrameworks>{NET};net8.0</TargetFrameworks>")));
    sandbox.write("tests/Tests.cs", source("mstest-healthy.cs"));
    let library = format!("<TargetFramework>{NET}</TargetFramework><OutputType>Library</OutputType>");
    sandbox.write("library/library.csproj", project(&library));
    sandbox.write("outside/broken.csproj", "not in the solution");
    let projects = r#"<Project Path="tests/mstest-two.csproj" /><Project Path="library/library.csproj" />"#;
    sandbox.write("All.slnx", format!("<Solution>{projects}</Solution>"));

    assert_has(exits_with(0, &mut check(&sandbox, ".")), "Checking mstest-two@net8.0 (2 of 2)");
    assert_has(exits_with(2, check(&sandbox, "All.slnx").args(["--framework", "net9.0"])), ", net8.0]");
    assert_has(exits_with(0, check(&sandbox, "tests").args(["--framework", "NET8.0"])), "Checking mstest-two.");
}

fn a_project_that_is_not_mtp_gets_advice() {
    let sandbox = Sandbox::new();
    sandbox
        .write("App.csproj", project(&format!("<TargetFramework>{NET}</TargetFramework><OutputType>Exe</OutputType>")));
    assert_has(exits_with(3, &mut check(&sandbox, ".")), "CS5001");
    sandbox.write("Main.cs", "return;");
    assert_has(exits_with(2, &mut check(&sandbox, ".")), "builds no MTP app");
}
